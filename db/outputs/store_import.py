"""`import --store`: adding rollouts to a store folder. They count once its index is written."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from ..atomic import scratch_beside, write_errors_explained
from ..errors import RollscopeError, UnreadableError
from ..filters.conditions import condition, looks_at_others
from ..filters.syntax import Filter
from ..ingest.intake import WAITING, Intake, OnProgress, Pace
from ..ingest.ledger import Ledger, names_from
from ..ingest.manifest import Manifest
from ..ingest.request import Request, Survey
from ..ingest.shelving import StoreShelf, new_name
from ..ingest.sources import SourceState
from ..jsontext import encode
from ..locations import (
    STORE_FILE,
    STORE_PARTS,
    names_in,
    read_whole,
    remove,
    stored_name,
    write_whole,
)
from ..queries.selection import Query, check_patterns
from ..remote.urls import is_remote
from ..results import Results
from ..store import folders
from ..store.folders import Index
from .merging import Imported, Merged

_OURS = re.compile("([0-9a-f]{8})-[0-9a-f]{12}")
_KEPT_UNLISTED_S = 24 * 3600


def import_to_store(
    folder: Path, results: Results, filter: Filter, on_progress: OnProgress
) -> Merged:
    """Add the results to a store folder. The named files' notes are left in `results.store`."""
    request, folder = results.request, Path(os.path.realpath(folder))
    shelf = _shelf_for(folder, filter, Query(results.store))
    reading = encode([request.options, str(filter)])
    with write_errors_explained(stored_name(folder)), _bench_for(folder, on_progress) as bench:
        before = _index_data(folder)
        index, ledger = _opened(folder, before)
        survey = _survey_beside(folder, request)
        manifest, files = _outdated(ledger, request, survey, reading)
        root, pace = ledger.root_for(survey.files, request.root), Pace(results.crew)
        intake = Intake(manifest, request, survey, shelf, bench, pace, on_progress, root=root)
        with closing(intake.read(files)) as arrivals:
            written = [part for arrived in arrivals for part in arrived if part.rows]
        manifest.sum_up()
        results.store.file_notes = manifest.file_notes
        if not any(it.rollouts for it in manifest.sources.values()):
            raise results.no_rollouts(manifest.file_notes)
        results.require_clean(manifest)

        read = {
            it: manifest.sources[it]
            for it in files
            if _supersedes(manifest.sources[it], ledger.sources.get(it))
        }
        if filter and any(it.rollouts for it in read.values()) and not written:
            raise RollscopeError(
                f"no rollout that was read matches {filter}; the store is left as it was"
            )
        former = ledger.rows_by_file(index.parts)
        parts = ledger.replaced(index.parts, read, written)
        if read:
            ledger.sources |= read
            ledger.readings |= dict.fromkeys(read, reading)
            ledger.names |= names_from(root, (file for file, it in read.items() if it.rollouts))
            whole = Manifest(sources=ledger.sources, unreadable=survey.unreadable)
            whole.sum_up()
            index = Index(folders.FORMAT, parts, whole.file_notes, whole.may_repeat_ids, new_name())
            _commit(folder, before, index, ledger)
    fresh = sum((Counter(it.rows_by_file) for it in written), Counter[str]())
    unchanged = sum(former[stored_name(it)] for it in survey.files if it not in read)
    updated, total = (fresh & former).total(), sum(it.rows for it in parts)
    counts = Imported(fresh.total() - updated, updated, unchanged, total)
    return Merged(counts, remarks=[*_remarks(read, former, fresh, total)])


def _remarks(
    read: dict[str, SourceState], former: Counter[str], fresh: Counter[str], total: int
) -> Iterator[str]:
    shrunk = Counter({name: former[name] for name in map(stored_name, read)}) - fresh
    if shrunk:
        others = f" and {len(shrunk) - 1:,} more" if len(shrunk) > 1 else ""
        yield f"removed {shrunk.total():,} that {min(shrunk)}{others} gave before, and no longer"
    if any(it.has_exports and total > fresh[stored_name(file)] for file, it in read.items()):
        yield (
            "an export's rollouts are added, not merged: where the store has one's source too, "
            "it counts once, with the source's score"
        )


def _survey_beside(folder: Path, request: Request) -> Survey:
    survey = request.survey()
    survey.files.pop(str(folder / STORE_FILE), None)
    if other := next(filter(request.names_store, survey.files), None):
        name = stored_name(Path(other).parent)
        raise RollscopeError(f"{name} is a store already; import its files")
    return survey


def _outdated(
    ledger: Ledger, request: Request, survey: Survey, reading: str
) -> tuple[Manifest, list[str]]:
    """A manifest of the named files that the ledger has as they are, and the other files."""
    known = {it: ledger.sources[it] for it in survey.files if ledger.readings.get(it) == reading}
    manifest = Manifest(paths=list(request.paths), sources=known, unreadable=survey.unreadable)
    files = sorted({*manifest.outdated(survey), *manifest.to_try_again()})
    for file in files:
        manifest.sources.pop(file, None)
    return manifest, files


def _supersedes(now: SourceState, before: SourceState | None) -> bool:
    """Whether a new reading replaces the last. A file that is now unreadable keeps its rollouts."""
    if not (before and before.rollouts):
        return True
    if now.try_again:
        raise RollscopeError(f"{now.problems[-1]}; the store is left as it was")
    return now.rollouts > 0 or not (now.problems or now.unknown or now.unfinished_line)


def _shelf_for(folder: Path, filter: Filter, query: Query) -> StoreShelf:
    """A shelf that keeps the matching rows. `Query.where` would search only the open rollouts."""
    conditions = ["true"]
    for term in filter.terms:
        check_patterns(query.store, term)
        holds = condition(term, query.bind)
        if looks_at_others(term) or any(
            it in holds for it in ("rollout_data", "label_data", "seen")
        ):
            raise RollscopeError(
                f"--store cannot take {term.text}: it tests each rollout alone as it is read, and "
                "this term needs them all open; give it when you open the store, or use a term "
                "such as model=NAME"
            )
        conditions.append(f"({holds}) IS {'NOT ' if term.negated else ''}true")
    where = " AND ".join(conditions)
    return StoreShelf(str(folder), where, query.parameters_in(where))


@contextmanager
def _bench_for(folder: Path, on_progress: OnProgress) -> Iterator[Path]:
    """A scratch folder for the import. Imports into a local store folder take turns for it."""
    if is_remote(folder):
        with TemporaryDirectory(prefix="rollscope-") as name:
            yield Path(name)
        return
    if folder.is_file():
        raise RollscopeError(f"{folder} is a file; --store takes a folder")
    (folder / STORE_PARTS).mkdir(parents=True, exist_ok=True)
    with scratch_beside(folder / STORE_FILE, lambda: on_progress(WAITING)) as scratch:
        yield scratch


def _index_data(folder: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return read_whole(folder / STORE_FILE)
    return None


def _opened(folder: Path, data: bytes | None) -> tuple[Index, Ledger]:
    try:
        index = Index() if data is None else folders.index_in(data)
        if index.ledger is None:
            return index, Ledger()
        return index, msgspec.json.decode(
            read_whole(folders.ledger_file(folder, index.ledger)), type=Ledger
        )
    except UnreadableError as error:
        raise RollscopeError(f"{stored_name(folder)}: {error}") from None
    except (msgspec.DecodeError, FileNotFoundError) as error:
        raise RollscopeError(
            f"{stored_name(folder)}: a damaged rollscope store: its ledger: {error}"
        ) from None


def _commit(folder: Path, before: bytes | None, index: Index, ledger: Ledger) -> None:
    assert index.ledger
    write_whole(folders.ledger_file(folder, index.ledger), msgspec.json.encode(ledger))
    if _index_data(folder) != before:
        raise RollscopeError(
            f"{stored_name(folder)}: another import has changed it meanwhile; run this one again"
        )
    write_whole(folder / STORE_FILE, msgspec.json.encode(index))
    with suppress(OSError, RollscopeError):  # the next import will try again
        _clear_away(folder, [index, *([folders.index_in(before)] if before else [])])


def _clear_away(folder: Path, indexes: list[Index]) -> None:
    """Delete what replaced parts and failed imports have left, once nobody can be reading it."""
    listed = {name for it in indexes for name in (it.ledger, *(part.name for part in it.parts))}
    for name in names_in(folder / STORE_PARTS):
        part = name.partition(".")[0]
        if (
            part not in listed
            and (found := _OURS.fullmatch(part))
            and time.time() - int(found[1], 16) > _KEPT_UNLISTED_S
        ):
            remove(folder / STORE_PARTS / name)
