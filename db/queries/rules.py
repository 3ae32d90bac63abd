"""An environment's rulebook, and how much score each clause cost."""

import re
from collections import Counter

from msgspec import Struct

from ..rollout import SCENARIO
from ..store.schema import SEPARATOR
from ..store.store import Store
from .selection import Query, Selection, natural_key

_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_CLAUSE_NAME = re.compile(r"[A-Za-z§]{0,4}-?\d+(?:\.\d+)*[a-z]?(?!\w)")
_MOST_PROMPTS = 20
_MOST_FETCHED = 2000
# Few rollouts differ in these, or in their tools, and so equal ones are counted before unnesting.
_OUTCOME = "list_transform(components, lambda it: {'clauses': it.clauses, 'lost': it.score < 1})"


class RulebookSection(Struct):
    """A part of a rulebook under one heading."""

    clause: str | None
    title: str
    text: str


class ClauseLoss(Struct):
    section: RulebookSection
    env: str | None
    """Set where the selection has several environments."""
    lost: int
    scored: int


class SystemPrompt(Struct):
    text: str
    rollouts: int
    among: int | None = None
    """How many rollouts were looked at, where a store has more than are worth fetching."""


class ToolUse(Struct):
    name: str
    calls: int
    errors: int
    rollouts: int


def sections_of(rulebook: str, cited: frozenset[str] = frozenset()) -> list[RulebookSection]:
    """A rulebook by its headings. One that opens with a cited or R7-like name is a clause."""
    sections = [RulebookSection(None, "", "")]
    in_code = False
    for line in rulebook.splitlines():
        in_code ^= line.lstrip().startswith("```")
        if not in_code and (heading := _HEADING.match(line)):
            title = heading[1].strip("*_ #")
            named = [name for name in cited if re.match(rf"{re.escape(name)}(?!\w|\.\d)", title)]
            numbered = _CLAUSE_NAME.match(title)
            clause = max(named, key=len) if named else numbered[0] if numbered else None
            sections.append(RulebookSection(clause, title, ""))
        else:
            sections[-1].text += line + "\n"
    for section in sections:
        section.text = section.text.strip()
    return [section for section in sections if section.clause or section.text]


def clause_losses(store: Store, selection: Selection) -> list[ClauseLoss]:
    """Each rulebook's sections, then any clause that components cite and no rulebook defines."""
    query = Query(store)
    source = query.source(selection)
    query.rows(
        f"""CREATE OR REPLACE TEMP TABLE outcomes AS
            SELECT env, {_OUTCOME} AS parts, count(score) AS scored {source} GROUP BY 1, 2"""
    )
    scored = dict(query.rows("SELECT env, sum(scored) FROM outcomes GROUP BY env"))
    losses = query.rows(
        f"""SELECT env, clause, coalesce(sum(scored) FILTER (list_contains(lost, clause)), 0)
            FROM (SELECT env, scored, unnest(list_distinct({_clauses("true")})) AS clause,
                         {_clauses("it.lost")} AS lost FROM outcomes)
            GROUP BY ALL"""
    )
    found: list[ClauseLoss] = []
    for env in sorted(scored, key=natural_key):
        lost = {clause: count for of_env, clause, count in losses if of_env == env}
        sections = sections_of(store.file_notes.rulebook_for(env) or "", frozenset(lost))
        undefined = sorted(lost.keys() - {section.clause for section in sections}, key=natural_key)
        sections += [RulebookSection(clause, clause, "") for clause in undefined]
        shown_env = env if len(scored) > 1 else None
        found += [ClauseLoss(it, shown_env, lost.get(it.clause, 0), scored[env]) for it in sections]
    return found


def system_prompts(store: Store, selection: Selection) -> list[SystemPrompt]:
    """What the model was told first. A simulated user's scenario, set before it, is passed over."""
    query = Query(store)
    separator, scenario = query.bind(SEPARATOR), query.bind(SCENARIO)
    prompt = (
        f"split_part(prompt_text, {separator}, 1 + starts_with(prompt_text, {scenario})::INTEGER)"
    )
    has_one = f"""starts_with(outline, if(starts_with(prompt_text, {scenario}),
                                          '{{"roles":["system","system"', '{{"roles":["system"'))"""
    source = query.source(selection)
    if not store.light_tables:
        sql = f"SELECT {prompt}, count(*) {source} AND {has_one} GROUP BY 1 ORDER BY 2 DESC, 1"
        return [SystemPrompt(*row) for row in query.rows(f"{sql} LIMIT {_MOST_PROMPTS}")]
    first = [id for (id,) in query.rows(f"SELECT id {source} LIMIT {_MOST_FETCHED + 1}")]
    among = _MOST_FETCHED if first[_MOST_FETCHED:] else None
    rows = query.with_texts(
        [], [f"if({has_one}, {prompt}, NULL)"], query.among("id", first[:among]), is_few=True
    )
    counts = Counter(text for (text,) in rows if text is not None)
    return [SystemPrompt(*it, among) for it in counts.most_common(_MOST_PROMPTS)]


def tool_use(store: Store, selection: Selection) -> list[ToolUse]:
    """Each tool's calls and errors, the most called first."""
    query = Query(store)
    rows = query.rows(
        f"""SELECT name, sum(calls * alike), sum(errors * alike), sum(alike)
            FROM (SELECT tool.name, kind, alike, count(*) AS calls,
                         count(*) FILTER (tool.is_error) AS errors
                  FROM (SELECT row_number() OVER () AS kind, count(*) AS alike,
                               unnest(tools) AS tool
                        {query.source(selection)} GROUP BY tools)
                  GROUP BY ALL)
            GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    return [ToolUse(*row) for row in rows]


def _clauses(condition: str) -> str:
    parts = f"list_filter(parts, lambda it: {condition})"
    return f"flatten(list_transform({parts}, lambda it: it.clauses))"
