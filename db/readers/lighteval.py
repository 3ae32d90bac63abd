"""lighteval: a Parquet file of details for each task, and one summary for the run."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..rollout import Message, Rollout
from .graded import (
    add_instructions,
    components_in,
    judge_by_tests,
    main_metric,
    tell_of_instructions,
)
from .lm_eval_replies import ChosenOutput
from .messages import to_messages, turns_in
from .once_rows import keep_row_keys, prompt_name
from .settings import settings_in
from .source import Reader, Source
from .tables.choosing import PARQUET_MAGIC
from .tables.table import RecordTable
from .values import as_dict, as_list, as_name, as_number, as_text, content_name, dig, facets_in

_COLUMNS = (
    {"doc", "model_response", "metric"},
    {"example", "full_prompt", "predictions", "metrics"},
)
_ONCE_TEXT = ("predictions", "metrics", "gold", "gold_index", "choices", "specifics")
_NAME = re.compile(r"details_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.:-]+)")
_SHOTS = re.compile(r"(\||__)(\d+)$")
_NOT_SCORES = re.compile(r"perplexity|ppl|bits_per_byte")
_LONGEST_LITERAL = 1 << 20


def _details(source: Source) -> RecordTable | None:
    if not source.head.startswith(PARQUET_MAGIC):
        return None
    from .tables.columnar import parquet_table  # DuckDB is slow to import

    table = parquet_table(source)
    return table if any(as_dict(dig(table.sample, 0)).keys() >= it for it in _COLUMNS) else None


def _is_summary(source: Source) -> bool:
    return b'"config_general"' in source.head and "results" in source.first


def _recognises(source: Source) -> bool:
    return _is_summary(source) or _details(source) is not None


def _mirrored(folder: Path, here: str, there: str) -> Path | None:
    """The folder `<there>/<model>` for `<here>/<model>`. A model's name may be a path."""
    root = next((it for it in folder.parents if it.name == here), None)
    return root and root.with_name(there) / folder.relative_to(root)


def _passes_over(source: Source) -> bool:
    if not _is_summary(source):
        return False
    folder = _mirrored(source.path.parent, "results", "details")
    return bool(folder and source.listing(folder / source.stem.removeprefix("results_"), "*"))


def _read(source: Source) -> Iterator[Rollout]:
    if table := _details(source):
        yield from _Task(source, table).rollouts()
    elif source.is_alone():
        raise UnreadableError(
            "a lighteval summary, which holds no rollouts; "
            "open the folder `details` that --save-details writes"
        )
    elif not _passes_over(source):
        source.warn_once("lighteval summaries with no details; run it with --save-details")


class _Task:
    def __init__(self, source: Source, table: RecordTable) -> None:
        self.source, self.table = source, table
        named, folder = _NAME.fullmatch(source.stem), source.path.parent
        self.name = named["task"] if named else source.stem
        self.env = _SHOTS.sub("", self.name)
        self.run = source.scan.name_of(folder) if named else source.run
        self.summary: dict[str, Any] = {}
        self.instructed: list[Any] = []
        """The metrics of each sample that has a verdict on each of its instructions."""
        self.model = None
        if named and (results := _mirrored(folder.parent, "details", "results")):
            path = results / f"results_{named['time']}.json"
            self.summary = as_dict(source.companion_json(path))
            above = folder.parent.parts[::-1]
            self.model = "/".join(above[: above.index("details")][::-1])
        general = as_dict(self.summary.get("config_general"))
        config = as_dict(general.get("model_config")) or general
        self.model = as_text(general.get("model_name")) or self.model
        shots = _SHOTS.search(self.name)
        self.settings = settings_in(config.get("generation_parameters"))
        self.settings |= {"shots": shots[2]} if shots else {}
        rows = map(_as_today, table.sample)
        names = dict.fromkeys(it.name for row in rows for it in components_in(row["metric"]))
        self.metrics = [name for name in names if not _NOT_SCORES.search(name)]
        self.metric = main_metric(self.metrics) or ""
        configs = as_dict(self.summary.get("config_tasks"))
        task = configs.get(self.name) or configs.get(self.env)
        stated = as_list(dig(task, "metrics") or dig(task, "metric"))
        self.is_lower_better = any(
            dig(it, "higher_is_better", self.metric) is False
            or (dig(it, "metric_name"), dig(it, "higher_is_better")) == (self.metric, False)
            for it in stated
        )

    def rollouts(self) -> Iterator[Rollout]:
        source, metric = self.source, self.metric
        if not metric:
            source.warn("no metric scores a single sample, so its rollouts are unscored")
        elif self.is_lower_better:
            source.warn(f"the score is {metric}, where lower is better; only 0 counts as a pass")
        elif others := [name for name in self.metrics if name != metric]:
            source.warn_once(
                f"the score is {metric}; --weights NAME=1 takes another: {', '.join(others)}"
            )
        if (stored := as_number(dig(self.summary, "results", self.name, metric))) is not None:
            source.headlines.append(Headline(run=self.run, env=self.env, name=metric, value=stored))
        yield from source.convert(self.table.read(source), self._rollout)
        tell_of_instructions(source, self.instructed)

    def _rollout(self, written: dict[str, Any]) -> Rollout:
        row = _as_today(written)
        doc, response, metrics = as_dict(row["doc"]), as_dict(row["model_response"]), row["metric"]
        specific = as_dict(doc.get("specific"))
        asked = content_name([doc.get("query"), doc.get("choices")])
        rollout = Rollout(
            task=as_name(doc.get("id")) or asked,
            other_name=asked,
            env=self.env,
            model=self.model,
            run=self.run,
            score=as_number(dig(metrics, self.metric)),
            components=components_in(metrics),
            messages=to_messages(response.get("input") or doc.get("query")),
            metadata=facets_in(specific),
            from_path=("env", "model"),
            settings=self.settings,
        )
        if rollout.score is not None and self.is_lower_better:
            rollout.status = "failed" if rollout.score else "passed"
        _add_reply(rollout, doc, response)
        add_instructions(rollout, specific, metrics)
        self.instructed += [metrics] if rollout.checks else []
        if specific.keys() >= {"inputs", "outputs"}:
            judge_by_tests(rollout)
        if instruction := written.get("instruction"):
            rollout.from_path = ()
            keep_row_keys(rollout, prompt_name(turns_in(instruction, "user")))
        return rollout


def _add_reply(rollout: Rollout, doc: dict[str, Any], response: dict[str, Any]) -> None:
    choices, index = as_list(doc.get("choices")), doc.get("gold_index")
    indexes = index if isinstance(index, list) else [index]
    right = [choices[at] for at in indexes if type(at) is int and 0 <= at < len(choices)]
    golds = [gold for it in right for gold in (it if isinstance(it, list) else [it])]
    numbers = [as_number(it) for it in as_list(response.get("logprobs"))[: len(choices)]]
    likelihoods = [it for it in numbers if it is not None]
    if texts := as_list(response.get("text")):
        thoughts = as_list(response.get("reasonings"))
        rollout.messages += [
            Message("assistant", as_text(text) or "", as_text(dig(thoughts, at)) or "")
            for at, text in enumerate(texts)
        ]
        golds = as_list(dig(doc, "specific", "extracted_golds"))[:1] or golds
        if len(texts) == 1 and isinstance(
            found := dig(doc, "specific", "extracted_predictions"), list
        ):
            rollout.answer = as_text(dig(found, 0)) or ""
    elif len(likelihoods) == len(choices) > 1:
        chosen = ChosenOutput([], None, [str(it) for it in choices], likelihoods)
        # The details do not say whether a metric weighs a choice by its length.
        ways = [
            way for way in ("acc", "acc_norm") if (chosen.picked(way) in golds) == rollout.score
        ]
        way = next(iter(ways), "acc")
        rollout.messages.append(Message("assistant", chosen.picked(way).strip()))
        for component in rollout.components:
            if component.score == rollout.score:
                component.explanation = chosen.explanation(way)
        golds = golds if ways else []
    golds = [gold.strip() if isinstance(gold, str) else gold for gold in golds]
    rollout.expected = (golds[0] if len(golds) == 1 else golds) or None


def _as_today(row: dict[str, Any]) -> dict[str, Any]:
    """A row in the present layout, which differs from that of 0.10 and before."""
    if "doc" in row:
        return row
    row = row | {name: _literal(row.get(name)) for name in _ONCE_TEXT}
    golds, outputs = as_list(row["gold"]), as_list(row["predictions"])
    doc = {"query": row["example"], "specific": row["specifics"]}
    if row["choices"]:
        doc |= {"choices": row["choices"], "gold_index": row["gold_index"]}
    else:
        doc |= {"choices": golds, "gold_index": list(range(len(golds)))}
    response = {
        "input": row["full_prompt"],
        "text": [it for it in outputs if isinstance(it, str)],
        "logprobs": [dig(list(it), 0) if isinstance(it, list | tuple) else it for it in outputs],
    }
    return {"doc": doc, "model_response": response, "metric": row["metrics"]}


def _literal(value: Any) -> Any:
    """The value that a text stands for. The earliest versions wrote each as Python prints it."""
    if isinstance(value, str) and len(value) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(value)
    return value


READER = Reader("lighteval", _recognises, _read, _passes_over)
