import json

import pytest

from rollscope.db.errors import UnreadableError
from rollscope.db.readers.verifiers_results import READER
from support import read_with, write_json, write_lines


def row(question="2 + 2?", reward=1.0, **more):
    return {
        "prompt": [{"role": "user", "content": question}],
        "completion": [{"role": "assistant", "content": "4"}],
        "answer": "4",
        "reward": reward,
        **more,
    }


def write_run(folder, rows, **facts):
    folder = folder / "sums--acme--owl" / "0a1b2c3d"
    base = {"env_id": "sums", "model": "acme/owl", "rollouts_per_example": 1}
    write_json(folder / "metadata.json", base | facts)
    return write_lines(folder / "results.jsonl", rows)


def write_sample(folder):
    rows = [row(f"Sum {n}", n, example_id=n, is_completed=True) for n in (0, 1, 0, 1)]
    return write_run(folder, rows, num_examples=2, rollouts_per_example=2, avg_reward=0.5).parent


def test_an_ordinary_run(tmp_path):
    write_sample(tmp_path)
    rollouts, (source,) = read_with(READER, tmp_path)
    assert [(r.task, r.score) for r in rollouts] == [("0", 0), ("1", 1)] * 2
    one = rollouts[0]
    assert (one.env, one.model, one.expected, one.answer) == ("sums", "acme/owl", "4", None)
    assert [(h.run, h.value) for h in source.headlines] == [(one.run, 0.5)]
    assert not source.problems


def test_the_newest_layout(tmp_path):
    metrics = {"correct": 1, "count_turns_reward": 0.2, "num_turns": 3, "add_calls": 0}
    call = json.dumps({"id": "c", "name": "add", "arguments": "{oops"})
    newest = row(
        example_id=7,
        completion=[{"role": "assistant", "tool_calls": [call]}],
        metrics=metrics,
        **metrics,
        info={"category": "small", "tools": [1]},
        timing={"total": 1.5},
        token_usage={"input_tokens": 30.0, "output_tokens": 4.0},
        stop_condition="max_turns_reached",
    )
    (one,), _ = read_with(READER, write_run(tmp_path, [newest]))
    assert [c.name for c in one.components] == ["correct", "count_turns_reward"]
    assert (one.metadata["num_turns"], one.category, one.limit) == (3, "small", "turn")
    assert (one.latency_s, one.input_tokens, one.output_tokens) == (1.5, 30, 4)
    assert one.messages[1].calls[0].arguments == "{oops"
    assert "tools" not in one.metadata


def test_the_middle_layout(tmp_path):
    middle = row(example_id=0, prompt="Once", completion=" upon", total_ms=2500, style=0.5, seed=4)
    (one,), _ = read_with(READER, write_run(tmp_path, [middle], avg_metrics={"style": 0.5}))
    assert [(c.name, c.score) for c in one.components] == [("style", 0.5)]
    assert [(m.role, m.content) for m in one.messages] == [("user", "Once"), ("assistant", " upon")]
    assert one.latency_s == 2.5


@pytest.mark.parametrize("examples", [3, -1, 50])
def test_the_old_id_column_is_not_trusted(tmp_path, examples):
    rows = [row(answer="abc"[n % 3], id=n // 2) for n in range(6)]
    rollouts, _ = read_with(READER, write_run(tmp_path, rows, num_examples=examples))
    assert [r.task for r in rollouts] == list("012012")


def test_a_damaged_line_does_not_shift_old_tasks(tmp_path):
    path = write_run(tmp_path, [row("abc"[n % 3], id=n // 2) for n in range(6)], num_examples=3)
    path.write_text(path.read_text().replace('"reward"', "reward", 1))
    rollouts, (source,) = read_with(READER, path)
    assert [r.task for r in rollouts] == list("12012")
    assert [p.place for p in source.problems] == ["1"]


@pytest.mark.parametrize("error", ["Boom()", {"error": "Boom", "error_chain_repr": "Boom()"}])
def test_an_errored_row_has_no_score(tmp_path, error):
    rows = [row(example_id=0, reward=0.1, completion=None, error=error)]
    (one,), (source,) = read_with(READER, write_run(tmp_path, rows, avg_reward=0.1))
    assert (one.score, one.error, one.metadata["stored_reward"]) == (None, "Boom()", 0.1)
    assert "errored" in source.headlines[0].method
    assert not source.problems


@pytest.mark.parametrize(
    ("facts", "warning"),
    [({"avg_reward": 0}, "the rows give 1.4"), ({"num_examples": 3}, "1 of the 3 rollouts")],
)
def test_metadata_that_disagrees_with_the_rows(tmp_path, facts, warning):
    path = write_run(tmp_path, [row(example_id=0, reward=1.4)], **facts)
    _, (source,) = read_with(READER, path)
    assert warning in source.problems[0].reason


def test_without_metadata_the_folder_gives_the_names(tmp_path):
    (write_sample(tmp_path) / "metadata.json").unlink()
    one = read_with(READER, tmp_path)[0][0]
    assert (one.env, one.model, one.from_path) == ("sums", "acme/owl", ("env", "model"))


def test_look_alikes(tmp_path):
    path = write_lines(tmp_path / "results.jsonl", [row(example_id=0, model="mine")])
    assert read_with(READER, path) == ([], [])
    write_lines(path, [{"index": 0, "mode": "gold", "valid": True, "reason": "valid"}])
    with pytest.raises(UnreadableError, match="vf-validate"):
        read_with(READER, path)


def test_games_with_one_prompt_are_told_apart_by_their_answer(tmp_path):
    games = [row("Guess", example_id=n, answer=word) for n, word in enumerate(("a", "b", "a"))]
    (a, b, c), _ = read_with(READER, write_run(tmp_path, games))
    assert a.other_name == c.other_name != b.other_name
    assert {r.other_name for r in read_with(READER, write_sample(tmp_path))[0]} == {None}


def test_settings(tmp_path):
    facts = {"sampling_args": {"n": 1, "max_tokens": 9}, "env_args": {"level": 2, "seed": 1}}
    (one,), _ = read_with(READER, write_run(tmp_path, [row(example_id=0)], **facts))
    assert one.settings == {"max_tokens": "9", "env.level": "2"}
