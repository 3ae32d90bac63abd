import json

import pytest

from rollscope.db.errors import RollscopeError
from rollscope.db.outputs.journal import Series, open_journal
from rollscope.db.rollout import Rollout

SERIES = Series("gym", "a", None, {"temperature": 0.5})
WANTED = [("1", 1), ("2", 1), ("3", 1)]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "run.jsonl"


def add(path, *statuses, series=SERIES, wanted=WANTED):
    with open_journal(path, series, wanted, "rules") as journal:
        for (task, repeat), status in zip(journal.pending, statuses, strict=False):
            journal.append(Rollout(task=task, env="gym", rollout=repeat, status=status))
    return journal


def rows_in(path):
    rows = map(json.loads, path.read_text().splitlines())
    return [(row["model"], row["task"], row["status"]) for row in rows]


def test_a_row_is_in_the_file_at_once(path):
    with open_journal(path, SERIES, WANTED, "rules") as journal:
        journal.append(Rollout(task="1", env="gym", rollout=1, status="passed"))
        assert rows_in(path) == [("a", "1", "passed")]


def test_errors_are_played_again_after_the_untried(path):
    add(path, "error", "failed")
    assert add(path, "passed", "passed").pending == [("3", 1), ("1", 1)]
    assert rows_in(path) == [("a", "2", "failed"), ("a", "3", "passed"), ("a", "1", "passed")]


def test_errors_of_other_models_and_tasks_stay(path):
    add(path, "error", series=Series("gym", "b", None, {}))
    add(path, "error")
    add(path, "passed", wanted=[("2", 1)])
    assert rows_in(path) == [("b", "1", "error"), ("a", "1", "error"), ("a", "2", "passed")]


@pytest.mark.parametrize("left", [1, 5, 30, -2])
def test_a_torn_last_row_is_played_again(path, left):
    add(path, "passed", "failed")
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second[:left])
    assert add(path, "failed").was_torn
    assert path.read_bytes() == first + second


def test_a_whole_last_row_without_its_newline_is_kept(path):
    add(path, "passed")
    path.write_bytes(path.read_bytes().rstrip())
    assert not add(path, "failed").was_torn
    assert rows_in(path) == [("a", "1", "passed"), ("a", "2", "failed")]


@pytest.mark.parametrize(
    "content",
    [
        b"my notes",
        b'{"task": "1"}',
        b'{"task":"1","env"\n',
        b"\xff\xfe\n",
        b'{"task":"1","env":"other","model":"a","rollout":1,"status":"error"}\n',
    ],
)
def test_any_other_file_is_refused_unchanged(path, content):
    path.write_bytes(content)
    with pytest.raises(RollscopeError, match=r"run\.jsonl:1 is not a rollout"):
        add(path)
    assert path.read_bytes() == content


def test_settings_are_not_mixed(path):
    add(path, "passed")
    with pytest.raises(RollscopeError, match=r"temperature=0\.5"):
        add(path, series=Series("gym", "a", None, {}))


def test_a_second_writer_is_refused(path):
    with open_journal(path, SERIES, WANTED, ""), pytest.raises(RollscopeError, match="another"):
        add(path)


@pytest.mark.parametrize(
    "name, message", [("run.csv", "must end in"), ("absent/run.jsonl", "cannot write")]
)
def test_an_unusable_name_is_explained(path, name, message):
    with pytest.raises(RollscopeError, match=message):
        add(path.parent / name)
