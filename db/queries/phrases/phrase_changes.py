"""The phrases that one side of a comparison writes more often than the other."""

from msgspec import Struct

from ...filters.syntax import Filter
from ...store.store import Store
from ...store.terms import TASK_KEY
from ..clustered_means import Sums, errors_needed, sums_in, sums_sql
from ..selection import Query, Selection
from .sample import sample_of
from .search import Search, filter_for
from .usage import Usage, spread_in_errors

_MOST_EACH_WAY = 4


class PhraseChange(Struct, frozen=True):
    text: str
    base: float
    head: float
    """Like `base`, a share of the rollouts in which the model wrote anything."""
    filter: Filter


def changed_phrases(store: Store, base: Selection, head: Selection) -> list[PhraseChange]:
    """The phrases that became clearly commoner or rarer, the largest change first."""
    search = Search(sample_of(store, [base, head]))
    phrases = search.rising(_MOST_EACH_WAY)
    search.reverse()
    phrases += search.rising(_MOST_EACH_WAY)
    if not phrases:
        return []
    filters = [filter_for(phrase) for phrase in phrases]
    Query(store).search_at_once(filters)
    (base_chars, before), (head_chars, after) = (_uses(store, it, filters) for it in (base, head))
    needed = errors_needed(search.considered)
    changes: list[PhraseChange] = []
    for phrase, filter, was, now in zip(phrases, filters, before, after, strict=True):
        uses = Usage(was, base_chars), Usage(now, head_chars)
        rarer, commoner = sorted(uses, key=lambda it: it.share)
        if spread_in_errors(rarer, commoner) >= needed:
            changes.append(PhraseChange(phrase, uses[0].share, uses[1].share, filter))
    return sorted(changes, key=lambda it: -abs(it.head - it.base))


def _uses(store: Store, side: Selection, filters: list[Filter]) -> tuple[float, list[Sums]]:
    """The mean length of a side's replies, and each filter's share of them, by task."""
    query = Query(store)
    having = (
        f"count(*) FILTER ({query.where(Selection(it))}) AS having_{at}"
        for at, it in enumerate(filters)
    )
    sums = (sums_sql(f"having_{at}", "replies") for at in range(len(filters)))
    chars, *rest = query.row(
        f"""SELECT sum(written) / sum(replies), {", ".join(sums)}
            FROM (SELECT count(*) AS replies, sum(chars) AS written, {", ".join(having)}
                  {query.source(side)} AND turns > 0 GROUP BY {TASK_KEY})"""
    )
    return chars, sums_in(rest)
