"""One rollout in words: its verdict, why, its components, and where it came from."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from rich.text import Text

from ...db.jsontext import encode
from ...db.queries.audit import OF_VERDICTS, Doubts
from ...db.queries.failures import OF_THE_MARK
from ...db.queries.rollouts import Summary
from .answers import in_brief, in_full
from .blocks import Block, Heading, Paragraph, Table, TableColumn, TableRow, Title, Verbatim
from .field_rows import is_traceback
from .figures import Scale, counted, dollars, number, part_score, question_text, seconds, slice_name
from .text import Piece, both_ends, joined, one_line, styled

_SIGNS = {"passed": "✓", "failed": "✗", "malformed": "✗", "error": "!", "unscored": "?"}
_LONGEST_NOTE = 20_000
_LONGEST_PROMPT = 600
_LABEL_WIDTH = 7
_MOST_TRACEBACKS, _TRACEBACK_LINES = 3, 12


def is_rewarded(rollout: Summary, scale: Scale) -> bool:
    """Whether it has a reward, which its status adds nothing to."""
    return scale.is_reward and rollout.score is not None


def why_of(rollout: Summary, scale: Scale) -> str:
    """Its cause's sentence, unless that only explains a pass mark that there is not."""
    return "" if scale.is_reward and rollout.cause in OF_THE_MARK else rollout.why or ""


def status_style(rollout: Summary, scale: Scale) -> str:
    if is_rewarded(rollout, scale):
        return "heading"
    return "bad" if rollout.is_failing else "good" if rollout.status == "passed" else "quiet"


def mark(rollout: Summary, scale: Scale) -> Text:
    """A rollout's sign and score, as in `✗ -50%`."""
    score = rollout.status if rollout.score is None else scale.score(rollout.score, 0)
    style = status_style(rollout, scale) if rollout.matches else "quiet"
    sign = "" if is_rewarded(rollout, scale) else f"{_SIGNS[rollout.status]} "
    return styled((sign + score, style))


def series_name(rollout: Summary, *, shows_mode: bool = True) -> str:
    parts = tuple(part for part in rollout.cell[:3] if shows_mode or part[0] != "mode")
    if rollout.model:
        return slice_name(parts)
    return " · ".join(filter(None, (rollout.run, rollout.mode)))


def task_name(rollout: Summary) -> str:
    kinds = ", ".join(filter(None, (rollout.category, rollout.subcategory)))
    name = f"Task {rollout.task} ({kinds})" if kinds else f"Task {rollout.task}"
    return one_line(f"{name}: {question_text(rollout.question)}" if rollout.question else name)


def cell_title(rollouts: Sequence[Summary], *, shows_mode: bool = True) -> str:
    """A title such as `model · mode · Task 32 (category)`, as far as the rollouts agree."""
    series = {series_name(it, shows_mode=shows_mode) for it in rollouts}
    tasks = {(it.env, it.task) for it in rollouts}
    who = series.pop() if len(series) == 1 else counted(len(series), "model")
    if series and len({it.cell[:2] for it in rollouts}) == 1:
        steps = counted(len({it.checkpoint for it in rollouts}), "checkpoint")
        who = f"{slice_name(rollouts[0].cell[: 1 + shows_mode])} · {steps}"
    what = task_name(rollouts[0]) if len(tasks) == 1 else counted(len(tasks), "task")
    return one_line(f"{who} · {what}")


def cell_mean(rollouts: Sequence[Summary], scale: Scale) -> Text:
    scores = [it.score for it in rollouts if it.score is not None]
    passed = sum(it.status == "passed" for it in rollouts)
    has_rate = len(rollouts) > 1 and not scale.is_reward
    notes: list[Piece] = [(f"{passed}/{len(rollouts)} passed", "quiet")] if has_rate else []
    if not scores:
        return joined([*notes, "No score"])
    return joined(
        [
            *notes,
            styled(
                "Mean reward " if scale.is_reward else "Mean ",
                (scale.score(fmean(scores)), "heading"),
            ),
        ]
    )


def verdict(rollout: Summary, scale: Scale) -> Text:
    """A rollout's headline, as in `Rollout #1 96.7% passed · 4 tool calls · 8.5s · $0.0014`."""
    score = "" if rollout.score is None else f"{scale.score(rollout.score)} "
    said = f"reward {score.rstrip()}" if is_rewarded(rollout, scale) else score + rollout.status
    name = (f"Rollout #{rollout.rollout} ", "heading")
    return joined(
        [
            styled(name, (said, status_style(rollout, scale))),
            counted(rollout.tool_calls, "tool call") if rollout.tool_calls else "",
            "" if rollout.latency_s is None else seconds(rollout.latency_s),
            "" if rollout.cost_usd is None else dollars(rollout.cost_usd),
        ]
    )


def explanation(
    rollout: Summary, scale: Scale, doubts: Doubts | None = None
) -> Iterator[Paragraph]:
    """Why it failed, what else it shows, and what the user made of it."""
    notes = list(_explained(rollout, scale, doubts or {}))
    width = len("Why  ") if [name for name, _ in notes] == ["Why"] else _LABEL_WIDTH
    return (_note(name, text, width) for name, text in notes)


def _explained(rollout: Summary, scale: Scale, doubts: Doubts) -> Iterator[tuple[str, Piece]]:
    judged = [("Judge", text) for text in in_brief(rollout.answers)]
    leads = bool(judged) and rollout.answers[0].is_a_claim
    yield from judged[:1] if leads else ()
    if rollout.cause and not (scale.is_reward and rollout.cause in OF_THE_MARK):
        name = "Fault" if scale.is_reward else "Why"
        yield name, styled(rollout.why or "", "  ", (rollout.cause, "quiet"))
    for kind, detail in doubts.items():
        if kind != rollout.cause and not (scale.is_reward and kind in OF_VERDICTS):
            said = "" if detail == rollout.why else f"{detail}  "
            yield "Audit", styled(said, (kind, "bad"))
    yield from judged[1:] if leads else judged
    if rollout.signals:
        yield "Signal", (" · ".join(it.name for it in rollout.signals), "accent")
    for label in rollout.labels:
        where, note = " on the task" if label.of_task else "", label.note and f": {label.note}"
        yield "Label", styled((label.label, "accent"), (where, "quiet"), note or "")


def tracebacks(rollout: Summary) -> Iterator[Block]:
    """The end of what the first few failed tests printed."""
    failed = [it for it in rollout.fields if it.matches is False and is_traceback(it)]
    for test in failed[:_MOST_TRACEBACKS]:
        yield Heading(f"✗ {one_line(test.name)}")
        lines = (test.actual or "").splitlines()
        gap = ["…"] if len(lines) > _TRACEBACK_LINES else []
        yield Verbatim(_cut("\n".join([*gap, *lines[-_TRACEBACK_LINES:]])))
    if rest := failed[_MOST_TRACEBACKS:]:
        yield Paragraph((f"{counted(len(rest), 'more test')} failed.", "quiet"))


def components(rollout: Summary, scale: Scale) -> Iterator[Block]:
    parts = rollout.components
    if not parts:
        return
    columns = [TableColumn("Component"), TableColumn("Score", right=True)]
    columns += [TableColumn("Clauses")] if any(part.clauses for part in parts) else []
    table = Table(columns)
    for part in parts:
        score = number(part.score) if scale.is_reward else part_score(part.score)
        is_short = part.score is not None and part.score < 1 and rollout.is_failing
        style = "bad" if is_short and not scale.is_reward else ""
        cells = [one_line(part.name), (score, style), (one_line(" ".join(part.clauses)), "quiet")]
        table.rows.append(TableRow(cells[: len(columns)]))
    yield Paragraph()
    yield table
    for part in parts:
        if part.explanation:
            yield Paragraph()
            yield Paragraph(styled((f"{part.name}: ", "quiet"), _cut(part.explanation)))


def particulars(rollout: Summary) -> Iterator[Block]:
    tokens = [(rollout.input_tokens, "in"), (rollout.output_tokens, "out")]
    facts = {
        "Error": rollout.error,
        "Tokens": ", ".join(f"{count:,} {way}" for count, way in tokens if count is not None),
        "Env": rollout.env,
        "Run": rollout.run,
        "Began": rollout.started_at and f"{rollout.started_at:%Y-%m-%d %H:%M:%S} UTC",
        "Source": rollout.source,
    }
    yield Paragraph()
    yield from (_note(name, _cut(value)) for name, value in facts.items() if value)
    if rollout.metadata:
        yield Paragraph()
    for key, value in rollout.metadata.items():
        text = value if isinstance(value, str) else encode(value)
        yield Paragraph(styled((f"{one_line(key)}: ", "quiet"), _cut(text)))


def details(rollout: Summary, scale: Scale, doubts: Doubts | None, prompt: str = "") -> list[Block]:
    prompt = both_ends(prompt.strip(), _LONGEST_PROMPT)
    return [
        Title(verdict(rollout, scale)),
        *explanation(rollout, scale, doubts),
        *components(rollout, scale),
        *(block for answer in rollout.answers for block in in_full(answer)),
        *tracebacks(rollout),
        *([Heading("Prompt"), Verbatim(prompt)] if prompt else []),
        *particulars(rollout),
    ]


def _note(name: str, text: Piece, width: int = _LABEL_WIDTH) -> Paragraph:
    return Paragraph(text, lead=(name.ljust(width), "quiet"))


def _cut(text: str) -> str:
    rest = len(text) - _LONGEST_NOTE
    return text if rest <= 0 else f"{text[:_LONGEST_NOTE]}… ({rest:,} more characters in an export)"
