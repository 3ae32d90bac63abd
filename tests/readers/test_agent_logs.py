import json

import pytest

from rollscope.db.readers import harbor
from rollscope.db.readers.agent_logs.lone_log import READER
from rollscope.db.store.identity import keys_of
from rollscope.db.transcript import pair_calls, steps_of
from support import read_with, write_json, write_lines


def item(stage, id, kind, **more):
    return {"type": f"item.{stage}", "item": {"id": id, "type": kind} | more}


def command(id, text, output="", code=0):
    return item(
        "completed", id, "command_execution", command=text, aggregated_output=output, exit_code=code
    )


THREAD = {"type": "thread.started", "thread_id": "t1"}
QUOTA = [
    {"type": "error", "message": "No quota."},
    {"type": "turn.failed", "error": {"message": "No quota."}},
]
RETRY = {"type": "error", "message": "Reconnecting... 1/5 (429)"}
EXEC = [
    THREAD,
    item("completed", "0", "reasoning", text="Hm"),
    item("started", "1", "command_execution", command="make"),
    item("started", "2", "mcp_tool_call", server="docs", tool="find", arguments={"q": 1}),
    command("1", "make", "no rule\n", 2),
    item("started", "3", "todo_list", items=[]),
    item("completed", "4", "agent_message", text="Done"),
    item("completed", "3", "todo_list", items=[]),
    {"type": "turn.completed", "usage": {"input_tokens": 9, "output_tokens": 4}},
]


def codex_session(id, items, **meta):
    told = [
        {"type": "message", "role": "user", "content": it} for it in ("<environment_context>", "Go")
    ]
    return [
        {"type": "session_meta", "timestamp": "2026-01-01T00:00:00Z", "payload": {"id": id} | meta},
        {"type": "turn_context", "timestamp": "2026-01-01T00:00:05Z", "payload": {"model": "owl"}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Go"}},
        *({"type": "response_item", "payload": it} for it in (*told, *items)),
    ]


SPAWN = [
    {"type": "function_call", "name": "spawn_agent", "arguments": "{}", "call_id": "c"},
    {"type": "function_call_output", "call_id": "c", "output": '{"agent_id": "t2"}'},
    {"type": "ghost_snapshot"},
    {"type": "message", "role": "assistant", "content": "Done"},
]


def reply(id, block, model="owl", **more):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 2, "output_tokens": 1}
    message = {"id": id, "model": model, "content": [block], "usage": usage}
    return {"type": "assistant", "message": message, "session_id": "s"} | more


def user(content, **more):
    return {"type": "user", "message": {"content": content}, "session_id": "s"} | more


def text(words):
    return {"type": "text", "text": words}


def use(id, **given):
    return {"type": "tool_use", "id": id, "name": "Task", "input": given}


def result(id, words, **more):
    return user([{"type": "tool_result", "tool_use_id": id, "content": words} | more])


INIT = {"type": "system", "subtype": "init", "session_id": "s"}
END = {"type": "result", "subtype": "success", "is_error": False, "session_id": "s"}
NO_KEY = reply("e", text("Invalid API key"), "<synthetic>")
STREAM = [
    INIT,
    reply("m1", text("Looking"), uuid="u"),
    reply("m1", text("Looking"), uuid="u"),
    reply("m1", use("a")),
    result("a", "Exit code 3\nno", is_error=True),
    reply("m1", use("b", description="Survey", prompt="Look")),
    reply("m2", text("Seen"), "wren", parent_tool_use_id="b"),
    result("b", "Error: is what the file says"),
    reply("m3", text("Done")),
    END | {"usage": {"input_tokens": 7, "output_tokens": 50}, "total_cost_usd": 0.5},
]


def subagents(rollout):
    steps = steps_of(rollout.messages)
    return [(it.number, one.name, one.messages[-1].content) for it in steps for one in it.subagents]


def trial(folder, **more):
    result = {
        "task_name": "sort",
        "trial_name": "sort__a",
        "verifier_result": {"rewards": {"reward": 0}},
    }
    write_json(folder / "result.json", result | more)
    return folder / "agent"


def in_trial(folder):
    (one,), _ = read_with(harbor.READER, folder)
    assert read_with(READER, folder)[0] == []
    return one


def test_codex_events_among_its_standard_error(tmp_path):
    path = write_lines(tmp_path / "sort" / "codex.txt", EXEC)
    path.write_text(f'WARN slow\n{path.read_text()}{{"type": "item.sta')
    (one,), (source,) = read_with(READER, tmp_path)
    assert (one.task, one.mode, one.score, one.output_tokens) == ("sort", "codex", None, 4)
    made, unanswered, plan = pair_calls(one.messages)
    assert (json.loads(made.call.arguments), made.is_error, made.exit_code) == (
        {"command": "make"},
        True,
        2,
    )
    assert (unanswered.call.name, unanswered.result, plan.result) == ("docs.find", None, "")
    assert (one.messages[0].reasoning, one.messages[-1].content) == ("Hm", "Done")
    assert "line 11 of codex.txt" in source.problems[0].reason


def test_a_codex_session_takes_in_the_sessions_that_it_started(tmp_path):
    write_lines(tmp_path / "a.jsonl", codex_session("t1", SPAWN))
    origin = {"subagent": {"thread_spawn": {"parent_thread_id": "t1"}}}
    child = write_lines(tmp_path / "b.jsonl", codex_session("t2", SPAWN[-1:], source=origin))
    (one,), _ = read_with(READER, tmp_path)
    assert [m.role for m in one.messages] == ["system", "user", "assistant", "tool", "assistant"]
    assert (one.model, one.latency_s, subagents(one)) == ("owl", 5, [(1, "subagent", "Done")])
    assert len(read_with(READER, child)[0]) == 1


def test_rows_that_only_quote_a_result_are_no_log(tmp_path):
    assert read_with(READER, write_lines(tmp_path / "a.jsonl", [END | {"task": 1}])) == ([], [])


@pytest.mark.parametrize("write", [write_lines, write_json])
def test_claude_codes_stream(tmp_path, write):
    (one,), _ = read_with(READER, write(tmp_path / "a.json", STREAM))
    assert [m.content for m in one.messages if m.role == "assistant"] == ["Looking", "Done"]
    assert [(it.is_error, it.exit_code) for it in pair_calls(one.messages)] == [
        (True, 3),
        (False, None),
    ]
    assert subagents(one) == [(1, "Survey", "Seen")]
    assert (one.model, one.input_tokens, one.output_tokens, one.cost_usd) == ("owl", 7, 50, 0.5)


@pytest.mark.parametrize("place", ["agent-x.jsonl", "s/subagents/agent-x.jsonl"])
def test_claude_codes_session_takes_in_its_sidechains(tmp_path, place):
    own = [
        user("Go"),
        reply("m1", use("b", prompt="Look")),
        result("b", "ok"),
        reply("m3", text("Bye")),
    ]
    write_lines(tmp_path / "s.jsonl", [{"type": "summary", "leafUuid": "x"}, *own])
    for name, prompt in ((place, "Look"), ("agent-y.jsonl", "Warmup")):
        marks = {"isSidechain": True, "sessionId": "s", "agentId": name}
        write_lines(tmp_path / name, [user(prompt, **marks), reply("m2", text("Seen"), **marks)])
    (one,), _ = read_with(READER, tmp_path)
    assert subagents(one) == [(1, "subagent", "Seen")]
    assert (one.input_tokens, one.output_tokens) == (6, None)


def test_a_trial_takes_the_session_that_was_printed_and_keeps_its_keys(tmp_path):
    agent = trial(tmp_path)
    keys = keys_of(in_trial(tmp_path), [], 1)
    write_lines(agent / "sessions" / "2026" / "a.jsonl", codex_session("t0", SPAWN * 2))
    write_lines(agent / "sessions" / "2026" / "b.jsonl", codex_session("t1", SPAWN))
    write_lines(agent / "codex.txt", [THREAD, command("1", "ls")])
    one = in_trial(tmp_path)
    assert (len(one.messages), one.messages[1].content, keys_of(one, [], 1)) == (5, "Go", keys)
    assert len(read_with(READER, agent)[0]) == 1
    write_lines(agent / "codex.txt", [THREAD, *QUOTA])
    assert keys_of(in_trial(tmp_path), [], 1)[1] == keys[1]


@pytest.mark.parametrize("has_trajectory", [False, True])
@pytest.mark.parametrize(
    ("events", "error", "limit"),
    [
        ([THREAD, *QUOTA], "codex stopped on an error: No quota.", None),
        ([THREAD, command("1", "ls"), *QUOTA], "codex stopped on an error: No quota.", None),
        ([THREAD, *QUOTA, command("1", "ls")], None, None),
        ([THREAD, command("1", "ls", "Quota exceeded"), RETRY], None, None),
        (
            [INIT, NO_KEY, END | {"is_error": True}],
            "claude-code stopped on an error: Invalid API key",
            None,
        ),
        ([INIT, NO_KEY, reply("m", text("Hi")), END], None, None),
        ([INIT, reply("m", text("Hi")), NO_KEY | {"parent_tool_use_id": "a"}], None, None),
        ([INIT, END | {"subtype": "error_max_turns", "is_error": True}], None, "turn"),
    ],
)
def test_only_an_error_that_ends_the_work_is_the_trials(
    tmp_path, has_trajectory, events, error, limit
):
    write_lines(trial(tmp_path) / "printed.txt", events)
    if has_trajectory:
        write_json(tmp_path / "agent" / "trajectory.json", {"steps": [{"source": "agent"}]})
    one = in_trial(tmp_path)
    assert (one.error, one.limit, one.score) == (error, limit, 0)


def test_time_that_ran_out_on_refused_requests_is_no_limit(tmp_path):
    agent = trial(tmp_path, exception_info={"exception_type": "AgentTimeoutError"})
    write_lines(agent / "codex.txt", [THREAD, RETRY])
    one = in_trial(tmp_path)
    assert one.limit is None and one.error.endswith("(429)\nAgentTimeoutError")


def test_an_error_that_harbor_took_for_a_reply(tmp_path):
    step = {"source": "agent", "model_name": "<synthetic>", "message": "Credit balance is too low"}
    write_json(trial(tmp_path) / "trajectory.json", {"steps": [step]})
    assert in_trial(tmp_path).error.endswith(": Credit balance is too low")


@pytest.mark.parametrize(
    ("printed", "is_error"),
    [
        ("Starting\nlitellm.RateLimitError: You exceeded your current quota\n", True),
        ("RateLimitError: slow down. Retrying in 4s\n", False),
        ("RateLimitError: slow down\n$ ls\na\nb\n", False),
        ("I added a handler for RateLimitError.\n", False),
    ],
)
def test_another_agents_last_words(tmp_path, printed, is_error):
    (agent := trial(tmp_path)).mkdir()
    (agent / "other.txt").write_text(printed)
    assert bool(in_trial(tmp_path).error) is is_error
