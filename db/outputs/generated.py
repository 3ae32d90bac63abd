"""Rollouts that code makes, kept in the cache as a results file like any other."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..ingest import cache
from ..ingest.manifest import Manifest, Segment, load
from ..readers.values import content_name
from ..rollout import Identity, Rollout
from ..version import code_digest


def generated_file(name: str, code: Path, make: Callable[[], Iterable[Rollout]]) -> Path:
    """The file of `make`'s rollouts. It is written again when the package `code` changes."""
    folder = cache.private_folder(f"{name}-{code_digest(code)}")
    path = folder / f"{name}.jsonl"
    os.utime(folder)
    manifest = load(folder, Manifest)
    if not manifest.segments or manifest.is_damaged(folder):
        from ..atomic import scratch_beside
        from .export import write_lines

        with scratch_beside(path) as scratch:
            written = Segment(path.name, None, 0, 0)
            written.rows = write_lines(_identified(name, make()), scratch / path.name)
            (scratch / path.name).replace(path)
            written.note_written(folder)
            Manifest(segments=[written], paths=[f"the {name} run"]).save(folder)
    return path


def _identified(name: str, rollouts: Iterable[Rollout]) -> Iterator[Rollout]:
    """The rollouts, with identities that owe nothing to where the cache lies."""
    for number, it in enumerate(rollouts, 1):
        key = content_name([it.model, it.checkpoint, it.task, it.rollout, it.messages])
        it.identity = Identity(key, key, f"{name}:{number}")
        yield it
