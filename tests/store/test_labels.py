import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from rollscope.db.annotations.labelling import apply, relabel
from rollscope.db.annotations.labels import LabelChange, LabelFile
from rollscope.db.queries.listing import ids_of
from rollscope.tui.commands.opening import opened
from rollscope.tui.commands.options import Options
from support import attempt, invoke, query, write_lines

GIVEN = [("1", 2, "odd", "a note")]


def labels(*arguments):
    sql = "SELECT task, rollout, label, note FROM labels JOIN rollouts USING (id) ORDER BY ALL"
    return query(sql, *arguments)


@pytest.fixture
def run(tmp_path):
    path = write_lines(tmp_path / "a" / "run.jsonl", [attempt(1, "x"), attempt(1, "y"), attempt(2)])
    given = invoke("label", "odd", path, "-w", "task=1 rollout=2", "--note", "a note", "--json")
    assert given.json == {"label": "odd", "removed": False, "rollouts": 1}
    return path


def test_a_label_outlives_a_move_a_rescoring_an_import_and_the_cache(cache, run, tmp_path):
    shutil.rmtree(cache)
    moved = run.parent.rename(tmp_path / "b").joinpath(run.name).rename(tmp_path / "new.jsonl")
    assert labels(moved) == GIVEN
    write_lines(moved, [attempt(2), attempt(1, "x", 1), attempt(1, "y", 1, components={"a": 1})])
    assert labels(moved, "--set", "model=renamed", "--pass-at", "0.5") == GIVEN
    invoke("import", moved, "--db", tmp_path / "runs.duckdb")
    assert labels(tmp_path / "runs.duckdb") == GIVEN


def test_a_new_run_over_the_old_file_has_no_label(run):
    write_lines(run, [attempt(1, "x"), attempt(1, "z"), attempt(2)])
    assert labels(run) == []


def test_a_label_is_kept_once_whatever_its_case_and_can_be_removed(run):
    invoke("label", "ODD", run, "-w", "task=1 rollout=2")
    assert labels(run) == GIVEN
    assert invoke("label", "Odd", run, "-w", "", "--remove").err == "removed Odd from 1 rollout\n"
    assert labels(run) == []


def test_a_label_that_an_export_carries_can_be_removed(run, tmp_path):
    elsewhere = (tmp_path / "out.jsonl", "--labels", tmp_path / "theirs.jsonl")
    invoke("export", run, "--out", elsewhere[0])
    invoke("label", "odd", *elsewhere, "-w", "", "--remove")
    assert labels(*elsewhere) == []


def test_undo_restores_labels_and_notes(run):
    with opened([run], Options()) as it:
        file, ids = it.results.labels, ids_of(it.store, it.selection)
        given = relabel(file, it.store, ids, "odd", "another")
        removed = relabel(file, it.store, ids, "odd", remove=True)
        apply(file, it.store, removed.undo)
        assert [note for *_, note in labels(run)] == ["another"] * 3
        apply(file, it.store, given.undo)
    assert labels(run) == GIVEN


def test_writers_at_once_lose_nothing(tmp_path):
    path = tmp_path / "labels.jsonl"

    def write(writer):
        for number in range(10):
            LabelFile(path).append([LabelChange(1, f"{writer}-{number}", "odd", "n" * 20_000)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len({json.loads(line)["key"] for line in path.read_text().split()}) == 40


def test_a_torn_line_spoils_no_other(run, tmp_path):
    file = tmp_path / "torn.jsonl"
    file.write_text('{"for\n{"format":1,"ke')
    given = invoke("label", "odd", run, "-w", "task=2", "--labels", file)
    assert "torn.jsonl:2: skipped: not a label" in given.err
    assert labels(run, "--labels", file) == [("2", 1, "odd", None)]


@pytest.mark.parametrize(
    ("line", "said"),
    [('{"task": 1}', "not a file of labels"), ('{"format":2,"keys":[]}', "a newer rollscope")],
)
def test_another_kind_of_file_is_never_appended_to(run, tmp_path, line, said):
    file = tmp_path / "other.jsonl"
    file.write_text(line)
    assert said in invoke("label", "odd", run, "-w", "", "--labels", file).refusal
    assert file.read_text() == line
