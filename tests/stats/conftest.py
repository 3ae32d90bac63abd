import json
from dataclasses import dataclass

import pytest

from rollscope.tui.cli import run
from support import write_lines


@dataclass
class Printed:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)


@pytest.fixture
def command(tmp_path, capsys):
    """Runs a command on a path, or on rows that it first writes to a file."""

    def call(name, source, *options):
        if isinstance(source, list):
            source = write_lines(tmp_path / "rows.jsonl", source)
        return Printed(run([name, str(source), *options]), *capsys.readouterr())

    return call


@pytest.fixture
def scored():
    """Rows from each task's list of scores."""

    def rows(model, tasks, first=1, **more):
        return [
            {"task": task, "model": model, "score": score, **more}
            for task, scores in enumerate(tasks, first)
            for score in scores
        ]

    return rows
