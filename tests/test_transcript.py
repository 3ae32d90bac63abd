import pytest

from rollscope.db.rollout import Message, ToolCall
from rollscope.db.transcript import call_text, is_tool_error, pair_calls, steps_of


def turn(*ids):
    return Message("assistant", calls=tuple(ToolCall("f", "{}", id) for id in ids))


def result(text, id=None):
    return Message("tool", text, call_id=id)


@pytest.mark.parametrize(
    ("messages", "results"),
    [
        ([turn("a", "b"), result("B", "b"), result("A", "a")], ["A", "B"]),
        ([turn(None, None), result("A"), result("B")], ["A", "B"]),
        ([turn("a", "a"), result("A", "a"), result("B", "a")], ["A", "B"]),
        ([turn("a"), turn("a"), result("B", "a")], [None, "B"]),
        ([turn("a", "b"), result("A", "a"), result("B")], ["A", "B"]),
        ([turn(None), result("A", "unheard of")], ["A"]),
        ([turn("a"), result("A", "unheard of")], [None]),
    ],
)
def test_each_call_gets_its_own_result(messages, results):
    assert [exchange.result for exchange in pair_calls(messages)] == results


def test_steps_number_the_turns_and_keep_a_result_that_answers_nothing():
    messages = [Message("user"), turn("a"), result("A", "a"), result("stray"), Message("assistant")]
    steps = [(step.position, step.number, len(step.exchanges)) for step in steps_of(messages)]
    assert steps == [(0, None, 0), (1, 1, 1), (3, None, 0), (4, 2, 0)]


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("Error: no such user", True),
        ("Traceback (most recent call last):", True),
        ("KeyError: 'a'", True),
        ('{"error": "denied"}', True),
        ('{"error": null, "value": 1}', False),
        ("{'error': 'no such tool'}", True),
        ("{'error': None, 'value': 1}", False),
        ("Error rate: 3%", False),
        ("No error was found", False),
    ],
)
def test_an_error_is_judged_by_its_text_only_without_a_flag(text, is_error):
    assert is_tool_error(result(text)) is is_error
    assert is_tool_error(Message("tool", text, is_error=not is_error)) is not is_error


def test_a_call_reads_without_json_escapes():
    assert call_text(ToolCall("f", r'{"a": "caf\u00e9", "b": [1]}')) == 'f(a="café", b=[1])'
    assert call_text(ToolCall("f", '{"a": ')) == 'f({"a": )'
