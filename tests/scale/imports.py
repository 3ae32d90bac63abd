"""Imports with a chosen executor, divided finely so that small files make many jobs."""

import json

from rollscope.db.ingest.dividing import Grain
from rollscope.db.ingest.intake import Pace
from rollscope.db.ingest.request import Request
from rollscope.db.ingest.update import Update
from rollscope.db.readers.source import ReadOptions
from rollscope.db.store.store import Store
from support import attempt

FINE = Grain(inline=0, head=400, least=600, most=2500, mark=200, probe=200, first_rows=3)


def lines_of(rows):
    return "".join((it if isinstance(it, str) else json.dumps(it)) + "\n" for it in rows).encode()


def awkward(count=60):
    """With repeats to count, twins, bad lines and odd values, all spread over the file."""
    rows = [attempt(n % 7, f"reply {n % 3}", n % 2) for n in range(count)]
    for at in range(9, count, 13):
        rows[at] = "{broken" if at % 2 else rows[at] | {"score": "lots"}
    return rows


def imported(cache, path, crew, *, is_watched=False, grain=FINE):
    """The stored rows in order, the warnings, and how many segments there are."""
    cache.mkdir(exist_ok=True)
    request = Request.of([path], ReadOptions())
    manifest = Update(cache, request, lambda _: None, Pace(crew, is_watched, grain)).run()
    with Store() as store:
        store.show([cache / it.name for it in manifest.segments], [])
        rows = [row for table in store.files.values() for row in store.rows(f"FROM {table}")]
    return rows, [str(it) for it in manifest.file_notes.problems], len(manifest.segments)
