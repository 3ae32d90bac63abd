"""The completions that TRL's GRPO trainer logs: one Parquet file or W&B table for each step."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path

from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import NOT_APPLICABLE, VALIDATION, Component, Message, Rollout
from . import trl_evaluations, trl_weights
from .chat_text import conversation
from .messages import first_reading, keep_first_text, turns_in
from .neighbours import OPENED_NAMES, opened_files, question
from .series import name_and_step, previous_of, rows_beside, series_of, table_of
from .source import Reader, Record, Scan, Source
from .tables.names import key_like
from .values import (
    JsonObject,
    as_integer,
    as_number,
    as_text,
    category_in,
    content_name,
    facets_in,
    is_counter,
    total,
)

CORE = {"step", "prompt", "completion", "advantage"}
# Not `answer`, under which the model's own may be logged.
_EXPECTED = (
    "solution", "ground_truth", "expected_answer", "expected", "gold_answer", "gold",
    "correct_answer", "true_answer", "reference_answer", "reference", "target", "gold_parsed",
)  # fmt: skip
_IMAGE = re.compile(r'"type\\?": ?\\?"image')
_STEP_FILE = re.compile(r"completions_(\d+)\.parquet")
_FILES_WEIGHED, _GROUPS_WEIGHED = 12, 64
_STEPS_LISTED = 5


def _recognises(source: Source) -> bool:
    return source.suffix == ".parquet" and any(r.keys() >= CORE for r in table_of(source).sample)


def _read(source: Source) -> Iterator[Rollout]:
    records = list(table_of(source).read(source))
    rows = [row for _, row in records]
    is_step = _STEP_FILE.match(source.path.name)
    run = source.scan.name_of(_output_of(source.path)) if is_step else source.run
    previous = previous_of(source) if is_step else None
    is_repeat = holds(source, previous, rows)
    evaluated = _evaluated(source, rows, is_repeat) if is_step else 0
    if is_step and previous is None:
        _warn_of_evaluations(source)
    held_out = {place for place, _ in records[len(records) - evaluated :]}
    for rollout in batch_rollouts(source, records, run, is_first=not previous, is_repeat=is_repeat):
        if rollout.place in held_out:
            rollout.mode, rollout.first_names = VALIDATION, {"mode": None}
        yield rollout


def batch_rollouts(
    source: Source, records: list[Record], run: str, *, is_first: bool, is_repeat: bool
) -> Iterator[Rollout]:
    """The rollouts of one step's batch. Warnings about the whole run come with its first file."""
    rows = [row for _, row in records]
    batch = _Batch(source, rows, run, is_repeat=is_repeat)
    if not batch.scoring:
        source.warn("no column holds a reward, so its rollouts are unscored")
    elif len(batch.scoring) > 1 and is_first and not source.scan.options.weights:
        grounds = [opened_files(source.path.suffix.lower())]
        if advice := source.ask(grounds, _weights_advice, str(source.path)):
            source.doubt(advice)
    if batch.expected is None and any(_IMAGE.search(encode(row["prompt"])) for row in rows):
        source.warn(
            "images are not saved, so prompts with the same text count as one task; "
            "log a solution column to tell them apart"
        )
    if is_repeat:
        source.warn("the same batch as the step before; -meta.repeated=true leaves it out")
    return source.convert(records, batch.rollout)


def holds(source: Source, path: Path | None, rows: list[JsonObject]) -> bool:
    """Whether another file has these very rows. A batch is logged until the next is generated."""
    pairs = zip_longest(rows, rows_beside(source, path), fillvalue={})
    return all(ours | {"step": None} == theirs | {"step": None} for ours, theirs in pairs)


def _output_of(file: Path) -> Path:
    return file.parent.parent if file.parent.name == "completions" else file.parent


def _step_of(file: Path) -> int:
    return (name_and_step(file) or ("", 0))[1]


def _evaluated(source: Source, rows: list[JsonObject], is_repeat: bool) -> int:
    """How many of the last rows are an evaluation's. A small one pushes out only some."""
    step = _step_of(source.path)
    at, prompts = trl_evaluations.latest(source, _output_of(source.path), step) or (None, 0)
    if at != step:
        theirs = source.path.with_name(source.path.name.replace(f"{step:05}", f"{at or 0:05}"))
        if at is None or not (is_repeat and holds(source, theirs, rows)):
            return 0
    seen: set[str] = set()
    expected = _expected_column(rows)
    for count, row in enumerate(reversed(rows)):
        seen.add(encode([row["prompt"], row.get(expected or "")]))
        if 0 < prompts < len(seen):
            return count
    return len(rows)


def _warn_of_evaluations(source: Source) -> None:
    grounds = [OPENED_NAMES, trl_evaluations.grounds(_output_of(source.path))]
    if steps := source.ask(grounds, _overwritten_steps, str(source.path)):
        source.warn_once(
            f"TRL wrote an evaluation over the batch of step {steps}; "
            f"those rollouts have mode={VALIDATION}"
        )


@question
def _overwritten_steps(scan: Scan, file: str) -> str:
    output, steps = _output_of(Path(file)), map(_step_of, series_of(scan, Path(file)))
    found = [it for it in steps if it in (trl_evaluations.latest_in(scan, output, it) or ())[:1]]
    return ", ".join(map(str, found[:_STEPS_LISTED])) + (", …" if found[_STEPS_LISTED:] else "")


@question
def _weights_advice(scan: Scan, file: str) -> str | None:
    """A warning on the rewards' weights, from files all through the run, as one may vary late."""
    files = series_of(scan, Path(file))
    places = {at * (len(files) - 1) // (_FILES_WEIGHED - 1) for at in range(_FILES_WEIGHED)}

    def rows_in(path: Path) -> list[JsonObject]:
        return list(table_of(Source(path, scan)).preview())

    first, *later = (scan.if_readable(rows_in, files[at]) or [] for at in sorted(places))
    names = _reward_columns(first) if first else []
    groups: list[list[trl_weights.WeighedRow]] = []
    for rows in filter(None, (first, *later)):
        expected = _expected_column(rows) or ""
        alike = groupby(rows, lambda row, expected=expected: (row.get("prompt"), row.get(expected)))
        groups += [_weighed_rows(list(group), names) for _, group in alike][:_GROUPS_WEIGHED]
    return trl_weights.advice(names, groups)


def _weighed_rows(rows: list[JsonObject], names: list[str]) -> list[trl_weights.WeighedRow]:
    found = [([as_number(r.get(it)) for it in names], as_number(r.get("advantage"))) for r in rows]
    return [
        (tuple(reward or 0.0 for reward in rewards), advantage)
        for rewards, advantage in found
        if advantage is not None and total(rewards) is not None
    ]


class _Batch:
    def __init__(
        self, source: Source, rows: list[JsonObject], run: str, *, is_repeat: bool
    ) -> None:
        self.run = run
        self.is_repeat = is_repeat
        self.expected = _expected_column(rows)
        self.rewards = self.scoring = _reward_columns(rows)
        self.logged = [name for name in rows[0] if name not in (*CORE, *self.rewards)]
        if chosen := dict(source.scan.options.mapping).get("score"):
            if column := key_like(rows[0], chosen):
                self.scoring = [column]
            else:
                source.warn(f"--map score={chosen} matches nothing; columns: {', '.join(rows[0])}")

    def rollout(self, row: JsonObject) -> Rollout:
        prompt = turns_in(row["prompt"], "user")
        if not prompt:
            raise UnreadableError("it has no prompt to tell its task by")
        logged = {name: row[name] for name in self.logged}
        marks = {"advantage": row.get("advantage"), "repeated": self.is_repeat or None}
        texts = [message.content for message in prompt]
        expected = as_text(row[self.expected]) if self.expected else None
        return Rollout(
            task=content_name([message.content for message in first_reading(prompt)]),
            model=self.run,
            run=self.run,
            checkpoint=as_integer(row["step"]),
            category=category_in(logged),
            score=total(row[name] for name in self.scoring),
            components=[_component(name, as_number(row[name])) for name in self.rewards],
            messages=_transcript(prompt, turns_in(row["completion"], "assistant"), row),
            metadata=facets_in(logged | marks),
            from_path=("model",),
            other_name=None if expected is None else content_name([texts, expected]),
        )


def _component(name: str, score: float | None) -> Component:
    return Component(name, score, explanation=NOT_APPLICABLE if score is None else None)


def _transcript(prompt: list[Message], completion: list[Message], row: JsonObject) -> list[Message]:
    """The messages of a row. A prompt and completion in plain text are a chat template's work."""
    texts = [prompt[0].content, completion[0].content if completion else ""]
    if texts != [row["prompt"], row["completion"]]:
        return prompt + completion
    messages = conversation(row["prompt"], row["completion"])
    if messages != prompt + completion:
        keep_first_text(messages, row["completion"])
    return messages


def _expected_column(rows: list[JsonObject]) -> str | None:
    logged = (name for name in _EXPECTED if name in rows[0])
    # A reward function may have such a name too, but rewards are always floats.
    return next((name for name in logged if _kinds(name, rows) - {float}), None)


def _reward_columns(rows: list[JsonObject]) -> list[str]:
    others = (*CORE, _expected_column(rows))
    return [name for name in rows[0] if name not in others and _is_reward(name, rows)]


def _kinds(name: str, rows: list[JsonObject]) -> set[type]:
    return {type(row[name]) for row in rows if row[name] is not None}


def _is_reward(name: str, rows: list[JsonObject]) -> bool:
    """Whether a column may be a reward. Text, flags and counts are the user's own logging."""
    kinds = _kinds(name, rows)
    return kinds <= {float} or (kinds <= {int, float} and not is_counter(name))


READER = Reader("trl", _recognises, _read, lambda it: it.path.name == trl_evaluations.STATE_FILE)
