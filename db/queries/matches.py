"""What a search found in a rollout, and the words around it."""

from collections.abc import Sequence

from msgspec import Struct

from ..filters.searching import matching_texts, parts_of, pattern_of
from ..filters.syntax import Filter
from ..store.store import Store
from .selection import Query

_AROUND = 100
_LONGEST = 300
_MOST_FOUND = 200
# What the model wrote tells rollouts apart better than a prompt that they share.
_BEST_FIRST = ("assistant", "reasoning", "call", "result", "prompt")


class Excerpt(Struct):
    part: str
    before: str
    found: str
    after: str


def excerpts(store: Store, filter: Filter, ids: Sequence[str]) -> dict[str, Excerpt]:
    """For each rollout, one match of the filter's first search."""
    if not (filter.searches and ids):
        return {}
    query, term = Query(store), filter.searches[0]
    patterns = [query.bind(pattern_of(term, value)) for value in term.values]
    marked = [
        rf"""'{part}' || chr(31) || regexp_replace(
                {matching_texts(part, pattern)}[1], {pattern}, chr(31) || '\0' || chr(31))"""
        for part in sorted(parts_of(term), key=_BEST_FIRST.index)
        for pattern in patterns
    ]
    pieces = f"string_split(coalesce({', '.join(marked)}), chr(31))"
    cut = f"[it[1], right(it[2], {_AROUND}), left(it[3], {_LONGEST}), left(it[4], {_AROUND})]"
    excerpt = f"list_transform([{pieces}], lambda it: if(len(it) = 4, {cut}, NULL))[1]"
    rows = query.with_texts(["id"], [excerpt], query.with_ids(ids), is_few=True)
    return {id: Excerpt(*found) for id, found in rows if found}


def phrases_in(store: Store, filter: Filter, id: str) -> list[tuple[str, str]]:
    """The text to mark in a transcript, each after the part that it must be in."""
    phrases: list[tuple[str, str]] = []
    for term in filter.searches:
        if term.kind == "text":
            parts = parts_of(term) if term.name else ("",)
            phrases += [(part, phrase) for part in parts for phrase in term.values]
            continue
        query = Query(store)
        patterns = [query.bind(pattern_of(term, value)) for value in term.values]
        sought = [(part, pattern) for part in parts_of(term) for pattern in patterns]
        texts = [
            f"""list_sort(list_distinct(list_transform(flatten(list_transform(
                    {matching_texts(part, pattern)}, lambda it: regexp_extract_all(it, {pattern}))),
                lambda it: left(it, {_LONGEST}))))[:{_MOST_FOUND}]"""
            for part, pattern in sought
        ]
        for row in query.with_texts([], texts, f"id = {query.bind(id)}", is_few=True):
            found = {(part, it) for (part, _), each in zip(sought, row, strict=True) for it in each}
            phrases += sorted(found)[:_MOST_FOUND]
    return phrases
