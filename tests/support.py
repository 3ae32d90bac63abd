"""Helpers that tests of every layer share."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from rollscope.db.readers.source import ReadOptions, Scan, Source
from rollscope.tui.cli import run

PROJECT = Path(__file__).parents[1]
CORPUS = PROJECT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus is not beside the project"
)


@dataclass
class Printed:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a wrong call."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


def invoke(*arguments):
    """Run a command in this process."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run([str(argument) for argument in arguments])
    return Printed(status, out.getvalue(), err.getvalue())


def query(sql, *arguments):
    """The rows of `rollscope sql`, as tuples."""
    return [tuple(row.values()) for row in invoke("sql", sql, *arguments, "--json").json]


def program(*arguments, first=""):
    """The command line of a real process, which runs the code `first` before the command."""
    code = f"{first}\nfrom rollscope.tui.cli import main\nmain()"
    return [sys.executable, "-c", code, *map(str, arguments)]


def finished(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    return Printed(done.returncode, done.stdout, done.stderr)


def attempt(task, reply="an answer", score=0, **more):
    """A native row with a short transcript."""
    messages = [{"role": "user", "content": "Go on."}, {"role": "assistant", "content": reply}]
    return {"task": task, "model": "sim", "score": score, "messages": messages, **more}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1))
    return path


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_with(reader, path, **options):
    """One reader's rollouts from a file or folder, and the sources that it recognised."""
    path = Path(path).resolve()
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    scan = Scan(path if path.is_dir() else path.parent, ReadOptions(**options), frozenset(files))
    sources = [Source(file, scan, named=file == path) for file in files]
    sources = [s for s in sources if not reader.passes_over(s) and reader.recognises(s)]
    return [rollout for source in sources for rollout in reader.read(source)], sources
