"""From a table's records to rollouts, by its layout."""

from contextlib import suppress

from ...errors import UnreadableError
from ...file_notes import SCORE_SAMPLES, ScoreChoice, ScoreColumn
from ...rollout import REST_UNSAVED, SCORE_FROM, Component, Rollout
from ..source import MISSHAPEN
from ..values import JsonObject, as_name, as_number, as_text
from .check_lists import checks_in, verdict_key_in
from .everyday import is_in_milliseconds
from .layout import TableLayout
from .names import ABSENT, at_path
from .numbers import OddValueError
from .reply_columns import length_cut_to, reply_without_a_name
from .scores import reason_beside
from .wrappers import said_of_rows

_KEYED = ("env", "model", "mode", "checkpoint", "task", "messages", "answer", "latency_s", "error")
"""The fields that a rollout's keys rest on, among those that a layout can change."""
_KEPT = ("score", "latency_s", "cost_usd", "input_tokens", "output_tokens")
_MOST_OFFERED = 40
_LONGEST_SAMPLE = 24


class TableReading:
    def __init__(self, layout: TableLayout) -> None:
        self._layout = layout
        table = layout.table
        found = layout.inferred | ({"score": layout.guess} if layout.guess else {})
        if layout.guess and layout.guess == layout.known.get("status"):
            found["status"] = layout.guess
        found |= reply_without_a_name(layout)
        self.reader = layout.reader(found | layout.mapping, needs_task=not layout.is_numbered)
        self._kept = [path for ours, path in found.items() if ours in _KEPT and "." not in path]
        self._is_in_ms = is_in_milliseconds(found.get("latency_s", ""))
        self._cut_to = length_cut_to(layout, (layout.names | found).get("completion"))
        self._said = said_of_rows(table.wrappers)
        if table.label:
            ours, label = table.label
            # The key of a list says no more than the model that it holds.
            self._said |= {} if label == self._said.get("model") else {ours: label}
        self._parts = self._components()
        self._tests = _list_of_tests(layout)
        has_others = layout.parts or self._parts
        self._noted = _score_from(layout) if has_others else {}
        self.choice = self._choice()
        is_renamed = table.samples or self._said or layout.inner_id or self._cut_to
        is_reread = is_renamed or found.keys() - {"score", "status"}
        self._first = layout.reader(layout.mapping) if is_reread and not table.is_new else None
        self._count = 0
        self.is_plain = not (is_reread or found or has_others or layout.is_numbered or self._tests)
        """Whether `reader` does all that there is to do."""

    def __call__(self, record: JsonObject) -> list[Rollout]:
        self._count += 1
        rollouts = list(map(self._rollout, self._layout.table.rows_in(record)))
        if self._first:
            with suppress(UnreadableError, *MISSHAPEN):
                first, now = self._first(record), rollouts[0]
                now.first_names = {
                    name: value
                    for name in _KEYED
                    if (value := getattr(first, name)) != getattr(now, name)
                } | first.first_names
            self._first.odd.clear()
        return rollouts

    def _rollout(self, row: JsonObject) -> Rollout:
        rollout = self.reader(row)
        if self._layout.is_numbered:
            rollout.task = str(self._count)
        elif (key := self._layout.inner_id) and (number := as_name(row.get(key))):
            rollout.category = rollout.category or rollout.task
            rollout.task = f"{rollout.task}/{number}"
        if self._is_in_ms and rollout.latency_s is not None:
            rollout.latency_s /= 1000
        last = rollout.messages[-1] if rollout.messages and self._cut_to is not None else None
        if last and last.role == "assistant" and len(last.content) >= (self._cut_to or 1):
            last.content += f" {REST_UNSAVED}"  # the script cut it short, not the model
        for ours, value in self._said.items():
            if getattr(rollout, ours) is None:
                setattr(rollout, ours, value)
        rollout.metadata |= {key: row[key] for key in self._kept if row.get(key) is not None}
        rollout.metadata |= self._noted
        if self._tests and not rollout.checks:
            rollout.checks = checks_in(self._tests, row.get(self._tests))
        for path, reason in self._parts.items():
            if (score := self._score_at(row, path)) is not None:
                why = at_path(row, reason) if reason else None
                explanation = why if isinstance(why, str) else None
                rollout.components.append(Component(path, score, (), explanation))
        if self.choice and self.choice.is_guess:
            for column in self.choice.columns:
                if column.is_rival and column.path != self.choice.taken:
                    column.add(self._score_at(row, column.path))
        return rollout

    def _score_at(self, row: JsonObject, path: str) -> float | None:
        value = row[path] if path in row else at_path(row, path)
        try:
            return None if value is ABSENT else self.reader.numbers.score(value)
        except OddValueError:
            return None

    def _components(self) -> dict[str, str | None]:
        """The path of each component, with the path of its explanation."""
        layout = self._layout
        # The score's own verdict would explain nothing, unless with its reason.
        paths = [it.path for it in layout.parts if it is not layout.taken or not it.is_verdict]
        if layout.guess and reason_beside(layout.guess, layout.columns):
            paths.append(layout.guess)
        listed = layout.known.get("components")
        return {
            path: reason_beside(path, layout.columns)
            for path in paths
            if not (listed and path.startswith(f"{listed}."))
        }

    def _choice(self) -> ScoreChoice | None:
        layout = self._layout
        if layout.is_export or not (layout.candidates or layout.score):
            return None
        rivals = {it.path for it in layout.parts}
        paths = dict.fromkeys([layout.score, *(it.path for it in layout.candidates)])
        columns = [
            ScoreColumn(path, _samples(layout, path), path in rivals)
            for path in list(filter(None, paths))[:_MOST_OFFERED]
        ]
        options = layout.table.source.scan.options
        has_any_range = layout.is_native or "reward" in (layout.score or "").casefold()
        return ScoreChoice(
            [layout.table.source.file],
            layout.score,
            columns,
            is_guess=layout.is_guess and not options.weights,
            is_graded=not (has_any_range or options.weights) and options.pass_at is None,
        )


def _list_of_tests(layout: TableLayout) -> str | None:
    cells = (it for row in layout.rows for it in row.items()) if not layout.is_export else ()
    return next((key for key, value in cells if verdict_key_in(key, value)), None)


def _score_from(layout: TableLayout) -> dict[str, str]:
    """The metadata that names the score, where the other components are no part of it."""
    if not layout.taken or layout.taken.is_whole or layout.table.source.scan.options.weights:
        return {}
    return {SCORE_FROM: layout.taken.path.removeprefix(f"{layout.known.get('components')}.")}


def _samples(layout: TableLayout, path: str) -> list[str]:
    """A few values of a column to show. Of numbers, the lowest, the highest and some between."""
    values = [it for row in layout.rows if (it := at_path(row, path)) not in (ABSENT, None, "")]
    numbers = sorted({number for it in values if (number := as_number(it)) is not None})
    if len(numbers) > 2:
        places = (
            round(at * (len(numbers) - 1) / (SCORE_SAMPLES - 1)) for at in range(SCORE_SAMPLES)
        )
        values = [numbers[at] for at in places]
    texts = (f"{it:.4g}" if isinstance(it, float) else as_text(it) for it in values)
    return [it[:_LONGEST_SAMPLE] for it in dict.fromkeys(texts) if it][:SCORE_SAMPLES]
