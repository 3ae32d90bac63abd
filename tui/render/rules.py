"""A rulebook's clauses beside what they cost; failing that, the prompts and tools in use."""

import re
from collections.abc import Iterator, Sequence

from ...db.queries.rollouts import Summary
from ...db.queries.rules import ClauseLoss, RulebookSection, SystemPrompt, ToolUse, sections_of
from .blocks import Block, Heading, Paragraph, Table, TableColumn, TableRow
from .charts import Axis, ChartBar
from .figures import counted, part_score, percent
from .text import one_line, styled

_BAR_WIDTH = 8
# In Markdown a paragraph runs on over line ends, unless the next line starts a list or table.
_SOFT_BREAK = re.compile(r"(?<=[^\n|])\n {0,3}(?![\s|>]|[-*+] |\d+[.)] )")
_LONGEST_TEXT = 100_000

RulesEntry = ClauseLoss | SystemPrompt | ToolUse


def rules_index(
    losses: Sequence[ClauseLoss], prompts: Sequence[SystemPrompt], tools: Sequence[ToolUse]
) -> Iterator[Block]:
    if losses:
        most = max(loss.lost / (loss.scored or 1) for loss in losses) or 1
        columns = [
            TableColumn("Clause"),
            TableColumn("Lost score", True),
            TableColumn("", True),
            TableColumn(""),
        ]
        yield Table(columns, [_clause_row(loss, most) for loss in losses])
    if prompts:
        yield from [Paragraph()] if losses else []
        rows = [TableRow([one_line(it.text, 200), f"{it.rollouts:,}"], it) for it in prompts]
        counts = f"Of the first {prompts[0].among:,}" if prompts[0].among else "Rollouts"
        yield Table([TableColumn("System prompt"), TableColumn(counts, right=True)], rows)
    if tools:
        yield from [Paragraph()] if losses or prompts else []
        rows = [
            TableRow([one_line(it.name), f"{it.calls:,}", f"{it.errors:,}"], it) for it in tools
        ]
        yield Table(
            [
                TableColumn("Tool"),
                TableColumn("Calls", right=True),
                TableColumn("Errors", right=True),
            ],
            rows,
        )
    if not (losses or prompts or tools):
        yield Paragraph(("No rulebook, system prompt or tool in these rollouts.", "quiet"))
        yield Paragraph(
            ("A rules.md beside the results, or --rules FILE, adds a rulebook.", "quiet")
        )


def entry_text(entry: RulesEntry) -> Iterator[Block]:
    match entry:
        case ClauseLoss():
            lost = f"{entry.lost:,} of {counted(entry.scored, 'scored rollout')} lost score on it"
            yield from _section(entry.section, lost if entry.section.clause else "")
        case SystemPrompt():
            among = f" of the first {entry.among:,}" if entry.among else ""
            yield Heading("System prompt", counted(entry.rollouts, "rollout") + among)
            yield Paragraph(entry.text[:_LONGEST_TEXT])
        case ToolUse():
            yield Heading(one_line(entry.name))
            calls = f"{counted(entry.calls, 'call')} in {counted(entry.rollouts, 'rollout')}"
            yield Paragraph(f"{calls}; {percent(entry.errors / entry.calls)} gave an error.")


def clauses_behind(rollout: Summary, rulebook: str | None) -> Iterator[Block]:
    """The clauses that its components rest on, with those of components that lost score first."""
    parts = sorted(rollout.components, key=lambda part: part.score is None or part.score >= 1)
    cited = list(dict.fromkeys(clause for part in parts for clause in part.clauses))
    defined = {it.clause: it for it in sections_of(rulebook or "", frozenset(cited))}
    for clause in cited:
        resting = [f"{it.name} {part_score(it.score, 0)}" for it in parts if clause in it.clauses]
        yield from _section(
            defined.get(clause, RulebookSection(clause, clause, "")), " · ".join(resting)
        )


def _section(section: RulebookSection, remark: str) -> Iterator[Block]:
    yield Heading(one_line(section.title) or "Preamble")
    if remark:
        yield Paragraph((remark, "quiet"))
    text = section.text[:_LONGEST_TEXT]
    if "```" not in section.text:
        text = _SOFT_BREAK.sub(" ", text)
    yield Paragraph(text or ("No rulebook defines this clause.", "quiet"))


def _clause_row(loss: ClauseLoss, most: float) -> TableRow:
    title = one_line(loss.section.title) or "Preamble"
    name = styled((f"{one_line(loss.env)}: " if loss.env else "", "quiet"), title)
    if not (loss.section.clause and loss.scored):
        return TableRow([name, "", "", ""], loss)
    share = loss.lost / loss.scored
    bar = ChartBar(share, Axis(0, most), _BAR_WIDTH, style="bad")
    return TableRow([name, percent(share), (f"{loss.lost:,}", "quiet"), bar], loss)
