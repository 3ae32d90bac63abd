"""Rows that hold several rollouts: lists of replies and verdicts, or a list of objects."""

from dataclasses import replace
from functools import partial
from typing import Any

from ...errors import UnreadableError
from ...jsontext import decode_or
from ..values import JsonObject, as_number
from .everyday import meaning_of
from .layout import TableLayout
from .names import claims
from .numbers import verdict_of
from .paths import columns_in
from .scores import ScoreKind, candidates_in, is_qualified
from .systems import systems_in
from .wrappers import holds_rows, is_of_parts, label_in, said_of_rows

_OF_A_SAMPLE = ("completion", "answer", "latency_s", "cost_usd", "output_tokens", "error")
_OWN_LISTS = ("messages", "checks", "labels", "components", "prompt", "expected", "metadata")


def singular(key: str) -> str:
    """The name of one item of a list: `response` for `responses` and `response_list`."""
    for ending in ("_list", "s"):
        if key.endswith(ending) and _ours(bare := key.removesuffix(ending)):
            return bare
    return key


def _ours(key: str) -> str | None:
    return claims((key,)).get(key) or meaning_of(key)


def with_samples(layout: TableLayout) -> TableLayout:
    """The table with a row for each sample, where its rows hold several."""
    if layout.is_export:
        return layout
    found = _side_by_side(layout)
    inner = (it for key, it in inner_lists(layout).items() if _holds_rollouts(layout, key, it))
    found = found or next(inner, None) or _by_system(layout)
    # A list of groups may hold tasks that hold samples.
    return with_samples(found) if found and layout.table.samples is None else found or layout


def inner_lists(layout: TableLayout) -> dict[str, TableLayout]:
    """For each key under which the rows hold objects, the table of those."""
    own = {layout.known.get(ours) for ours in _OWN_LISTS}
    keys = {
        key: None
        for row in layout.table.sample
        for key, value in row.items()
        if isinstance(value, list) and value and isinstance(value[0], dict) and key not in own
    }
    name = f"{layout.table.name}." if layout.table.name else ""
    return {key: _split_by(layout, partial(_inner_rows, key), name + key) for key in keys}


def _split_by(layout: TableLayout, split: Any, inner_name: str | None = None) -> TableLayout:
    table = layout.table

    def samples(record: JsonObject) -> list[JsonObject]:
        return [sample for row in table.rows_in(record) for sample in split(row)]

    return TableLayout(replace(table, samples=samples, inner_name=inner_name or table.inner_name))


def _by_system(layout: TableLayout) -> TableLayout | None:
    if not (systems := systems_in(layout)):
        return None
    table = _split_by(layout, systems.rows_in).table
    return TableLayout(replace(table, systems=systems))


def _holds_rollouts(outer: TableLayout, key: str, inner: TableLayout) -> bool:
    if outer.has("messages") or any(path.startswith(f"{key}.") for path in outer.mapping.values()):
        return False
    rows = [it for row in outer.table.sample for it in _objects(row.get(key))]
    own = TableLayout(replace(outer.table, read=lambda _: (("", it) for it in rows), samples=None))
    has_reply = any(outer.names.get(ours, key) != key for ours in ("completion", "answer"))
    if "score" in outer.known and outer.has_task:
        if outer.has("prompt"):
            return False
        row = next(it for it in outer.table.sample if _objects(it.get(key)))
        return own.has("task", "prompt") and holds_rows(
            row, outer.known, key, own.names, len(row[key])
        )
    if not outer.has_task:
        return not (has_reply or outer.has_verdict) and inner.has_results
    is_judged = outer.has_verdict and not is_qualified(outer.score or "")
    if is_of_parts(key) or is_judged or (has_reply and not own.has_reply):
        return False
    return own.has("score") and (own.has_reply or (own.has("prompt") and not outer.has("prompt")))


def _objects(value: Any) -> list[JsonObject]:
    return [it for it in value if isinstance(it, dict)] if isinstance(value, list) else []


def _inner_rows(key: str, row: JsonObject) -> list[JsonObject]:
    items = row.get(key)
    if not isinstance(items, list) or not all(isinstance(it, dict) for it in items):
        raise UnreadableError(f"{key} is not a list of objects")
    if not items:
        raise UnreadableError(f"{key} is empty")
    outer, inner = set(map(_ours, row)), set(map(_ours, items[0]))
    is_a_group = "prompt" not in outer and (
        not inner.isdisjoint(("task", "prompt")) or "task" not in outer
    )
    if is_a_group:
        said = said_of_rows((row,))
        if (label := label_in(row)) and label not in said.values():
            said.setdefault("mode", label)
        is_named = not inner.isdisjoint(("task", "prompt", "messages"))
        own = next((it for k, it in row.items() if k.casefold().endswith("_id")), None)
        start = "" if said or own is None else f"{own}/"  # it is no system, but a part of the run
        return [
            _with(item, said | ({} if is_named else {"id": f"{start}{number}"}))
            for number, item in enumerate(items, 1)
        ]
    # A sample's own id is no task, and the row's figures are no sample's.
    figures = {
        it.path for it in candidates_in(columns_in([row], set(row)), 1) if it.kind < ScoreKind.FLAG
    }
    shared = {k: it for k, it in row.items() if k != key and k not in figures}
    return [
        _with({f"{key}_{k}" if _ours(k) == "task" else k: v for k, v in item.items()}, shared)
        for item in items
    ]


def _with(row: JsonObject, shared: JsonObject) -> JsonObject:
    own = set(claims(tuple(row)).values())
    theirs = claims(tuple(shared))
    return {key: it for key, it in shared.items() if theirs.get(key) not in own} | row


def _side_by_side(layout: TableLayout) -> TableLayout | None:
    """The table of samples, where a row has lists of one length with their replies or verdicts."""
    row = next((it for it in layout.table.sample if any(map(_list_in, it.values()))), {})
    lists = {key: found for key, value in row.items() if (found := _list_in(value))}
    replies = [key for key in lists if _ours(singular(key)) in ("completion", "answer")]
    numbers = {
        singular(key): values
        for key, values in lists.items()
        if all(
            it is None or verdict_of(it) is not None or as_number(it) is not None for it in values
        )
        and _ours(singular(key)) in (None, "score")
    }
    judging = {it.path for it in candidates_in(numbers, 1) if it.kind < ScoreKind.FLAG}
    scores = [key for key in lists if singular(key) in judging]
    if not scores or (layout.taken and "score" in layout.known):
        return None
    length = len(lists[scores[0]])
    # Beside one reply, they are the verdicts of its tests.
    is_one = layout.has("completion", "answer", "messages") or _ours(singular(scores[0])) != "score"
    if is_one and not any(len(lists[key]) == length for key in replies):
        return None
    keys = [
        key
        for key, values in lists.items()
        if len(values) == length and (key in scores or _ours(singular(key)) in _OF_A_SAMPLE)
    ]
    names = {key: key if singular(key) in row else singular(key) for key in keys}
    names |= {key: key for key in layout.mapping.values() if key in names}
    return _split_by(layout, partial(_zipped, names))


def _list_in(value: Any) -> list[Any]:
    if isinstance(value, str) and value.startswith("["):
        value = decode_or(value)
    return value if isinstance(value, list) and dict not in map(type, value) else []


def _zipped(names: dict[str, str], row: JsonObject) -> list[JsonObject]:
    lists = {name: found for key, name in names.items() if (found := _list_in(row.get(key)))}
    if len({len(it) for it in lists.values()}) > 1:
        raise UnreadableError(f"the lists {', '.join(names)} differ in length")
    rest = {names.get(key, key): it for key, it in row.items() if key not in names or it != []}
    return [
        rest | dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)
    ] or [rest]
