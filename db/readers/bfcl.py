"""BFCL: a score file lists only the failures. The passes are the rest of its result file."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..file_notes import Headline
from ..locations import is_file
from ..rollout import Check, Message, Rollout, ToolCall
from .messages import to_messages
from .once_rows import keep_row_keys
from .source import Reader, Source
from .values import as_dict, as_integer, as_list, as_number, as_text, content_name, dig, total

_HEADER = {"accuracy", "correct_count", "total_count"}
_PREFIXES = ("BFCL_", "gorilla_")
_FIRST_PREFIX = "gorilla_openfunctions_v1_test_"
"""The prefix that the first version gives to result files, but not to score files."""
_NAME = re.compile(rf"(?:BFCL_v\d+_|{_FIRST_PREFIX})?(.+?)(?:_score)?")
_MOST_UNLISTED = 100_000
_NO_REPLY = "Error during inference"


def _recognises(source: Source) -> bool:
    first = source.first
    if not first.keys() >= _HEADER:
        return False
    second = next(islice(source.neighbour(source.path).records(), 1, None), ("", None))[1]
    return dig(second, "valid") is False or source.stem.startswith(_PREFIXES)


def _counterpart(path: Path, here: str, there: str) -> Path:
    """The result file of a score file, or the reverse. They lie in `result/` and `score/`."""
    name = there.join(path.name.rsplit(here, 1))
    root = next((it for it in path.parents[:3] if it.name.startswith(here)), None)
    if root is None:
        return path.with_name(name)
    return root.with_name(root.name.replace(here, there, 1)) / path.parent.relative_to(root) / name


def _passes_over(source: Source) -> bool:
    path = source.path
    if source.stem.endswith("_result") and source.stem.startswith(_PREFIXES):
        score = _counterpart(path, "result", "score")
        names = (score.name, score.name.removeprefix(_FIRST_PREFIX))
        return any(source.is_opened_with(score.with_name(name)) for name in names)
    is_board = path.name.startswith("data_") and source.head.startswith(b"Rank,")
    return is_board and path.parent.name.startswith("score")


def _read(source: Source) -> Iterator[Rollout]:
    passes = as_integer(source.first["correct_count"])
    if passes is None or not 0 <= passes <= _MOST_UNLISTED:
        raise UnreadableError("correct_count is no number of tests")
    failures = [it for it in source.records() if not as_dict(it[1]).keys() >= _HEADER]
    path = _counterpart(source.path, "score", "result")
    if source.finds(prefixed := path.with_name(_FIRST_PREFIX + path.name)):
        path = prefixed
    has_results = path != source.path and is_file(source.companion(path))
    rows = [as_dict(row) for _, row in source.neighbour(path).records()] if has_results else []
    names = [str(row.get("id", position)) for position, row in enumerate(rows, 1)]
    results = dict(zip(names, rows, strict=True))
    root = next((it for it in source.path.parents[:3] if it.name.startswith("score")), None)
    folders = source.path.parent.relative_to(root).parts if root else ()
    model = as_text(dig(failures[0][1], "model_name")) if failures else None
    model = model or next(iter(folders), None)
    run = source.scan.name_of(root / folders[0]) if root and folders else source.run
    category = (_NAME.fullmatch(source.stem) or [None, None])[1]

    def rollout_of(task: str, score: float, question: Any = None, reply: Any = None) -> Rollout:
        row = results.get(task, {})
        reply = row.get("result") if reply is None else reply
        return Rollout(
            task=task,
            env=category,
            model=model,
            run=run,
            score=score,
            messages=_messages(question, reply),
            error=reply if isinstance(reply, str) and reply.startswith(_NO_REPLY) else None,
            latency_s=total(_leaves(row.get("latency"))),
            input_tokens=as_integer(total(_leaves(row.get("input_token_count")))),
            output_tokens=as_integer(total(_leaves(row.get("output_token_count")))),
            from_path=("env",),
        )

    def failure(row: dict[str, Any]) -> Rollout:
        reply = row.get("model_result_raw", row.get("model_result"))
        rollout = rollout_of(_task_of(row, names), 0, dig(row, "prompt", "question"), reply)
        rollout.checks = [_check(row)]
        model = as_text(row.get("model_name"))
        return keep_row_keys(rollout, str(row["id"]), error=row.get("error"), model=model)

    yield from source.convert(failures, failure)
    failed = {_task_of(row, names) for _, row in failures}
    passed = [task for task in results if task not in failed]
    if len(passed) != passes or not failed <= results.keys():
        lack = f"{path.name} does not go with it" if results else "its result file is missing"
        source.warn(
            f"lists only failures, and {lack}: its {passes} passes are counted, "
            "but have no names or transcripts and cannot be compared task by task"
        )
        mark = content_name([model, sorted(failed)])[:4]
        passed = [f"unlisted pass {mark}-{number}" for number in range(1, passes + 1)]
    yield from (rollout_of(task, 1) for task in passed)
    if (accuracy := as_number(source.first["accuracy"])) is not None:
        source.headlines.append(Headline(run=run, env=category, name="accuracy", value=accuracy))


def _task_of(failure: Any, names: list[str]) -> str:
    """A failure's task. Early versions give its position in the result file as its id."""
    id = dig(failure, "id")
    if type(id) is not int:
        return str(id)
    return str(dig(failure, "prompt", "id") or (names[id - 1] if 0 < id <= len(names) else id))


def _check(row: dict[str, Any]) -> Check:
    error = row.get("error")
    kind = as_text(row.get("error_type") or dig(error, "error_type"))
    said = dig(error, "error_message") or error
    reason = " ".join(it for it in _leaves(said) if isinstance(it, str))
    decoded = row.get("model_result_decoded", row.get("decoded_result"))
    expected = as_text(row.get("possible_answer"))
    return Check("calls", expected, as_text(decoded), False, kind, reason or kind)


def _messages(question: Any, reply: Any) -> list[Message]:
    """The transcript of a question and its reply.

    A reply is text or calls. That of several turns is a list, for each turn, of such replies.
    """
    turns = (
        [{"role": "user", "content": question}] if isinstance(question, str) else as_list(question)
    )
    turns = turns if all(isinstance(turn, list) for turn in turns) else [turns]
    is_of_turns = isinstance(dig(reply, 0), list)
    messages: list[Message] = []
    for asked, steps in zip_longest(turns, reply if is_of_turns else [[reply]]):
        messages += to_messages(asked)
        for step in as_list(steps):
            named = (call for item in as_list(step) for call in as_dict(item).items())
            calls = tuple(ToolCall(name, as_text(arguments) or "") for name, arguments in named)
            if calls or step:
                messages.append(
                    Message("assistant", "" if calls else as_text(step) or "", "", calls)
                )
    return messages


def _leaves(value: Any) -> list[Any]:
    return [it for item in value for it in _leaves(item)] if isinstance(value, list) else [value]


READER = Reader("bfcl", _recognises, _read, _passes_over)
