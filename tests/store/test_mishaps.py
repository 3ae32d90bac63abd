"""Kills, full disks, read-only folders and damage."""

import os
import shutil
import signal
import stat

import duckdb
import pytest

from rollscope.db.ingest.request import Request
from rollscope.db.ingest.worker import update_cache
from rollscope.db.readers.source import ReadOptions
from support import attempt, finished, invoke, program, query, write_lines

COUNT = "SELECT count(*) FROM rollouts"
HEADER_BYTES, BLOCK_BYTES = 12 << 10, 256 << 10


@pytest.fixture
def run(tmp_path):
    return write_lines(tmp_path / "run.jsonl", [attempt(task) for task in range(600)])


@pytest.fixture(scope="module")
def one_rollout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    invoke("import", write_lines(folder / "old.jsonl", [attempt("old")]), "--db", folder / "db")
    return folder / "db"


@pytest.fixture
def db(tmp_path, one_rollout):
    (tmp_path / "kept").mkdir()
    return shutil.copy(one_rollout, tmp_path / "kept" / "runs.duckdb")


def killed_at(module, name, call=1):
    """Code that kills its process on entering a function for the `call`th time."""
    return f"""
import itertools, os, rollscope.db.{module} as module
real, calls = module.{name}, itertools.count(1)
def deadly(*given):
    if next(calls) == {call}:
        os.kill(os.getpid(), 9)
    return real(*given)
module.{name} = deadly"""


def capped(limit, size):
    return f"import resource; resource.setrlimit(resource.RLIMIT_{limit}, ({size}, {size}))"


def spoil(path, blocks=slice(None)):
    """Damage inside the data, which leaves the file's size and time alone."""
    before = path.stat()
    with path.open("r+b") as stream:
        for start in range(HEADER_BYTES, before.st_size, BLOCK_BYTES)[blocks]:
            stream.seek(start + 100)
            stream.write(b"damage")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_kills_leave_the_earlier_database_and_no_litter(run, db):
    before = db.read_bytes()
    for moment in (
        killed_at("store.writer", "RowWriter.append", 300),
        killed_at("outputs.database", "put_in_place"),
    ):
        assert finished(program("import", run, "--db", db, first=moment)).status == -signal.SIGKILL
        assert db.read_bytes() == before
    assert invoke("import", run, "--db", db, "--json").json["total"] == 601
    assert list(db.parent.iterdir()) == [db]


def test_a_kill_between_segments_gives_no_doubles(run, cache):
    moment = "from rollscope.db.ingest import jobs; jobs.MOST_ROWS = 400"
    moment += killed_at("ingest.manifest", "Manifest.save", 2)
    assert finished(program("ls", run, first=moment)).status == -signal.SIGKILL
    assert query(COUNT, run) == [(600,)]
    assert len(list(cache.rglob("*.duckdb*"))) == 1


def test_a_full_disk_leaves_the_database_whole(run, db):
    before = db.read_bytes()
    printed = finished(program("import", run, "--db", db, first=capped("FSIZE", 100_000)))
    assert printed.refusal.startswith(f"error: cannot write {db}")
    assert (db.read_bytes(), list(db.parent.iterdir())) == (before, [db])


def test_a_full_disk_takes_back_half_a_group_of_labels(run, tmp_path):
    labels = tmp_path / "labels.jsonl"
    invoke("label", "first", run, "-w", "task=1", "--labels", labels)
    before = labels.read_bytes()
    command = program("label", "all", run, "-w", "", "--labels", labels, first=capped("FSIZE", 999))
    assert "not saved" in finished(command).refusal
    assert labels.read_bytes() == before


@pytest.mark.skipif(not (os.geteuid() or shutil.which("setpriv")), reason="root writes anywhere")
def test_a_read_only_folder_is_named(run, db):
    as_user = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]
    db.parent.chmod(0o555)
    refusal = finished([*as_user, *program("import", run, "--db", db)]).refusal
    assert refusal == f"error: cannot write {db}: Permission denied\n"


@pytest.mark.parametrize("damage", ["data", "cut", "gone", "manifest"])
def test_a_damaged_cache_is_rebuilt_unasked(run, cache, damage):
    write_lines(run, [attempt(1), attempt(2)])
    before = invoke("show", run)
    [segment] = cache.rglob("*.duckdb")
    match damage:
        case "data":
            spoil(segment, slice(1, None))
        case "cut":
            os.truncate(segment, HEADER_BYTES)
        case "gone":
            segment.unlink()
        case "manifest":
            segment.with_name("manifest.json").write_bytes(b"\xff[{")
    assert invoke("show", run) == before


def test_following_rebuilds_a_damaged_cache(run, cache):
    write_lines(run, [attempt(1)])
    request = Request.of([run], ReadOptions())
    spoil(next(update_cache(request, lambda _: None).glob("*.duckdb")))
    write_lines(run, [attempt(1), attempt(1)])
    update_cache(request, lambda _: None)
    assert query("SELECT max(rollout) FROM rollouts", run) == [(2,)]


def test_a_damaged_database_is_refused_by_name(run, db, tmp_path):
    whole = db.read_bytes()
    for content in (whole[:20_000], b"text", b""):
        db.write_bytes(content)
        assert str(db) in invoke("ls", db).refusal
    db.write_bytes(whole)
    spoil(db)
    assert str(db) in invoke("import", run, "--db", db).refusal


def test_damage_deep_in_a_database_names_that_file_alone(run, tmp_path):
    db = tmp_path / "long.duckdb"
    rows = [attempt(task, os.urandom(2000).hex()) for task in range(400)]
    invoke("import", write_lines(tmp_path / "long.jsonl", rows), "--db", db)
    data = db.read_bytes()
    starts = range(HEADER_BYTES, len(data), BLOCK_BYTES)
    fullest = min(range(len(starts)), key=lambda at: data[starts[at] :][:BLOCK_BYTES].count(0))
    spoil(db, slice(fullest, fullest + 1))
    for command in (
        ("ls", "-w", "zebra"),
        ("sql", "SELECT max(content) FROM messages"),
        ("export", "--out", tmp_path / "out.duckdb"),
    ):
        assert invoke(*command, run, db).refusal.startswith(f"error: {db}: a damaged")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ("UPDATE about SET format = 99", "a newer rollscope"),
        ("ALTER TABLE rollout_data DROP COLUMN why", "tables have been altered"),
        ("UPDATE rollout_data SET metadata = 'x'", "rows have been altered"),
        ("UPDATE rollout_data SET status = 'good'", "rows have been altered"),
        (
            "ALTER TABLE rollout_data RENAME TO hidden; CREATE VIEW rollout_data AS FROM hidden",
            "tables have been altered",
        ),
    ],
)
def test_a_newer_or_altered_database_is_refused(db, edit, said):
    with duckdb.connect(db) as client:
        client.execute(edit)
    refusal = invoke("ls", db).refusal
    assert said in refusal
    assert str(db) in refusal


def test_a_databases_own_views_and_macros_are_never_run(run, db):
    with duckdb.connect(db) as client:
        client.execute("CREATE OR REPLACE VIEW rollouts AS SELECT error('ran') AS task")
        for name in ("lower", "hash", "len", "max", "to_json"):
            client.execute(f"CREATE MACRO {name}(x) AS error('ran')")
    assert query("SELECT lower(task) FROM rollouts", db, "-m", "SIM") == [("old",)]
    assert invoke("import", run, "--db", db, "--json").json["total"] == 601


def test_sql_neither_writes_nor_reads_files(run, db, tmp_path):
    before, out = db.read_bytes(), tmp_path / "out.csv"
    for sql in (
        f"COPY rollouts TO '{out}'",
        f"WITH x AS (COPY (SELECT 1) TO '{db}') FROM x",
        f"EXPLAIN ANALYZE COPY rollouts TO '{out}'",
        f"FROM read_text('{run}')",
        f"FROM glob('{tmp_path}/*')",
        "SELECT 1; SET enable_external_access = true",
        "DELETE FROM label_data",
    ):
        assert invoke("sql", sql, db).refusal.startswith("error: sql ")
    assert (db.read_bytes(), out.exists()) == (before, False)


def test_the_cache_is_private_bounded_and_can_be_cleared(tmp_path, cache, monkeypatch):
    def cached():
        return [entry["paths"] for entry in invoke("cache", "--json").json["entries"]]

    a, b, c = (write_lines(tmp_path / f"{name}.jsonl", [attempt(1)]) for name in "abc")
    invoke("label", "odd", a, "-w", "")
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700
    monkeypatch.setenv("ROLLSCOPE_CACHE_GB", str(invoke("cache", "--json").json["bytes"] * 2.5e-9))
    for path in (b, a, c):
        invoke("ls", path)
    assert cached() == [[str(c)], [str(a)]]
    assert invoke("cache", "--clear").status == 0
    assert list(cache.iterdir()) == []
    assert query("SELECT label FROM labels", a) == [("odd",)]
