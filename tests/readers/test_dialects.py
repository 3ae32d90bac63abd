import json
from copy import deepcopy
from pathlib import Path

import pytest

from rollscope.db.diagnosis.given_answer import last_reply
from rollscope.db.readers.dialects import rewrite
from rollscope.db.readers.messages import amend, first_reading, lift_text_calls, to_messages
from rollscope.db.readers.tables.reader import READER
from rollscope.db.readers.values import content_name
from rollscope.db.rollout import ToolCall
from rollscope.db.transcript import pair_calls
from support import read_with, write_lines

LINES = (Path(__file__).parents[1] / "fixtures/dialects.jsonl").read_text().splitlines()
SAMPLES = {row["task"]: row["messages"] for row in map(json.loads, LINES)}
SEARCH = {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "x"}}
REFUSAL = {"role": "assistant", "content": "", "refusal": "No"}


def said(text, **more):
    return {"type": "message", "role": "assistant", "content": text, **more}


def model(*parts):
    return {"role": "model", "parts": list(parts)}


def blocks(*parts, **more):
    return {"role": "assistant", "content": list(parts), **more}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def gist(items):
    """The final answer, the reasoning, and each call's name, result and failure."""
    messages = to_messages(items, "assistant")
    reply = last_reply(messages)
    calls = [(it.call.name, it.result, it.is_error) for it in pair_calls(messages)]
    thoughts = "|".join(message.reasoning for message in messages if message.reasoning)
    return reply.text if reply.is_final else None, thoughts, calls


def own_text(messages):
    return "".join(message.own_text for message in messages)


@pytest.mark.parametrize(
    ("name", "answer", "reasoning", "calls"),
    [
        ("gemini", "4", "secret plan|I think 5", [("f", '{"error":"x"}', True)]),
        ("details", "4", "two and two", []),
        ("custom", "ok", "", [("run_sql", "1", False)]),
        ("refusal", "I cannot help", "", []),
        (
            "resp",
            "4",
            "",
            [
                ("local_shell_call", "a.txt", False),
                ("apply_patch_call", "no such file", True),
                ("shell_call", "boom\n[exit code 1]", True),
                ("image_generation_call", "[image]", False),
                ("web_search_call", "", False),
            ],
        ),
        ("anth", "Paris is the capital.", "", [("web_search", "max_uses_exceeded", True)]),
        ("lc", "x", "", [("f", "bad", True)]),
    ],
)
def test_each_providers_shapes(name, answer, reasoning, calls):
    items = deepcopy(SAMPLES[name])
    assert gist(items) == (answer, reasoning, calls)
    assert items == SAMPLES[name]


FIRST_TEXTS = {
    "gemini": 'secret plan\n{"functionCall":{"name":"f","args":{"a":1}}}I think 5\n4',
    "details": "4",
    "custom": "?ok",
    "refusal": "",
    "resp": 'local_shell_call{"call_id":"c1","action":{"type":"exec","command":["ls"]}}'
    'apply_patch_call{"call_id":"c2","operation":{"type":"delete_file","path":"x"}}'
    'shell_call{"call_id":"c3","action":{"commands":["false"]}}'
    'Checking.\n4image_generation_call{"result":"' + SAMPLES["resp"][7]["result"] + '"}'
    'web_search_call{"action":{"type":"search","query":"x"}}',
    "anth": 'Let me search.\nParis\n is the capital.web_search{"query":"x"}',
    "lc": "f{}x",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_keys_rest_on_the_first_releases_text(name):
    assert own_text(to_messages(SAMPLES[name])) == FIRST_TEXTS[name]


def test_the_first_text_outlives_joining_and_amending():
    def shout(reading):
        for message in reading:
            message.content = message.content.upper()

    messages = to_messages(SAMPLES["anth"]) + to_messages("a", "assistant") + to_messages(REFUSAL)
    assert own_text(messages) == FIRST_TEXTS["anth"] + "a"
    amend(messages, shout)
    assert own_text(messages) == 'LET ME SEARCH.\nPARIS\n IS THE CAPITAL.web_search{"query":"x"}A'
    assert [messages[-1].content, first_reading(messages)[-1].content] == ["NO", ""]


def test_calls_lifted_from_text_are_those_of_the_first_reading():
    messages = to_messages([model({"text": "hm", "thought": True}, {"text": "ls"})])
    lift_text_calls(messages, lambda words: ToolCall("sh", words), lambda words: words)
    assert messages[0].calls == (ToolCall("sh", "ls"),)
    assert own_text(messages) == "hm\nlsshhm\nls"


def test_a_rows_key_and_task_rest_on_the_first_reading(tmp_path):
    asked = [{"type": "human", "data": {"content": question}} for question in "ab"]
    rows = [{"messages": [it, SEARCH], "completion": "4", "score": 1} for it in asked]
    rollouts, _ = read_with(READER, write_lines(tmp_path / "a.jsonl", rows))
    assert [m.content for m in rollouts[0].messages] == ["a", "", "", "4"]
    assert own_text(rollouts[0].messages) == 'web_search_call{"action":{"query":"x"}}'
    assert [(it.task, it.other_name) for it in rollouts] == [
        (content_name([""]), content_name([[question], None])) for question in "ab"
    ]


def test_ordinary_messages_are_read_once():
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    chat = [
        {"role": "user", "content": [text("a"), text("b")]},
        {"role": "assistant", "content": None, "refusal": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "4"},
        said([{"type": "output_text", "text": "4"}]),
    ]
    assert rewrite(chat, "user") is None


def test_gemini_results_pair_by_name_in_the_sdks_spelling():
    blank = {"text": None, "thought": None, "function_call": None, "function_response": None}
    calls = [blank | {"function_call": {"name": name, "id": None}} for name in "fg"]
    replies = [
        blank | {"function_response": {"name": "g", "response": {"ok": 1, "error": "no"}}},
        blank | {"function_response": {"name": "f", "response": {"output": 2}}},
    ]
    assert gist([model(*calls), {"role": "tool", "parts": replies}])[2] == [
        ("f", '{"output":2}', False),
        ("g", '{"ok":1,"error":"no"}', True),
    ]


@pytest.mark.parametrize(
    ("items", "call"),
    [
        (
            {
                "candidates": [
                    {
                        "content": model(
                            {"executableCode": {"language": "PYTHON", "code": "1/0"}},
                            {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "no"}},
                            {"text": "4"},
                        )
                    }
                ]
            },
            ("code_execution", "no", True),
        ),
        (
            blocks({"type": "tool_use", "id": "w", "name": "web", "result": "pages"}, text("4")),
            ("web", "pages", False),
        ),
        (
            blocks(
                {"type": "server_tool_use", "id": "s", "name": "bash", "input": {}},
                {
                    "type": "bash_code_execution_tool_result",
                    "tool_use_id": "s",
                    "content": {"stdout": "", "stderr": "no", "return_code": 2},
                },
                text("4"),
            ),
            ("bash", "no\n[exit code 2]", True),
        ),
        (
            {"object": "response", "output": [SEARCH | {"status": "failed"}, said("4")]},
            ("web_search_call", "", True),
        ),
        ([SEARCH | {"status": None}, said("4")], ("web_search_call", None, False)),
        (
            [
                {"type": "mcp_list_tools", "server_label": "s", "tools": [{"name": "f"}]},
                {"type": "code_interpreter_call", "outputs": [{"type": "logs", "logs": "4\n"}]},
                said("4"),
            ],
            ("code_interpreter_call", "4", False),
        ),
    ],
)
def test_text_after_a_tool_that_the_provider_ran_is_the_answer(items, call):
    assert gist(items) == ("4", "", [call])


def test_outputs_pair_by_either_id_and_hold_no_bytes():
    screen = {"type": "computer_screenshot", "image_url": "data:image/png;base64,AAAA"}
    items = [
        {"type": "computer_call", "id": "i", "call_id": "a"},
        {"type": "shell_call", "call_id": "b"},
        {
            "type": "shell_call_output",
            "id": "b",
            "output": [{"stdout": "", "outcome": {"type": "timeout"}}],
        },
        {"type": "computer_call_output", "id": "i", "output": screen},
    ]
    assert gist(items)[2] == [
        ("computer_call", "[image]", False),
        ("shell_call", "[timed out]", True),
    ]


def test_langchains_stored_messages_count_each_call_once():
    use = {"type": "tool_use", "id": "1", "name": "f", "input": {}}
    turn = {
        "content": [use],
        "tool_calls": [{"id": "1", "name": "f", "args": {}}],
        "invalid_tool_calls": [{"id": "2", "name": "g", "args": "{"}],
        "additional_kwargs": {"reasoning_content": "Hm"},
    }
    result = {"content": "Error: none found", "tool_call_id": "1", "status": "success"}
    items = [
        {"type": "ai", "data": turn},
        {"lc": 1, "type": "constructor", "id": ["messages", "ToolMessage"], "kwargs": result},
    ]
    assert gist(items) == (None, "Hm", [("g", None, False), ("f", "Error: none found", False)])


def test_only_cited_blocks_join_without_a_line_break():
    assert gist(blocks(text("a", citations=None), text("b", citations=None)))[0] == "a\nb"
    assert gist(blocks(text("a", citations=None), text("b", citations=[{}])))[0] == "ab"


@pytest.mark.parametrize("key", ["tool_result_is_error", "is_error"])
@pytest.mark.parametrize(("content", "flag"), [("fine", True), ("Error: old news", False)])
def test_atifs_own_flag_decides(key, content, flag):
    step = {"source": "agent", "message": "", "tool_calls": [{"function_name": "f"}]}
    on_result = {"observation": {"results": [{"content": content, "extra": {key: flag}}]}}
    on_step = {"observation": {"results": [{"content": content}]}, "extra": {key: flag}}
    assert gist([step | on_result, step | on_step])[2] == [("f", content, flag)] * 2
