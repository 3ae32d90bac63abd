"""W&B's table files: TRL's completions, verl's validation samples, Atropos's, or any rows."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from ..errors import UnreadableError
from ..jsontext import encode
from ..rollout import VALIDATION, Rollout
from . import atropos, trl, verl
from .series import name_and_step, previous_of, rows_beside
from .source import Reader, Record, Source
from .tables import reader as tables
from .tables.split import split_table
from .tables.table import RecordTable
from .values import JsonObject, as_number, content_name

_BOOKKEEPING = (
    "wandb-metadata.json", "wandb-summary.json", "config.yaml", "requirements.txt", "output.log",
    "conda-environment.yaml", "diff.patch",
)  # fmt: skip
_SAMPLE_KEYS = ("input", "output", "score")


def _recognises(source: Source) -> bool:
    table = split_table(source)
    if table is None or not table.sample:
        return False
    is_logged = source.stem.endswith(".table") and tables.READER.recognises(source)
    return is_logged or _trainer_of(source, table.sample[0]) is not None


def _passes_over(source: Source) -> bool:
    path = source.path
    folder = path.parent.parent if path.parent.name in ("files", "logs") else path.parent
    if folder.parent.name != "wandb" and folder.name != "wandb":
        return False
    return path.name in _BOOKKEEPING or path.name.endswith((".wandb", ".wandb.synced", ".log"))


def _trainer_of(source: Source, row: JsonObject) -> str | None:
    if row.keys() >= {"step", "input_1", "output_1", "score_1"}:
        return "verl"
    has_advantage = "advantage" in row or source.stem.startswith("completions")
    if row.keys() >= trl.CORE - {"advantage"} and has_advantage:
        return "trl"
    return "atropos" if list(row) == ["text", "score"] and source.stem.endswith(".table") else None


def _read(source: Source) -> Iterator[Rollout]:
    table = split_table(source)
    assert table
    records = list(table.read(source))
    trainer, previous = _trainer_of(source, records[0][1]), previous_of(source)
    earlier = list(rows_beside(source, previous))
    new = _new_records(records, earlier, is_window=trainer == "atropos")
    if not new:
        return
    run, (name, step) = _run_of(source), name_and_step(source.path) or (None, None)
    if trainer == "verl":
        yield from verl.rollouts_in(source, list(_samples(new)), run, is_validation=True)
    elif trainer == "trl":
        yield from _completions(source, new, earlier, run, previous)
    elif trainer == "atropos":
        yield from source.convert(new, lambda row: _whole_text(row, run, step))
    else:
        yield from _rows(source, new, run, name, step)


def _new_records(
    records: list[Record], earlier: list[JsonObject], *, is_window: bool
) -> list[Record]:
    """The records that the previous table lacks, as a table is logged whole each time.

    With no step in it, an equal row may yet be a new one.
    """
    rows = [row for _, row in records]
    has_grown = len(earlier) < len(rows) and rows[: len(earlier)] == earlier
    if not (is_window or has_grown or rows[0].keys() & {"step", "global_step"}):
        return records
    seen = Counter(map(encode, earlier))
    new: list[Record] = []
    for place, row in records:
        seen[text := encode(row)] -= 1
        if seen[text] < 0:
            new.append((place, row))
    return new


def _run_of(source: Source) -> str:
    """The run's name: that of W&B's folder, in which tables lie under `files/media/table`."""
    if name_and_step(source.path) is None:
        return source.run.removesuffix(".table")
    folder = source.path.parent
    for inner in source.path.parents:
        if inner.parts[-2:] == ("media", "table"):
            folder = inner.parents[1]
            folder = folder.parent if folder.name == "files" else folder
    return source.scan.name_of(folder)


def _samples(records: list[Record]) -> Iterator[Record]:
    """A record for each of the samples that verl puts side by side in one row."""
    for place, row in records:
        for number in takewhile(lambda it, row=row: f"input_{it}" in row, count(1)):
            sample = {key: row.get(f"{key}_{number}") for key in _SAMPLE_KEYS}
            yield place, sample | {"step": row["step"]}


def _completions(
    source: Source, new: list[Record], earlier: list[JsonObject], run: str, previous: Path | None
) -> Iterator[Rollout]:
    rows = [row for _, row in new]
    is_repeat = trl.holds(source, previous, rows)
    # TRL logs each step once, and then again for an evaluation.
    steps = {encode(it.get("step")) for it in rows + earlier}
    is_evaluation = bool(earlier) and len(steps) == 1 and "advantage" in rows[0]
    if is_evaluation:
        reason = f"a second table of one step is TRL's evaluation; it has mode={VALIDATION}"
        source.warn_once(reason)
    for rollout in trl.batch_rollouts(source, new, run, is_first=not previous, is_repeat=is_repeat):
        rollout.mode = VALIDATION if is_evaluation else None
        yield rollout


def _whole_text(row: JsonObject, run: str, step: int | None) -> Rollout:
    messages = atropos.messages_in(row["text"])
    if not messages:
        raise UnreadableError("it has no text")
    return Rollout(
        task=atropos.task_of([messages]) or content_name(row["text"]),
        model=run,
        run=run,
        checkpoint=step,
        score=as_number(row["score"]),
        messages=messages,
        from_path=("model", "checkpoint"),
    )


def _rows(
    source: Source, new: list[Record], run: str, name: str | None, step: int | None
) -> Iterator[Rollout]:
    if "step" in new[0][1] and "global_step" not in new[0][1]:
        names = {"step": "global_step"}
        new = [(at, {names.get(key, key): it for key, it in row.items()}) for at, row in new]
    inner = "/".join(source.path.parent.parts).partition("/media/table/")[2]
    table = f"{inner}/{name}" if inner and name else name
    given = {"model": run, "run": run, "mode": table, "checkpoint": step}
    for rollout in tables.rollouts_in(RecordTable(source, lambda _: iter(new))):
        lacking = [key for key in given if getattr(rollout, key) is None]
        for key in lacking:
            setattr(rollout, key, given[key])
        rollout.from_path = tuple(lacking)
        yield rollout


READER = Reader("wandb", _recognises, _read, _passes_over)
