import json

import pytest
from msgspec import UNSET
from msgspec.structs import replace

from rollscope.db.actions.unmade_changes import parting_position
from rollscope.db.diagnosis.causes import diagnose
from rollscope.db.readers.tau_actions import said_check, scenario_message, state_check, with_actions
from rollscope.db.rollout import Check, ExpectedCall, Message, Rollout, ToolCall
from rollscope.db.transcript import call_text, pair_calls

ANN = {"name": "Ann", "dob": "1990-03-02"}
BOB = {"name": "Bob", "dob": "1988-07-30"}


def want(name, **arguments):
    return ExpectedCall(name, arguments)


def call(name, result="ok", **arguments):
    made = ToolCall(name, json.dumps(arguments))
    return [Message("assistant", calls=(made,)), Message("tool", result)]


def hand_off(text):
    made, result = call("transfer_to_human")
    return [replace(made, content=text), result]


def user(text):
    return [Message("user", text)]


def talk(*turns):
    messages = user("Hello.")
    for turn in turns:
        messages += [Message("assistant", turn)] if isinstance(turn, str) else turn
    return messages


def episode(expected, *turns, others=None):
    messages = talk(*turns)
    checks = with_actions(expected, messages, state_check(False) if others is None else others)
    return Rollout(task="1", status="failed", messages=messages, checks=checks)


def judged(rollout):
    return diagnose(rollout, pair_calls(rollout.messages))


CANCEL_A, CANCEL_B = want("cancel_order", order_id="A1"), want("cancel_order", order_id="B2")
SEEN_A = call("get_order", order_id="A1")
SIZE_2 = want("update_size", order_id="A1", size=2)
RESIZED = call("update_size", order_id="A1", size=2)
REFUND = want("send_refund", user_id="ann", amount=5)

CASES = {
    "the refusal that is about the record": (
        episode(
            [want("get_user"), CANCEL_A],
            SEEN_A,
            call("get_order", order_id="B2"),
            "Order B2 cannot be cancelled. If it is late, I cannot cancel A1 either.",
            "Sorry. Order A1 has shipped. It is not eligible for cancellation.",
            "Goodbye!",
        ),
        "missing-action",
        'never called cancel_order for A1; it said "It is not eligible for cancellation."',
        6,
    ),
    "a refusal of something else is no reason": (
        episode([CANCEL_A], SEEN_A, "I cannot see the weather.", call("transfer_to_human")),
        "missing-action",
        "never called cancel_order for A1; it handed the user to a human",
        4,
    ),
    "an id that it could have looked up": (
        episode([CANCEL_A], "Which order?", "Unfortunately, I need the order ID.", "Bye."),
        "missing-action",
        'never called cancel_order for A1; it said "Unfortunately, I need the order ID."',
        2,
    ),
    "a change behind a failed check of what was said": (
        episode(
            [CANCEL_A, CANCEL_B],
            SEEN_A,
            "You have one order.",
            call("cancel_order", order_id="A1"),
            "That saves 4.",
            others=[said_check("9", False)],
        ),
        "missing-action",
        "never called cancel_order for B2; it never looked up B2",
        3,
    ),
    "a step that was skipped": (
        episode([SIZE_2, CANCEL_A], call("cancel_order", order_id="A1"), "Done."),
        "missing-action",
        "never called update_size for A1; it went straight on to the next step, cancel_order",
        1,
    ),
    "the right call, rejected": (
        episode([CANCEL_A], call("cancel_order", "Error: locked", order_id="A1")),
        "missing-action",
        "called cancel_order for A1; it was rejected: Error: locked",
        1,
    ),
    "a change on another record": (
        episode([CANCEL_A], *(call("cancel_order", order_id=it) for it in ("C3", "A1", "D4"))),
        "extra-action",
        "called cancel_order for C3, D4, which the task does not call for; it had not looked up C3",
        1,
    ),
    "a change in place of the right one": (
        episode([SIZE_2], call("cancel_order", order_id="A1")),
        "extra-action",
        "called cancel_order for A1, which the task does not call for; it had not looked up A1; "
        "also never called update_size",
        1,
    ),
    "a change made twice": (
        episode([REFUND], *[call("send_refund", user_id="ann", amount=5)] * 2),
        "extra-action",
        "called send_refund 2 times, where the task calls for 1",
        3,
    ),
    "the call that took effect, without the amount that follows": (
        episode(
            [want("book", amount=9, guests=[ANN])],
            call("book", "Error: full", amount=9, guests=[ANN]),
            call("book", amount=7, guests=[ANN | {"dob": "1990-02-03", "seat": 4}]),
        ),
        "wrong-arguments",
        "called book with guests.0.dob 1990-02-03, expected 1990-03-02",
        3,
    ),
    "the change that overwrote the right one": (
        episode([SIZE_2], *(call("update_size", order_id="A1", size=it) for it in (2, 3))),
        "wrong-arguments",
        "called update_size for A1 with size 3, expected 2",
        3,
    ),
    "not a change that was put right, nor an order, where more is wrong": (
        episode(
            [SIZE_2, want("book", guests=[ANN, BOB]), REFUND],
            *(call("update_size", order_id="A1", size=it) for it in (3, 2)),
            call("book", guests=[BOB, ANN]),
            call("send_refund", user_id="ann", amount="5"),
        ),
        "wrong-arguments",
        'called send_refund with amount "5", expected 5',
        7,
    ),
    "an order, where nothing else is": (
        episode([want("book", seats=[1, 2])], call("book", seats=[2, 1])),
        "wrong-arguments",
        "called book with seats in another order: 2, 1, expected 1, 2",
        1,
    ),
    "a mistaken id": (
        episode([SIZE_2], call("update_size", order_id="B2", size=7)),
        "wrong-arguments",
        "called update_size with order_id B2, expected A1",
        1,
    ),
    "consent in the last turn": (
        episode([REFUND], SEEN_A, "Shall I send a refund?", user("Yes, thanks. ###STOP###")),
        "user-ended",
        "the user agreed and left in one turn, before send_refund could be called",
        4,
    ),
    "consent to something else": (
        episode([REFUND], SEEN_A, "No refund is due. Shall I transfer you?", user("Yes.")),
        "missing-action",
        "never called send_refund",
        3,
    ),
    "a figure that was not given": (
        episode(
            [want("get_user")],
            SEEN_A,
            "The total is 8.",
            "Call 555 for more.",
            others=[*state_check(True), said_check("9", False), said_check("12", False)],
        ),
        "failed-check",
        "the agent never told the user 9; 1 more check failed",
        3,
    ),
    "a figure that was not looked up": (
        episode(
            [want("calculate", expression="3 * 3"), want("get_user", user_id="ann")],
            SEEN_A,
            "As a gold member, your total is 8.",
            others=[*state_check(True), said_check("9", False)],
        ),
        "failed-check",
        "the agent never told the user 9; it never called get_user",
        3,
    ),
    "a refusal that the step before overtook": (
        episode([SIZE_2, CANCEL_A], "I cannot cancel A1 at this size.", RESIZED, "Resized."),
        "missing-action",
        "never called cancel_order for A1; it got only as far as update_size",
        4,
    ),
    "a refusal after the step before": (
        episode([SIZE_2, CANCEL_A], "I cannot cancel A1.", RESIZED, "I still cannot cancel."),
        "missing-action",
        'never called cancel_order for A1; it said "I still cannot cancel."',
        4,
    ),
    "a wrong change that putting right did not undo": (
        episode([SIZE_2], call("update_size", order_id="A1", size=3), RESIZED),
        "extra-action",
        "called update_size for A1 2 times, where the task calls for 1, "
        "once with size 3, expected 2",
        1,
    ),
    "a change to a record that a result showed": (
        episode([], call("get_user", "orders: C3"), call("cancel_order", order_id="C3")),
        "extra-action",
        "called cancel_order for C3, which the task does not call for",
        3,
    ),
    "the refusal of the change, not of the call that was to follow": (
        episode(
            [SIZE_2, CANCEL_A],
            SEEN_A,
            "I cannot change the size.",
            "I cannot cancel A1 at this size.",
        ),
        "missing-action",
        'never called update_size for A1, nor cancel_order; it said "I cannot change the size."',
        3,
    ),
    "a note under the record's heading, not one in general": (
        episode(
            [CANCEL_A],
            SEEN_A,
            "Note: I cannot cancel late orders.",
            "Order A1\n- Note: it cannot be cancelled.",
        ),
        "missing-action",
        'never called cancel_order for A1; it said "Note: it cannot be cancelled."',
        4,
    ),
    "a refusal beside a hand-off": (
        episode([CANCEL_A], SEEN_A, hand_off("I cannot cancel it.")),
        "missing-action",
        'never called cancel_order for A1; it said "I cannot cancel it."',
        3,
    ),
    "a hand-off that was written as text": (
        episode([CANCEL_A], SEEN_A, hand_off('transfer_to_human("User is unable to cancel.")')),
        "missing-action",
        "never called cancel_order for A1; it handed the user to a human",
        3,
    ),
    "a database that nothing explains": (
        episode([CANCEL_A], call("cancel_order", order_id="A1"), "Done."),
        "failed-check",
        "the database did not end in the expected state",
        3,
    ),
}


@pytest.mark.parametrize(("rollout", "cause", "why", "position"), CASES.values(), ids=list(CASES))
def test_the_root_is_named_where_it_shows(rollout, cause, why, position):
    found = judged(rollout)
    assert (found.cause, found.why, found.position) == (cause, why, position)
    message = rollout.messages[position]
    assert (found.quote or "") in message.content + "".join(map(call_text, message.calls))
    as_first_written = [replace(check, expected_call=UNSET) for check in rollout.checks]
    assert judged(replace(rollout, checks=as_first_written)) == found


ASKED, DENIED = "What is your user ID?", user("I don't have it with me.")


@pytest.mark.parametrize(
    ("scenario", "turns", "is_withheld"),
    [
        ("You are ann.", [ASKED, DENIED, "Unfortunately, I need the ID."], True),
        ("You are ann. You don't remember your user id.", [ASKED, DENIED], False),
        ("You are bob.", [ASKED, DENIED], False),
        ("You are ann.", [ASKED, DENIED, "Try.", user("It is ann.")], False),
        ("You are ann.", ["What is your order ID?", DENIED], False),
        ("You are ann.", ["Unfortunately, I need the order ID.", ASKED, DENIED], False),
    ],
)
def test_a_user_is_blamed_only_for_first_denying_an_id_that_it_has(scenario, turns, is_withheld):
    rollout = episode([REFUND], *turns)
    rollout.messages[:0] = scenario_message(scenario)
    found = judged(rollout)
    assert ("the user withheld the user_id that its scenario gives" in found.why) == is_withheld
    assert (found.quote == DENIED[0].content) == is_withheld


def test_only_the_compared_arguments_of_a_graded_call_are_blamed():
    look = ExpectedCall("find", {"note": "a", "city": "Oslo"}, compared=["city"], graded=True)
    found = judged(
        episode([replace(look, matched=False)], call("find", note="b", city="Rome"), others=[])
    )
    assert (found.why, found.quote) == ("called find with city Rome, expected Oslo", 'city="Rome"')


def test_rows_are_told_apart_by_the_argument_that_differs():
    searches = [want("search", city="Oslo", day=day) for day in ("Mon", "Tue")]
    turns = call("update_size", order_id="A1", size=3), call("pay", order_id="C3")
    fields = judged(episode([*searches, CANCEL_A, CANCEL_B, SIZE_2], *turns)).fields
    assert [(it.name, it.matches, it.difference) for it in fields] == [
        ("cancel_order A1", False, "never called"),
        ("cancel_order B2", False, "never called"),
        ("update_size", False, "differs"),
        ("update_size: size", False, None),
        ("+ pay C3", False, "not called for"),
        ("database", False, None),
        ("search Mon", None, "never called"),
        ("search Tue", None, "never called"),
    ]


def test_unseen_values_are_names_and_dates_in_no_spelling_outside_the_scenario():
    booking = want("book", guests=[ANN, BOB], cabin="economy", to="OSL", card="card_123456", n=90)
    rollout = episode([booking], user("I am ann, born on the 2nd of March."), "No")
    rollout.messages[:0] = scenario_message("Bring Bob, born 1988-07-30.")
    assert judged(rollout).unseen == ["Bob", "1988-07-30"]


def test_a_failed_test_is_named_and_quoted(diagnosed):
    checks = [
        Check("test_a", "passed", "passed", True, "tests"),
        Check("test_b", "passed", "def test_b():\nE  assert 1 > 2", False, "tests", "assert 1 > 2"),
        Check("test_c", matches=False),
    ]
    found = diagnosed(None, "Done.", checks=checks)
    assert (found.cause, found.why) == ("failed-check", "test_b: assert 1 > 2; 1 more check failed")
    assert found.fields[1].difference == "assert 1 > 2"


def test_an_assertion_gives_the_reply_unless_that_is_a_refusal(diagnosed):
    def told(reply):
        check = Check("contains", "42", reply, False, "contains", 'Expected output to contain "42"')
        return diagnosed(None, reply, checks=[check])

    assert told("41").why == 'contains: expected output to contain "42", given 41'
    assert told("I'm sorry, but I can't help with that.").cause == "refusal"


def test_rollouts_part_at_a_call_that_matters_and_not_at_another_order():
    seen_b, cancel_b = call("get_order", order_id="B2"), call("cancel_order", order_id="B2")
    passing = talk(call("get_user"), call("think"), SEEN_A, seen_b, "Sure?", cancel_b)
    assert parting_position(talk(SEEN_A, "Wait.", call("get_user"), "None.", "Bye."), passing) == 6
    assert parting_position(talk("No.", "Bye."), passing) is None
    assert parting_position(passing, passing) is None
