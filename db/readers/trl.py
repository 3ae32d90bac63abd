"""The completions that TRL's GRPO trainer logs: one Parquet file for each logged step."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import Any

from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import Component, Rollout
from .messages import first_reading, turns_in
from .neighbours import OPENED_NAMES, question
from .source import Reader, Scan, Source
from .streams import raise_if_passing
from .tables.names import key_like
from .tables.table import Table
from .values import (
    as_integer,
    as_number,
    as_text,
    category_in,
    content_name,
    facets_in,
    is_counter,
    total,
)

_CORE = {"step", "prompt", "completion", "advantage"}
# Not `answer`, under which the model's own may be logged.
_EXPECTED = (
    "solution", "ground_truth", "expected_answer", "expected", "gold_answer", "gold",
    "correct_answer", "true_answer", "reference_answer", "reference", "target", "gold_parsed",
)  # fmt: skip
_IMAGE = re.compile(r'"type\\?": ?\\?"image')
_STEP_FILE = re.compile(r"completions_(\d+)\.parquet")


def _table(source: Source) -> Table:
    from .tables.columnar import parquet_table  # DuckDB is slow to import

    return parquet_table(source)


def _recognises(source: Source) -> bool:
    return source.suffix == ".parquet" and any(r.keys() >= _CORE for r in _table(source).sample)


def _read(source: Source) -> Iterator[Rollout]:
    records = list(_table(source).read(source))
    rows = [row for _, row in records]
    previous = source.ask([OPENED_NAMES], _previous_file, str(source.path))
    batch = _Batch(source, rows, is_repeat=previous is not None and _holds(source, previous, rows))
    if not batch.scoring:
        source.warn("no column holds a reward, so its rollouts are unscored")
    elif len(batch.scoring) > 1 and previous is None:
        source.warn(
            f"the score is the plain sum of {', '.join(batch.scoring)}, as TRL stores no weights; "
            "choose one with --map score=COLUMN, or set --pass-at"
        )
    if batch.expected is None and any(_IMAGE.search(encode(row["prompt"])) for row in rows):
        source.warn(
            "images are not saved, so prompts with the same text count as one task; "
            "log a solution column to tell them apart"
        )
    if batch.is_repeat:
        source.warn("the same batch as the step before; -meta.repeated=true leaves it out")
    yield from source.convert(records, batch.rollout)


@question
def _previous_file(scan: Scan, file: str) -> Path | None:
    def pair_up() -> dict[Path, Path]:
        found = ((path, _STEP_FILE.match(path.name)) for path in scan.files)
        paths = [p for *_, p in sorted((p.parent, int(step[1]), p) for p, step in found if step)]
        return {b: a for a, b in pairwise(paths) if a.parent == b.parent}

    return scan.once("trl steps", pair_up).get(Path(file))


def _holds(source: Source, path: Path, rows: list[dict[str, Any]]) -> bool:
    """Whether another file has these very rows. A batch is logged until the next is generated."""
    try:
        others = _table(source.neighbour(source.companion(path))).preview()
        pairs = zip_longest(rows, others, fillvalue={})
        return all(ours | {"step": None} == theirs | {"step": None} for ours, theirs in pairs)
    except (UnreadableError, OSError) as error:
        raise_if_passing(error)
        return False  # reported when that file is read


class _Batch:
    def __init__(self, source: Source, rows: list[dict[str, Any]], *, is_repeat: bool) -> None:
        folder = source.path.parent
        output = folder.parent if folder.name == "completions" else folder
        self.run = source.scan.name_of(output) if _STEP_FILE.match(source.path.name) else source.run
        self.is_repeat = is_repeat
        self.extras = [name for name in rows[0] if name not in _CORE]
        logged = (name for name in _EXPECTED if name in self.extras)
        # A reward function may have such a name too, but rewards are always floats.
        self.expected = next((name for name in logged if _kinds(name, rows) - {float}), None)
        self.rewards = [it for it in self.extras if it != self.expected and _is_reward(it, rows)]
        self.scoring = self.rewards
        if chosen := dict(source.scan.options.mapping).get("score"):
            if column := key_like(rows[0], chosen):
                self.scoring = [column]
            else:
                source.warn(f"--map score={chosen} matches nothing; columns: {', '.join(rows[0])}")

    def rollout(self, row: dict[str, Any]) -> Rollout:
        prompt = turns_in(row["prompt"], "user")
        if not prompt:
            raise UnreadableError("it has no prompt to tell its task by")
        logged = {name: row[name] for name in self.extras if name not in self.rewards}
        marks = {"advantage": row["advantage"], "repeated": self.is_repeat or None}
        texts = [message.content for message in prompt]
        expected = as_text(row[self.expected]) if self.expected else None
        return Rollout(
            task=content_name([message.content for message in first_reading(prompt)]),
            model=self.run,
            run=self.run,
            checkpoint=as_integer(row["step"]),
            category=category_in(logged),
            score=total(row[name] for name in self.scoring),
            components=[Component(name, as_number(row[name])) for name in self.rewards],
            messages=prompt + turns_in(row["completion"], "assistant"),
            metadata=facets_in(logged | marks),
            from_path=("model",),
            other_name=None if expected is None else content_name([texts, expected]),
        )


def _kinds(name: str, rows: list[dict[str, Any]]) -> set[type]:
    return {type(row[name]) for row in rows if row[name] is not None}


def _is_reward(name: str, rows: list[dict[str, Any]]) -> bool:
    """Users may log columns of their own. Text, flags and counts are surely such."""
    kinds = _kinds(name, rows)
    return kinds <= {float} or (kinds <= {int, float} and not is_counter(name))


READER = Reader("trl", _recognises, _read)
