import os
import re

import pytest

from rollscope.db.store.schema import PUBLIC_COLUMNS
from rollscope.tui.cli import COMMANDS
from support import attempt, invoke, query, write_lines

EXPECTED = {"pay": 3}
ROWS = [
    attempt(10, '{"pay": 3}', 1, expected=EXPECTED, metadata={"level": 2}),
    attempt(2, '{"pay": 4}', 0.5, expected=EXPECTED, metadata={"level": 11}),
    attempt(3, '{"pay": 3}', 0, expected=EXPECTED),
    attempt(4, '{"pay": 5}', 0.25, expected=EXPECTED),
    attempt(1, score=None),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("commands") / "run.jsonl", ROWS)


def test_no_arguments_print_the_help():
    printed = invoke()
    assert printed.status == 0
    assert [name for name in COMMANDS if name not in printed.out] == []
    assert re.fullmatch(r"rollscope \d+\.\d+\.\d+\n", invoke("--version").out)


@pytest.mark.parametrize("command", [(), *zip(COMMANDS)], ids=str)
def test_the_help_shows_no_python_type(command):
    assert not re.search(r"<(bool|str|int|float|list|Path)", invoke(*command, "--help").out)


def test_a_path_means_view_and_a_commands_name_wins(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "report" / "run.jsonl", ROWS)
    assert "Missing argument" in invoke("report").refusal
    assert invoke("./report").out == invoke("-m", "sim", "report").out != ""


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("ls absent", "absent: no such file or directory"),
        ("reprot run.jsonl", "did you mean report?"),
        ("ls empty", "empty: no rollouts found"),
        ("ls blank.jsonl", "the file is empty"),
        ("ls notes.txt", "notes.txt: "),
        ("ls pipe", "a pipe or device"),
        ("ls run.jsonl --bogus", "No such option: --bogus"),
        ("ls run.jsonl --limit -1", "--limit"),
        ("ls run.jsonl --sort scroe", "did you mean score?"),
        ("ls run.jsonl --pass-at nan", "finite"),
        ("ls run.jsonl --map score", "NAME=VALUE"),
        ("ls run.jsonl --set score=1", "cannot set"),
        ("ls run.jsonl --rules absent.md", "absent.md"),
        ("label odd run.jsonl", "--where"),
        ("sql SELEKT run.jsonl", "syntax error"),
        ("import empty --db new.duckdb", "no rollouts found"),
    ],
)
def test_a_wrong_call_gets_one_line(tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "run.jsonl", ROWS)
    (tmp_path / "empty").mkdir()
    (tmp_path / "blank.jsonl").touch()
    (tmp_path / "notes.txt").write_text("to do")
    os.mkfifo(tmp_path / "pipe")
    assert said in invoke(*arguments.split()).refusal


def test_a_bad_record_is_reported_on_every_open_and_fails_strict(tmp_path):
    path, db = tmp_path / "run.jsonl", tmp_path / "runs.duckdb"
    path.write_text('{"task": 1, "score": 1}\n{"task": \n')
    assert invoke("import", path, "--db", db, "--strict").status == 2
    assert not db.exists()
    invoke("import", path, "--db", db)
    for source in (path, path, db):
        printed = invoke("ls", source, "--json")
        assert len(printed.json) == 1
        assert printed.err == f"warning: {path}:2: skipped: invalid JSON: it ends too soon\n"
        strict = invoke("ls", source, "--strict")
        assert (strict.status, strict.out) == (2, "")


def test_json_shapes(run):
    [row] = invoke("ls", run, "--limit", 1, "--json").json
    assert tuple(row) == PUBLIC_COLUMNS
    assert (row["score"], row["status"], row["metadata"]) == (None, "unscored", {})
    assert invoke("failures", run, "--json").json == [
        {"cause": "wrong-field", "field": "pay", "count": 2, "recovered": 0},
        {"cause": "unknown", "field": None, "count": 1, "recovered": 0},
    ]
    [found] = invoke("audit", run, "--json").json
    assert {"kind", "env", "task", "model", "detail"} <= found.keys()
    assert (found["kind"], found["task"]) == ("right-but-failed", "3")
    sql = "SELECT 1.5 AS n, 'nan'::DOUBLE AS n, metadata FROM rollouts"
    assert invoke("sql", sql, run, "-w", "task=2", "--json").json == [
        {"n": 1.5, "n_": None, "metadata": {"level": 11}}
    ]


@pytest.mark.parametrize("command", ["ls", "show", "failures", "audit"])
def test_matching_nothing_is_said_and_is_no_error(run, command):
    printed = invoke(command, run, "-w", "task=99", "--json")
    assert (printed.json, printed.err) == ([], "none of 5 rollouts matches task=99\n")
    assert invoke(command, run, "-w", "task=99").status == 0


@pytest.mark.parametrize(
    ("options", "tasks"),
    [
        (f"--limit {10**30}", "1 2 3 4 10"),
        ("--sort score", "3 4 2 10 1"),
        ("--sort -score --limit 2", "10 2"),
        ("--sort -level", "2 10 1 3 4"),
        ("--sort status --sort -task", "4 3 2 10 1"),
        ("--limit 0", ""),
    ],
)
def test_ls_sorts_naturally_with_missing_values_last(run, options, tasks):
    listed = invoke("ls", run, *options.split(), "--json").json
    assert [row["task"] for row in listed] == tasks.split()


def test_ls_shows_the_metadata_key_that_it_sorts_by(run):
    header, first, *_ = invoke("ls", run, "--sort", "-level").out.splitlines()
    assert (header.split()[-1], first.split()[-1]) == ("meta.level", "11")


def test_pass_at_overrides_verdicts_in_a_database_too(run, tmp_path):
    invoke("import", run, "--db", tmp_path / "runs.duckdb")
    passed = "SELECT count(*) FROM rollouts WHERE status = 'passed'"
    for source in (run, tmp_path / "runs.duckdb"):
        assert query(passed, source, "--pass-at", 0.5) == [(2,)]
        assert query(passed, source) == [(1,)]


NASTY = "\x1b[2J\x07\x00\x7f\x9b\r\u202e\u2066\ud800[/bold]"
RAW = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def test_text_stays_text(tmp_path):
    name = "\x1b]0;t\x07\u202e\udcff[red]"
    call = {"function": {"name": NASTY, "arguments": NASTY}}
    messages = [
        {"role": "user", "content": NASTY},
        {"role": "assistant", "reasoning_content": NASTY, "tool_calls": [call]},
        {"role": "tool", "content": NASTY},
        {"role": "assistant", "content": '{"a": "\\u001b[2J"}'},
    ]
    names = dict.fromkeys(("env", "model", "mode", "category", "subcategory", "error"), NASTY)
    parts = [{"name": NASTY, "score": 0, "clauses": [NASTY], "explanation": NASTY}]
    common = {"messages": messages, "components": parts, "expected": {NASTY: NASTY}, **names}
    rows = [attempt(NASTY, score=score, metadata={NASTY: NASTY}, **common) for score in (0, 1)]
    folder = tmp_path / name
    write_lines(folder / f"{name}.jsonl", [*rows, {"task": 1, "score": NASTY}, NASTY])
    (folder / f"{name}.txt").write_text("notes")
    calls = [
        ("label", name, folder, "-w", "", "--note", name),
        *[(command, folder) for command in ("ls", "show", "failures", "audit", "report")],
        ("ls", folder, "--json", "--set", f"run={name}"),
        ("ls", folder, "-w", f'"{name}"'),
        ("sql", f'SELECT *, 1 AS "{name}" FROM messages, labels, rollouts', folder),
        ("export", folder, "--out", folder / f".{name}.csv"),
        ("import", folder, "--db", tmp_path / "runs.duckdb"),
        ("show", tmp_path / "runs.duckdb"),
        ("cache",),
    ]
    wrong = [
        ("ls", folder / "absent"),
        ("ls", folder, f"--{name}"),
        ("ls", folder, "--sort", name),
        ("sql", "SELECT model::INT FROM rollouts", folder),
    ]
    for call in calls + wrong:
        printed = invoke(*call)
        assert printed.status == (2 if call in wrong else 0), printed
        assert not RAW.findall(printed.out + printed.err), call


def test_show_prints_the_end_of_a_failed_tests_traceback(tmp_path):
    trace = "\n".join([*(f"    setup_{n}()" for n in range(30)), "E   assert 1 > 2"])
    check = {"name": "test_order", "expected": "passed", "actual": trace, "matches": False}
    run = write_lines(tmp_path / "run.jsonl", [{"task": 1, "score": 0, "checks": [check]}])
    printed = invoke("show", run).out.partition("✗ test_order\n")[2]
    assert "setup_29()\nE   assert 1 > 2" in printed
    assert "setup_1()" not in printed
