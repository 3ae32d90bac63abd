"""Helpers that tests of every layer share."""

import json
from pathlib import Path

import pytest

from rollscope.db.readers.source import ReadOptions, Scan, Source

PROJECT = Path(__file__).parents[1]
CORPUS = PROJECT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus is not beside the project"
)


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_with(reader, path, **options):
    """One reader's rollouts from a file or folder, and the sources that it recognised."""
    path = Path(path).resolve()
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    scan = Scan(path if path.is_dir() else path.parent, ReadOptions(**options), frozenset(files))
    sources = [Source(file, scan, named=file == path) for file in files]
    sources = [s for s in sources if not reader.passes_over(s) and reader.recognises(s)]
    return [rollout for source in sources for rollout in reader.read(source)], sources
