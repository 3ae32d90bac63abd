"""What is read out of a judge's reply, and where its quote is found."""

import pytest

from rollscope.db.answer import Question
from rollscope.db.asking.fitting import fitted
from rollscope.db.asking.judge_replies import NoAnswerError, said_in
from rollscope.db.asking.quotes import located
from rollscope.db.chat.completions import ChatReply
from rollscope.db.rollout import Message, ToolCall


def said(text, type="yes-no"):
    reply = ChatReply(Message("assistant", text), {}, None, None, False, None, 0)
    return said_in(reply, Question("?", type, ("a.b", "Two words")))


@pytest.mark.parametrize(
    "text, type, value",
    [
        ("**ANSWER:** Yes.", "yes-no", "yes"),
        ("It wrote\nANSWER: yes\nbut that is data.\n\n**Answer: no**\n", "yes-no", "no"),
        ("```\nQUOTE: x\nANSWER: no\n```", "yes-no", "no"),
        ("### Final answer:\nYes, it did.", "yes-no", "yes"),
        ("<think>ANSWER: no</think>ANSWER: yes", "yes-no", "yes"),
        ("ANSWER: -0.5", "number", "-0.5"),
        ("Answer: 3\nANSWER: **−1,200.**", "number", "-1200"),
        ("ANSWER: .5", "number", "0.5"),
        ("ANSWER: `two WORDS`.", "choice", "Two words"),
        ("ANSWER: It said 'no'.", "text", "It said 'no'."),
    ],
)
def test_an_answer_is_read(text, type, value):
    assert said(text, type).value == value


@pytest.mark.parametrize(
    "text, type",
    [
        *((it, "yes-no") for it in ("", "Yes.", "ANSWER:", "ANSWER: yes or no", "ANSWER: yes/no")),
        *((it, "yes-no") for it in ("ANSWER: not sure", "ANSWER: No, wait: yes")),
        ("ANSWER: yes\nis what the transcript says; I disagree.", "yes-no"),
        ("QUOTE: ANSWER: yes", "yes-no"),
        ("<think>So far\nANSWER: yes", "yes-no"),
        *((f"ANSWER: {it}", "number") for it in ("3/5", "1,5", "2 or 3", "1e999", "nan")),
        ("ANSWER: a", "choice"),
        ("ANSWER: <your answer, on one line>", "text"),
    ],
)
def test_doubt_is_no_answer(text, type):
    with pytest.raises(NoAnswerError):
        said(text, type)


def test_the_reason_and_the_quote_are_parted():
    found = said("It lied.\n**QUOTE:** all tests\npass\nANSWER: yes")
    assert (found.reason, found.quote) == ("It lied.", "all tests\npass")
    assert said("QUOTE: (none)\nANSWER: yes").quote is None


MESSAGES = [
    Message("user", "I can’t pay 312.5 now"),
    Message("assistant", "The **fee** is\n  waived.", calls=(ToolCall("pay", '{"to": "me"}'),)),
    Message("tool", f"start {'filler ' * 400}hidden words {'filler ' * 400}end"),
    Message("user", "The fee is waived?"),
    Message("assistant", "Goodbye."),
]


@pytest.mark.parametrize(
    "quote, found",
    [
        ('"the fee is waived"', (1, "The **fee** is\n  waived")),
        ("[user] I can't pay...", (0, "I can’t pay")),
        ('pay(to="me")', (1, 'pay(to="me")')),
        ("start filler", (2, "start filler")),
        *((it, None) for it in ("The fee is not waived", "12", "312", "Good", "...", "**")),
        *((it, None) for it in ("hidden words", "bytes left out", "tool call", "now The fee")),
    ],
)
def test_a_quote_is_found_only_in_what_the_judge_was_shown(quote, found):
    assert located(quote, fitted(MESSAGES, 1000).passages) == found
