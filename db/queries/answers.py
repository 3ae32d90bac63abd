"""A judge's answers: on single rollouts, counted, and held against the user's own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile

import msgspec
from msgspec import Struct, field

from ..answer import UNSURE, YES, Answer, Question
from ..columns import Column
from ..stats import Estimate, corrected_share
from ..store.store import Store
from .grouping import Grouping
from .selection import Query, Selection, Slice

DRAW = "md5(label_key), id"
"""SQL for the one random order in which rollouts are sampled, for the judge and for checking."""
FEWEST_CHECKS = 30
"""The checks needed for a corrected rate. With fewer, its interval is too often wrong."""

_decode = msgspec.json.Decoder(Answer).decode


class Count(Struct):
    """The answers to one question, among some rollouts."""

    rollouts: int = 0
    values: Counter[str] = field(default_factory=Counter)
    unverified: Counter[str] = field(default_factory=Counter)
    cut: int = 0

    @property
    def answered(self) -> int:
        return self.values.total()

    @property
    def rate(self) -> float | None:
        return self.values[YES] / self.answered if self.answered else None

    @property
    def mean(self) -> float | None:
        total = sum(float(value) * times for value, times in self.values.items())
        return total / self.answered if self.answered else None


class Trust(Struct):
    """The user's checks of a judge's yeses and noes."""

    both_yes: int = 0
    judge_only: int = 0
    user_only: int = 0
    both_no: int = 0
    unsure: int = 0
    out_of_turn: int = 0
    """Checks that come after a gap in the draw, and so are no fair sample of these rollouts."""
    lacking: int = FEWEST_CHECKS
    """How many more checks would give a corrected rate. Filling a gap lets later ones count."""
    corrected: Estimate | None = None

    @property
    def checks(self) -> int:
        return self.both_yes + self.judge_only + self.user_only + self.both_no

    @property
    def agreement(self) -> float | None:
        return _share(self.both_yes + self.both_no, self.judge_only + self.user_only)

    @property
    def precision(self) -> float | None:
        return _share(self.both_yes, self.judge_only)

    @property
    def recall(self) -> float | None:
        return _share(self.both_yes, self.user_only)


class Poll(Struct):
    """All that the answers of one name say of some rollouts."""

    name: str
    question: Question
    judge: str
    overall: Count
    groups: dict[Slice, Count] = {}
    trust: Trust = field(default_factory=Trust)
    unchecked: str | None = None
    """The id of the next rollout to check."""


class Coverage(Struct, frozen=True):
    """What a figure that rests on the answers of one name leaves unsaid."""

    name: str
    answered: int
    rollouts: int
    """Like `answered`, counted without the filter's terms on answers."""
    unverified: int


def coverage(store: Store, selection: Selection, columns: Iterable[Column]) -> list[Coverage]:
    """The coverage of each question that these columns or the filter rest on."""
    named = (it.question for it in (*columns, *selection.filter.answers))
    query, found = Query(store), list[Coverage]()
    whatever_answered = Selection(selection.filter.without_answers(), selection.slice)
    for name in dict.fromkeys(filter(None, named)):
        answers = f"SELECT id FROM answer_data WHERE name = {query.bind(name)}"
        counts = query.row(
            f"""SELECT count(*) FILTER (id IN ({answers})), count(*),
                       count(*) FILTER (id IN ({answers} AND is_unverified)
                                        AND {query.where(selection)})
                {query.source(whatever_answered)}"""
        )
        found.append(Coverage(name, *counts))
    return found


def drawn(store: Store, ids: Sequence[str]) -> list[str]:
    """The ids in a random order, which is the same every time."""
    query = Query(store)
    sql = f"SELECT id FROM rollout_data WHERE {query.among('id', ids)} ORDER BY {DRAW}"
    return [id for (id,) in query.rows(sql)]


def answers_on(store: Store, ids: Sequence[str]) -> dict[str, list[Answer]]:
    """Each rollout's answers: the latest question's first, but any no last."""
    query, found = Query(store), defaultdict[str, list[Answer]](list)
    sql = f"SELECT id, whole FROM answer_data WHERE {query.among('id', ids)} ORDER BY recency DESC"
    for id, whole in query.rows(sql) if store.has_rows_in("answer_data") else ():
        found[id].append(_decode(whole))
    return {id: sorted(its, key=lambda it: not it.is_a_claim) for id, its in found.items()}


def answers_named(store: Store, name: str) -> dict[str, Answer]:
    rows = store.rows("SELECT id, whole FROM answer_data WHERE name = ?", [name])
    return {id: _decode(whole) for id, whole in rows}


def answers_with_checks(store: Store) -> dict[str, tuple[Answer, ...]]:
    """Each rollout's answers with the user's checks of them, as an export carries them."""
    found: dict[str, tuple[Answer, ...]] = {}
    for id, whole, own in store.rows(
        "SELECT id, whole, own_value FROM answer_data ORDER BY recency"
    ):
        it = _decode(whole)
        checks = [it.checked_as(own)] if own else []
        found[id] = (*found.get(id, ()), it, *checks)
    return found


def polls(
    store: Store,
    selection: Selection,
    grouping: Grouping | None = None,
    *,
    names: Iterable[str] | None = None,
    ids: Sequence[str] | None = None,
) -> list[Poll]:
    """A poll for each name that has an answer among these rollouts, the latest first."""
    wanted = None if names is None else list(names)
    if wanted == [] or not store.has_rows_in("answer_data"):
        return []
    query = grouping.query if grouping else Query(store)
    among = "true" if ids is None else query.among("id", ids)
    source = f"{query.source(selection)} AND {among}"
    named = "true" if wanted is None else query.among("name", wanted)
    (rollouts,) = query.row(f"SELECT count(*) {source}")
    found: dict[str, Poll] = {}
    for whole, rows in query.rows(
        f"""SELECT min(whole), list((id, value, is_unverified, cut, own_value) ORDER BY {DRAW})
            FROM (SELECT id, label_key {source}) JOIN answer_data USING (id) WHERE {named}
            GROUP BY name ORDER BY max(recency) DESC"""
    ):
        one = _decode(whole)
        poll = found[one.name] = Poll(one.name, one.question, one.judge or "", Count(rollouts))
        for _, value, is_unverified, cut, _ in rows:
            _add(poll.overall, value, 1, is_unverified, cut)
        if one.question.type == "yes-no":
            poll.trust = _trust([(own, value) for _, value, *_, own in rows])
            poll.unchecked = next((id for id, *_, own in rows if own is None), None)
    if grouping and found:
        _count_groups(found, grouping, f"{grouping.source(selection)} AND {among}")
    return list(found.values())


def _count_groups(polls: dict[str, Poll], grouping: Grouping, source: str) -> None:
    query, keys = grouping.query, grouping.names
    sizes = {
        row[1:]: row[0] for row in query.rows(f"SELECT count(*), {keys} {source} GROUP BY ALL")
    }
    for poll in polls.values():
        ordered = sorted(sizes, key=grouping.order)
        poll.groups = {grouping.slice(it): Count(sizes[it]) for it in ordered}
    for name, value, times, unverified, cut, *group in query.rows(
        f"""SELECT name, value, count(*), count(*) FILTER (is_unverified), count(*) FILTER (cut),
                   {keys}
            FROM (SELECT id, {keys} {source}) JOIN answer_data USING (id) GROUP BY ALL"""
    ):
        if name in polls and (count := polls[name].groups.get(grouping.slice(group))):
            _add(count, value, times, unverified, cut)


def _add(count: Count, value: str, times: int, unverified: int, cut: int) -> None:
    count.values[value] += times
    count.unverified[value] += unverified
    count.cut += cut


def _trust(answers: Sequence[tuple[str | None, str]]) -> Trust:
    """Tally the checks, given the user's and the judge's answers in the order of the draw.

    Only the checks before the first gap are a random sample of these rollouts.
    """
    sample = list(takewhile(lambda it: it[0] is not None, answers))
    checks = [(own == YES, its == YES) for own, its in sample if own != UNSURE]
    pairs = Counter(checks)
    trust = Trust(pairs[True, True], pairs[False, True], pairs[True, False], pairs[False, False])
    trust.unsure = len(sample) - len(checks)
    trust.out_of_turn = sum(own is not None for own, _ in answers) - len(sample)
    first = [own for own, _ in answers if own != UNSURE][:FEWEST_CHECKS]
    trust.lacking = FEWEST_CHECKS - sum(own is not None for own in first)
    if len(checks) >= FEWEST_CHECKS:
        yes = sum(its == YES for _, its in answers) - trust.both_yes - trust.judge_only
        trust.corrected = corrected_share(checks, yes, len(answers) - len(checks))
    return trust


def _share(hits: int, misses: int) -> float | None:
    return hits / (hits + misses) if hits + misses else None
