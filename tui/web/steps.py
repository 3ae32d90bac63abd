"""A transcript as the steps that the page folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from msgspec import structs

from ...db.diagnosis.result import Signal
from ...db.queries.opening_step import Evidence
from ...db.rollout import Message
from ...db.transcript import steps_of
from ..render.colours import colours
from ..render.passages import INDENT, Passage, subagent_title
from ..render.steps import in_brief, role_names, signals_by_step, step_at
from ..render.text import Piece
from ..state.script import Script, TextMatch

_DEEPEST = 8
_MOST_INDENT = 12
_LONG_REASONING = 700


@dataclass
class StyledText:
    """A stretch of a passage that is set in one way."""

    runs: list[tuple[str, str]]
    """Text, each with a style."""
    is_code: bool
    indent: int


@dataclass
class Box:
    """What was said, thought, called or returned."""

    part: str
    title: Piece
    texts: list[StyledText]
    is_open: bool


@dataclass
class StepView:
    number: int | None
    role: str
    rows: Sequence[tuple[Piece, Piece]]
    signals: Sequence[str]
    boxes: list[Box]
    is_key: bool = False
    subagents: list[tuple[str, list["StepView"]]] = field(default_factory=list)


def step_views(
    messages: Sequence[Message],
    signals: Sequence[Signal] = (),
    evidence: Evidence | None = None,
    depth: int = 0,
) -> list[StepView]:
    steps = steps_of(messages)
    script = Script([structs.replace(step, subagents=()) for step in steps])
    key, quoted = None, None
    if evidence and steps:
        script.quote(evidence.position, evidence.quote)
        key, quoted = step_at(steps, evidence.position), script.quoted()
    marks = signals_by_step(steps, signals)
    views: list[StepView] = []
    for at, (step, role) in enumerate(zip(steps, role_names(steps), strict=True)):
        boxes = _boxes(script.passages(at), quoted if at == key else None)
        views.append(
            StepView(step.number, role, in_brief(step), marks.get(at, ()), boxes, at == key)
        )
        views[-1].subagents = [
            (
                subagent_title(it),
                step_views(it.messages, depth=depth + 1) if depth < _DEEPEST else [],
            )
            for it in step.subagents
        ]
    return views


def shortened(messages: Sequence[Message], longest: int) -> tuple[list[Message], int]:
    """The messages without the middle of any longer text, and how many texts were cut."""
    count = 0

    def cut(text: str) -> str:
        nonlocal count
        if len(text) <= longest:
            return text
        count += 1
        # At white space, so that no key is cut to what no longer looks like one.
        start, end = text[: longest // 2], text[-longest // 2 :]
        start = start[: max(start.rfind("\n"), start.rfind(" "), len(start) - 300)]
        end = end[min(it for it in (end.find("\n"), end.find(" "), 300) if it >= 0) :]
        return f"{start}\n[… {len(text) - len(start + end):,} characters left out …]\n{end}"

    def each(message: Message) -> Message:
        return structs.replace(
            message,
            content=cut(message.content),
            reasoning=cut(message.reasoning),
            calls=tuple(structs.replace(it, arguments=cut(it.arguments)) for it in message.calls),
            first_text=None,
            subagents=tuple(
                structs.replace(it, messages=list(map(each, it.messages)))
                for it in message.subagents
            ),
        )

    return list(map(each, messages)), count


def _boxes(passages: Sequence[Passage], quoted: TextMatch | None) -> list[Box]:
    boxes: list[Box] = []
    for _, run in groupby(enumerate(passages), lambda it: (it[1].part, id(it[1].exchange))):
        pieces = [(it, quoted if quoted and quoted.passage == at else None) for at, it in run]
        first = pieces[0][0]
        is_long = first.part == "reasoning" and len(first.text) > _LONG_REASONING
        margin = first.indent if first.exchange else INDENT
        texts = [_styled(it, margin, of) for it, of in pieces if it.text]
        is_open = not is_long or any(match for _, match in pieces)
        boxes.append(Box(first.part, (first.title, first.title_style), texts, is_open))
    return boxes


def _styled(passage: Passage, margin: int, quoted: TextMatch | None) -> StyledText:
    """A passage as styled text. Only a diff is coloured, to leave room for transcripts."""
    text = passage.text.removesuffix("\n")
    spans = list(colours(text, "diff", 0, len(text))) if passage.language == "diff" else []
    if quoted:
        apart = [it for it in spans if it[1] <= quoted.start or it[0] >= quoted.end]
        spans = sorted([*apart, (quoted.start, quoted.end, "match")])
    runs, at = list[tuple[str, str]](), 0
    for start, end, style in spans:
        runs += [(text[at:start], ""), (text[start:end], style)]
        at = end
    is_code = bool(passage.language) or passage.part in ("call", "result")
    return StyledText(
        [*runs, (text[at:], "")], is_code, max(0, min(passage.indent - margin, _MOST_INDENT))
    )
