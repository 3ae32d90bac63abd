"""What makes two rollouts the same, case by case."""

import csv
import errno
import json
import shutil

import pytest

from support import attempt, invoke, query, write_lines

RUNS = "SELECT run, count(*), sum(score) FROM rollouts GROUP BY 1 ORDER BY 1"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "runs.duckdb"


def table(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def labelled(*paths, column="score"):
    return [it[column] for it in invoke("ls", *paths, "-w", "label:bug", "--json").json]


def test_runs_named_apart_at_one_path_are_both_kept_and_labelled_apart(tmp_path, db):
    path = tmp_path / "r.csv"
    for run, score in (("mon", 1), ("tue", 0), ("tue", 0)):
        table(path, "task,score", "1,1", f"2,{score}")
        done = invoke("import", path, "--set", f"run={run}", "--db", db, "--json").json
    assert (done["unchanged"], query(RUNS, db)) == (2, [("mon", 2, 2), ("tue", 2, 1)])
    assert query("SELECT count(DISTINCT id) FROM rollouts", db) == [(4,)]
    invoke("label", "bug", db, "-w", "run=tue task=1")
    assert labelled(db, column="run") == ["tue"]


def test_an_export_of_mondays_run_is_not_hidden_by_tuesdays(tmp_path, db):
    path, out = table(tmp_path / "d" / "r.csv", "task,run,score", "1,mon,1"), tmp_path / "d/x.jsonl"
    invoke("export", path, "--out", out)
    table(path, "task,run,score", "1,tue,0")
    invoke("import", path.parent, "--db", db)
    for opened in (path.parent, db):
        assert query(RUNS, opened) == [("mon", 1, 1), ("tue", 1, 0)]
        assert query("SELECT count(DISTINCT id) FROM rollouts", opened) == [(2,)]


def test_a_new_run_over_the_old_file_is_kept_whole_beside_it(tmp_path, db):
    path = tmp_path / "run.jsonl"
    for replies, score in (("abc", 1), ("axy", 0), ("axy", 0)):
        write_lines(path, [attempt(n, reply, score) for n, reply in enumerate(replies)])
        said = invoke("import", path, "--db", db).err
        assert ("now holds another run" in said) == ("3 added, 0 updated, 0 unchanged; 6" in said)
    assert query(RUNS, db) == [("run", 3, 3), ("run (2)", 3, 0)]
    assert query(RUNS, db, path) == query(RUNS, db)


def test_scores_alone_that_change_are_taken_as_rescored_with_a_warning(tmp_path, db):
    invoke("import", table(tmp_path / "r.csv", "task,score", "1,1"), "--db", db)
    said = invoke("import", table(tmp_path / "r.csv", "task,score", "1,0"), "--db", db).err
    assert "taken to be rescored" in said and query(RUNS, db) == [("r", 1, 0)]


def test_a_rescored_csv_export_updates_the_score_and_keeps_the_transcript(tmp_path, db):
    rows = [attempt(1, "seven", components={"exact": 0}), attempt(2)]
    invoke("import", write_lines(tmp_path / "run.jsonl", rows), "--db", db)
    invoke("export", db, "--out", out := tmp_path / "out.csv")
    assert invoke("import", out, "--db", db, "--json").json["unchanged"] == 2
    first, second = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    with out.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, first)
        writer.writeheader()
        writer.writerows([first | {"score": 1, "status": "passed"}, second])
    assert invoke("import", out, "--db", db, "--json").json["updated"] == 1
    sql = "SELECT r.score, status, cause, chars, name FROM rollouts r JOIN components USING (id)"
    assert query(sql, db) == [(1, "passed", None, 5, "exact")]


def test_a_label_keeps_to_its_own_table_of_scores_through_a_copy_and_a_move(tmp_path):
    one = table(tmp_path / "one" / "r.csv", "task,model,score", "1,m,0")
    two = table(tmp_path / "two" / "r.csv", "task,model,score", "1,m,1")
    invoke("label", "bug", one, "-w", "is:failing")
    assert (labelled(two), labelled(one, two)) == ([], [0])
    assert labelled(shutil.copy(one, tmp_path / "copy.csv")) == [0]
    (later := tmp_path / "later").mkdir()
    for folder in (one.parent, two.parent):
        folder.rename(later / folder.name)
    assert labelled(later) == [0]


def test_the_same_reply_in_another_open_run_is_not_labelled(tmp_path):
    for name, score in (("a", 0), ("b", 1)):
        write_lines(tmp_path / "d" / f"{name}.jsonl", [attempt(1, "4", score)])
    assert (
        invoke("label", "bug", tmp_path / "d", "-w", "is:failing", "--json").json["rollouts"] == 1
    )
    assert (labelled(tmp_path / "d"), labelled(tmp_path / "d" / "b.jsonl")) == ([0], [])


@pytest.mark.parametrize(
    ("later", "wanted"),
    [((1, 0), [(2, 0)]), ((0, 1), [(1, 0)]), ((0,), [(1, 0)]), ((1,), []),
     ((1, 1, 0), [(3, 0)]), ((1, 0.5), [(2, 0.5)])],
    ids=["same", "reordered", "earlier removed", "itself removed", "one added", "rescored"],
)  # fmt: skip
def test_a_label_follows_its_own_among_repeats_that_differ_only_in_score(tmp_path, later, wanted):
    path = write_lines(tmp_path / "r.jsonl", [attempt(1, "4", it) for it in (1, 0)])
    invoke("label", "bug", path, "-w", "is:failing")
    write_lines(path, [attempt(1, "4", it) for it in later])
    assert query("SELECT rollout, score FROM rollouts", path, "-w", "label:bug") == wanted


def test_twins_that_arrive_later_are_counted_on(tmp_path):
    path = write_lines(tmp_path / "d" / "r.jsonl", [attempt(1, rollout=1)])
    invoke("export", path, "--out", path.with_name("x.jsonl"))
    assert len(invoke("ls", path.parent, "--json").json) == 1
    with path.open("a") as stream:
        stream.write(path.read_text())
    assert len(invoke("ls", path.parent, "--json").json) == 2


def test_in_joined_label_files_the_later_change_wins_and_ties_go_by_line(tmp_path):
    path, file = write_lines(tmp_path / "r.jsonl", [attempt(1)]), tmp_path / "labels.jsonl"
    invoke("label", "bug", path, "-w", "", "--labels", file)
    given = json.loads(file.read_text())
    taken = given | {"removed": True}
    ahead = taken | {"at": "2099-01-01T02:00:00+02:00"}
    for lines, wanted in (([taken, given], [0]), ([given, taken], []), ([ahead, given], [])):
        assert labelled(path, "--labels", write_lines(file, lines)) == wanted
    invoke("label", "bug", path, "-w", "", "--labels", file)
    assert labelled(path, "--labels", file) == [0]


def test_a_link_to_the_latest_run_stands_for_the_file_that_it_leads_to(tmp_path, db):
    link = tmp_path / "latest.csv"
    for name, score in (("mon", 1), ("tue", 0)):
        link.unlink(missing_ok=True)
        link.symlink_to(table(tmp_path / f"{name}.csv", "task,score", f"1,{score}"))
        invoke("import", link, "--db", db)
    assert invoke("import", tmp_path / "mon.csv", "--db", db, "--json").json["unchanged"] == 1
    assert query("SELECT count(*), sum(score) FROM rollouts", db) == [(2, 1)]


def test_labelling_works_on_a_disk_without_flock(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
    path = write_lines(tmp_path / "r.jsonl", [attempt(1)])
    invoke("label", "bug", path, "-w", "")
    assert labelled(path) == [0]
