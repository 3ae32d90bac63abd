import pytest

from rollscope.db.readers.mini_swe_agent import READER
from rollscope.db.transcript import pair_calls
from support import read_with, write_json

USAGE = {"usage": {"prompt_tokens": 10, "completion_tokens": 2}}
CALL = {"id": "c", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
TURN = {"role": "assistant", "content": "Look", "tool_calls": [CALL]}
MESSAGES = [
    TURN | {"extra": {"response": USAGE | {"choices": [{"message": TURN}]}, "timestamp": 100}},
    {"role": "tool", "content": "<returncode>2</returncode>", "extra": {"timestamp": 103}},
    {"role": "exit", "content": "diff", "extra": {"exit_status": "Submitted"}},
]


def trajectory(batch, number=1, messages=MESSAGES, **info):
    name = f"acme__nuts-{number}"
    usual = {
        "exit_status": "Submitted",
        "submission": "diff --git",
        "model_stats": {"instance_cost": 0.5},
        "config": {"model": {"model_name": "acme/owl", "key": "k3y"}, "agent": {"cost_limit": 3}},
    }
    document = {"info": usual | info, "messages": messages, "instance_id": name}
    document["trajectory_format"] = "mini-swe-agent-1.1"
    return write_json(batch / name / f"{name}.traj.json", document)


def report(path, **numbers):
    ids = {f"{key}_ids": [f"acme__nuts-{n}" for n in listed] for key, listed in numbers.items()}
    write_json(path, {"total_instances": 5, "resolved_ids": []} | ids)


def predictions(batch, *numbers):
    rows = {f"acme__nuts-{n}": {"model_name_or_path": "acme/owl"} for n in numbers}
    write_json(batch / "preds.json", rows)


def test_a_trajectory_without_a_report_is_unscored(tmp_path):
    (one,), _ = read_with(READER, trajectory(tmp_path))
    assert (one.task, one.env, one.category) == ("acme__nuts-1", "swe-bench", "acme/nuts")
    assert (one.model, one.score, one.answer, one.error) == ("acme/owl", None, "diff --git", None)
    assert (one.input_tokens, one.output_tokens, one.cost_usd, one.latency_s) == (10, 2, 0.5, 3)
    assert [(e.call.name, e.is_error) for e in pair_calls(one.messages)] == [("bash", True)]
    assert "k3y" not in repr(one)


def test_the_report_scores_the_instances_that_it_lists(tmp_path):
    for number in range(1, 6):
        trajectory(tmp_path, number)
    predictions(tmp_path, *range(1, 7))
    report(tmp_path / "any.name.json", resolved=[1], unresolved=[2], empty_patch=[3], error=[4])
    rollouts, sources = read_with(READER, tmp_path)
    assert [rollout.score for rollout in rollouts] == [1, 0, 0, 0, None]
    assert rollouts[2].checks[0].actual == "empty patch"
    assert {h.value for source in sources for h in source.headlines} == {0.2}
    assert "1 of its 6 instances" in sources[-1].problems[0].reason


def test_a_report_outside_the_batch_must_be_for_its_model_and_no_other_batch(tmp_path):
    for name in ("first", "second"):
        trajectory(tmp_path / "out" / name)
        predictions(tmp_path / "out" / name, 1)
    report(tmp_path / "acme__owl.first.json", resolved=[1])
    report(tmp_path / "acme__wren.second.json", resolved=[1])
    rollouts, _ = read_with(READER, tmp_path / "out")
    assert [(r.run, r.score) for r in rollouts] == [("first", 1), ("second", None)]


def test_reports_that_fit_equally_score_nothing(tmp_path):
    trajectory(tmp_path)
    report(tmp_path / "acme__owl.a.json", resolved=[1])
    report(tmp_path / "acme__owl.b.json", unresolved=[1])
    (one,), (source,) = read_with(READER, tmp_path)
    assert one.score is None
    assert "several reports" in source.problems[0].reason


@pytest.mark.parametrize(
    ("ending", "cost", "limit", "error", "answer"),
    [
        ("LimitsExceeded", 1, "turn", None, ""),
        ("LimitsExceeded", 3.1, "cost", None, ""),
        ("TimeExceeded", 1, "time", None, ""),
        ("OSError", 1, None, "OSError: no disk", ""),
        ("", 1, None, None, None),
    ],
)
def test_endings(tmp_path, ending, cost, limit, error, answer):
    info = {"exit_status": ending, "submission": "no disk", "model_stats": {"instance_cost": cost}}
    (one,), _ = read_with(READER, trajectory(tmp_path, **info))
    assert (one.limit, one.error, one.answer) == (limit, error, answer)


def test_the_earliest_files_are_a_list_with_commands_in_the_text(tmp_path):
    block = "```bash\nls\n```"
    texts = [f"{block}\n{block}", "One block, please", block, "<returncode>0</returncode>"]
    messages = [{"role": ("assistant", "user")[n % 2], "content": t} for n, t in enumerate(texts)]
    (one,), _ = read_with(READER, write_json(tmp_path / "fix.traj.json", messages))
    (exchange,) = pair_calls(one.messages)
    assert (one.task, exchange.called_at, exchange.result) == ("fix", 2, texts[3])


def test_a_malformed_reply_is_shown_and_billed_but_its_calls_do_not_count(tmp_path):
    extra = {"interrupt_type": "FormatError", "response": USAGE | {"choices": [{"message": TURN}]}}
    messages = [{"role": "user", "content": "Try again", "extra": extra}]
    (one,), _ = read_with(READER, trajectory(tmp_path, messages=messages))
    assert one.messages[0].content.startswith("Look\n[not run] bash(")
    assert (one.input_tokens, pair_calls(one.messages)) == (10, [])


def test_a_model_on_the_responses_api(tmp_path):
    call = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": "{}"}
    messages = [
        {"object": "response", "output": [call], "usage": {"input_tokens": 4, "output_tokens": 1}},
        {"type": "function_call_output", "call_id": "c", "output": "a.py"},
    ]
    (one,), _ = read_with(READER, trajectory(tmp_path, messages=messages))
    assert [exchange.result for exchange in pair_calls(one.messages)] == ["a.py"]
    assert (one.input_tokens, one.output_tokens) == (4, 1)


def test_settings(tmp_path):
    model = {"model_kwargs": {"temperature": 0.5, "api_key": "k3y"}}
    config = {"model": model, "agent": {"step_limit": 9, "cost_limit": 0, "output_path": "a"}}
    (one,), _ = read_with(READER, trajectory(tmp_path, config=config))
    assert one.settings == {"temperature": "0.5", "step_limit": "9"}
