"""`rollscope gym` against a scripted server on loopback."""

import json
import subprocess
import sys
import threading

import pytest
import typer

from rollscope.db.errors import RollscopeError
from rollscope.db.readers.tables.reader import READER
from rollscope.sample_runs.episode import RULEBOOK
from rollscope.sample_runs.payroll_tasks import make_tasks
from rollscope.tui.commands.gym import gym
from scripted import USAGE, completion, serving
from support import read_with

KEY = "sk-test-0123456789"
EXPECTED = {f"{task.case.id}-payroll": task.expected for task in make_tasks()}


def ending(finish, **choice):
    return 200, {"choices": [{"finish_reason": finish, **choice}], "usage": USAGE}


def calling(name="list_documents", arguments="{}", **message):
    call = {"id": "a", "function": {"name": name, "arguments": arguments}}
    return completion("tool_calls", tool_calls=[call], **message)


def knows_the_answer(request):
    last = request["messages"][-1]
    if last["role"] == "user":
        return calling(reasoning_content="Which case is it?")
    answer = EXPECTED[json.loads(last["content"])[0]["id"]]
    return completion(content=json.dumps(answer | {"explanation": "No month. Which is it?"}))


def in_turn(*replies, then=knows_the_answer):
    waiting = list(replies)
    return lambda request: waiting.pop(0) if waiting else then(request)


@pytest.fixture
def server():
    with serving(knows_the_answer) as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def run(server, out, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    app = typer.Typer()
    app.command()(gym)

    def run(options=""):
        url = server.url
        usual = f"--model m --base-url {url} --tasks 1 --rollouts 1 --concurrency 1 --retries 0"
        app([*usual.split(), "--out", str(out), *options.split()], standalone_mode=False)
        return read_with(READER, out)[0]

    return run


def test_a_run_is_graded_priced_and_readable(run, server, out, capsys):
    rollouts = run("--tasks 6 --rollouts 2 --input-price 2 --output-price 10 --checkpoint 7")
    assert len({(it.task, it.rollout) for it in rollouts}) == len(rollouts) == 12
    assert len({it.category for it in rollouts}) == 4
    assert {(it.model, it.checkpoint, it.status, it.score) for it in rollouts} == {
        ("m", 7, "passed", 1)
    }
    first = rollouts[0]
    assert (first.input_tokens, first.output_tokens, first.cost_usd) == (2000, 100, 0.005)
    assert first.latency_s is not None and first.started_at
    assert [it.rules for it in rollouts] == [RULEBOOK] + [None] * 11
    system, _, said, result = server.requests[1]["messages"]
    assert system == {"role": "system", "content": RULEBOOK}
    assert said["reasoning_content"] == "Which case is it?"
    assert result["tool_call_id"] == said["tool_calls"][0]["id"]
    assert len(server.requests[0]["tools"]) == 4
    printed = capsys.readouterr()
    assert printed.out == "" and "12 passed" in printed.err


def test_rollouts_run_together_up_to_the_bound(run, server):
    barrier, slots = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def in_threes(_):
        if not slots.acquire(blocking=False):
            return 400, "a fourth at once"
        barrier.wait()
        slots.release()
        return completion(content="{}")

    server.script = in_threes
    assert [it.status for it in run("--tasks 6 --concurrency 3")] == ["failed"] * 6


def test_a_request_is_retried(run, server):
    server.script = in_turn((429, "slow down"), (503, "busy"))
    assert run("--retries 2")[0].status == "passed"


@pytest.mark.parametrize(
    "reply, reason",
    [
        ((500, "broken"), "HTTP 500: broken"),
        ((200, "<html>"), "not a chat completion"),
        ((200, {"error": {"message": "no credit"}}), "no credit"),
        ((200, {"choices": []}), "not a chat completion"),
        (ending("stop", text="{}"), "no message"),
        (completion(content=7), "not a chat completion"),
        (completion("error", content="{"), "broke off"),
        (ending("content_filter: PROHIBITED_CONTENT"), "content filter"),
        (ending("stop", native_finish_reason="SAFETY", message={"content": "{}"}), "SAFETY"),
        (ending(None, message={"content": "{"}, error={"message": f"{KEY} lost"}), "[key] lost"),
        ((200, completion(content="{")[1] | {"error": "overloaded"}), "overloaded"),
        (None, "Connection error"),
    ],
)
def test_a_failed_request_is_an_error_that_the_next_run_replaces(run, server, reply, reason):
    server.script = in_turn(reply)
    failed, passed = run("--tasks 2")
    assert (failed.status, failed.score, failed.components) == ("error", None, [])
    assert reason in failed.error
    server.requests.clear()
    again = run("--tasks 2")
    assert [(it.task, it.status) for it in again] == [(passed.task, "passed"), ("1", "passed")]
    assert [it.rules for it in again].count(RULEBOOK) == 1
    assert len(server.requests) == 2


def test_a_finished_run_asks_nothing_more(run, server, out):
    run()
    before = out.read_bytes()
    server.requests.clear()
    run()
    assert (out.read_bytes(), server.requests) == (before, [])


def test_it_gives_up_on_a_failing_endpoint_and_never_repeats_the_key(run, server, out, capsys):
    server.script = lambda _: (401, f"\x1b[2Jwrong key {KEY}")
    with pytest.raises(RollscopeError, match="HTTP 401") as raised:
        run("--tasks 20")
    assert server.keys == {f"Bearer {KEY}"}
    assert len(out.read_text().splitlines()) == 8
    shown = str(raised.value) + capsys.readouterr().err
    assert KEY not in shown + out.read_text() and "\x1b" not in shown


def test_a_key_echoed_in_an_answer_is_hidden(run, server):
    server.script = lambda _: completion(content=f"you sent {KEY}")
    assert run()[0].messages[-1].content == "you sent [key]"


def test_a_local_server_needs_no_key(run, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert run()[0].status == "passed"


def test_limits_are_recorded(run, server):
    server.script = in_turn(completion("length", content='{"decision'), then=lambda _: calling())
    cut, looped = run("--tasks 2 --max-turns 3 --max-tokens 5")
    assert (cut.limit, cut.status) == ("token", "malformed")
    assert (looped.limit, looped.status, len(looped.messages)) == ("turn", "malformed", 8)


@pytest.mark.parametrize(
    "reply",
    [
        completion("model_length", content="{"),
        completion("MAX_TOKENS", content="{"),
        ending("stop", native_finish_reason="model_context_window_exceeded", message={}),
        ending("length"),
    ],
)
def test_running_out_of_tokens_is_a_scored_limit(run, server, reply):
    server.script = in_turn(reply)
    [rollout] = run()
    assert (rollout.limit, rollout.status, rollout.score) == ("token", "malformed", -0.5)


@pytest.mark.parametrize(
    "finish, cause",
    [
        ("content_filter", "content filter"),
        ("content_filter: RECITATION", "content filter"),
        ("SAFETY", "content filter"),
        ("PROHIBITED_CONTENT", "content filter"),
        ("error", "broke off"),
        ("abort", "broke off"),
        ("aborted", "broke off"),
        ("insufficient_system_resource", "broke off"),
        ("OTHER", "broke off"),
    ],
)
def test_a_filtered_or_broken_reply_is_kept_and_priced_but_not_scored(run, server, finish, cause):
    server.script = in_turn(calling(), completion(finish, content='{"deci'))
    rollout, _ = run("--tasks 2 --input-price 2 --output-price 10")
    assert (rollout.status, rollout.score, rollout.limit) == ("error", None, None)
    assert cause in rollout.error and finish in rollout.error
    assert (rollout.messages[-1].content, rollout.cost_usd) == ('{"deci', 0.005)


@pytest.mark.parametrize(
    "reply",
    [
        ending("function_call_filter: MALFORMED_FUNCTION_CALL"),
        ending("error", native_finish_reason="MALFORMED_FUNCTION_CALL", message={"content": ""}),
        completion("repetition", content="so so so"),
        completion("eos", content="No idea."),
        completion(None, content="No idea."),
        completion(refusal="I will not."),
    ],
)
def test_an_end_of_the_models_own_making_is_scored(run, server, reply):
    server.script = in_turn(reply)
    [rollout] = run()
    assert (rollout.status, rollout.score, rollout.limit) == ("malformed", -0.5, None)


def limits_in(request):
    return {name: value for name, value in request.items() if name.startswith("max_")}


def test_the_token_limit_reaches_a_server_that_reads_only_max_tokens(run, server):
    server.script = lambda it: completion("length" if "max_tokens" in it else "stop", content="{")
    [rollout] = run("--max-tokens 5 --temperature 0")
    assert rollout.limit == "token"
    assert [(limits_in(it), it["temperature"]) for it in server.requests] == [
        ({"max_tokens": 5}, 0)
    ]
    assert rollout.metadata == {"temperature": 0, "max_completion_tokens": 5, "max_turns": 10}


def wants_the_new_name(request):
    refusal = {"error": {"message": "max_tokens is unsupported; send max_completion_tokens"}}
    return (400, refusal) if "max_tokens" in request else knows_the_answer(request)


def test_the_token_limit_is_renamed_once_for_a_server_that_asks(run, server):
    server.script = wants_the_new_name
    assert [it.status for it in run("--tasks 2 --max-tokens 5")] == ["passed"] * 2
    sent = [limits_in(it) for it in server.requests]
    assert sent == [{"max_tokens": 5}] + [{"max_completion_tokens": 5}] * 4


def test_rollouts_refused_at_once_all_rename_the_limit(run, server):
    barrier = threading.Barrier(3, timeout=20)

    def together(request):
        if "max_tokens" in request:
            barrier.wait()
        return wants_the_new_name(request)

    server.script = together
    assert [it.status for it in run("--tasks 3 --concurrency 3 --max-tokens 5")] == ["passed"] * 3


@pytest.mark.parametrize(
    "refusals",
    [["max_tokens is too large"], ["max_tokens or max_completion_tokens is too large"] * 2],
)
def test_another_refusal_leaves_the_limits_name(run, server, refusals):
    server.script = in_turn(*((400, it) for it in refusals))
    assert [it.status for it in run("--tasks 2 --max-tokens 5")] == ["error", "passed"]
    assert limits_in(server.requests[-1]) == {"max_tokens": 5}


def details(reasoning):
    return {"completion_tokens_details": {"reasoning_tokens": reasoning}}


@pytest.mark.parametrize(
    "usage, written, cost",
    [
        (details(30) | {"total_tokens": 1050}, 50, 0.0025),
        (details(30) | {"total_tokens": 1080}, 80, 0.0028),
        (details(52) | {"total_tokens": 1050}, 50, 0.0025),
        ({"total_tokens": 1450}, 450, 0.0065),
        ({"total_tokens": 1400, "completion_tokens": None}, 400, 0.006),
        (details(30), 50, 0.0025),
        (details(400), 450, 0.0065),
        ({"reasoning_tokens": 400}, 450, 0.0065),
        ({"total_tokens": 0, "completion_tokens_details": None}, 50, 0.0025),
        (details(30) | {"completion_tokens": None}, None, None),
    ],
)
def test_reasoning_tokens_are_counted_once(run, server, usage, written, cost):
    server.script = in_turn(completion(usage=USAGE | usage, content="{}"))
    [rollout] = run("--input-price 2 --output-price 10")
    assert (rollout.input_tokens, rollout.output_tokens, rollout.cost_usd) == (1000, written, cost)


CALL = {"id": "a", "type": "function", "function": {"name": "list_documents", "arguments": "{ }"}}
SIGNED = {"extra_content": {"google": {"thought_signature": "c2VhbA=="}}}
DETAILS = [
    {"type": "reasoning.summary", "summary": "Hm", "id": None},
    {"type": "reasoning.text", "text": ".", "signature": "c2VhbA=="},
    {"type": "reasoning.encrypted", "data": "c2VhbA=="},
]
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}


@pytest.mark.parametrize(
    "fields, reasoning",
    [
        ({"reasoning_content": ""}, ""),
        ({"reasoning_content": "Hm.", "reasoning": "Hm."}, "Hm."),
        ({"reasoning_details": DETAILS}, "Hm."),
        ({"content": [THINKING, {"type": "text", "text": "Looking."}]}, "Hm."),
        (SIGNED | {"tool_calls": [CALL | SIGNED, CALL | {"id": "b"}]}, ""),
        ({"not_yet_invented": {"seal": "c2VhbA=="}}, ""),
    ],
)
def test_the_assistants_turn_goes_back_whole(run, server, out, fields, reasoning):
    said = {"role": "assistant", "content": "Looking.", "tool_calls": [CALL]} | fields
    server.script = in_turn(completion("tool_calls", **said), calling())
    [rollout] = run()
    assert [it["messages"][2] for it in server.requests[1:]] == [said, said]
    assert (rollout.messages[2].content, rollout.messages[2].reasoning) == ("Looking.", reasoning)
    assert "c2VhbA" not in out.read_text()


def test_null_fields_do_not_go_back(run, server):
    call = CALL | {"type": None, "index": None}
    server.script = in_turn(completion(content=None, refusal=None, tool_calls=[call]))
    run()
    said = server.requests[1]["messages"][2]
    assert said == {"role": "assistant", "content": "", "tool_calls": [CALL]}


def test_rollouts_that_look_alike_each_get_their_own_signature_back(run, server):
    barrier = threading.Barrier(3, timeout=20)

    def signing(request):
        if len(request["messages"]) == 2:
            return calling(extra_content={"seal": barrier.wait()})
        return knows_the_answer(request)

    server.script = signing
    run("--rollouts 3 --concurrency 3")
    seals = [it["messages"][2]["extra_content"]["seal"] for it in server.requests[3:]]
    assert sorted(seals) == [0, 1, 2]


def test_broken_arguments_are_the_models_mistake(run, server):
    server.script = in_turn(calling("calculate", "{oops"), completion(content="{}"))
    [rollout] = run()
    assert rollout.messages[2].calls[0].arguments == "{oops" and rollout.messages[3].is_error
    assert server.requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert rollout.status == "failed"


def test_other_dialects_are_understood_and_missing_usage_is_unknown(run, server):
    call = {"function": {"name": "lookup_reference", "arguments": {"reference": "first-half"}}}
    server.script = in_turn(
        completion(usage=None, tool_calls=[call], reasoning="Hm."),
        completion(content=[{"type": "text", "text": "{}"}]),
    )
    [rollout] = run("--input-price 1 --output-price 1")
    assert "middle_rate" in rollout.messages[3].content and rollout.messages[4].content == "{}"
    assert server.requests[1]["messages"][2]["reasoning"] == "Hm."
    assert (rollout.input_tokens, rollout.cost_usd) == (None, None)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--base-url /v1", "--base-url"),
        ("--base-url http://127.0.0.1:port", "--base-url"),
        ("--input-price 1", "both"),
        ("--temperature inf", "finite"),
        ("--tasks 121", "has 120"),
        ("--key-env ROLLSCOPE_UNSET", "--key-env"),
    ],
)
def test_a_wrong_call_is_refused_before_any_request(run, server, out, options, message):
    with pytest.raises(RollscopeError, match=message):
        run(options)
    assert not server.requests and not out.exists()


def test_a_missing_client_is_explained(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "rollscope.db.chat.client", raising=False)
    with pytest.raises(RollscopeError, match="pip install openai"):
        run()


def test_the_module_is_light():
    code = "import sys, rollscope.tui.commands.gym; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "textual", "openai", "rich.progress"} & set(loaded)
