"""Tasks: listing them, naming them in a file, labelling them, and showing their questions."""

import csv

import pytest

from support import attempt, invoke, query, write_lines

LABELS = "SELECT task, label, note FROM labels JOIN rollouts USING (id) ORDER BY ALL"


@pytest.fixture
def run(tmp_path):
    scores = {"t10": [0, 0.5], "t2": [1, 0, None], "Café au lait": [None]}
    rows = [
        attempt(task, f"try {n}", score, env="sums", category="Adding")
        for task, each in scores.items()
        for n, score in enumerate(each)
    ]
    return write_lines(tmp_path / "run.jsonl", rows)


def test_a_row_for_each_task(run):
    found = invoke("tasks", run, "--json").json
    assert [it["task"] for it in found] == ["Café au lait", "t2", "t10"]
    assert found[1] == {
        "env": "sums", "task": "t2", "category": "Adding", "rollouts": 3, "passed": 1,
        "pass_rate": 0.5, "mean_score": 0.5,
    }  # fmt: skip
    assert (found[0]["pass_rate"], found[0]["mean_score"]) == (None, None)
    assert invoke("tasks", run).out.splitlines()[3].split() == [
        "t10",
        "Adding",
        "2",
        "0",
        "0.0%",
        "25.0%",
    ]


def test_printed_names_can_be_read_back(run, tmp_path):
    names = invoke("tasks", run, "-w", "is:never-passed", "--names").out
    assert names == "Café au lait\nt10\n"
    (tmp_path / "again.txt").write_text(names, encoding="utf-8")
    assert invoke("tasks", run, "-w", f"tasks:{tmp_path}/again.txt", "--names").out == names
    assert invoke("tasks", run, "-w", f"-tasks:{tmp_path}/again.txt", "--names").out == "t2\n"


def test_a_list_is_read_as_people_save_it_and_unknown_names_are_reported(run, tmp_path):
    path = tmp_path / "names.txt"
    path.write_bytes("\ufeff T2 \r\n\r\nCafe\u0301\u00a0au lait\r\nt1".encode())
    printed = invoke("tasks", run, "-w", f"tasks:{path}", "--names")
    assert printed.out == "Café au lait\nt2\n"
    assert printed.err.endswith("no task found for 1 name: t1\n")
    path.write_text("t2", encoding="utf-16")
    assert "save it as UTF-8" in invoke("ls", run, "-w", f"tasks:{path}").refusal
    assert "no such file" in invoke("ls", run, "-w", f"tasks:{path}.absent").refusal
    assert "not a plain file" in invoke("ls", run, "-w", f"tasks:{tmp_path}").refusal
    path.write_text("")
    assert invoke("ls", run, "-w", f"tasks:{path}", "--json").json == []


def test_a_tasks_label_holds_for_a_later_run_of_its_env(run, tmp_path):
    done = invoke("label", "bad-task", run, "-w", "score=1", "--tasks", "--note", "key", "--json")
    assert done.json == {"label": "bad-task", "removed": False, "rollouts": 3}
    rows = [attempt("t2", "new", model="next", env="sums"), attempt("t2", env="other")]
    later = write_lines(tmp_path / "later.jsonl", [*rows, attempt("t10", env="sums")])
    assert query(LABELS, later) == [("t2", "bad-task", "key")]
    said = invoke("label", "bad-task", later, "-w", "", "--remove").err
    assert "from 0 rollouts; 1 still have it through their task, for --tasks" in said
    invoke("label", "Bad-Task", later, "-w", "env=sums", "--remove", "--tasks")
    assert query(LABELS, run) == []


def test_labelling_tasks_without_an_env_says_how_far_that_reaches(tmp_path):
    path = write_lines(tmp_path / "run.jsonl", [attempt(1)])
    assert "names no env" in invoke("label", "odd", path, "-w", "", "--tasks").err
    assert query(LABELS, path) == [("1", "odd", None)]


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "duckdb", "csv"])
def test_an_export_carries_a_tasks_label_as_such(run, tmp_path, ending):
    out, theirs = tmp_path / f"out.{ending}", ("--labels", tmp_path / "theirs.jsonl")
    invoke("label", "bad-task", run, "-w", "task=t10", "--tasks", "--note", "one\ntwo: three")
    invoke("label", "odd", run, "-w", "score=0.5", "--note", "=mine")
    invoke("export", run, "-w", "score=0.5", "--out", out)
    later = write_lines(tmp_path / "later.jsonl", [attempt("t10", "new", env="sums")])
    of_task, own = ("t10", "bad-task", "one\ntwo: three"), ("t10", "odd", "=mine")
    assert query(LABELS, out, later, *theirs) == [of_task, of_task, own]
    assert query("SELECT metadata FROM rollouts", out) == [({},)]
    invoke("label", "bad-task", out, *theirs, "-w", "", "--tasks", "--remove")
    assert query(LABELS, out, later, *theirs) == [own]


def test_labels_group_failures_and_show_with_their_notes(run, tmp_path):
    invoke("label", "odd", run, "-w", "task=t10", "--note", "see the key")
    invoke("label", "bug", run, "-w", "score=0.5,1")
    found = invoke("failures", run, "--by", "label", "--json").json
    assert [(it["label"], it["count"]) for it in found] == [("odd", 2), ("bug", 1), (None, 1)]
    assert invoke("failures", run, "--by", "label").out.startswith("3 of 6 rollouts failing  a ")
    found = invoke("report", run, "--by", "label", "--json").json["groups"]
    assert [(it["label"], it["rollouts"]) for it in found] == [("bug", 2), ("odd", 2), (None, 3)]
    assert invoke("ls", run, "-w", "score=0.5").out.endswith("bug, odd  see the key\n")
    invoke("export", run, "-w", "score=0.5", "--out", tmp_path / "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["labels"], row["notes"]) == ("bug; odd", "odd: see the key")


def test_a_hash_is_shown_with_its_question_past_what_all_of_them_say(tmp_path):
    opening = "Solve this problem step by step, and box the answer.\n\n"
    rows = [
        {"prompt": opening + asked, "completion": "7", "score": step - 1, "checkpoint": step}
        for asked in ("What is 3 + 4?", "What is the fourth prime?")
        for step in (1, 2)
    ]
    path = write_lines(tmp_path / "run.jsonl", rows)
    for command in ("ls", "tasks", "diff", "report --by task", "failures --by task"):
        printed = invoke(*command.split(), path).out
        assert " What is the fourth prime?" in printed and "Solve" not in printed, command
    assert ": What is 3 + 4?" in invoke("show", path).out


def test_an_export_to_a_text_file_holds_the_names(run, tmp_path):
    out = tmp_path / "again.txt"
    assert "task name" in invoke("export", run, "-w", "is:failing", "--out", out).err
    assert out.read_text() == invoke("tasks", run, "-w", "is:failing", "--names").out != ""
