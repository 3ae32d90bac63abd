"""The judge's answers. They were paid for, so they live apart from every cache."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from ..answer import Answer
from ..jsontext import encode
from ..locations import stamp_of
from ..store.store import Store
from .appended import AppendedFile

FORMAT = 1

Given = tuple[str, Answer]
"""A rollout's id, and an answer about it."""


class Target(Struct, frozen=True, array_like=True, gc=False):
    """The rollout that an answer is about: the same attempt, with the same prompts and results."""

    label_key: str
    checksum: int


class _Line(Struct, gc=False):
    format: int
    about: Target | None
    """The rollout, or None for an answer that concerns no single one."""
    answer: Answer


class AnswerFile(AppendedFile[_Line]):
    FORMAT, ONE, MANY = FORMAT, "an answer", "answers"

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path, _Line)
        self._loading = threading.Lock()

    def save(self, answers: Sequence[tuple[Target | None, Answer]]) -> None:
        self.append([_Line(FORMAT, target, answer) for target, answer in answers])

    def save_check(self, store: Store, id: str, judged: Answer, value: str) -> None:
        """Save the user's own answer to a question that the judge has answered."""
        rows = store.rows("SELECT label_key, checksum FROM rollout_data WHERE id = ?", [id])
        self.save([(Target(*row), judged.checked_as(value)) for row in rows])
        self.load_into(store)

    def paid_for(self, store: Store) -> dict[str, Answer]:
        """Every answer that is known, whatever its rollout, by what was sent for it."""
        answers = [*(it for _, it in _carried(store)), *(it.answer for it in self._read())]
        return {it.sent: it for it in answers if it.judge is not None}

    def load_into(self, store: Store) -> None:
        """Fill the store's `answer_data`: what exports carried, then this file's lines."""
        with self._loading:
            state = (self.path, stamp_of(self.path))
            store.remembered("answers", lambda: self._load(store), of=state)

    def _load(self, store: Store) -> None:
        """Fill `answer_data`, keeping for each name only the question and judge last used."""
        given = [*_carried(store), *_on_open_rollouts(store, self._read())]
        judged = [(id, it) for id, it in given if it.judge is not None]
        latest = {it.name: (at, it) for at, (_, it) in enumerate(judged)}
        current = {(id, it.name): it for id, it in judged if it.is_like(latest[it.name][1])}
        checks = {(id, it.question): it.value for id, it in given if it.judge is None}
        store.set_side_table(
            "answer_data",
            [
                (
                    *(id, name, it.value, it.verified, it.is_unverified, it.cut),
                    *(checks.get((id, it.question)), latest[name][0], encode(it)),
                )
                for (id, name), it in current.items()
            ],
        )


def _on_open_rollouts(store: Store, lines: Sequence[_Line]) -> Iterator[Given]:
    keys = list({line.about.label_key for line in lines if line.about})
    sql = """SELECT id, label_key, checksum FROM rollout_data
             WHERE label_key IN (SELECT unnest(?::JSON::VARCHAR[]))"""
    ids: dict[Target | None, list[str]] = defaultdict(list)
    for id, *target in store.rows(sql, [encode(keys)]) if keys else ():
        ids[Target(*target)].append(id)
    return ((id, line.answer) for line in lines for id in ids.get(line.about, ()))


def _carried(store: Store) -> Iterator[Given]:
    """The answers stored in open exports, even in one that is hidden behind its original."""
    carriers = " UNION ALL ".join(
        f"SELECT id, judge_answers FROM ({store.select_from(table)}) WHERE judge_answers NOT NULL"
        for table in store.files.values() or ["rollout_data"]
    )
    for id, text in store.remembered("carried answers", lambda: store.rows(carriers)):
        yield from ((id, it) for it in msgspec.json.decode(text, type=list[Answer]))
