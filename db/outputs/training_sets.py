"""Data for the next run: prompts, preference pairs, or conversations to imitate."""

import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import takewhile
from pathlib import Path
from typing import IO, Any, Literal

import msgspec
from msgspec import Struct, field

from ..ingest.settle import DEFAULT_PASS_AT
from ..jsontext import encode
from ..queries.catalog import totals
from ..queries.selection import Query, Selection, natural_order
from ..results import Results
from ..rollout import VALIDATION, Message, Rollout, Status
from ..store.terms import PASS_RATE, REPEATS_KEY, SERIES, TASK
from .conversations import (
    Reasoning,
    as_chat,
    conversation_in,
    has_media,
    opening_of,
    shared_start,
    to_last_question,
    to_last_reply,
    wording,
)
from .export import drafted

SetLayout = Literal["prompts", "pairs", "sft"]
SetRow = dict[str, Any]
_Key = tuple[Any, ...]

_ROUNDING, _NEAR_ZERO = 1e-6, 1e-12
_LARGEST_WHOLE = 2**53


class Recipe(Struct, frozen=True):
    layout: SetLayout
    margin: float = 0
    best: int | None = None
    failing_too: bool = False
    reasoning: Reasoning = "tags"


class WrittenSet(Struct):
    rows: int = 0
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many were left out, by what is counted (a rollout, group or task) and why."""
    cautions: Counter[str] = field(default_factory=Counter)
    """Each caution, with the number of rows that it is about."""


class _Entry(Struct, gc=False):
    """A rollout that can be used. Its conversation waits on disk."""

    order: _Key
    score: float | None
    status: Status | None
    is_validation: bool
    expected: Any
    opening: int
    offset: int
    size: int


def export_set(results: Results, selection: Selection, out: Path, recipe: Recipe) -> WrittenSet:
    with drafted(results, out) as draft, draft.with_name("spool").open("w+b") as spool:
        maker = _Maker(results, selection, recipe, spool)
        rows = {"prompts": maker.prompts, "pairs": maker.pairs, "sft": maker.sft}[recipe.layout]
        maker.written.rows = _write(rows(), draft)
    return maker.written


def _write(rows: Iterable[SetRow], path: Path) -> int:
    """Write the rows as JSON Lines, and return their number.

    A row that shows a new shape goes first, as `datasets` takes its types from the start.
    """
    seen: set[_Key] = set()
    count = 0
    with path.open("wb") as first, path.with_name("rest").open("w+b") as rest:
        for row in rows:
            shapes = {
                (column, tuple(it) if isinstance(it, dict) else type(it))
                for column, value in row.items()
                for it in (value if isinstance(value, list) else [value])
            }
            (rest if shapes <= seen else first).write(msgspec.json.encode(row) + b"\n")
            seen |= shapes
            count += 1
        rest.seek(0)
        shutil.copyfileobj(rest, first)
    return count


class _Maker:
    """Reads the rollouts once, in any order, and then takes them up a task or a group at a time."""

    def __init__(
        self, results: Results, selection: Selection, recipe: Recipe, spool: IO[bytes]
    ) -> None:
        self._results, self._selection = results, selection
        self._recipe, self._spool = recipe, spool
        self.written = WrittenSet()

    def prompts(self) -> Iterator[SetRow]:
        tasks = self._gathered(TASK, lambda _: None)
        figures = self._figures()
        has_mark = self._results.request.options.pass_at is not None
        has_rate = has_mark or not totals(self._results.store, Selection()).are_rewards
        as_expected = _of_one_type(it.expected for entries in tasks.values() for it in entries)
        for key, entries in tasks.items():
            alike, *others = sorted(_by_opening(entries), key=len, reverse=True)
            expected = next((it.expected for it in alike if it.expected is not None), None)
            prompt = reduce(shared_start, map(self._conversation, alike))
            # Worked examples look like a dialogue. They are given if repeats agree on them, and
            # an expected answer is that to the last question.
            opening = opening_of(prompt)
            prompt = to_last_question(prompt) if len(alike) > 1 or expected is not None else opening
            self._caution("the task was put in several ways; the commonest is taken", bool(others))
            self._caution("earlier turns are taken as part of the prompt", prompt != opening)
            self._caution("no expected answer is known", expected is None)
            self._caution("rewards have no pass rate without --pass-at", not has_rate)
            rollouts, pass_rate = figures[key]
            yield {
                "prompt": self._chat(prompt, alike),
                "expected": None if expected is None else as_expected(expected),
                "rollouts": rollouts,
                "pass_rate": pass_rate if has_rate else None,
            }

    def pairs(self) -> Iterator[SetRow]:
        for entries in self._gathered((*TASK, *SERIES), _why_unranked).values():
            pair = self._pair(entries)
            if isinstance(pair, str):
                self.written.left_out["group", pair] += 1
            else:
                yield pair

    def sft(self) -> Iterator[SetRow]:
        recipe = self._recipe
        is_graded = bool(recipe.best) and self._has_no_pass_mark()

        def why_not(rollout: Rollout) -> str | None:
            if rollout.status == "passed":
                return None
            is_ranked = is_graded and rollout.pass_at == DEFAULT_PASS_AT
            if recipe.failing_too or is_ranked:
                return _why_unranked(rollout) if recipe.best else None
            if rollout.status == "unscored":
                return "unscored (--all takes them)"
            if rollout.pass_at == DEFAULT_PASS_AT and rollout.score:
                return "short of the pass mark of 1 (see --pass-at, --best and --all)"
            return "did not pass"

        for entries in self._gathered(TASK, why_not).values():
            if recipe.best and (surplus := len(entries) - recipe.best) > 0:
                self.written.left_out["rollout", "not among the best of their task"] += surplus
                entries.sort(key=lambda it: (it.status == "passed", _rank(it)), reverse=True)
            for entry in entries[: recipe.best]:
                self._caution("the rollout did not pass", entry.status != "passed")
                yield {"messages": self._chat(self._conversation(entry), [entry])}

    def _pair(self, entries: list[_Entry]) -> SetRow | str:
        """The best against the worst of those with its prompt, or why there is no such pair."""
        if len(entries) < 2:
            return "no second rollout to compare with"
        if reason := self._why_too_close(max(entries, key=_rank), min(entries, key=_rank)):
            return reason
        rivals = [
            (best, other)
            for alike in _by_opening(entries)
            for best in [max(alike, key=_rank)]
            for other in alike
            if not self._why_too_close(best, other)
        ]
        reason = "the prompts differ"
        for best, worst in sorted(rivals, key=lambda it: _rank(it[1]) - _rank(it[0])):
            chosen, rejected = self._conversation(best), self._conversation(worst)
            shared = shared_start(chosen, rejected)
            parting = [it[len(shared)].role for it in (chosen, rejected) if len(it) > len(shared)]
            if not parting or {"user", "system"}.intersection(parting):
                reason = "the prompts differ" if parting else "the same reply has different scores"
                continue
            is_inverted = worst.status == "passed" and best.status != "passed"
            self._caution("the chosen failed and the rejected passed", is_inverted)
            start = len(to_last_question(shared))
            first, second = self._chat(chosen, [best]), as_chat(rejected, self._recipe.reasoning)
            return {"prompt": first[:start], "chosen": first[start:], "rejected": second[start:]}
        return reason

    def _why_too_close(self, best: _Entry, worst: _Entry) -> str | None:
        high, low = _rank(best), _rank(worst)
        if math.isclose(high, low, rel_tol=_ROUNDING, abs_tol=_NEAR_ZERO):
            return "the scores are equal"
        is_within = high - low < self._recipe.margin * (1 - _ROUNDING)
        return "the scores are closer than --margin" if is_within else None

    def _gathered(
        self, names: tuple[str, ...], why_not: Callable[[Rollout], str | None]
    ) -> dict[_Key, list[_Entry]]:
        """The rollouts that can be used, by their values of these columns."""
        store, needs_reply = self._results.store, self._recipe.layout != "prompts"
        query = Query(store)
        where = query.where(self._selection)
        groups: defaultdict[_Key, list[_Entry]] = defaultdict(list)
        for it in query.whole_rollouts(where):
            whole = conversation_in(it.messages)
            opening = opening_of(whole)
            kept = to_last_reply(whole) if needs_reply else _maybe_given(whole)
            kept = kept if len(kept) > len(opening) else opening
            if reason := why_not(it) or _lack_in(it, opening, kept, needs_reply=needs_reply):
                self.written.left_out["rollout", reason] += 1
                continue
            assert it.identity
            entry = _Entry(
                (it.run or "", it.rollout or 0, it.identity.id),
                it.score,
                it.status,
                it.mode == VALIDATION,
                None if needs_reply else it.expected,
                hash(tuple(map(wording, opening))),
                self._spool.tell(),
                self._spool.write(msgspec.msgpack.encode(kept)),
            )
            groups[tuple(getattr(it, name) for name in names)].append(entry)
        return {
            key: sorted(groups[key], key=lambda it: it.order)
            for key in sorted(groups, key=natural_order)
        }

    def _conversation(self, entry: _Entry) -> list[Message]:
        self._spool.seek(entry.offset)
        return msgspec.msgpack.decode(self._spool.read(entry.size), type=list[Message])

    def _chat(self, messages: list[Message], entries: list[_Entry]) -> list[SetRow]:
        is_held_out = any(it.is_validation for it in entries)
        self._caution(f"the task is for validation (see -w=-mode={VALIDATION})", is_held_out)
        has_calls = any(it.calls for it in messages)
        self._caution("tools are called, and their definitions are not exported", has_calls)
        return as_chat(messages, self._recipe.reasoning)

    def _caution(self, text: str, applies: bool) -> None:
        if applies:
            self.written.cautions[text] += 1

    def _figures(self) -> dict[_Key, tuple[int, float | None]]:
        """Each task's number of rollouts and pass rate.

        Of all repeats of the matching rollouts, or `is:failing` would make every rate 0.
        """
        query = Query(self._results.store)
        rows = query.rows(
            f"""SELECT env, task, count(*), {PASS_RATE} FROM rollout_data
                WHERE {REPEATS_KEY} IN (SELECT {REPEATS_KEY} {query.source(self._selection)})
                GROUP BY 1, 2"""
        )
        return {(env, task): (count, rate) for env, task, count, rate in rows}

    def _has_no_pass_mark(self) -> bool:
        """Whether scores come in degrees, and nobody has said from where they pass."""
        sql = "FROM rollout_data WHERE pass_at = ? AND score NOT IN (-1, 0, 1) LIMIT 1"
        is_given = self._results.request.options.pass_at is not None
        return not is_given and bool(self._results.store.rows(f"SELECT 1 {sql}", [DEFAULT_PASS_AT]))


def _maybe_given(messages: list[Message]) -> list[Message]:
    """The messages that may be prompt. Calls and reasoning are surely the model's own."""
    return to_last_question(list(takewhile(lambda it: not (it.calls or it.reasoning), messages)))


def _lack_in(
    rollout: Rollout, opening: list[Message], kept: list[Message], *, needs_reply: bool
) -> str | None:
    if not rollout.messages:
        return "no transcript"
    if not opening:
        return "no prompt"
    if needs_reply and len(kept) == len(opening):
        return "no reply"
    return "an image, sound or video that is not kept" if has_media(kept) else None


def _why_unranked(rollout: Rollout) -> str | None:
    if rollout.score is None:
        return "no score"
    is_mishap = rollout.error and not rollout.limit and rollout.status != "passed"
    return "the harness met an error" if is_mishap else None


def _rank(entry: _Entry) -> float:
    return -math.inf if entry.score is None else entry.score


def _by_opening(entries: list[_Entry]) -> list[list[_Entry]]:
    alike: defaultdict[int, list[_Entry]] = defaultdict(list)
    for entry in entries:
        alike[entry.opening].append(entry)
    return list(alike.values())


def _of_one_type(values: Iterable[Any]) -> Callable[[Any], Any]:
    """A function that gives the values one type: text, unless all are numbers, or truths, alike."""
    types = {
        str if type(it) is int and abs(it) > _LARGEST_WHOLE else type(it)
        for it in values
        if it is not None
    }
    if types in ({int}, {float}, {bool}):
        return lambda value: value
    return lambda value: value if isinstance(value, str) else encode(value)
