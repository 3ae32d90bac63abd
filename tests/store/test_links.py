from itertools import permutations
from pathlib import Path

import pytest

from support import query, write_lines

ROWS = [{"task": 1, "score": 0}]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


def files(*paths):
    """The file of each rollout, which must be the same in any order of the paths."""
    sql = "SELECT source, id FROM rollouts ORDER BY 1"
    (found,) = {tuple(query(sql, *order)) for order in permutations(paths)}
    return [str(Path(source.split(":")[0]).relative_to(Path.cwd())) for source, _ in found]


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(Path(target).absolute())


@pytest.mark.parametrize(
    "paths",
    [
        ("z/run.jsonl", "latest.jsonl"),
        ("z", "latest.jsonl"),
        ("z/run.jsonl", "a"),
        ("z", "a", "latest.jsonl"),
        (".",),
        (".", "z", "a/inner/run.jsonl"),
    ],
)
def test_a_linked_file_counts_once_under_its_real_name(paths):
    write_lines(Path("z/run.jsonl"), ROWS)
    link("latest.jsonl", "z/run.jsonl")
    link("a/inner", "z")
    link("z/loop", "z")
    assert files(*paths) == ["z/run.jsonl"]


def test_hard_links_count_once_and_copies_twice():
    Path("b.jsonl").hardlink_to(write_lines(Path("a.jsonl"), ROWS))
    write_lines(Path("c.jsonl"), ROWS)
    assert files("a.jsonl", "b.jsonl", "c.jsonl") == files(".") == ["a.jsonl", "c.jsonl"]


def test_a_file_opened_through_one_link_has_its_real_source_and_the_links_run():
    link("a/latest.jsonl", write_lines(Path("a/.old/run.jsonl"), ROWS))
    link("b/inner", write_lines(Path("z/run.jsonl"), ROWS).parent)
    assert files("a/latest.jsonl") == files("a") == files("a", "a/latest.jsonl")
    assert files("a", "b") == ["a/.old/run.jsonl", "z/run.jsonl"]
    runs = query("SELECT run FROM rollouts ORDER BY 1", "a", "b")
    assert runs == [("a/latest",), ("b/inner/run",)]


def test_a_link_wins_where_only_it_tells_the_format():
    link("a/run.jsonl", write_lines(Path("a/blobs/0f3a"), ROWS))
    assert files("a") == files("a", "a/run.jsonl") == ["a/run.jsonl"]


def test_a_file_named_through_a_link_is_read_as_a_named_one():
    link("latest.txt", write_lines(Path("z/run.txt"), ROWS))
    assert files("z", "latest.txt") == ["z/run.txt"]
