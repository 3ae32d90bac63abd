"""`import --store`: adding rollouts to a store. Nothing counts until its index is written, last."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..atomic import scratch_beside, write_errors_explained
from ..errors import RollscopeError, UnreadableError
from ..filters.conditions import condition, looks_at_others
from ..filters.syntax import Filter
from ..ingest.intake import WAITING, Intake, OnProgress, Pace
from ..ingest.manifest import Manifest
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
from ..remote.urls import is_remote
from ..results import Results
from ..store import folders
from ..store.folders import Index, StoredPart
from .merging import Imported, Merged

_OURS = re.compile("([0-9a-f]{8})-[0-9a-f]{12}")
_KEPT_UNLISTED_S = 24 * 3600


class _Ledger(Struct):
    sources: dict[str, SourceState] = {}
    readings: dict[str, str] = {}
    """For each source, the options and the filter with which it was read."""
    holdings: dict[str, dict[str, int]] = {}
    """For each part, how many rows it has of each file."""


def import_to_store(
    folder: Path, results: Results, filter: Filter, on_progress: OnProgress
) -> Merged:
    """Leaves the findings of the files that were named in `results.store`."""
    request, folder = results.request, Path(os.path.realpath(folder))
    shelf, reading = _shelf_for(folder, filter), encode([request.options, str(filter)])
    with (
        write_errors_explained(stored_name(folder)),
        _bench_for(folder, on_progress) as bench,
    ):
        before = _index_data(folder)
        index, ledger = _opened(folder, before)
        survey = request.survey()
        if stores := [
            it for it in survey.files if folders.is_index(it) and Path(it).parent != folder
        ]:
            raise RollscopeError(
                f"{stored_name(Path(stores[0]).parent)} is a store already; import its files"
            )
        survey.files.pop(str(folder / STORE_FILE), None)
        known = {
            file: it
            for file, it in ledger.sources.items()
            if file in survey.files and ledger.readings.get(file) == reading
        }
        manifest = Manifest(paths=list(request.paths), sources=known, unreadable=survey.unreadable)
        files = sorted({*manifest.outdated(survey), *manifest.to_try_again()})
        for file in files:
            manifest.sources.pop(file, None)
        intake = Intake(manifest, request, survey, shelf, bench, Pace(results.crew), on_progress)
        with closing(intake.read(files)) as arrivals:
            written = [part for arrived in arrivals for part in arrived if part.rows]
        manifest.sum_up()
        results.store.findings = manifest.findings
        if not any(it.rollouts for it in manifest.sources.values()):
            raise results.no_rollouts(manifest.findings)
        results.require_clean(manifest)
        _require_no_loss(ledger, manifest, files)

        parts, replaced = _without(index.parts, ledger, {stored_name(it) for it in files})
        fresh = sum((Counter(it.rows_by_file) for it in written), Counter[str]())
        updated = (fresh & replaced).total()
        parts += [StoredPart(it.name, it.rows) for it in written]
        total = sum(it.rows for it in parts)
        held = _rows_by_file(parts, ledger)
        unchanged = sum(held[stored_name(it)] for it in survey.files.keys() - {*files})
        counts = Imported(fresh.total() - updated, updated, unchanged, total)
        if files:
            ledger.holdings |= {it.name: it.rows_by_file for it in written}
            ledger.holdings = {it.name: ledger.holdings[it.name] for it in parts}
            ledger.readings |= dict.fromkeys(files, reading)
            whole = Manifest(
                sources=ledger.sources | manifest.sources, unreadable=survey.unreadable
            )
            ledger.sources = whole.sources
            whole.sum_up()
            _commit(
                folder,
                before,
                Index(folders.FORMAT, parts, whole.findings, whole.may_repeat_ids, new_name()),
                ledger,
            )
        return Merged(counts)


def _shelf_for(folder: Path, filter: Filter) -> StoreShelf:
    parameters: dict[str, object] = {}

    def bind(value: object) -> str:
        parameters[name := f"p{len(parameters)}"] = value
        return f"${name}"

    conditions = ["true"]
    for term in filter.terms:
        holds = condition(term, bind)
        if looks_at_others(term) or any(
            it in holds for it in ("rollout_data", "label_data", "seen")
        ):
            raise RollscopeError(
                f"--store cannot take {term.text}, which rests on more than the rollout itself; "
                "give it when you open the store"
            )
        conditions.append(f"({holds}) IS {'NOT ' if term.negated else ''}true")
    return StoreShelf(str(folder), " AND ".join(conditions), parameters)


@contextmanager
def _bench_for(folder: Path, on_progress: OnProgress) -> Iterator[Path]:
    """Imports into a local store take turns."""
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


def _opened(folder: Path, data: bytes | None) -> tuple[Index, _Ledger]:
    try:
        index = Index() if data is None else folders.index_in(data)
        if index.ledger is None:
            return index, _Ledger()
        return index, msgspec.json.decode(
            read_whole(folders.ledger_file(folder, index.ledger)), type=_Ledger
        )
    except UnreadableError as error:
        raise RollscopeError(f"{stored_name(folder)}: {error}") from None
    except (msgspec.DecodeError, FileNotFoundError) as error:
        raise RollscopeError(
            f"{stored_name(folder)}: a damaged rollscope store: its ledger: {error}"
        ) from None


def _require_no_loss(ledger: _Ledger, manifest: Manifest, files: list[str]) -> None:
    for file in files:
        before, now = ledger.sources.get(file), manifest.sources[file]
        if before and before.rollouts and now.try_again:
            raise RollscopeError(f"{now.problems[-1]}; the store is left as it was")


def _without(
    parts: list[StoredPart], ledger: _Ledger, files: set[str]
) -> tuple[list[StoredPart], Counter[str]]:
    """The parts without these files' rows, and how many of each that takes out."""
    kept, removed = list[StoredPart](), Counter[str]()
    for part in parts:
        held = ledger.holdings[part.name]
        going = {file: held[file] for file in sorted(files & held.keys() - {*part.dropped})}
        removed.update(going)
        if rows := part.rows - sum(going.values()):
            kept.append(replace(part, rows=rows, dropped=[*part.dropped, *going]))
    return kept, removed


def _rows_by_file(parts: list[StoredPart], ledger: _Ledger) -> Counter[str]:
    counts = Counter[str]()
    for part in parts:
        held = ledger.holdings.get(part.name, {})
        counts.update({file: held[file] for file in held.keys() - {*part.dropped}})
    return counts


def _commit(folder: Path, before: bytes | None, index: Index, ledger: _Ledger) -> None:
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
