import pytest

from rollscope.db.readers.tables.reader import READER
from support import invoke, query, read_with, write_json, write_lines

BY_ID = [{"id": "a", "correct": True}, {"id": "b", "correct": False}]
BY_TASK = [{"task_id": "a", "is_resolved": True}, {"task_id": "b", "is_resolved": False}]
ASKED = [row | {"question": "2+2?", "pred": "4"} for row in BY_ID]


@pytest.mark.parametrize(
    "document",
    [
        {"id": "run-7", "accuracy": 0.5, "results": BY_TASK},
        {"id": "run-7", "accuracy": 0.5, "output": "out/", "results": BY_TASK},
        {"task": "sums", "correct": 1, "total": 2, "results": ASKED},
        {"task": "sums", "score": 0.5, "per_sample_results": BY_ID},
        {"task": "sums", "score": 0.5, "n": 2, "graded": BY_ID},
        {"prompt": "Solve {x}", "accuracy": 0.5, "outputs": ASKED, "tags": ["x"]},
    ],
)
def test_an_object_that_sums_up_its_rows_is_not_a_rollout(tmp_path, document):
    path = write_json(tmp_path / "results.json", document)
    for named in (path, tmp_path):
        found = query("select task, status from rollouts order by 1", named)
        assert found == [("a", "passed"), ("b", "failed")]


@pytest.mark.parametrize(
    "more",
    [
        {"messages": [{"role": "user", "content": "Hi"}], "results": BY_TASK},
        {"components": [{"id": "a", "name": "exact", "score": 1}]},
        {"checks": [{"id": "a", "name": "exact", "passed": True}]},
        {"tests": ASKED, "total": 2},
        {"test_results": BY_ID},
        {"steps": [{"id": 1, "reward": 0, "input": "look"}]},
        {"subtasks": BY_TASK, "completion": "done"},
        {"completion": "def f(): ...", "results": ASKED},
        {"score": False, "results": BY_ID},
        {"expected": "4", "results": BY_ID},
        {"results": []},
    ],
)
def test_a_rollout_with_lists_stays_one(tmp_path, more):
    path = write_json(tmp_path / "one.json", {"task": "t", "score": 0.5} | more)
    assert [rollout.task for rollout in read_with(READER, path)[0]] == ["t"]


@pytest.mark.parametrize("reply", ["completion", "messages"])
def test_the_components_of_a_lone_row_are_not_offered_as_a_table(tmp_path, reply):
    parts = [{"name": name, "score": at % 2} for at, name in enumerate(["format", "total", "cost"])]
    said = "7" if reply == "completion" else [{"role": "assistant", "content": "7"}]
    row = {"task": "a", "score": 0.5, "components": parts, reply: said}
    printed = invoke("ls", write_lines(tmp_path / "one.jsonl", [row]), "--json")
    assert [it["score"] for it in printed.json] == [0.5] and "--rows" not in printed.err
