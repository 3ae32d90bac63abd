"""Terminal-Bench 1: a run's `results.json`, with what each trial's folder holds."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..file_notes import Headline
from ..jsontext import decode_or, encode
from ..locations import open_file
from ..rollout import Check, Message, Rollout, ToolCall
from .harbor_folders import inside
from .harbor_tests import checks_of
from .messages import lift_text_calls
from .neighbours import files_named, opened_files, per_version, question
from .once_rows import keep_row_keys
from .settings import settings_in
from .source import Reader, Scan, Source, read_document
from .tracebacks import OUTPUT_BYTES, Printed, ResultOfTest
from .values import as_dict, as_integer, as_list, as_number, as_text, as_time, dig, facets_in

_RESULTS = "results.json"
_ABOUT = "run_metadata.json"
_LOCK = "tb.lock"
_TRIAL_KEYS = {"trial_name", "task_id", "is_resolved", "failure_mode"}
_TRIAL_FOLDER = re.compile(r"\.\d+-of-\d+(\.|$)")
_LIMITS = {
    "agent_timeout": "time",
    "context_length_exceeded": "token",
    "output_length_exceeded": "token",
}
_ERRORS = {
    "test_timeout": "the tests ran out of time",
    "parse_error": "the tests' output could not be parsed",
    "unknown_agent_error": "the agent ended on an error",
    "fatal_llm_parse_error": "the agent could not parse the model's reply",
    "agent_installation_failed": "the agent could not be installed",
    "unknown": "the trial ended on an unknown error",
}
_NOT_RUN = "the harness could not run the trial, as when its container does not start; see run.log"
_RUN_ID = re.compile(rb'\s*\{\s*"id":\s*"([0-9a-f-]{36})",\s*"results"')
_SCREEN_BYTES = 16 * 1024
_WRAPPED = re.compile(r"^(?=E  |FAILED )(.{160}\n(?!E  |FAILED |===))+", re.MULTILINE)
"""The lines of a failure that the terminal, 160 columns wide, has broken."""
_KEYSTROKES = re.compile(r"<keystrokes[^>]{0,80}>([^\0]{0,20000}?)</keystrokes>")


def _is_trial(record: Any) -> bool:
    return as_dict(record).keys() >= _TRIAL_KEYS


def _recognises(source: Source) -> bool:
    return _is_trial(dig(source.first, "results", 0)) or (
        _is_trial(source.first) and source.document is source.first
    )


def _passes_over(source: Source) -> bool:
    path = source.path
    if path.name in (_ABOUT, _LOCK, "run.log"):
        return b'"no_rebuild"' in source.head or source.finds(path.with_name(_LOCK))
    for folder in path.parents:
        if not folder.is_relative_to(source.scan.root):
            break
        if _TRIAL_FOLDER.search(folder.name) and folder.name.startswith(folder.parent.name):
            return path != folder / _RESULTS
    return False


@question
def _trials_of_run(scan: Scan, folder: str) -> list[str]:
    """The names of the trials that are read from the run's own file."""
    path = Path(folder, _RESULTS)
    run = scan.if_readable(read_document, path) if path in scan.files else None
    return [str(dig(trial, "trial_name")) for trial in as_list(dig(run, "results"))]


@per_version
def _run_id(path: Path) -> bytes | None:
    with open_file(path) as stream:
        found = _RUN_ID.match(stream.read(200))
    return found[1] if found else None


@question
def _original(scan: Scan, file: str) -> str | None:
    """The opened file that this one is a copy of."""

    def originals() -> dict[bytes | None, Path]:
        paths = [it for it in scan.files if it.name.endswith(_RESULTS)]
        paths.sort(key=lambda it: (len(it.parts), it), reverse=True)
        return {scan.if_readable(_run_id, it): it for it in paths}

    own = scan.if_readable(_run_id, Path(file))
    kept = scan.once("terminal-bench runs", originals).get(own) if own else None
    return scan.name_of(kept) if kept and kept != Path(file) else None


def _read(source: Source) -> Iterator[Rollout]:
    document, folder = source.first, source.path.parent
    if _is_trial(document):
        yield from _read_trial(source, folder.parent.parent)
        return
    if kept := source.ask([opened_files(_RESULTS)], _original, str(source.path)):
        source.warn(f"passed over, as it repeats {kept}")
        return
    run = _Run(source, folder, source.scan.name_of(folder) if source.stem == "results" else None)
    if (accuracy := as_number(document.get("accuracy"))) is not None:
        source.headlines.append(
            Headline(run=run.name, name="accuracy", value=accuracy, measure="pass_rate")
        )
    trials = ((f"results:{at}", trial) for at, trial in enumerate(document["results"], 1))
    yield from source.convert(trials, run.rollout)


def _read_trial(source: Source, folder: Path) -> Iterator[Rollout]:
    listed = source.ask([files_named(folder, _RESULTS)], _trials_of_run, str(folder))
    if source.first["trial_name"] in listed:
        return
    is_in_run = source.path.parent.name == source.first["trial_name"]
    run = _Run(source, folder, source.scan.name_of(folder) if is_in_run else None)
    for rollout in source.convert(source.records(), run.rollout):
        yield keep_row_keys(rollout, rollout.task)


class _Run:
    def __init__(self, source: Source, folder: Path, name: str | None) -> None:
        self.source, self.folder, self.name = source, folder, name or source.run
        self.about = as_dict(source.companion_json(folder / _ABOUT)) if name else {}

    def rollout(self, trial: dict[str, Any]) -> Rollout:
        about, task, ending = self.about, str(trial["task_id"]), str(trial.get("failure_mode"))
        folder = inside(inside(self.folder, task), trial["trial_name"])
        start, end = (as_time(trial.get(f"agent_{it}_at")) for it in ("started", "ended"))
        options = as_dict(about.get("agent_kwargs"))
        return Rollout(
            task=task,
            env="terminal-bench",
            model=as_text(about.get("model_name") or options.get("model_name")),
            mode=as_text(about.get("agent_name")),
            run=self.name,
            score=as_number(trial["is_resolved"]),
            checks=self._tests(folder, as_dict(trial.get("parser_results"))),
            messages=self._messages(folder, as_text(trial.get("instruction")) or ""),
            error=_error(trial, ending),
            limit=_LIMITS.get(ending),
            latency_s=(end - start).total_seconds() if start and end else None,
            input_tokens=as_integer(trial.get("total_input_tokens")) or None,
            output_tokens=as_integer(trial.get("total_output_tokens")) or None,
            started_at=as_time(trial.get("trial_started_at")),
            metadata=facets_in(
                {name: trial.get(name) for name in ("trial_name", "failure_mode")}
                | {name: about.get(name) for name in ("dataset_name", "dataset_version")}
            ),
            settings=settings_in(options, without=("model_name",)),
            from_path=("model", "mode"),
        )

    def _tests(self, folder: Path, statuses: dict[str, Any]) -> list[Check]:
        has_failed = "failed" in statuses.values()
        pane = folder / "panes" / "post-test.txt"
        screen = self.source.companion_end(pane, OUTPUT_BYTES) if has_failed else ""
        printed = Printed(_WRAPPED.sub(lambda line: line[0].replace("\n", ""), screen))
        said = {it.name.split("::", 1)[-1]: it.message for it in printed.outcomes()}
        tests = [
            ResultOfTest(name, str(status), said.get(name)) for name, status in statuses.items()
        ]
        return checks_of(tests, printed)

    def _messages(self, folder: Path, instruction: str) -> list[Message]:
        """The transcript: each exchange that Terminus logs, or for other agents the last screen."""
        source = self.source
        replies = source.listing(folder / "agent-logs", "episode-*/response.*")
        messages: list[Message] = []
        for reply in sorted(replies, key=lambda it: (len(it.parent.name), it.parent.name)):
            prompt = source.companion_end(reply.with_name("prompt.txt"), OUTPUT_BYTES)
            text = source.companion_end(reply, OUTPUT_BYTES)
            messages += [Message("user", prompt), Message("assistant", text)]
        if messages:
            lift_text_calls(messages, _keystrokes_in, lambda text: text)
            return messages
        screen = source.companion_end(folder / "panes" / "post-agent.txt", _SCREEN_BYTES).strip()
        shown = [Message("system", f"[The terminal when the agent ended]\n{screen}")]
        return [Message("user", instruction), *(shown if screen else ())]


def _error(trial: dict[str, Any], ending: str) -> str | None:
    """A trial's error. The harness blames the agent for its own, but then records nothing else."""
    recorded = (trial["is_resolved"], trial.get("agent_started_at"))
    if ending == "unknown_agent_error" and recorded == (None, None):
        return _NOT_RUN
    return f"{ending}: {_ERRORS[ending]}" if ending in _ERRORS else None


def _keystrokes_in(reply: str) -> ToolCall | None:
    commands = as_list(dig(decode_or(reply[reply.find("{") : reply.rfind("}") + 1]), "commands"))
    keys = [as_text(dig(it, "keystrokes")) or "" for it in commands] or _KEYSTROKES.findall(reply)
    typed = "\n".join(key.rstrip("\n") for key in keys)
    return ToolCall("terminal", encode({"command": typed})) if keys else None


READER = Reader("terminal-bench", _recognises, _read, _passes_over)
