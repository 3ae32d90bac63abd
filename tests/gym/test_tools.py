import json
import operator
import re
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.db.rollout import ToolCall
from rollscope.sample_runs.calculator import ToolError, calculate
from rollscope.sample_runs.payroll_tasks import make_tasks
from rollscope.sample_runs.payroll_tools import answer_call

OPERATIONS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "min({}, {})": min,
    "max({}, {})": max,
}
numbers = st.decimals(-9999, 9999, places=3).map(lambda it: (f"{it:f}", Fraction(it)))
expressions = st.recursive(
    numbers,
    lambda inner: st.builds(
        lambda form, a, b: (form.format(a[0], b[0]), OPERATIONS[form](a[1], b[1])),
        st.sampled_from(list(OPERATIONS)),
        inner,
        inner,
    ),
    max_leaves=8,
)
PIECES = [*"()+-*/,.= \n#x", "0", "1.5", "9" * 60, "min(", "round(", "if", "not ", "x = ", "**"]


@pytest.mark.parametrize(
    "expression, value",
    [
        ("2400.00 * 0.08", "192.0000"),
        ("0.1 + 0.2", "0.3"),
        ("2 + 3 * -4", "-10"),
        ("round(0.125, 2)", "0.13"),
        ("round(-0.125, 2)", "-0.13"),
        ("round(-0.001, 2)", "0.00"),
        ("round(7, 2)", "7.00"),
        ("100 / 0.1", "1000"),
        ("2 / 3", "0." + "6" * 27 + "7"),
        ("12345678901234567890.12 + .01  # past a float", "12345678901234567890.13"),
    ],
)
def test_values_keep_their_scale(expression, value):
    assert calculate(f"\n  x = {expression}\ny = x") == {"x": value, "y": value}


@pytest.mark.parametrize(
    "program, message",
    [
        ("", "empty"),
        ("1 + 1", "expected name = expression"),
        ("import os", "expected name = expression"),
        ("x = 1\ny = z", "line 2: z is not defined"),
        ("x = 0 / 0", "division by zero"),
        ("x = 7%", "unexpected '%'"),
        ("x = 1e9", "unexpected '1e9'"),
        ("x = 'a'", "unexpected"),
        ("x = 1,000.50", "only numbers"),
        ("x = 9 ** 9", "only numbers"),
        ("x = True", "only numbers"),
        ("x = min.real", "only numbers"),
        ("x = abs(1)", "unknown function abs"),
        ("x = min(1)", "two or more"),
        ("x = round(1)", "round(x, places)"),
        ("x = round(1, 0.5)", "round(x, places)"),
        ("x = 99\n" + "x = x * x\n" * 20, "too many digits"),
        ("x = 0.1\n" + "x = x * x\n" * 20, "too many digits"),
        ("x = " + "(" * 390, "expected name = expression"),
        ("x = " + "1+" * 300 + "1", "longer than"),
        ("x = 1\n" * 61, "at most 60"),
    ],
)
def test_mistakes_are_explained(program, message):
    with pytest.raises(ToolError, match=re.escape(message)):
        calculate(program)


def test_the_deepest_line_that_fits_is_worked_out():
    assert calculate("x=" + "-" * 397 + "1") == {"x": "-1"}


@settings(deadline=None)
@given(expressions)
def test_arithmetic_is_exact(expression):
    text, value = expression
    assert Fraction(calculate(f"x = {text}")["x"]) == value


@settings(deadline=None)
@given(st.decimals(-9999, 9999, places=4), st.integers(0, 3))
def test_rounding_is_to_the_nearest_and_ties_go_outward(number, places):
    rounded = Decimal(calculate(f"x = round({number:f}, {places})")["x"])
    half = Decimal(5).scaleb(-places - 1)
    assert rounded.as_tuple().exponent == -places
    assert abs(rounded - number) <= half and abs(rounded) - abs(number) > -half


@pytest.mark.filterwarnings("error")
@settings(deadline=None, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_short_numbers_or_a_tool_error(text):
    try:
        results = calculate(f"x = {text}")
    except ToolError as error:
        assert str(error)
    else:
        assert all(re.fullmatch(r"-?[\d.]{1,202}", value) for value in results.values())


@pytest.mark.parametrize(
    "name, arguments, message",
    [
        ("search", "{}", "unknown tool"),
        ("calculate", "{oops", "JSON object"),
        ("calculate", '{"program": 1}', "JSON object"),
        ("calculate", '{"program": "x = y"}', "not defined"),
        ("read_document", "", "takes document_id"),
        ("read_document", '{"document_id": "payroll"}', "no document"),
        ("list_documents", '{"case": "1"}', "no arguments"),
        ("lookup_reference", '{"reference": "2026"}', "first-half and second-half"),
    ],
)
def test_a_mistaken_call_gets_an_error_to_read(name, arguments, message):
    reply = answer_call(make_tasks()[0].case, ToolCall(name, arguments, "7"))
    assert (reply.is_error, reply.call_id) == (True, "7")
    assert message in json.loads(reply.content)["error"]
