import pytest

from rollscope.db.jsontext import encode
from rollscope.db.rollout import Check, Message, ToolCall

DEED = [Message("assistant", calls=(ToolCall("edit"),)), Message("tool", "ok")]


@pytest.mark.parametrize(
    ("expected", "reply"),
    [
        ({"x": "198.58"}, '{"x": "198.57"}'),
        ({"x": "clarify"}, '{"x": "calculate"}'),
        ({"x": ["R1", "R7"]}, '{"x": ["R1"]}'),
        ({"x": 1, "y": 2}, '{"x": 1}'),
        ("42", "43"),
        ("B", "C"),
    ],
)
def test_a_plain_difference_tells_against_a_pass(diagnosed, expected, reply):
    assert diagnosed(expected, reply, status="passed").all_match is False


@pytest.mark.parametrize(
    ("expected", "reply"),
    [
        ({"x": "3.14159"}, '{"x": 3.14}'),
        ({"x": "clarify"}, '{"x": "CLARIFY"}'),
        ({"x": "New York"}, '{"x": "NYC"}'),
        ({"x": "2026-01-05"}, '{"x": "5 Jan 2026"}'),
        ({"x": [1, 2]}, '{"x": [2, 1]}'),
        ({"x": [{"a": 1}, {"a": 2}]}, '{"x": [{"a": 2}, {"a": 1}]}'),
        ({"x": 1, "y": None}, '{"x": 1}'),
        ({"tests": ["f(1) == 2"]}, '{"code": "f = abs"}'),
        ({"tests": ["f(1) == 2"]}, "def f(x): ..."),
        ("0.5", "50%"),
        ("0.5", "1/2"),
        ("Yes", "True"),
        ("42", "First answer: 41"),
        ("Oslo", "The capital of Norway was once called Christiania."),
    ],
)
def test_what_a_fair_grader_may_accept_does_not(diagnosed, expected, reply):
    diagnosis = diagnosed(expected, reply, status="passed")
    assert diagnosis.all_match is None
    assert False not in [field.matches for field in diagnosis.fields]


def test_a_pass_by_a_lowered_threshold_is_not_the_graders_doing(diagnosed):
    assert diagnosed("42", "43", status="passed", score=0.6, pass_at=0.5).all_match is None


def test_a_right_answer_tells_against_a_failure_only_if_nothing_else_explains_it(diagnosed):
    right = {"x": 1}, '{"x": 1}'
    assert diagnosed(*right).all_match is True
    assert diagnosed("42", "42").all_match is True
    assert diagnosed(*right, limit="time").all_match is None
    assert diagnosed(*right, error="the grader crashed").all_match is None
    assert diagnosed(*right, checks=[Check("tests", matches=False)]).all_match is None
    assert diagnosed(None, "Done.", checks=[Check("book", matches=True)]).all_match is None
    assert diagnosed("42", "Answer: 42").all_match is None
    assert diagnosed({"x": 1, "why": "It is the only one."}, '{"x":1,"why":"So"}').all_match is None


def test_the_answer_key_covers_all_that_was_said(diagnosed):
    key = diagnosed("4", "It is 5", answer="5").answer_key
    assert key is not None
    assert key == diagnosed("4", "It is 5", answer="5", status="passed").answer_key
    assert key != diagnosed("4", "I say 5", answer="5").answer_key
    assert key != diagnosed("4", "It is 3", "It is 5", answer="5").answer_key


def test_there_is_no_answer_key_where_more_than_words_is_scored(diagnosed):
    assert diagnosed(None, DEED, "Done.").answer_key is None
    assert diagnosed("4", "4", checks=[Check("fast", subject="latency")]).answer_key is None
    assert diagnosed("4", "4", limit="token").answer_key is None
    assert diagnosed("4", "").answer_key is None


def test_the_value_key_ignores_how_values_are_written(diagnosed):
    def key(**answer):
        return diagnosed({"x": 1, "clauses": ["R1"]}, encode(answer)).value_key

    assert key(x=2, clauses=["R2", "R3"]) == key(clauses=["R3", "R2"], x="2.0", note="hi")
    assert key(x=2, clauses=["R1"]) != key(x=3, clauses=["R1"])
    assert key(other=1) is None
    assert diagnosed("Oslo", "I am afraid that I cannot help with that.").value_key is None
