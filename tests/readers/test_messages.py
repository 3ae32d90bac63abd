import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.db.readers.messages import _read, text_of, to_messages
from rollscope.db.rollout import Message, ToolCall
from rollscope.db.transcript import pair_calls

CALL = {"id": "c", "function": {"name": "add", "arguments": '{"n":2}'}}
ITEMS = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On it"}]},
    {"type": "function_call", "call_id": "c", "name": "add", "arguments": '{"n":2}'},
]
OUTPUT = {"type": "function_call_output", "call_id": "c", "output": "4"}
CHAT = {"role": "assistant", "content": "On it", "reasoning_content": "Hm.", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c", "content": "4"}
DIALECTS = {
    "chat": [CHAT, RESULT],
    "whole chat completion": [{"choices": [{"message": CHAT}]}, RESULT],
    "responses items": [*ITEMS, OUTPUT],
    "whole response": [{"object": "response", "output": ITEMS}, OUTPUT],
    "anthropic": [
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "text", "text": "On it"},
                {"type": "tool_use", "id": "c", "name": "add", "input": {"n": 2}},
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "4"}]},
    ],
    "tau2": [
        {
            "role": "assistant",
            "content": "On it",
            "tool_calls": [{"id": "c", "name": "add", "arguments": {"n": 2}}],
            "raw_data": {"message": {"thinking_blocks": [{"type": "thinking", "thinking": "Hm."}]}},
        },
        {"role": "tool", "tool_messages": [{"id": "c", "content": "4"}]},
    ],
    "atif": [
        {
            "source": "agent",
            "message": "On it",
            "reasoning_content": "Hm.",
            "tool_calls": [{"tool_call_id": "c", "function_name": "add", "arguments": {"n": 2}}],
            "observation": {"results": [{"source_call_id": "c", "content": "4"}]},
        }
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_transcript(dialect):
    assert to_messages(DIALECTS[dialect]) == [
        Message("assistant", "On it", "Hm.", (ToolCall("add", '{"n":2}', "c"),)),
        Message("tool", "4", call_id="c"),
    ]


@pytest.mark.parametrize(
    ("part", "shown"),
    [
        ({"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}, "[image]"),
        ({"type": "image", "source": {"type": "base64", "data": "AAAA"}}, "[image]"),
        ({"type": "image", "source": {"path": "images/1.png"}}, "[image: images/1.png]"),
        ({"inlineData": {"mimeType": "image/png", "data": "AAAA"}}, "[image]"),
        ({"type": "hologram", "depth": 3}, '{"type":"hologram","depth":3}'),
    ],
)
def test_media_become_placeholders_and_unknown_parts_are_shown(part, shown):
    assert text_of([part]) == shown


def test_odd_messages_are_shown():
    odd = [{"role": "critic", "content": "No."}, {"role": "model", "parts": [{"text": "Hi"}]}, 7]
    assert [m.content for m in to_messages(odd)] == ["[critic] No.", "Hi", "7"]


def test_one_screen_follows_the_last_of_its_calls_and_feedback_answers_none():
    calls = [{"tool_call_id": key, "function_name": "type"} for key in "ab"]
    screen, complaint = ({"results": [{"content": text}]} for text in ("$ ls", "Not JSON"))
    messages = to_messages(
        [
            {"source": "agent", "message": "", "tool_calls": calls, "observation": screen},
            {"source": "agent", "message": "oops", "observation": complaint},
        ]
    )
    assert [exchange.result for exchange in pair_calls(messages)] == [None, "$ ls"]
    assert messages[-1] == Message("user", "Not JSON")


def test_a_simulated_users_calls_are_shown_but_not_counted():
    messages = to_messages(
        [
            {"role": "user", "tool_calls": [{"id": "u", "name": "reboot", "arguments": {}}]},
            {"role": "tool", "id": "u", "content": "On", "requestor": "user"},
        ]
    )
    assert [m.content for m in messages] == ["[user's call] reboot({})", "[user's result] On"]
    assert pair_calls(messages) == []


def test_ticks_join_into_utterances_even_where_speakers_overlap():
    speech = [("My ", None), ("phone ", "Go "), ("broke", "on"), (None, None), (None, ", please")]
    ticks = [
        {"tick_id": n, "user_chunk": {"content": user}, "agent_chunk": {"content": agent}}
        for n, (user, agent) in enumerate(speech)
    ]
    ticks.append({"tick_id": 5, "agent_tool_calls": [CALL], "agent_tool_results": [RESULT]})
    messages = to_messages(ticks)
    assert [m.content for m in messages[:2]] == ["My phone broke", "Go on, please"]
    assert [(e.call.name, e.result) for e in pair_calls(messages)] == [("add", "4")]


TEXTS = st.sampled_from(["", "x", None])
CALLS = st.fixed_dictionaries(
    {"function": st.fixed_dictionaries({"name": TEXTS, "arguments": TEXTS})},
    optional={"id": TEXTS, "type": st.just("function")},
)
ITEMS = st.fixed_dictionaries(
    {"role": st.sampled_from(["system", "user", "assistant", "tool"])},
    optional={
        **dict.fromkeys(("content", "reasoning_content", "tool_call_id"), TEXTS),
        "tool_calls": st.none() | st.lists(CALLS, max_size=2),
    },
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(ITEMS)
def test_the_quick_way_for_plain_messages_gives_what_the_core_does(item):
    assert to_messages([item]) == _read([item], "user")
