"""verl's rollout and validation dumps: one JSON Lines file for each training step."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from ..errors import UnreadableError
from ..jsontext import decode_or, encode
from ..rollout import VALIDATION, Component, Rollout
from .chat_text import conversation
from .messages import keep_first_text
from .neighbours import names_in, question
from .source import Reader, Record, Scan, Source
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
_LENGTH = re.compile(r"(?!(num|n|total)_)(.*_)?len(gth)?")
_LARGEST_REWARD = 10
_NOTHING_EXTRACTED = "[INVALID]"
_STEP_FILES = "[0-9]*.jsonl*"


def _recognises(source: Source) -> bool:
    row = source.first
    if not row.keys() >= _CORE:
        return False
    names_its_own = {"task", "model"}.intersection(claims(tuple(row)).values())
    return source.stem.isdecimal() or "gts" in row or not names_its_own


def _read(source: Source) -> Iterator[Rollout]:
    name = source.scan.name_of(source.path.parent) if source.stem.isdecimal() else source.run
    return rollouts_in(source, source.records(), name, is_validation=_is_validation(source))


def rollouts_in(
    source: Source, records: Iterable[Record], name: str, *, is_validation: bool
) -> Iterator[Rollout]:
    run = _Run(name, is_validation)
    # A rollout with several outputs is whole only at its last line.
    rollouts = list(source.convert(records, run.add))
    _find_length_rewards(rollouts)
    for rollout in rollouts:
        if rollout.answer == "" and not any(it.own_text for it in rollout.messages):
            # With no text, the first release made its keys from the answer.
            rollout.messages[-1].first_text = encode([_NOTHING_EXTRACTED, None, None])
        yield rollout
    if shared := sum(len(groups) > 1 for groups in run.groups.values()):
        source.warn(
            f"prompts that count as one task, though verl sampled them as several: {shared}; "
            "their text and gts are the same, and images are not saved"
        )


def _is_validation(source: Source) -> bool:
    """Whether a file is a validation dump.

    Only validation puts `reward` straight after `step`, unless a reward function has such a key. So
    the folder must not hold step after step from 1 on, as training's does.
    """
    if ("step", "reward") not in pairwise(source.first) or not source.stem.isdecimal():
        return False
    folder = source.path.parent
    return not source.ask([names_in(folder, _STEP_FILES)], _has_every_step, str(folder))


@question
def _has_every_step(scan: Scan, folder: str) -> bool:
    stems = [path.name.partition(".")[0] for path in scan.looks.listing(folder, _STEP_FILES)]
    steps = {int(stem) for stem in stems if stem.isdecimal()}
    following = sum(step == 1 or step - 1 in steps for step in steps)
    return 0 not in steps and 2 * following >= len(steps)


class _Run:
    def __init__(self, name: str, is_validation: bool) -> None:
        self.name = name
        self.is_validation = is_validation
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
        added = prompt.removeprefix(text)
        messages = conversation(added, output)
        keep_first_text(messages, _first_text(added) + output)
        rollout.messages += messages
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
            mode=VALIDATION if self.is_validation else None,
            checkpoint=step,
            first_names={"mode": None} if self.is_validation else {},
            from_path=("model",),
        )


def _is_padding(row: dict[str, Any]) -> bool:
    """Whether a row only fills the batch up to a multiple of verl's workers."""
    if uid := as_text(row.get("uid")):
        return _PADDING_UID.fullmatch(uid) is not None
    return row["input"] == row["output"] == "" and not row.get("score")


@lru_cache(maxsize=256)
def _first_text(prompt: str) -> str:
    """What the first release took for the model's own words in a prompt."""
    before, *parts = _ROLE_LINE.split(prompt)
    if before.strip() or parts[-2:-1] != ["assistant"]:
        return ""
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return "".join([text.strip() for role, text in pairs if role == "assistant"])


def _find_length_rewards(rollouts: list[Rollout]) -> None:
    """Make a component of each length whose values are too small or too fine to count text."""
    for name in sorted(filter(_LENGTH.fullmatch, {key for it in rollouts for key in it.metadata})):
        values = [it.metadata[name] for it in rollouts if name in it.metadata]
        if str in map(type, values) or _NOT_A_SCORE.search(name):
            continue
        largest = max(map(abs, values))
        is_share = largest <= 1 and (name == "length" or set(map(type, values)) != {int})
        if is_share or (largest <= _LARGEST_REWARD and any(it < 0 or it % 1 for it in values)):
            for rollout in rollouts:
                if name in rollout.metadata:
                    rollout.components.append(Component(name, float(rollout.metadata.pop(name))))


def _answer(rollout: Rollout, pred: str | None) -> str | None:
    last, expected = rollout.messages[-1], rollout.expected
    if pred is None and last.calls and expected and last.calls[0].name in expected:
        # The call is what is graded, and no tool runs.
        calls = [f"{call.name}({call.arguments})" for call in last.calls]
        return "\n".join(calls)
    return "" if pred == _NOTHING_EXTRACTED else pred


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
    rollout.answer = _answer(rollout, as_text(row.get("pred")))
    rollout.category = category_in({"category": row.get("data_source")}) or category_in(extras)
    rollout.metadata = facets_in({key: extras[key] for key in extras if key not in scores})


READER = Reader("verl", _recognises, _read)
