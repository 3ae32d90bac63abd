import pytest

from rollscope.db.readers.verifiers_traces import READER
from support import read_with, write_json, write_lines


def node(role, content, parent=None, **more):
    message = {"role": role, "content": content}
    return {"message": message, "parent": parent, "sampled": role == "assistant", **more}


def trace(**more):
    return {
        "agent": {"name": "agent", "config": {"model": "acme/owl", "harness": {"id": "loop"}}},
        "nodes": [node("user", "2 + 2?"), node("assistant", "4", 0)],
        "rewards": {"correct": {"score": 1, "weight": 1}, "neat": {"score": 0.5, "weight": 0.5}},
        "ok": True,
        **more,
    }


def episode(*traces, idx=0, key=None, **more):
    data = {"idx": idx, "answer": "4", "category": "small"}
    task = {"data": data, "key": key or f"h{idx}", "hash": key or f"h{idx}"}
    return {"env": {"id": "sums"}, "task": task, "ok": True, "traces": list(traces), **more}


def write_sample(folder):
    lines = [episode(trace(id=f"t{n}"), idx=n % 2) for n in range(4)]
    write_json(folder / "run" / "configs" / "resolved" / "eval.json", {"num_rollouts": 2})
    return write_lines(folder / "run" / "traces.jsonl", lines).parent


@pytest.fixture
def read(tmp_path):
    def read_lines(*lines):
        rollouts, (source,) = read_with(READER, write_lines(tmp_path / "traces.jsonl", lines))
        return rollouts, [problem.reason for problem in source.problems]

    return read_lines


def test_an_ordinary_run(tmp_path):
    rollouts, (source,) = read_with(READER, write_sample(tmp_path))
    assert [(r.task, r.score) for r in rollouts] == [("0", 1.25), ("1", 1.25)] * 2
    one = rollouts[0]
    assert (one.env, one.model, one.mode, one.category) == ("sums", "acme/owl", "loop", "small")
    assert (one.expected, one.answer, one.trial_id) == ("4", None, "t0")
    assert [(c.name, c.score) for c in one.components] == [("correct", 1), ("neat", 0.5)]
    assert not source.problems


def test_an_unfinished_run_is_noticed(tmp_path):
    folder = write_sample(tmp_path)
    write_lines(folder / "traces.jsonl", [episode(trace())])
    _, (source,) = read_with(READER, folder)
    assert "fewer than the 2 planned" in source.problems[0].reason


def test_bare_traces_take_their_names_from_the_settings(tmp_path, read):
    (tmp_path / "config.toml").write_text('model = "acme/wren"\n[taskset]\nid = "old"\n')
    usage = {"prompt_tokens": 9, "completion_tokens": 2}
    bare = {
        "task": {"idx": 3, "answer": "4"},
        "nodes": [node("user", "2 + 2?"), node("assistant", "4", 0, usage=usage)],
        "rewards": {"a": 0.5, "b": 0.25},
        "timing": {"generation": {"start": 100, "end": 102}},
    }
    (one, failed), _ = read(bare, bare | {"errors": [{"type": "Boom", "message": "no"}]})
    assert (one.env, one.model, one.task, one.score) == ("old", "acme/wren", "3", 0.75)
    assert (one.input_tokens, one.output_tokens, one.latency_s) == (9, 2, 2)
    assert (failed.score, failed.error) == (None, "Boom: no")


def test_failures_are_not_zeros_and_earlier_attempts_are_not_failures(read):
    errors = [{"type": "Boom", "message": "no"}]
    rollouts, _ = read(
        episode(trace(ok=False, errors=errors, rewards={"correct": None}), ok=False),
        episode(trace(errors=errors), errors=errors),
        episode(ok=False, errors=errors),
    )
    failed = (None, "Boom: no")
    assert [(r.score, r.error) for r in rollouts] == [failed, (1.25, None), failed]


def test_the_last_branch_is_shown_and_every_call_is_billed(read):
    nodes = [node("user", "Go"), node("assistant", "first", 0), node("assistant", "second", 0)]
    usage = {"prompt_tokens": 10, "cached_input_tokens": 5, "completion_tokens": 3, "cost": 0.25}
    calls = [{"usage": usage}, {"usage": usage, "finish_reason": "length"}]
    (one,), _ = read(episode(trace(nodes=nodes, calls=calls, num_input_tokens=1)))
    assert [m.content for m in one.messages] == ["Go", "second"]
    assert (one.input_tokens, one.output_tokens, one.cost_usd) == (30, 6, 0.5)
    assert (one.metadata["branches"], one.limit) == (2, "token")


def test_a_reply_from_the_prompt_is_not_the_answer(read):
    nodes = [node("user", "Go"), node("assistant", "example", 0, sampled=False)]
    (one,), _ = read(episode(trace(nodes=nodes)))
    assert one.answer == ""


def test_a_cycle_of_nodes_is_skipped(read):
    rollouts, problems = read(episode(trace(nodes=[node("user", "a", 1), node("user", "b", 0)])))
    assert not rollouts
    assert "not an earlier node" in problems[0]


def test_several_traces_with_a_supporting_agent(read):
    judge = trace(agent={"name": "judge", "trainable": False})
    rollouts, problems = read(episode(trace(), trace(), judge, run={"work": {"step": 40}}))
    assert [r.checkpoint for r in rollouts] == [40, 40]
    assert problems == ["traces of supporting agents are not counted: 1"]


def test_two_tasks_with_one_index_stay_apart(read):
    rollouts, _ = read(*(episode(trace(), key=key) for key in "aba"))
    assert rollouts[0].task == rollouts[2].task != rollouts[1].task


def test_a_reward_that_is_no_number_leaves_no_partial_sum(tmp_path):
    rows = [
        episode(trace(rewards={"correct": {"score": 1}, "neat": neat}))
        for neat in (None, {"score": float("nan")})
    ]
    rollouts, _ = read_with(READER, write_lines(tmp_path / "traces.jsonl", rows))
    assert [rollout.score for rollout in rollouts] == [1, None]


def test_an_episode_whose_own_hook_failed_has_no_score(read):
    errors = [{"type": "EnvError", "message": "finalize()"}]
    rollouts, _ = read(
        episode(trace(), ok=False, errors=errors), episode(trace(), trace(ok=False), ok=False)
    )
    assert [r.score for r in rollouts] == [None, 1.25, None]
    assert rollouts[0].error == "EnvError: finalize()"


def test_a_question_has_one_other_name_at_any_position(read):
    def asked(idx, prompt, **more):
        task = {"data": {"idx": idx, "prompt": prompt, **more}, "key": f"h{idx}", "hash": f"h{idx}"}
        return episode(trace(), task=task)

    (a, b, c, named), _ = read(asked(0, "A"), asked(1, "A"), asked(2, "B"), asked(3, "C", id="c"))
    assert a.other_name == b.other_name != c.other_name
    assert named.other_name is None


def test_settings(tmp_path):
    run = {"sampling": {"top_p": 0.9, "temperature": 1}, "num_rollouts": 1}
    run["env"] = {"taskset": {"id": "sums", "level": "hard"}}
    write_json(tmp_path / "configs" / "resolved" / "eval.json", run)
    config = {"sampling": {"temperature": 0, "top_p": None}, "max_turns": 3}
    path = write_lines(tmp_path / "traces.jsonl", [episode(trace(agent={"config": config}))])
    (one,), _ = read_with(READER, path)
    assert one.settings == {
        "env.level": "hard",
        "temperature": "0",
        "top_p": "0.9",
        "max_turns": "3",
    }
