import json
import os
import shutil
import subprocess

import pytest

from rollscope.db.ingest import parts, update
from rollscope.db.readers import source
from support import attempt, invoke, program, query, write_lines

SCORES = "SELECT task, rollout, score FROM rollouts ORDER BY ALL"


def append(path, text):
    with path.open("a") as stream:
        stream.write(text)


def line(row):
    return json.dumps(row) + "\n"


@pytest.fixture
def run(tmp_path):
    return write_lines(tmp_path / "run.jsonl", [attempt(1), attempt(2)])


def test_only_new_lines_are_read_and_repeats_count_on(run, monkeypatch):
    ids = query("SELECT id FROM rollouts", run)
    starts, lines = [], source.Source._lines

    def noting(self, start, *, mark):
        starts.extend([start.offset] * mark)
        return lines(self, start, mark=mark)

    monkeypatch.setattr(source.Source, "_lines", noting)
    size = run.stat().st_size
    append(run, line(attempt(1, score=1)))
    assert query(SCORES, run) == [("1", 1, 0), ("1", 2, 1), ("2", 1, 0)]
    assert query("SELECT id FROM rollouts", run)[:2] == ids
    assert starts == [size]


def test_a_half_written_line_waits(run):
    text = line(attempt(3))
    append(run, text[:20])
    printed = invoke("ls", run, "--json")
    assert len(printed.json) == 2
    assert "run.jsonl:3: skipped: the last line is incomplete" in printed.err
    append(run, text[20:-1])
    assert len(invoke("ls", run, "--json", "--strict").json) == 3
    append(run, "\n" + line(attempt(4)))
    printed = invoke("ls", run, "--json")
    assert [row["source"][-2:] for row in printed.json] == [":1", ":2", ":3", ":4"]
    assert printed.err == ""


def test_rewritten_truncated_and_deleted_files_leave_nothing_behind(run, cache):
    other = write_lines(run.with_name("other.jsonl"), [attempt(9)])
    append(other, "not JSON\n")
    assert len(query(SCORES, run.parent)) == 3
    write_lines(run, [attempt(1, score=1), attempt(2), attempt(3)])
    assert query(SCORES, run.parent) == [("1", 1, 1), ("2", 1, 0), ("3", 1, 0), ("9", 1, 0)]
    write_lines(run, [attempt(5)])
    other.unlink()
    printed = invoke("ls", run.parent, "--json")
    assert ([row["task"] for row in printed.json], printed.err) == (["5"], "")
    assert len(list(cache.rglob("*.duckdb"))) == 1


def test_a_replacement_of_the_same_size_and_time_is_noticed(run):
    assert query("SELECT sum(score) FROM rollouts", run) == [(0,)]
    rescored = write_lines(run.with_name("new"), [attempt(1, score=1), attempt(2)])
    shutil.copystat(run, rescored)
    rescored.replace(run)
    assert query("SELECT sum(score) FROM rollouts", run) == [(1,)]


def test_a_longer_replacement_is_read_whole_though_its_samples_agree(run, monkeypatch):
    monkeypatch.setattr(parts, "_SAMPLES", 1)
    monkeypatch.setattr(parts, "_SAMPLE_BYTES", 8)
    query(SCORES, run)
    write_lines(run.with_name("new"), [attempt(1, score=1), attempt(2), attempt(3)]).replace(run)
    assert query("SELECT sum(score) FROM rollouts", run) == [(1,)]


def test_many_appends_are_merged_into_few_segments(run, cache, monkeypatch):
    monkeypatch.setattr(update.segments, "_MOST_SMALL_SEGMENTS", 2)
    for count in range(3, 7):
        append(run, line(attempt(1)))
        assert query("SELECT count(*), max(rollout) FROM rollouts", run) == [(count, count - 1)]
    assert len(list(cache.rglob("*.duckdb"))) <= 2


@pytest.mark.parametrize("error", [MemoryError(), OSError(5, os.strerror(5))])
def test_a_passing_fault_of_the_machine_is_not_cached(run, monkeypatch, error):
    def fail(_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(parts.formats, "reader_for", fail)
        assert "run.jsonl" in invoke("ls", run).refusal
    assert len(invoke("ls", run, "--json", "--strict").json) == 2


def test_overlapping_paths_count_once(run):
    assert len(query(SCORES, run, run.parent, run.parent / "." / run.name)) == 2


def test_rows_that_look_alike_are_two_rollouts(run):
    write_lines(run, [attempt(1), attempt(1)])
    shutil.copy(run, run.with_name("again.jsonl"))
    assert query("SELECT count(DISTINCT id), count(*) FROM rollouts", run.parent) == [(4, 4)]


def test_two_processes_update_at_once(run):
    write_lines(run, [attempt(task) for task in range(1500)])
    command = program("sql", "SELECT count(*) AS n FROM rollouts", run, "--json")
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [json.loads(it.communicate()[0]) for it in both] == [[{"n": 1500}]] * 2


@pytest.mark.parametrize(
    "rows",
    [
        [attempt(1, rollout=5), attempt(1), attempt(1), attempt(1, rollout=2), attempt(1)],
        [attempt(1, model=model) for model in ("sim", "sim", " sim", "sim", " sim")],
        [{"prompt": "Find x.", "gold": gold, "output": "1", "score": 0} for gold in "12121"],
    ],
    ids=["some numbered", "names tidied", "one prompt for two questions"],
)
def test_a_file_read_a_line_at_a_time_ends_as_if_read_whole(tmp_path, cache, rows):
    path = tmp_path / "run.jsonl"
    for row in rows:
        append(path, line(row))
        grown = invoke("show", path, "--json").json
    shutil.rmtree(cache)
    assert grown == invoke("show", path, "--json").json


def test_a_table_too_large_for_the_memory_is_tried_again(run, tmp_path, monkeypatch):
    invoke("export", run, "--out", path := tmp_path / "run.parquet")
    with monkeypatch.context() as patch:
        patch.setattr("rollscope.db.readers.tables.columnar._MEMORY", "1KB")
        assert "too large for the memory" in invoke("ls", path).refusal
    assert len(invoke("ls", path, "--json", "--strict").json) == 2
