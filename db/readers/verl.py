"""verl's rollout and validation dumps: one JSON Lines file for each training step."""

import re
from collections.abc import Iterator
from typing import Any

from ..errors import UnreadableError
from ..jsontext import decode_or
from ..rollout import Component, Message, Rollout
from .messages import to_messages
from .source import Reader, Source
from .tables.names import claims
from .values import (
    as_integer,
    as_number,
    as_text,
    category_in,
    content_name,
    facets_in,
    is_counter,
)

_CORE = {"input", "output", "score", "step"}
_NOT_EXTRAS = {*_CORE, "gts", "uid", "pred", "feedback"}
_UID = re.compile(r"(.+_\d+)_\d+")
_PADDING_UID = re.compile(r"pad[0-9a-f]{32}(_\d+)*")
_ROLE_LINE = re.compile(r"^(system|user|assistant)(?:\n|\Z)", re.MULTILINE)
# A flag that is 0 when all is well would read as a failed component.
_NOT_A_SCORE = re.compile(r"incorrect|invalid|error|trunc|overlong|penalty|(^|_)(id|idx|index)$")


def _recognises(source: Source) -> bool:
    row = source.first
    if not row.keys() >= _CORE:
        return False
    names_its_own = {"task", "model"}.intersection(claims(tuple(row)).values())
    return source.stem.isdecimal() or "gts" in row or not names_its_own


def _read(source: Source) -> Iterator[Rollout]:
    run = _Run(source)
    # A rollout with several outputs is whole only at its last line.
    yield from list(source.convert(source.records(), run.add))
    if shared := sum(len(groups) > 1 for groups in run.groups.values()):
        source.warn(
            f"prompts that count as one task, though verl sampled them as several: {shared}; "
            "their text and gts are the same, and images are not saved"
        )


class _Run:
    def __init__(self, source: Source) -> None:
        is_step = source.stem.isdecimal()
        self.name = source.scan.name_of(source.path.parent) if is_step else source.run
        self.begun: dict[tuple[int | None, str], tuple[Rollout, str]] = {}
        """By step and uid: the rollout, and all its text so far."""
        self.groups: dict[tuple[int | None, str], set[str]] = {}
        """By step and question: the uids of the prompts that were sampled."""

    def add(self, row: dict[str, Any]) -> list[Rollout]:
        """The row's rollout, unless the row goes on with an earlier one."""
        prompt, output = as_text(row["input"]), as_text(row["output"]) or ""
        if _is_padding(row):
            return []
        if prompt is None:
            raise UnreadableError("it has no input to tell its task by")
        step = as_integer(row.get("step"))
        uid = _UID.fullmatch(as_text(row.get("uid")) or "")
        earlier = self.begun.get((step, uid[1])) if uid else None
        rollout, text = earlier or (self._rollout(prompt, step), "")
        rollout.messages += [*_turns(prompt.removeprefix(text)), Message("assistant", output)]
        _grade(rollout, row)
        if not earlier and rollout.expected is not None:
            # Images are not saved, so one text may stand for many questions.
            answer = decode_or(rollout.expected)
            answer = answer if isinstance(answer, dict) else rollout.expected
            rollout.other_name = content_name([prompt, answer])
        if not earlier and uid:
            group = uid[1].rpartition("_")[0]
            self.groups.setdefault((step, rollout.other_name or rollout.task), set()).add(group)
        if uid:
            self.begun[step, uid[1]] = rollout, prompt + output
        return [] if earlier else [rollout]

    def _rollout(self, prompt: str, step: int | None) -> Rollout:
        return Rollout(
            task=content_name(prompt),
            model=self.name,
            run=self.name,
            checkpoint=step,
            from_path=("model",),
        )


def _is_padding(row: dict[str, Any]) -> bool:
    """verl fills a batch up to a multiple of its workers with rows of special tokens alone."""
    if uid := as_text(row.get("uid")):
        return _PADDING_UID.fullmatch(uid) is not None
    return row["input"] == row["output"] == "" and not row.get("score")


def _turns(prompt: str) -> list[Message]:
    """With the special tokens stripped, each role is left as a word on a line of its own."""
    before, *parts = _ROLE_LINE.split(prompt)
    if before.strip() or parts[-2:-1] != ["assistant"]:
        return to_messages(prompt)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return to_messages([{"role": r, "content": text.strip()} for r, text in pairs if text.strip()])


def _grade(rollout: Rollout, row: dict[str, Any]) -> None:
    rollout.score = as_number(row.get("score"))
    extras = {key: value for key, value in row.items() if key not in _NOT_EXTRAS}
    if extras.get("reward") == rollout.score:
        extras.pop("reward", None)
    scores = {
        key: as_number(value)
        for key, value in extras.items()
        if isinstance(value, int | float) and not (is_counter(key) or _NOT_A_SCORE.search(key))
    }
    rollout.components = [Component(name, score) for name, score in scores.items()]
    if feedback := as_text(row.get("feedback")):
        rollout.components.append(Component("feedback", explanation=feedback))
    verdict = as_number(row.get("acc")) if rollout.score is not None else None
    rollout.status = "passed" if verdict == 1 else "failed" if verdict == 0 else None
    # As text even where it is an object: that is input for the reward function, not fields.
    unwrapped = decode_or(row.get("gts"))
    rollout.expected = as_text(unwrapped if isinstance(unwrapped, str) else row.get("gts"))
    rollout.answer = as_text(row.get("pred"))
    rollout.category = category_in({"category": row.get("data_source")}) or category_in(extras)
    rollout.metadata = facets_in({key: extras[key] for key in extras if key not in scores})


READER = Reader("verl", _recognises, _read)
