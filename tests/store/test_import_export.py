import csv
import os
import shutil
import subprocess
from contextlib import contextmanager
from contextvars import ContextVar

import duckdb
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from readers.test_round_trip import rollouts

from rollscope.db.native_rows import to_row
from rollscope.db.outputs import database, joining
from rollscope.db.store import schema, writer
from support import attempt, invoke, program, query, write_lines

CALLS = [
    {"id": id, "function": {"name": name, "arguments": "{}"}}
    for id, name in (("x", "look"), ("y", "add"), ("z", "never"))
]
RICH = attempt(
    "t",
    messages=[
        {"role": "user", "content": "a\x1fb\x1e1"},
        {"role": "assistant", "reasoning_content": "hm", "tool_calls": CALLS},
        {"role": "tool", "tool_call_id": "y", "content": "Error: no"},
        {"role": "tool", "tool_call_id": "x", "content": "seen"},
        {"role": "assistant", "content": '{"n": 2}'},
    ],
    expected={"n": 3},
    components=[{"name": "sum", "score": 0, "clauses": ["R1"], "explanation": "off by one"}],
    metadata={"level": 2},
    started_at="2026-03-01T12:00:00Z",
)


@pytest.fixture
def run(tmp_path):
    return write_lines(tmp_path / "results" / "run.jsonl", [attempt(1), attempt(2, score=1), RICH])


@pytest.fixture
def db(tmp_path):
    return tmp_path / "runs.duckdb"


def imported(db, *arguments):
    """How many were added, updated and unchanged, and the total."""
    return tuple(invoke("import", *arguments, "--db", db, "--json").json.values())


def whole(*arguments):
    return sorted(invoke("show", *arguments, "--json").json, key=lambda row: row["id"])


def test_importing_again_changes_nothing(run, db):
    run.with_name("notes.txt").write_text("not results")
    run.with_name("rules.md").write_text("## R1 Add up")
    run.write_text(run.read_text() + "torn\n")
    assert imported(db, run.parent) == (3, 0, 0, 3)
    before = db.read_bytes()
    assert imported(db, run.parent) == (0, 0, 3, 3)
    assert db.read_bytes() == before
    assert "run.jsonl:4: skipped" in invoke("ls", db).err
    assert whole(db) == whole(run.parent)


def test_a_rescored_and_reordered_file_replaces_its_rollouts(run, db):
    db.touch()
    imported(db, run)
    write_lines(run, [attempt(2, score=1), attempt(1, score=1), RICH, attempt(4)])
    assert imported(db, run) == (1, 2, 1, 4)
    assert query("SELECT sum(score) FROM rollouts", db) == [(2,)]


def test_files_of_one_name_stay_two_runs(run, db, tmp_path):
    shutil.copytree(run.parent, tmp_path / "later")
    imported(db, run)
    assert imported(db, tmp_path / "later") == (3, 0, 0, 6)
    assert query("SELECT DISTINCT run FROM rollouts ORDER BY 1", db) == [("later/run",), ("run",)]


def test_the_rulebook_last_imported_is_in_force(run, db):
    for text in ("first", "second", "first"):
        run.with_name("rules.md").write_text(text)
        imported(db, run)
    assert [row["rules"] for row in whole(db) if "rules" in row] == ["first"]


def test_import_takes_a_slice(run, db, monkeypatch):
    monkeypatch.setattr(database, "_SIFTED_ROWS", 1)
    typo = invoke("import", run, "--db", db, "-w", "meta.levle=2")
    assert "no rollout has the metadata key levle" in typo.refusal
    assert not db.exists()
    assert imported(db, run, "-w", "meta.level=2") == (1, 0, 0, 1)
    assert imported(db, run, "-m", "si", "-w", "is:failing") == (1, 0, 1, 2)
    assert query("SELECT task FROM rollouts ORDER BY 1", db) == [("1",), ("t",)]


def test_two_imports_at_once_lose_nothing(tmp_path, db):
    files = [write_lines(tmp_path / f"{name}.jsonl", [attempt(name)]) for name in "ab"]
    both = [
        subprocess.Popen(
            program("import", file, "--db", db),
            env=os.environ | {"XDG_CACHE_HOME": str(file.with_suffix(""))},
        )
        for file in files
    ]
    assert [it.wait() for it in both] == [0, 0]
    assert query("SELECT task FROM rollouts ORDER BY 1", db) == [("a",), ("b",)]


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".duckdb"])
def test_an_export_reads_back_whole_and_counts_once_beside_its_source(run, db, tmp_path, suffix):
    out = run.parent / "model=other [1]" / f"out{suffix}"
    out.parent.mkdir()
    labels = ("--labels", tmp_path / "mine.jsonl")
    invoke("label", "odd", run, "-w", "task=t", "--note", "see step 2", *labels)
    assert invoke("export", run, "--out", out, *labels).status == 0
    original = whole(run, *labels)
    assert whole(out) == original
    imported(db, out)
    assert whole(db) == original
    assert whole(run.parent) == original


def test_an_export_that_moved_with_its_source_is_pointed_out(run, tmp_path):
    invoke("export", run, "--out", run.with_name("out.csv"))
    assert "both are counted" not in invoke("ls", run.parent).err
    moved = run.parent.rename(tmp_path / "moved")
    assert "out.csv: repeats rollouts whose files have moved" in invoke("ls", moved).err


@settings(
    derandomize=True,
    database=None,
    max_examples=2,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(rollouts, min_size=20, max_size=20))
def test_any_rollouts_survive_a_database_export_and_an_import(tmp_path_factory, written):
    folder = tmp_path_factory.mktemp("round-trip")
    run = write_lines(folder / "run.jsonl", map(to_row, written))
    invoke("export", run, "--out", folder / "out.duckdb")
    assert imported(folder / "runs.duckdb", folder / "out.duckdb") == (20, 0, 0, 20)
    assert whole(folder / "runs.duckdb") == whole(run)


def test_exports_of_like_runs_under_one_name_do_not_replace_each_other(run, db, tmp_path):
    shutil.copytree(run.parent, tmp_path / "later")
    for folder in (run.parent, tmp_path / "later"):
        invoke("export", folder, "--out", tmp_path / "out.jsonl")
        added, *_ = imported(db, tmp_path / "out.jsonl")
        assert added == 3


def test_a_very_long_transcript_fits_in_parquet(tmp_path):
    run = write_lines(tmp_path / "long.jsonl", [attempt(1, metadata={"log": "x" * (34 << 20)})])
    assert invoke("export", run, "--workers=1", "--out", tmp_path / "out.parquet").status == 0


def test_a_transcript_beyond_the_writers_usual_memory_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_memory_mb", ContextVar("memory_mb", default=24))
    size = 20 << 20
    run = write_lines(tmp_path / "long.jsonl", [attempt(1, "x" * size), attempt(2)])
    assert imported(tmp_path / "runs.duckdb", run)[0] == 2
    assert invoke("export", run, "--out", tmp_path / "out.duckdb").status == 0
    for name in ("runs.duckdb", "out.duckdb"):
        assert query("SELECT max(strlen(content)) FROM messages", tmp_path / name) == [(size,)]


def test_reopening_the_draft_on_the_way_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_BATCHES_HELD", 1)
    run = write_lines(tmp_path / "many.jsonl", [{"task": n, "score": n} for n in range(5000)])
    imported(tmp_path / "runs.duckdb", run)
    found = query("SELECT count(*), sum(score) FROM rollouts", tmp_path / "runs.duckdb")
    assert found == [(5000, sum(range(5000)))]


def test_csv_holds_no_formula(run, tmp_path):
    write_lines(run, [attempt("=1+1", score=-0.5, model="@sum", category="+x", error="-2\n3")])
    invoke("export", run, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        [row] = csv.DictReader(stream)
    cells = [row[name] for name in ("task", "model", "category", "error", "score")]
    assert cells == ["'=1+1", "'@sum", "'+x", "'-2\n3", "-0.5"]


def test_text_that_looks_guarded_reads_back_from_csv(run, tmp_path):
    tasks = ["' -1", "''=x", "'=x", "'x", "=x"]
    invoke("export", write_lines(run, map(attempt, tasks)), "--out", tmp_path / "out.csv")
    assert query("SELECT list(task ORDER BY task) FROM rollouts", tmp_path / "out.csv") == [
        (tasks,)
    ]


def test_nothing_is_written_over_an_input(run, tmp_path):
    before = run.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(run)
    (tmp_path / "hard.jsonl").hardlink_to(run)
    for out in (run, tmp_path / "link.jsonl", tmp_path / "hard.jsonl"):
        assert "is one of the inputs" in invoke("export", run.parent, "--out", out).refusal
    assert str(run) in invoke("import", run, "--db", run).refusal
    assert run.read_bytes() == before
    assert list(run.parent.iterdir()) == [run]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("out.xlsx", "must end in"),
        ("absent/out.csv", "No such file"),
        ("x" * 300 + ".csv", "too long"),
        ("why?/out.duckdb", "holds a `?`"),
    ],
    ids=["suffix", "folder", "length", "sign"],
)
def test_a_place_that_cannot_be_written_is_explained(run, tmp_path, name, said):
    (tmp_path / "why?").mkdir()
    assert said in invoke("export", run, "--out", tmp_path / name).refusal


def test_the_plain_client_reads_the_views(run, db):
    imported(db, run)
    with duckdb.connect(db, read_only=True) as client:

        def rows(view):
            sql = (
                f"SELECT {view}.* EXCLUDE id FROM {view} JOIN rollouts USING (id) WHERE task = 't'"
            )
            return client.execute(f"{sql} ORDER BY 1").fetchall()

        assert tuple(client.sql("FROM rollouts").columns) == schema.PUBLIC_COLUMNS
        assert rows("components") == [("sum", 0, ["R1"], "off by one")]
        assert rows("fields") == [("n", "3", "2", False)]
        assert rows("messages") == [
            (0, "user", "a\x1fb\x1e1", None),
            (1, "assistant", "", "hm"),
            (2, "tool", "Error: no", None),
            (3, "tool", "seen", None),
            (4, "assistant", '{"n": 2}', None),
        ]
        assert rows("tool_calls") == [
            (0, "look", "{}", "seen", False),
            (1, "add", "{}", "Error: no", True),
            (2, "never", "{}", None, False),
        ]
        write_lines(run, [attempt(7)])
        assert imported(db, run)[-1] == 4, "a client that holds the file must not block an import"


def test_segments_are_joined_once_and_in_order_though_memory_runs_out(tmp_path, monkeypatch):
    """Two threads share the second of three segments, and memory runs out after the third."""
    count, size, attempts = 4300, writer.ROW_GROUP_ROWS + 50, []

    @contextmanager
    def editing(draft, threads):
        with writer.editing(draft, threads=threads) as connection:
            yield connection
        attempts.append(draft)
        if len(attempts) == 2:
            raise MemoryError

    monkeypatch.setattr(joining, "editing", editing)
    monkeypatch.setattr(database, "_ONE_SEGMENT", size)
    monkeypatch.setattr("rollscope.db.ingest.jobs.MOST_ROWS", size)
    run = write_lines(tmp_path / "many.jsonl", [{"task": n, "score": n} for n in range(count)])
    imported(tmp_path / "runs.duckdb", run, "--workers=2")
    assert len(attempts) == 3
    scores = query("SELECT score FROM rollouts", tmp_path / "runs.duckdb")
    assert scores == [(n,) for n in range(count)]
