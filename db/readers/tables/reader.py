"""Native rows, and any other table of results: the reader of last resort."""

from collections import Counter
from collections.abc import Iterator

from ...errors import UnreadableError
from ...file_notes import Problem
from ...rollout import Rollout
from ..source import Reader, Source
from . import advice
from .advice import why_unknown
from .choosing import PARQUET_MAGIC, choice_in, is_database
from .conversion import TableReading
from .layout import TableLayout
from .names import ABSENT, MAPPABLE, at_path, listing
from .records import NEWER, NO_TASK
from .table import RecordTable
from .wrappers import stated_count

__all__ = ["MAPPABLE", "READER", "rollouts_in", "why_unknown"]


def _recognises(source: Source) -> bool:
    choice = choice_in(source)
    return bool(choice.read or (choice.lacks_rows and choice.found and source.is_alone()))


def _passes_over(source: Source) -> bool:
    """Whether a file is one that Spark leaves beside its shards, or an empty shard."""
    if source.head.startswith(PARQUET_MAGIC):
        return not choice_in(source).found[0].table.sample
    return source.path.name == "_SUCCESS" or source.path.name.endswith(".parquet.crc")


def _read(source: Source) -> Iterator[Rollout]:
    choice = choice_in(source)
    if choice.lacks_rows:
        if source.is_alone():
            raise UnreadableError(advice.rows_not_found(source))
        if any(it.table.name for it in choice.read):
            source.warn(advice.rows_not_found(source))
    is_chosen = is_database(source) or (source.scan.options.rows and not choice.lacks_rows)
    if not is_chosen and (said := advice.several_tables(choice.read, choice.found)):
        source.warn(said)
    for layout in choice.read:
        for rollout in _rollouts(layout, is_only=len(choice.read) == 1):
            if len(choice.read) > 1 and rollout.run is None:
                rollout.run = f"{source.run}/{layout.table.name}"
            yield rollout


def rollouts_in(table: RecordTable) -> Iterator[Rollout]:
    return _rollouts(TableLayout(table), is_only=True)


def _rollouts(layout: TableLayout, *, is_only: bool) -> Iterator[Rollout]:
    table, source = layout.table, layout.table.source
    mapping = _mapping_that_fits(table)
    if mapping != layout.mapping:
        layout = TableLayout(table, mapping)
    reading = TableReading(layout)
    reader, choice = reading.reader, reading.choice
    source.scores += [choice] if choice else []
    taken = choice.columns[0] if choice and choice.taken else None
    for said in advice.remarks_on(layout):
        source.warn(said, table.name or "")
    records = source.appended_records() if table.is_whole_json else table.read(source)
    odd: Counter[str] = Counter()
    first_odd: dict[str, tuple[str, str]] = {}
    count, needs_score = 0, not source.start.offset
    for rollout in source.convert(records, reader if reading.is_plain else reading):
        count += 1
        if needs_score and (rollout.score is not None or rollout.identity):
            needs_score = False
        if taken:
            taken.add(rollout.score, decides=rollout.status is None)
        while reader.odd:
            ours, sentence = reader.odd.pop()
            odd[ours] += 1
            first_odd.setdefault(ours, (sentence, rollout.place))
        yield rollout
    for ours, (sentence, place) in first_odd.items():
        kind = f"{table.name or ''} {ours}"
        source.problems.append(Problem(source.file, sentence, place, False, odd[ours], kind=kind))
    if needs_score or len(mapping) < len(dict(source.scan.options.mapping)) or layout.may_change:
        source.bookmark = None  # a later line may prove the reading wrong, so read afresh
    if not count and not source.start.offset:
        _refuse(layout)
    elif needs_score and "score" not in odd:
        source.warn(advice.missing("score", layout))
    if is_only and table.wrappers and (stated := stated_count(table.wrappers, count)):
        source.doubt(f"{stated}, but {table.name or 'the file'} has only {count:,} rows")


def _mapping_that_fits(table: RecordTable) -> dict[str, str]:
    """The user's mapping, less the paths that lead nowhere in this table."""
    source = table.source
    if table.sample and all("rollscope" in record for record in table.sample):
        return {}  # an export has our names, whatever its sources had
    mapping = dict(source.scan.options.mapping)
    unmatched = dict(mapping)
    for record in table.preview() if mapping else ():
        unmatched = {o: path for o, path in unmatched.items() if at_path(record, path) is ABSENT}
        if not unmatched:
            break
    for ours, path in unmatched.items():
        reason = f"--map {ours}={path} matches nothing; columns: {listing(table.sample)}"
        # Among several files or tables, it may be meant for another.
        if len(choice_in(source).read) <= 1 and not is_database(source) and source.is_alone():
            raise UnreadableError(reason)
        source.warn(reason)
        del mapping[ours]
    return mapping


def _refuse(layout: TableLayout) -> None:
    """Give one reason for a table with no rollouts, in place of the same one for each row."""
    source = layout.table.source
    reasons = [problem.reason for problem in source.problems if problem.skipped]
    reason = next((text for text in reasons if text.startswith((NO_TASK, NEWER))), None)
    if reason:
        source.problems[:] = [problem for problem in source.problems if problem.reason != reason]
        raise UnreadableError(advice.missing("task", layout) if reason == NO_TASK else reason)
    if not reasons and not source.unfinished_line:
        raise UnreadableError("no rows in it")


READER = Reader("rows", _recognises, _read, _passes_over)
