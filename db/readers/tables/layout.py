"""What the columns of one table stand for, as its first rows show."""

import re
from functools import cached_property
from itertools import islice
from typing import Any

from ...rollout import STATUSES
from ..values import as_number, as_text
from .everyday import everyday_names, loose_task_in, prediction_in
from .grouping_columns import id_within_task, way_of_running, ways_among
from .names import ABSENT, EVERY, at_path, claims, folded
from .numbers import is_blank, verdict_of
from .paths import Columns, columns_in, words_in
from .records import RowReader
from .scores import ScoreCandidate, ScoreKind, candidates_in, is_a_judges, likeliest
from .table import SAMPLE_ROWS, RecordTable

WEIGHED_ROWS, SEARCHED_ROWS = 100, 5000
_SURE_SCORES = ("score", "reward", "totalreward", "finalscore")
_CLOSED = ("messages", "checks", "labels", "expected", "answer")
_OF_AN_ATTEMPT = ("model", "mode", "run", "checkpoint", "rollout")
_OF_MANY = {"avg", "mean", "average", "rate", "std", "n", "num", "count", "total", "support"}
_MOST_COMPONENTS = 16


class TableLayout:
    def __init__(self, table: RecordTable, mapping: dict[str, str] | None = None) -> None:
        """With no `mapping`, as much of the user's is taken as fits the first rows."""
        self.table = table
        options = table.source.scan.options
        if mapping is None:
            mapping = {
                ours: path
                for ours, path in options.mapping
                if any(at_path(row, path) is not ABSENT for row in table.sample)
            }
        self.mapping = mapping
        self.task_is_set = "task" in dict(options.overrides)

    def reader(self, mapping: dict[str, str], *, needs_task: bool = True) -> RowReader:
        return RowReader(self.table, mapping, task_is_set=self.task_is_set or not needs_task)

    @cached_property
    def _row_names(self) -> list[dict[str, str]]:
        return list(map(self.reader(self.mapping).names_in, self.table.sample))

    @cached_property
    def known(self) -> dict[str, str]:
        """Their name for each of our keys, where it is mapped or holds for any record."""
        return {ours: it for names in reversed(self._row_names) for ours, it in names.items()}

    @cached_property
    def is_export(self) -> bool:
        return any("rollscope" in row for row in self.table.sample)

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The first rows: more of them where their values have to show the score."""
        if len(self.table.sample) < SAMPLE_ROWS or self._has_sure_score:
            return self.table.sample
        rest = islice(self.table.preview(), SEARCHED_ROWS)
        rows = list(islice(rest, WEIGHED_ROWS))
        empty = [key for key in rows[0] if all(row.get(key) is None for row in rows)]
        if not empty or likeliest(candidates_in(columns_in(rows, set(_CLOSED)), len(rows))):
            return rows
        # The judge may have begun late.
        filled = (row for row in rest if any(row.get(key) is not None for key in empty))
        return rows + list(islice(filled, SAMPLE_ROWS))

    @cached_property
    def columns(self) -> Columns:
        closed = {self.known[ours] for ours in _CLOSED if ours in self.known}
        return columns_in([] if self.is_export else self.rows, closed | {"components"})

    @cached_property
    def inferred(self) -> dict[str, str]:
        """The path for each of our other keys, the score aside, that has an everyday name."""
        known, columns = self.known, self.columns
        named = self._named_score
        unused = None if self._is_readable(named) or "score" in self.mapping else named
        found = everyday_names(columns, known, {it for it in known.values() if it != unused})
        has_task = self.task_is_set or known.keys() & {"task", "prompt", "messages"}
        if has_task:
            found.pop("task", None)
        if "expected" not in known | found and "answer" not in self.mapping:
            found |= self._answer_as_expected(known | found)
        if not (has_task or found.keys() & {"task", "prompt"}):
            is_judged = any(it.is_verdict for it in candidates_in(columns, len(self.rows)))
            is_answered = (known | found).keys() & {"completion", "answer"}
            beside = [it for ours, it in (known | found).items() if ours in _OF_AN_ATTEMPT]
            task = loose_task_in(columns, len(self.rows), beside)
            is_scored = "score" in known and folded(task or "").endswith("id")
            if task and (is_judged or is_answered or is_scored):
                found["task"] = task
        if ways := self._ways:
            rows = islice(self.table.preview(), SEARCHED_ROWS)
            is_named = (known | found).keys() & {"task", "prompt"}
            if is_named and (way := way_of_running(rows, known | found, ways)):
                found["mode"] = way
        return found

    @property
    def is_native(self) -> bool:
        return self.known.get("task") == "task" and self.known.get("score") == "score"

    @cached_property
    def _ways(self) -> list[str]:
        is_settled = self.is_native or self.is_export or "mode" in self.known
        return [] if is_settled else ways_among(self.columns)

    @property
    def may_misname_task(self) -> bool:
        """Whether a script, not the user or our own format, calls a column `task`."""
        return self.known.get("task") == "task" and not ("task" in self.mapping or self.is_native)

    @cached_property
    def inner_id(self) -> str | None:
        """The column that tells questions apart, where the column `task` holds a category."""
        is_open = self.may_misname_task and not self.is_export
        return id_within_task(self.rows, self.names) if is_open else None

    def _answer_as_expected(self, names: dict[str, str]) -> dict[str, str]:
        """The mapping for `answer`, where that is the data set's own and not the model's."""
        answer = names.get("answer", "")
        if folded(answer) != "answer" or names.get("task") == "task":
            return {}
        if prediction := prediction_in({k: v for k, v in self.columns.items() if k != answer}):
            return {"expected": answer, "answer": prediction}
        if "completion" not in names or "score" not in names:
            return {}
        # An answer that was taken from a wrong reply would be found in it.
        is_found = [
            (as_text(row[answer]) or "").casefold()
            in str(at_path(row, names["completion"])).casefold()
            for row in self.rows
            if row.get(answer) and _is_nought(at_path(row, names["score"]))
        ]
        return {"expected": answer} if 2 * sum(is_found) < len(is_found) else {}

    @cached_property
    def candidates(self) -> list[ScoreCandidate]:
        """The columns that could be the score, the likeliest first."""
        names = self.known | self.inferred
        free = ("score",) if names.get("task") == "task" else ("score", "status")
        used = {path for ours, path in names.items() if ours not in free}
        given = tuple(f"{names[it]}." for it in ("prompt", "metadata") if it in names)
        found = candidates_in(
            {path: values for path, values in self.columns.items() if path not in used},
            len(self.rows),
        )
        return [it for it in found if it.kind <= ScoreKind.VERDICT or not it.path.startswith(given)]

    @cached_property
    def _named_score(self) -> str | None:
        """The column that its name alone makes the score, whatever was mapped."""
        keys = {key: None for row in self.table.sample for key in row}
        return next((it for it, ours in claims(tuple(keys)).items() if ours == "score"), None)

    @cached_property
    def _has_sure_score(self) -> bool:
        name = self._named_score
        return folded(name or "") in _SURE_SCORES and self._is_readable(name)

    def _is_readable(self, name: str | None) -> bool:
        """Whether a column's values can be scores. One with none yet may have them further down."""
        values = [row[name] for row in self.table.sample if name and not is_blank(row.get(name))]
        is_beside_answer = folded(name or "") == "correct" and prediction_in(self.table.sample[0])
        if is_beside_answer and any((as_number(it) or 0) > 1 for it in values):
            return False  # it is the right option's number
        return not values or any(
            verdict_of(it) is not None
            or (not isinstance(it, dict | list) and re.fullmatch(r"\W*\d[\d\WeE]*", str(it)))
            for it in values
        )

    @cached_property
    def guess(self) -> str | None:
        """The path of the score, where no name settles it."""
        if self.is_export or self._has_sure_score or "score" in self.mapping:
            return None
        name, best = self._named_score, likeliest(self.candidates)
        if name is None:
            is_whole = len(self.rows) < SAMPLE_ROWS
            return best.path if best and (is_whole or not self._names_a_score_later()) else None
        if not self._is_readable(name):
            return best.path if best and best.kind <= ScoreKind.METRIC else None
        rivals = [it for it in self.candidates if it.path != name and is_a_judges(it)]
        return rivals[0].path if rivals and self._says_nothing(name, rivals[0]) else None

    def _names_a_score_later(self) -> bool:
        return any("score" in claims(tuple(row)).values() for row in self.table.preview())

    def _says_nothing(self, name: str, rival: ScoreCandidate) -> bool:
        """Whether `exact_match` is always false, as for free text, or `success` always true."""
        value = {"exactmatch": False, "success": True}.get(folded(name))
        if value is None or (rival.is_verdict and not rival.varies and value):
            return False
        values = (row.get(name) for row in self.table.preview())
        return all(_is_nought(it) != value for it in values if not is_blank(it))

    @property
    def score(self) -> str | None:
        return self.guess or self.known.get("score")

    @cached_property
    def parts(self) -> list[ScoreCandidate]:
        """The score and its rivals, where it has any. They are kept as components."""
        if self._has_sure_score:
            return []
        status = self.known.get("status")
        named = [it for it in self.candidates if it.kind <= ScoreKind.METRIC and it.path != status]
        named = [it for it in named if it is self.taken or f".{EVERY}." not in it.path]
        if (taken := self.taken) and taken.is_verdict:
            named = [it for it in named if it is taken or not _says_it_again(it, taken)]
        parts = sorted(named, key=lambda it: it.path != self.score)[:_MOST_COMPONENTS]
        return parts if any(it.path != self.score for it in parts) else []

    @property
    def is_guess(self) -> bool:
        return bool(self.guess or (self.score and self.parts and "score" not in self.mapping))

    @property
    def may_change(self) -> bool:
        """Whether more rows could make it another layout, or its rows depend on those before."""
        if self.is_numbered or (self.guess and self._named_score):
            return True
        if self._ways and "mode" not in self.inferred:
            return True
        is_loose = self.guess or self.parts or self.inferred or self.table.samples or self.inner_id
        enough = SAMPLE_ROWS if self._has_sure_score else WEIGHED_ROWS
        return bool(is_loose) and len(self.rows) < enough

    @cached_property
    def names(self) -> dict[str, str]:
        """Their name or path for each of our keys."""
        known = {ours: it for ours, it in self.known.items() if it not in self.inferred.values()}
        return known | self.inferred | ({"score": self.guess} if self.guess else {})

    def has(self, *ours: str) -> bool:
        """Whether it has a column for any of these keys of ours."""
        return not self.names.keys().isdisjoint(ours)

    @property
    def has_task(self) -> bool:
        return self.task_is_set or self.has("task", "prompt", "messages")

    @property
    def has_reply(self) -> bool:
        """Whether it has what the model said. An answer beside only a question is a data set's."""
        beside = ("expected", "score", "latency_s", "output_tokens")
        return self.has("completion") or (self.has("answer") and self.has(*beside))

    @cached_property
    def taken(self) -> ScoreCandidate | None:
        return next((it for it in self.candidates if it.path == self.score), None)

    @property
    def has_verdict(self) -> bool:
        return bool(self.taken and self.taken.is_verdict and self.taken.kind < ScoreKind.METRIC)

    @property
    def is_numbered(self) -> bool:
        """Whether the rows are attempts, though nothing but their order names their tasks."""
        if self.has_task or len(self.rows) < 2:
            return False
        is_judged = self.has_verdict and all(
            verdict_of(it) is not None for it in self.columns[self.score or ""]
        )
        return is_judged or (self.has_reply and self.has("score", "expected"))

    @cached_property
    def is_summary(self) -> bool:
        """Whether each row sums up many rollouts."""
        if self.has("prompt", "messages", "completion", "answer", "expected") or self.has_verdict:
            return False
        words = (words_in(path) for path in self.columns if "." not in path)
        return any(
            not _OF_MANY.isdisjoint(it) and {"tokens", "time", "steps", "score"}.isdisjoint(it)
            for it in words
        )

    @cached_property
    def has_known_results(self) -> bool:
        """Whether the names that hold for any record show that these are results."""
        return any(map(self._is_known_result, self.table.sample, self._row_names))

    def _is_known_result(self, row: dict[str, Any], names: dict[str, str]) -> bool:
        source = self.table.source
        has_output = "score" in names or "completion" in names
        if "task" not in names and not self.task_is_set:
            return has_output and ("prompt" in names or "messages" in names)
        is_lone_object = source.suffix == ".json" and source.document is row
        return (
            has_output
            or "messages" in names
            or str(row.get(names.get("status", ""))).casefold() in STATUSES
            or ("answer" in names and ("expected" in names or "prompt" not in names))
            or (names.get("task") == "task" and not is_lone_object)
        )

    @property
    def has_results(self) -> bool:
        """Whether it is more than a data set or a configuration."""
        if self.has_known_results or self.is_numbered:
            return True
        if not self.has_task or self.is_summary:
            return False
        if self.has_reply or "score" in self.known:
            return True
        if not self.taken or self.taken.kind > ScoreKind.METRIC:
            return False
        return self.has_verdict or self.has("prompt") or (len(self.rows) > 1 and bool(self.parts))


def _says_it_again(other: ScoreCandidate, verdict: ScoreCandidate) -> bool:
    """Whether a column only repeats the verdict, as a `result` does beside `passed`."""
    is_in_words = other.is_verdict and other.path.casefold() in ("result", "outcome")
    return is_in_words or (verdict.varies and other.values == verdict.values)


def _is_nought(value: Any) -> bool:
    return verdict_of(value) is False or value in (0, "0", "0.0")
