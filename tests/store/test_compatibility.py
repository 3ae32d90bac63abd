"""What earlier versions stored keeps opening. tests/fixtures/write_stored.py wrote these files."""

import json
import lzma

import pytest

from rollscope.db.annotations import labels
from rollscope.db.store import schema
from support import PROJECT, attempt, invoke, query, write_lines

FIXTURES = PROJECT / "tests" / "fixtures"
ROWS = FIXTURES / "stored-rows.jsonl"
LABELS = "SELECT task, label, note FROM labels JOIN rollouts USING (id) ORDER BY task"


@pytest.fixture(params=range(1, schema.FORMAT + 1))
def db(request, tmp_path):
    packed = FIXTURES / f"database-{request.param}.duckdb.xz"
    path = tmp_path / "runs.duckdb"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


def test_a_stored_database_opens_whole(db):
    printed = invoke("show", db, "--json")
    written = map(json.loads, ROWS.read_text(encoding="utf-8").splitlines()[:3])
    for found, row in zip(printed.json, written, strict=True):
        assert {key: found.get(key) for key in row} == row
    assert printed.err.startswith("warning: /results/stored-rows.jsonl:4: skipped: ")
    where = "field:sum clause:R1 tool:add reasoning:tool"
    assert query("SELECT cause FROM rollouts", db, "-w", where) == [("wrong-field",)]


def test_a_stored_database_can_be_added_to(db, tmp_path):
    more = write_lines(tmp_path / "more.jsonl", [attempt(4)])
    assert invoke("import", more, "--db", db, "--json").json["total"] == 4


@pytest.mark.parametrize("format", range(1, labels.FORMAT + 1))
def test_stored_labels_find_their_rollouts_in_a_database_and_in_its_source(db, format):
    for source in (db, ROWS):
        assert query(LABELS, source, "--labels", FIXTURES / f"labels-{format}.jsonl") == [
            ("1", "grader-bug", "七 is right"),
            ("2", "unsure", None),
            ("3", "unsure", None),
        ]
