"""lm-evaluation-harness: a samples file for each task, and one summary for the run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..rollout import Component, Rollout
from .graded import BY_INSTRUCTION, add_instructions, is_tests, judge_by_tests, tell_of_instructions
from .lm_eval_replies import Generation, ModelOutput, reply_in
from .neighbours import names_in, question
from .settings import settings_in
from .source import Reader, Record, Scan, Source
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_name,
    as_number,
    as_text,
    as_time,
    category_in,
    dig,
    facets_in,
)

_SAMPLE_KEYS = {"doc_id", "doc", "resps", "filtered_resps"}
_NOT_METRICS = {*_SAMPLE_KEYS, "target", "arguments", "filter", "metrics"}
_PREFERRED = ("acc", "exact_match", "mae")
_NOT_SCORES = ("perplexity", "bypass")  # numbers, but a log-likelihood and a placeholder
_LOWER_IS_BETTER = ("mae", "mse", "rmse", "wer", "cer")
_MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "model_name", "path", "engine")
_PLACEHOLDERS = ("0", "-1", "none", "null", "n/a")
_MANY_DOCUMENTS = 10
_SAMPLES = "samples_"
_TIMESTAMP = re.compile(r"_(\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?)(?=\.json|$)")


def _is_summary(source: Source) -> bool:
    first = source.first
    return isinstance(first.get("results"), dict) and ("configs" in first or "n-shot" in first)


def _recognises(source: Source) -> bool:
    return source.first.keys() >= _SAMPLE_KEYS or _is_summary(source)


def _passes_over(source: Source) -> bool:
    if source.suffix != ".json" or b'"results"' not in source.head:
        return False
    return bool(_same_run(source, "samples")) and _is_summary(source)


def _timestamp(name: str) -> str | None:
    found = _TIMESTAMP.search(name)
    return found[1] if found else None


def _same_run(source: Source, kind: str) -> list[Path]:
    """The other files of its folder that share its timestamp: the samples, or the rest."""
    folder, timestamp = source.path.parent, _timestamp(source.stem)
    if timestamp is None:
        return []
    paths = source.ask([names_in(folder, "*")], _files_of_run, str(folder), timestamp, kind)
    return [path for path in paths if path != source.path]


@question
def _files_of_run(scan: Scan, folder: str, timestamp: str, kind: str) -> list[Path]:
    def group() -> dict[tuple[str | None, str], list[Path]]:
        runs: dict[tuple[str | None, str], list[Path]] = {}
        for path in scan.looks.listing(folder, "*"):
            own_kind = "samples" if path.name.startswith(_SAMPLES) else "rest"
            runs.setdefault((_timestamp(path.name), own_kind), []).append(path)
        return runs

    return scan.once(("lm-eval", folder), group).get((timestamp, kind), [])


def _summary_for(source: Source) -> dict[str, Any]:
    timestamp = _timestamp(source.stem)
    usual = source.path.with_name(f"results_{timestamp}.json" if timestamp else "results.json")
    others = _same_run(source, "rest")
    for path in dict.fromkeys((usual, *(path for path in others if ".json" in path.name))):
        if "results" in (summary := as_dict(source.companion_json(path))):
            return summary
    return {}


def _read(source: Source) -> Iterator[Rollout]:
    if not _is_summary(source):
        yield from _Suite(source, _summary_for(source)).rollouts(source.records())
        return
    samples = as_dict(source.first.get("samples"))
    if any(samples.values()) and not any(map(source.is_opened_with, _same_run(source, "samples"))):
        for task, lines in samples.items():  # as `simple_evaluate()` returns them
            records = ((f"{task}:{at}", line) for at, line in enumerate(as_list(lines), 1))
            yield from _Suite(source, source.first, task).rollouts(records)
        return
    others = _same_run(source, "samples") + _same_run(source, "rest")
    if source.named and not any(map(source.is_opened_with, others)):
        raise UnreadableError(
            "an lm-evaluation-harness summary, which holds no rollouts; "
            "open the folder with the samples files that --log_samples writes"
        )
    if not others and (_timestamp(source.stem) or not _has_old_samples(source)):
        source.warn("an lm-evaluation-harness summary with no samples; run it with --log_samples")


def _has_old_samples(source: Source) -> bool:
    return bool(source.listing(source.path.parent, "*.jsonl"))


@dataclass
class _Document:
    """One document, which is written once for each filter."""

    rollout: Rollout
    instructed: dict[str, Any]
    """What its first line says of IFEval's instructions."""
    outputs: dict[str, ModelOutput] = field(default_factory=dict)
    values: dict[tuple[str, str], float | None] = field(default_factory=dict)
    """Its scores, by metric and filter."""


class _Suite:
    def __init__(self, source: Source, summary: dict[str, Any], task: str | None = None) -> None:
        """`task` is given where the summary itself holds the samples."""
        self.source, self.summary = source, summary
        timestamp, folder = _timestamp(source.stem), source.path.parent
        self.run = "/".join(filter(None, (source.scan.name_of(folder), timestamp)))
        name = _TIMESTAMP.sub("", source.stem).removeprefix(_SAMPLES)
        # Before there were timestamps, the name opened with the model's arguments.
        endings = [task for task in as_dict(summary.get("results")) if name.endswith(f"_{task}")]
        self.env = name if timestamp else max(endings, key=len, default=name)
        if task:
            self.run, self.env = source.run, task
        self.config = as_dict(dig(summary, "configs", self.env))
        arguments = _model_arguments(dig(summary, "config", "model_args"))
        names = (summary.get("model_name"), *map(arguments.get, _MODEL_ARGUMENTS))
        self.model = next((name for name in names if name and isinstance(name, str)), None)
        self.from_path = ("env",) if self.model else ("env", "model")
        if not summary:
            source.warn("its summary file is missing, so the model is named after the folder")
        self.model = self.model or source.scan.name_of(folder).split("/")[-1].replace("__", "/")
        step = re.match(r"step(\d+)", as_text(arguments.get("revision")) or "")
        self.checkpoint = as_integer(step[1]) if step else None
        groups = as_dict(summary.get("group_subtasks")).items()
        group = next((name for name, tasks in groups if self.env in as_list(tasks)), None)
        self.facets = facets_in({"group": group, "n_shot": dig(summary, "n-shot", self.env)})
        self.settings = self._settings(arguments)
        self.documents: dict[str, _Document] = {}
        self.filters: dict[str, None] = {}
        self.names_filters = False
        self.metrics: dict[str, None] = {}
        """The metrics that give a document a number. Corpus metrics, such as F1, give a list."""

    def _settings(self, arguments: dict[str, Any]) -> dict[str, str]:
        summary = self.summary
        prompting = {
            "shots": dig(summary, "n-shot", self.env),
            "chat_template": summary.get("chat_template"),
            "system_instruction": summary.get("system_instruction"),
            "task_version": dig(summary, "versions", self.env),
        }
        if prompting["shots"] and summary.get("fewshot_as_multiturn"):
            prompting["fewshot_as_multiturn"] = True
        # The task's own hold those of the command line too, where it generates at all.
        generation = self.config.get("generation_kwargs")
        if self.config.get("output_type") in (None, "generate_until"):
            given = _model_arguments(dig(summary, "config", "gen_kwargs"))
            generation = given | as_dict(generation)
        naming = _MODEL_ARGUMENTS if self.checkpoint is None else (*_MODEL_ARGUMENTS, "revision")
        return (
            settings_in(prompting)
            | settings_in(generation)
            | settings_in(arguments, "model", without=naming)
        )

    def rollouts(self, records: Iterable[Record]) -> Iterator[Rollout]:
        source = self.source
        earlier_problems = len(source.problems)
        for _ in source.convert(records, self._add):
            pass  # a document is whole only at the end of the file
        if not self.documents:
            return
        may_be_misfiled = not self.names_filters and len(source.problems) > earlier_problems
        first = next(iter(self.filters))
        metric = next((name for name in (*_PREFERRED, *self.metrics) if name in self.metrics), "")
        self._remark(metric, first)
        has_placeholder = self._has_placeholder(first)
        for document in self.documents.values():
            rollout = document.rollout
            rollout.components = self._components(document)
            if first in document.outputs:
                document.outputs[first].fill(rollout, metric, document.values.get((metric, first)))
            if not may_be_misfiled or len(document.outputs) == len(self.filters):
                rollout.score = document.values.get((metric, first))
            if rollout.score is not None and self._is_lower_better(metric):
                rollout.status = "failed" if rollout.score else "passed"
            add_instructions(rollout, document.instructed, document.instructed)
            if has_placeholder:
                rollout.expected = None
            elif metric.startswith("pass") and is_tests(rollout.expected):
                rollout.metadata["tests"] = rollout.expected
                judge_by_tests(rollout)
            yield rollout

    def _has_placeholder(self, filter_name: str) -> bool:
        """Whether every target is one dummy value, as the harness demands one even if unused."""
        outputs = [document.outputs.get(filter_name) for document in self.documents.values()]
        targets = {str(it.target).lower() for it in outputs if isinstance(it, Generation)}
        if len(targets) != 1:
            return False
        if self.config:
            is_constant = str(self.config.get("doc_to_target")).lower() in targets
        else:
            is_constant = len(outputs) >= _MANY_DOCUMENTS
        return is_constant and targets.issubset(_PLACEHOLDERS)

    def _add(self, line: dict[str, Any]) -> list[Rollout]:
        """File a line under its document, and return the rollout if the document is new."""
        task = as_name(line["doc_id"])
        if task is None:
            raise UnreadableError("the sample has no doc_id")
        output = reply_in(line)
        document = self.documents.get(task) or _Document(
            self._rollout(task, line), _instructed(line)
        )
        name = as_text(line.get("filter")) or self._filter_at(len(document.outputs))
        if name in document.outputs:
            raise UnreadableError(f"document {task} is written again under the filter {name}")
        listed = [metric for metric in as_list(line.get("metrics")) if isinstance(metric, str)]
        leftover = (key for key in line if key not in _NOT_METRICS and not key.endswith("_hash"))
        for metric in listed or leftover:
            if metric not in _NOT_SCORES:
                document.values[metric, name] = value = as_number(line.get(metric))
                if value is not None:
                    self.metrics[metric] = None
        document.outputs[name] = output
        self.filters[name] = None
        self.names_filters |= "filter" in line
        self.documents[task] = document
        return [document.rollout] if len(document.outputs) == 1 else []

    def _filter_at(self, position: int) -> str:
        """The filter of a document's nth line. Older files name none, but keep their order."""
        configured = as_text(dig(self.config, "filter_list", position, "name"))
        return configured or (f"filter {position + 1}" if position else "none")

    def _rollout(self, task: str, line: dict[str, Any]) -> Rollout:
        return Rollout(
            task=task,
            env=self.env,
            model=self.model,
            checkpoint=self.checkpoint,
            run=self.run,
            category=category_in(line.get("doc")) or self.env,
            started_at=as_time(self.summary.get("date") or None),
            metadata=facets_in(line.get("doc")) | self.facets,
            from_path=self.from_path,
            settings=self.settings,
        )

    def _components(self, document: _Document) -> list[Component]:
        return [
            Component(
                f"{metric},{name}" if len(self.filters) > 1 else metric,
                value,
                explanation=document.outputs[name].explanation(metric),
            )
            for (metric, name), value in document.values.items()
            if metric in self.metrics
        ]

    def _is_lower_better(self, metric: str) -> bool:
        stated = dig(self.summary, "higher_is_better", self.env, metric)
        return metric in _LOWER_IS_BETTER if stated is None else stated is False

    def _remark(self, metric: str, filter_name: str) -> None:
        source, count = self.source, len(self.documents)
        planned = as_integer(dig(self.summary, "n-samples", self.env, "effective"))
        if planned and count < planned:
            source.doubt(f"holds {count} of the {planned} documents that were evaluated")
        if not metric:
            source.warn("no metric scores a single document, so its rollouts are unscored")
        elif self._is_lower_better(metric):
            source.warn(f"the score is {metric}, where lower is better; only 0 counts as a pass")
        tell_of_instructions(source, [it.instructed for it in self.documents.values()])
        name = f"{metric},{filter_name}"
        stored = as_number(dig(self.summary, "results", self.env, name))
        if stored is not None:
            entries = map(as_dict, as_list(self.config.get("metric_list")))
            how = next((e.get("aggregation") for e in entries if e.get("metric") == metric), None)
            method = None if how in (None, "mean", "nanmean") else "the task's own aggregation"
            source.headlines.append(
                Headline(run=self.run, env=self.env, name=name, value=stored, method=method)
            )


def _instructed(line: dict[str, Any]) -> dict[str, Any]:
    stated = as_dict(line.get("doc")) | line
    keys = ("instruction_id_list", "kwargs", *BY_INSTRUCTION)
    return {key: stated[key] for key in keys if key in stated}


def _model_arguments(written: Any) -> dict[str, Any]:
    if not isinstance(written, str):
        return as_dict(written)
    pairs = (part.partition("=") for part in written.split(","))
    return {name.strip(): value.strip() for name, _, value in pairs}


READER = Reader("lm-eval", _recognises, _read, _passes_over)
