"""The rollout model: what every reader yields, and what the `Store` gives back."""

from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import UNSET, Struct, UnsetType

from .answer import Answer

Status = Literal["passed", "failed", "malformed", "error", "unscored"]
STATUSES: tuple[Status, ...] = get_args(Status)
FAILING: tuple[Status, ...] = ("failed", "malformed", "error")

LARGEST_SHARE = 1.5
"""Scores up to this may be shares with a bonus."""

Role = Literal["system", "user", "assistant", "tool"]

SCENARIO = "[User's scenario, hidden from the agent]"
"""The first line of a system message that holds a simulated user's instructions."""
VALIDATION = "validation"
"""The mode of rollouts that a trainer sampled to evaluate, and did not learn from."""
NOT_APPLICABLE = "does not apply"
"""The explanation of a component that has no score by design, and so adds nothing to a sum."""


class ToolCall(Struct, gc=False):
    name: str
    arguments: str = ""
    """The arguments as the model wrote them: usually JSON, but not always valid."""
    id: str | None = None


class Message(Struct, gc=False):
    role: Role
    content: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """On a tool message, the call that it answers. Without one, results pair by position."""
    is_error: bool | None = None
    """On a tool message, the harness's own flag. None leaves it to be judged from the text."""
    first_text: str | None = None
    """What the first release's reader gave as `own_text`, where today's gives something else."""
    subagents: "tuple[Subagent, ...]" = ()
    """The agents that were started here: on the call's result, where it has one."""

    @property
    def own_text(self) -> str:
        """What the model wrote here, as keys take it. They must not change when a reader does."""
        if self.first_text is not None:
            return self.first_text
        if self.role != "assistant":
            return ""
        text = self.content + self.reasoning
        if self.calls:
            text += "".join([call.name + call.arguments for call in self.calls])
        return text


class Subagent(Struct, gc=False):
    """An agent that another one started. Its turns and calls are not the rollout's own."""

    name: str
    messages: list[Message]


REST_UNSAVED = "[…]"
"""The mark at the end of a reply of which a script saved only the start."""
SCORE_FROM = "score_from"
"""A key of metadata: the metric that is the score, where the other components are no part of it."""


class Component(Struct, gc=False):
    """A named part of a score, with the rule clauses that it rests on."""

    name: str
    score: float | None = None
    clauses: tuple[str, ...] = ()
    explanation: str | None = None


class ExpectedCall(Struct, omit_defaults=True, gc=False):
    """A tool call that the task calls for."""

    name: str
    arguments: dict[str, Any] = {}
    writes: bool | None = None
    """Whether the tool changes anything. None leaves it to be judged from its name."""
    by_user: bool = False
    compared: list[str] | None = None
    """The arguments that have to agree; None for all."""
    matched: bool | None = None
    """The harness's own verdict, where it gives one."""
    graded: bool = False
    """Whether that verdict is part of the score."""


class Check(Struct, gc=False):
    """A test, assertion or expected action that the harness compared with what happened."""

    name: str
    """Its name: unique within a rollout, and the same for every rollout of the task."""
    expected: str | None = None
    actual: str | None = None
    matches: bool | None = None
    """Whether it was met. None where it is informational, and did not decide the score."""
    subject: str | None = None
    """What failures of this check are grouped under, where the name is too particular."""
    reason: str | None = None
    """One sentence on how it failed."""
    expected_call: ExpectedCall | UnsetType | None = UNSET
    """The call that it expects. Unset, not None, so other checks keep their first stored form."""


class Label(Struct, frozen=True):
    """The user's own verdict on a rollout, or on its task in every run."""

    label: str
    note: str | None = None
    of_task: bool = False


class Identity(Struct, gc=False):
    """What a rollout is given when first read, and keeps through exports and imports."""

    id: str
    label_key: str
    source: str
    own_key: str | None = None
    """A hash of what it did; None from the first release. See `store/identity.py` for all three."""
    twin: int = 1
    stated: str = ""


class Rollout(Struct, kw_only=True, gc=False):
    """One attempt by one model at one task. None always means unknown, never zero."""

    task: str
    env: str | None = None
    model: str | None = None
    mode: str | None = None
    checkpoint: int | None = None
    run: str | None = None
    """The run's name. None stands for one made from the file's path."""
    category: str | None = None
    subcategory: str | None = None
    rollout: int | None = None
    """The repeat number, from 1. None stands for the order of appearance in the file."""

    score: float | None = None
    status: Status | None = None
    """The source's own verdict. None leaves it to the score."""
    pass_at: float | None = None
    """The threshold that set the status, where the source's own verdict did not."""
    components: list[Component] = []
    expected: Any = None
    answer: Any = None
    """The answer that the harness extracted. None stands for the last assistant text."""
    checks: list[Check] = []
    messages: list[Message] = []

    error: str | None = None
    """The fault that the harness recorded, whether or not the rollout was scored."""
    limit: str | None = None
    """What ran out, if anything, as a word that fits "the … limit": turn, token, time, cost."""
    latency_s: float | None = None
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    started_at: datetime | None = None
    """When it started, in UTC, with no time zone attached."""
    metadata: dict[str, Any] = {}

    trial_id: str | None = None
    """The harness's own id for this very attempt, only where it is unique across runs."""
    from_path: tuple[str, ...] = ()
    """Which of task, env, model and mode were taken from a path, and so change with a move; and
    `rollout`, where the number was worked out from neighbouring files."""
    first_names: dict[str, Any] = {}
    """The env, model, mode, checkpoint or task that the first release's reader gave.

    It holds only those for which today's gives another. Keys and ids rest on these.
    """
    other_name: str | None = None
    """A name that is surely this question's alone, for a task whose own name may not be. It is
    used only if rollouts that are open together share an env and task, but not this."""
    settings: dict[str, str] = {}
    """How the model was run, where that bears on its results. Rollouts that differ in these are
    no repeats of each other, so what differs is then added to their mode."""
    states_run: bool = False
    """Whether `run` is from the record itself, and not made from a path."""
    place: str = ""
    """Where in its file the record lies: a line or row number, or an archive member."""
    identity: Identity | None = None
    """Its earlier identity, if it has been through rollscope before."""
    labels: tuple[Label, ...] = ()
    judge_answers: tuple[Answer, ...] = ()
    rules: str | None = None
    """The environment's rulebook, in Markdown. One rollout of a file carries it for all."""
