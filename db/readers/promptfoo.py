"""promptfoo results: the JSON of a whole evaluation, or one row a line."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..rollout import Check, Component, Message, Rollout
from .messages import to_messages, turns_in
from .source import Reader, Record, Source
from .tables.numbers import truth_of
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_number,
    as_text,
    as_time,
    category_in,
    content_name,
    dig,
    facets_in,
    total,
)

_ROW_KEYS = {"provider", "prompt", "success", "score"}
_ERRORED = 2
_TEMPLATE = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_NOT_TEST_DATA = re.compile(
    r"^_|^sessionIds?$|api.?key|secret|passw|token$|authoriz", re.IGNORECASE
)
_LONGEST_NAME = 48
_LONGEST_ACTUAL = 300


def _summary(source: Source) -> dict[str, Any]:
    for summary in (as_dict(source.first.get("results")), source.first):
        if isinstance(summary.get("results"), list) and "successes" in as_dict(
            summary.get("stats")
        ):
            return summary
    return {}


def _recognises(source: Source) -> bool:
    row = source.first
    return bool(_summary(source)) or (row.keys() >= _ROW_KEYS and isinstance(row["prompt"], dict))


def _read(source: Source) -> Iterator[Rollout]:
    summary = _summary(source)
    if summary and source.document is not source.first:
        raise UnreadableError("several promptfoo evaluations in one file; save each on its own")
    numbered = ((str(number), row) for number, row in enumerate(summary.get("results", ()), 1))
    records = list(numbered if summary else source.records())
    if not records:
        source.warn("the evaluation holds no results")
    yield from source.convert(records, _Evaluation(source, summary, records).rollout)
    stats = as_dict(summary.get("stats"))
    passes = as_number(stats.get("successes"))
    count = total(stats.get(key) for key in ("successes", "failures", "errors"))
    if passes is not None and count:
        has_errors = any(_is_error(as_dict(row)) for _, row in records)
        headline = Headline(
            run=source.run,
            name="pass rate",
            value=passes / count,
            measure="pass_rate",
            method="errors count as failures" if has_errors else None,
        )
        source.headlines.append(headline)


class _Evaluation:
    def __init__(self, source: Source, summary: dict[str, Any], records: list[Record]) -> None:
        description = as_text(dig(source.first, "config", "description")) if summary else None
        self.env = description or source.stem
        self.from_path = () if description else ("env",)
        self.started_at = as_time(summary.get("timestamp"))
        self.tests: dict[str | None, set[str]] = {}
        self.columns: dict[tuple[str | None, str | None], set[int]] = {}
        for row in (as_dict(row) for _, row in records):
            self.tests.setdefault(_description(row), set()).add(_test_mark(row))
            if (column := as_integer(row.get("promptIdx"))) is not None:
                self.columns.setdefault((_model(row), _prompt_label(row)), set()).add(column)

    def rollout(self, row: dict[str, Any]) -> Rollout:
        if "success" not in row:
            raise UnreadableError("not a result: it has no `success`")
        response, is_error = as_dict(row.get("response")), _is_error(row)
        usage, is_cached = as_dict(response.get("tokenUsage")), response.get("cached") is True
        milliseconds = None if is_cached else as_number(row.get("latencyMs"))
        own = as_dict(row.get("metadata")) | as_dict(dig(row, "testCase", "metadata"))
        variables = _variables(row)
        checks, components = _assertions(row)
        passed = None if is_error else truth_of(row["success"])
        return Rollout(
            task=self._task(row),
            env=self.env,
            model=_model(row),
            mode=self._mode(row),
            category=category_in(own)
            or category_in({"category": own.get("pluginId")})
            or category_in(variables)
            or self.env,
            score=None if is_error else as_number(row.get("score")),
            status=None if passed is None else "passed" if passed else "failed",
            components=components,
            checks=checks,
            messages=turns_in(dig(row, "prompt", "raw"), "user") + _reply(response.get("output")),
            error=_error(row) if is_error else None,
            limit="token" if response.get("finishReason") == "length" else None,
            latency_s=milliseconds / 1000 if milliseconds else None,
            # Zero is what promptfoo writes where it knows no price.
            cost_usd=as_number(row.get("cost")) or as_number(response.get("cost")) or None,
            input_tokens=as_integer(usage.get("prompt")) or None,
            output_tokens=as_integer(usage.get("completion")) or None,
            started_at=self.started_at,
            metadata=facets_in(variables | _test_data(own) | {"cached": is_cached or None}),
            trial_id=row["id"] if isinstance(row.get("id"), str) else None,
            from_path=self.from_path,
        )

    def _task(self, row: dict[str, Any]) -> str:
        """A row's task. `testIdx` would not do, as it differs between repeats and between files."""
        description, mark = _description(row), _test_mark(row)
        if description:
            return description if len(self.tests[description]) == 1 else f"{description} {mark}"
        values = ", ".join(as_text(value) or "" for value in _variables(row).values())
        return f"{_shortened(values)} {mark}".lstrip()

    def _mode(self, row: dict[str, Any]) -> str | None:
        label = _prompt_label(row)
        name = label and _shortened(label)
        if label and name != label:
            name = f"{name} {content_name(label)[:6]}"
        # One provider may be listed twice, with different settings and no label.
        columns = sorted(self.columns.get((_model(row), label), ()))
        column = as_integer(row.get("promptIdx"))
        if len(columns) > 1 and column is not None:
            return f"{name or ''} #{columns.index(column) + 1}".lstrip()
        return name


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 8] + "…"


def _model(row: dict[str, Any]) -> str | None:
    provider = row.get("provider")
    if isinstance(provider, dict):
        provider = provider.get("label") or provider.get("id")
    return as_text(provider)


def _prompt_label(row: dict[str, Any]) -> str | None:
    return as_text(dig(row, "prompt", "label") or dig(row, "prompt", "display"))


def _description(row: dict[str, Any]) -> str | None:
    return as_text(dig(row, "testCase", "description") or row.get("description"))


def _test_data(values: Any) -> dict[str, Any]:
    return {key: value for key, value in as_dict(values).items() if not _NOT_TEST_DATA.search(key)}


def _all_variables(row: dict[str, Any]) -> dict[str, Any]:
    return as_dict(row.get("vars")) or as_dict(dig(row, "testCase", "vars"))


def _variables(row: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(_test_data(_all_variables(row)).items()))


def _test_mark(row: dict[str, Any]) -> str:
    kept = {k: v for k, v in _all_variables(row).items() if not k.startswith(("_", "sessionId"))}
    return content_name(sorted(kept.items()) or dig(row, "testCase", "assert"))[:8]


def _is_error(row: dict[str, Any]) -> bool:
    """Whether a row ended in an error. A failed assertion fills `error` too."""
    if row.get("failureReason") is not None:
        return as_integer(row["failureReason"]) == _ERRORED
    return not row.get("gradingResult") and bool(row.get("error") or dig(row, "response", "error"))


def _error(row: dict[str, Any]) -> str:
    return as_text(row.get("error") or dig(row, "response", "error")) or "an unnamed error"


def _reply(output: Any) -> list[Message]:
    if dig(output, 0, "function", "name") or dig(output, "function", "name"):
        return to_messages({"role": "assistant", "tool_calls": output})
    if dig(output, "tool_calls"):
        return to_messages(output | {"role": "assistant"})
    return [] if output is None else [Message("assistant", as_text(output) or "")]


def _assertions(row: dict[str, Any]) -> tuple[list[Check], list[Component]]:
    named = as_dict(row.get("namedScores"))
    components = {name: Component(name, as_number(score)) for name, score in named.items()}
    checks: list[Check] = []
    seen: Counter[str] = Counter()
    for result, decides in _results(row):
        assertion = as_dict(result.get("assertion"))
        kind = as_text(assertion.get("type")) or "assertion"
        seen[kind] += 1
        name = f"{kind} {seen[kind]}" if seen[kind] > 1 else kind
        passed = result.get("pass") if decides and isinstance(result.get("pass"), bool) else None
        reason, metric = as_text(result.get("reason")), as_text(assertion.get("metric"))
        expected = _filled(assertion.get("value", assertion.get("threshold")), _all_variables(row))
        failure = reason if passed is False else None
        checks.append(Check(name, expected, _actual(row, kind), passed, metric or kind, failure))
        if "score" in result:
            key = f"{name} assertion" if name in named else name
            components[key] = Component(key, as_number(result["score"]), explanation=reason)
    return checks, list(components.values())


def _results(row: dict[str, Any]) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each assertion's result, and whether its failing would have counted against the row."""
    grading = as_dict(row.get("gradingResult"))
    results = [as_dict(result) for result in as_list(grading.get("componentResults"))]
    if not grading:
        results = [{"assertion": it} for it in as_list(dig(row, "testCase", "assert"))]
    elif not results and grading.get("assertion"):
        results = [grading]
    # A set is listed together with its members. It may pass, by its threshold, though some fail.
    sets = [r for r in results if r.get("componentResults") and _is_set(r)]
    forgiven = [part for r in sets if r.get("pass") for part in as_list(r["componentResults"])]
    for result in results:
        if result not in sets:
            yield result, bool(result.get("pass")) or result not in forgiven


def _is_set(result: dict[str, Any]) -> bool:
    return dig(result, "assertion", "type") in (None, "assert-set")


def _filled(value: Any, variables: dict[str, Any]) -> str | None:
    def fill(found: re.Match[str]) -> str:
        return as_text(dig(variables, *found[1].split("."))) or found[0]

    text = as_text(value)
    return text and _TEMPLATE.sub(fill, text)


def _actual(row: dict[str, Any], kind: str) -> str | None:
    measured = {"latency": row.get("latencyMs"), "cost": row.get("cost")}
    text = as_text(measured.get(kind, dig(row, "response", "output")))
    return text if text is None or len(text) <= _LONGEST_ACTUAL else text[:_LONGEST_ACTUAL] + "…"


READER = Reader("promptfoo", _recognises, _read)
