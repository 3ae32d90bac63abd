import pytest

from support import invoke, write_lines


@pytest.fixture
def command(tmp_path):
    """Runs a command on a path, or on rows that it first writes to a file."""

    def call(name, source, *options):
        if isinstance(source, list):
            source = write_lines(tmp_path / "rows.jsonl", source)
        return invoke(name, source, *options)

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
