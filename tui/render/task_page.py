"""A whole task page, or a part of one, as running text: for `show`, the pager and copying."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from ...db.diagnosis.result import Signal
from ...db.queries.audit import Suspicions
from ...db.queries.rollouts import Summary
from ...db.rollout import Message
from ...db.transcript import Step, steps_of
from .blocks import Block, Heading, Paragraph, Title, Verbatim
from .fields import field_table, whole_field_table
from .figures import Scale
from .passages import INDENT, passages, subagent_title
from .rollout import cell_mean, cell_title, details
from .steps import role_names, signals_by_step, step_title
from .text import inert

_MOST_INDENT = 4 * INDENT


def task_page(
    rollouts: Sequence[Summary],
    suspicions: Suspicions,
    transcript_of: Callable[[str], list[Message]],
    scale: Scale,
    width: int | None,
) -> Iterator[Block]:
    """A cell's table of fields, and then in full each rollout that matches the filter.

    With no width, the table is left for another to lay out.
    """
    yield Heading(cell_title(rollouts))
    yield Paragraph(cell_mean(rollouts, scale))
    if width is None:
        yield from whole_field_table(rollouts, scale)
    elif any(rollout.fields for rollout in rollouts):
        at_once = max(1, width // 25 - 2)
        for first in range(0, len(rollouts), at_once):
            yield Paragraph()
            yield from field_table(rollouts[first : first + at_once], scale, width)
    for rollout in rollouts:
        if rollout.matches:
            yield Paragraph()
            yield from details(rollout, scale, suspicions.get(rollout.id))
            yield Paragraph()
            steps = steps_of(transcript_of(rollout.id))
            yield from _steps(steps, rollout.signals)
            yield from [] if steps else [Paragraph((nothing_saved(rollout), "quiet"))]


def nothing_saved(rollout: Summary, files: int = 0) -> str:
    """What stands in place of a transcript."""
    missing = "transcript" if rollout.fields else "transcript or test results"
    if files:
        return f"The run holds no {missing} that rollscope can read. D lists this trial's files."
    return f"The run holds no {missing} for this rollout."


def plain_text(steps: Sequence[Step], only: int | None = None) -> str:
    """Steps as text with no wrapping or indent, so that pasted code and JSON are as written."""
    parts: list[str] = []
    named = list(zip(steps, role_names(steps), strict=True))
    for step, role in named if only is None else named[only : only + 1]:
        parts.append(f"--- {step.number} {role}" if step.number else f"--- {role}")
        for passage in passages(step):
            parts += ([f"[{passage.title}]"] if passage.title else []) + [inert(passage.text)]
    return "\n".join(parts) + "\n"


def _steps(
    steps: Sequence[Step], signals: Iterable[Signal] = (), indent: int = 0
) -> Iterator[Block]:
    marks = signals_by_step(steps, signals)
    for at, (step, role) in enumerate(zip(steps, role_names(steps), strict=True)):
        yield Title(step_title(step, role, marks.get(at, ())), indent)
        for passage in passages(replace(step, subagents=())):
            if passage.title:
                yield Paragraph((passage.title, passage.title_style), indent + passage.indent)
            if passage.text:
                yield Verbatim(passage.text, indent + passage.indent, passage.style)
        for agent in step.subagents:
            yield Paragraph((subagent_title(agent), "key"), indent + INDENT)
            yield from _steps(steps_of(agent.messages), indent=min(indent + INDENT, _MOST_INDENT))
