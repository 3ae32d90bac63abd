"""What only a real process shows: its streams, its imports and its end."""

import os
import re
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from rollscope.db.queries import listing
from rollscope.sample_runs import demo
from support import attempt, finished, invoke, program, write_lines


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("process") / "run.jsonl", [attempt("七")])


def redirected(redirection, *arguments):
    return finished(["sh", "-c", f'exec "$@" {redirection}', "sh", *program(*arguments)])


def test_a_closed_pipe_ends_it_quietly(run):
    command = program("sql", "FROM range(1000000000)", run, "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal.SIGPIPE)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_output_is_told_once(run):
    for arguments in (["--version"], ["sql", "FROM range(100000)", run, "--json"]):
        refusal = redirected(">/dev/full", *arguments).refusal
        assert refusal == "error: cannot write the output: No space left on device\n"


def test_closed_streams_do_no_harm():
    closed_output = redirected(">&-", "--version")
    assert (closed_output.status, closed_output.err) == (0, "")
    closed_errors = redirected("2>&-", "--bogus")
    assert (closed_errors.status, closed_errors.out) == (2, "")


def test_a_character_that_the_output_cannot_encode_is_escaped(run):
    printed = finished(program("ls", run), env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (printed.status, printed.err) == (0, "")
    assert "\\u4e03" in printed.out


def modules_after(code):
    printed = finished([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"])
    assert printed.status == 0, printed.err
    return set(printed.out.splitlines()[-1].split())


def test_help_loads_neither_textual_nor_duckdb():
    loaded = modules_after("from rollscope.tui.cli import run; run(['-h']); run(['ls', '-h'])")
    assert loaded & {"textual", "duckdb", "typer"} == {"typer"}


def test_the_library_loads_no_interface():
    loaded = modules_after(
        "import importlib, pkgutil, rollscope.db as db\n"
        "for it in pkgutil.walk_packages(db.__path__, 'rollscope.db.'):\n"
        "    importlib.import_module(it.name)"
    )
    assert loaded & {"textual", "rich", "typer", "pandas", "numpy", "duckdb"} == {"duckdb"}


@pytest.mark.parametrize(
    ("typed", "offered"), [("re", "report"), ("ls --so", "--sort"), ("results --fo", "--follow")]
)
def test_shell_completion(monkeypatch, typed, offered):
    monkeypatch.setenv("_ROLLSCOPE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"rollscope {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert invoke().out.split() == [offered]


def test_a_crash_names_a_private_log_and_quotes_nothing(run, tmp_path, monkeypatch):
    def crash(*_):
        raise ValueError("a secret from a transcript")

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(listing, "listed", crash)
    printed = invoke("ls", run)
    log = Path(re.fullmatch(r"rollscope crashed .* The log is (.*)\n", printed.err)[1])
    assert (printed.status, printed.out, "secret" in printed.err) == (70, "", False)
    assert "Traceback" in log.read_text()
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_the_demo_owes_nothing_to_the_cache(tmp_path, monkeypatch):
    few = [rollout for rollout, _ in zip(demo.demo_rollouts(), range(5), strict=False)]
    monkeypatch.setattr(demo, "demo_rollouts", lambda: few)

    def written(cache):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / cache))
        assert invoke("demo", "--out", tmp_path / "demo.jsonl").status == 0
        return (tmp_path / "demo.jsonl").read_bytes()

    first = written("one")
    assert written("another") == first
    os.truncate(next(tmp_path.glob("another/**/demo.jsonl")), 100)
    assert written("another") == first
    assert ["the demo run"] in [it["paths"] for it in invoke("cache", "--json").json["entries"]]
