from rollscope.db.readers.nemo_gym import READER
from rollscope.db.readers.source import Scan, Source
from support import read_with, write_json, write_lines


def keys(task=0, repeat=0):
    return {"_ng_task_index": task, "_ng_rollout_index": repeat, "agent_ref": {"name": "simple"}}


def row(question="2 + 2?", reward=1.0, response=None, **more):
    output = [
        {"type": "function_call", "name": "add", "arguments": "{}", "call_id": "c", "id": "x"},
        {"type": "function_call_output", "call_id": "c", "output": "4"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "4"}]},
    ]
    usage = {"input_tokens": 20, "output_tokens": 5}
    return {
        "responses_create_params": {"instructions": "Be brief.", "input": question},
        "response": {"model": "acme/owl", "output": output, "usage": usage} | (response or {}),
        "reward": reward,
        "expected_answer": "4",
        **more,
    }


def write_sample(folder):
    data = folder / "sums" / "data"
    rows = [row(f"Sum {task}", task, **keys(task, repeat)) for task in (0, 1) for repeat in (1, 0)]
    summary = [{"agent_ref": {"name": "simple"}, "key_metrics": {"mean/reward": 0.5}}]
    write_json(data / "out_aggregate_metrics.json", summary)
    return write_lines(data / "out.jsonl", rows).parent


def test_an_ordinary_run(tmp_path):
    rollouts, (source,) = read_with(READER, write_sample(tmp_path))
    assert [(r.rollout, r.score) for r in rollouts] == [(2, 0), (1, 0), (2, 1), (1, 1)]
    one = rollouts[0]
    assert (one.env, one.model, one.mode, one.expected) == ("sums", "acme/owl", "simple", "4")
    assert [m.role for m in one.messages] == ["system", "user", "assistant", "tool", "assistant"]
    assert (one.input_tokens, one.output_tokens) == (20, 5)
    assert [(h.run, h.mode, h.value) for h in source.headlines] == [(one.run, "simple", 0.5)]


def test_a_failure_counts_once_and_only_if_no_retry_succeeded(tmp_path):
    data = write_sample(tmp_path)
    failure = {"_ng_failure_class": "judge_failed", "reward": 0.0}
    write_lines(data / "out_failures.jsonl", [failure | keys(1, n) for n in (0, 2, 2)])
    *others, failed = read_with(READER, data)[0]
    assert len(others) == 4
    assert (failed.score, failed.error, failed.rollout) == (None, "judge_failed", 3)
    assert (failed.task, failed.model, failed.run) == (others[3].task, "acme/owl", others[3].run)
    _, (alone,) = read_with(READER, data / "out.jsonl")
    assert "out_failures.jsonl" in alone.problems[0].reason


def test_an_index_does_not_join_the_tasks_of_two_datasets(tmp_path):
    for name, question in (("a", "One?"), ("b", "Two?"), ("c", "One?")):
        write_lines(tmp_path / f"{name}.jsonl", [row(question, **keys())])
    a, b, c = read_with(READER, tmp_path)[0]
    assert a.task == c.task != b.task


def test_tasks_without_an_index(tmp_path):
    rows = [row("One?"), row("Two?"), row("One?"), row(instance_id="bug-7")]
    a, b, c, named = read_with(READER, write_lines(tmp_path / "a.jsonl", rows))[0]
    assert a.task == c.task != b.task
    assert (named.task, a.rollout) == ("bug-7", None)


def test_flags_and_counters_are_neither_errors_nor_components(tmp_path):
    extra = {"resolved": False, "agent_timed_out": False, "num_turns": 0, "error_kind": "other"}
    cut_off = {"incomplete_details": {"reason": "max_output_tokens"}, "model": "default"}
    rows = [row(response=cut_off, **extra), row(reward_components={"neat": 0.5}, **extra)]
    one, split = read_with(READER, write_lines(tmp_path / "a.jsonl", rows))[0]
    assert [(c.name, c.score) for c in one.components] == [("resolved", 0)]
    assert (one.error, one.limit, one.model, one.metadata["num_turns"]) == (None, "token", None, 0)
    assert [c.name for c in split.components] == ["neat"]


def test_side_files_are_passed_over(tmp_path):
    request = {"responses_create_params": {"input": "One?"}}
    paths = [
        write_lines(tmp_path / "out_materialized_inputs.jsonl", [request]),
        write_lines(tmp_path / "out_failures.jsonl", []),
        write_lines(tmp_path / "my_failures.jsonl", [{"task": 1}]),
    ]
    assert [READER.passes_over(Source(p, Scan(tmp_path))) for p in paths] == [True, True, False]
