from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.db.diagnosis.likeness import Match
from rollscope.db.diagnosis.maths.same_value import compare, value_key

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
ACCEPTED = ("equal", "likely")

fractions = st.builds(Fraction, st.integers(-5000, 5000), st.integers(1, 60))
coefficients = st.integers(-9, 9).filter(bool)
PIECES = (
    r"\frac \sqrt \binom { } ( ) [ ] \{ \} | ^ _ ! , : = < \le \ne \pm \cup \in \infty - + * / . 0 "
    r"1 9 0.5 1e999 x n e i \pi \sin \log % ° $ m km^9 °C pm or is \text{ \begin{pmatrix} & \\ "
    r"\end{pmatrix} \overline{3} (a) million ² ½ ٣"
)
noise = st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]), max_size=8).map("".join)


def spellings(number):
    above, below = number.numerator, number.denominator
    whole, rest = divmod(abs(above), below)
    sign = "-" if number < 0 else ""
    return [
        f"{above}/{below}",
        rf"$\dfrac{{{3 * above}}}{{{3 * below}}}$",
        rf"{sign}{whole}\frac{{{rest}}}{{{below}}}",
        rf"x = {above} \cdot {below}^{{-1}}",
        f"{sign}√{above**2} ÷ {below}".replace("-", "−"),
    ]


@seeded
@given(fractions)
def test_spellings_of_a_number_are_equal_and_share_a_key(number):
    first, *others = spellings(number)
    assert {compare(first, other).likeness for other in others} == {"equal"}
    assert {value_key(other) for other in others[:-1]} == {value_key(first)} != {None}


@seeded
@given(fractions, fractions.filter(bool))
def test_another_number_is_never_accepted(number, change):
    for one, other in zip(spellings(number), spellings(number + change)[::-1], strict=True):
        assert compare(one, other).likeness == "different"
        assert value_key(one) != value_key(other)


@seeded
@given(st.integers(1, 10**12), st.sampled_from(["{}", "{:,}", "${:,}", "{} days", "{}.00"]))
def test_a_whole_number_that_is_one_off_is_never_accepted(number, form):
    assert compare(str(number), form.format(number)).likeness in ACCEPTED
    assert compare(str(number), form.format(number + 1)).likeness not in ACCEPTED


@seeded
@given(coefficients, coefficients, coefficients)
def test_polynomials_and_equations_are_compared_by_value(a, b, change):
    factored = f"(x{a:+})(x{b:+})"
    for constant, likeness in ((a * b, "equal"), (a * b + change, "different")):
        expanded = f"x^2{a + b:+}x{constant:+}"
        assert compare(factored, expanded).likeness == likeness
        assert compare(f"y = {factored}", f"2({expanded}) - 2y = 0").likeness == likeness


@seeded
@given(st.lists(fractions, min_size=2, max_size=6, unique=True))
def test_order_matters_in_a_tuple_and_not_in_a_list(numbers):
    forth, back = (", ".join(map(str, each)) for each in (numbers, numbers[::-1]))
    assert compare(forth, rf"\{{{back}\}}").likeness == "equal"
    assert value_key(forth) == value_key(back)
    assert compare(f"({forth})", f"({back})").likeness == "different"
    assert value_key(f"({forth})") != value_key(f"({back})")


@seeded
@given(st.integers(1, 9999), st.sampled_from(["m", "g", "J", "V", "Hz"]))
def test_a_prefix_is_part_of_the_value(number, unit):
    assert compare(f"{number} k{unit}", f"{number * 1000} {unit}").likeness == "equal"
    assert compare(f"{number} k{unit}", f"{number} {unit}").likeness == "different"


@settings(seeded, max_examples=100)
@given(noise | st.text(st.characters(max_codepoint=0x2300), max_size=20), noise)
def test_any_text_is_compared_without_an_error(one, other):
    assert compare(one, other, one).words in other
    assert compare(other, one).words in one
    assert compare(other, other).likeness not in ("different", "close")
    assert value_key(one) != ""


@pytest.mark.parametrize(
    "text",
    [
        "9^{9^{9^9}}",
        "10^{10^{10}}",
        "10000!",
        "((9!)!)!",
        r"\binom{10^{99}}{10^{98}}",
        "(" * 200 + "1" + ")" * 200,
        "{" * 200 + "1" + "}" * 200,
        "-" * 400 + "1",
        "1 " * 500_000,
    ],
    ids=range(9),
)
def test_what_is_too_large_is_left_unknown(text):
    assert compare("2", text).likeness == compare(text, "2").likeness == "unknown"
    assert value_key(text) is None


def test_the_match_names_the_words_and_the_difference():
    assert compare("18", " 19 ") == Match("different", "19", "+1")
    assert compare("$2.50", "2.25") == Match("different", "2.25", "-0.25")
    assert compare("4.16", "4.17") == Match("close", "4.17", "+0.01")
    statement = "The voltage is about 4.17 V in this circuit."
    assert compare("4.17", statement) == Match("likely", "4.17 V", is_mention=True)


@pytest.mark.parametrize(
    ("expected", "answer", "question", "without", "with_question"),
    [
        ("16", "She has 16 eggs to sell", "Her ducks lay 16 eggs.", "likely", "unknown"),
        ("7", "3 boys share 7 pens", "Three boys share some pens.", "unknown", "likely"),
        ("1024", "2^{10}", "Compute $2^{10}$.", "equal", "unknown"),
        ("(x-1)(x+1)", "x^2-1", "Factor the polynomial.", "equal", "unknown"),
        ("1,2,3", "3,2,1", "List them in increasing order.", "equal", "unknown"),
        ("3 m", "3", "A mass m hangs from a spring.", "equal", "unknown"),
        ("0.5", "0.5%", "What percentage is left?", "unknown", "equal"),
        ("2k+1", "2t+1", "Which integers are odd?", "unknown", "likely"),
    ],
)
def test_the_question_can_change_the_verdict(expected, answer, question, without, with_question):
    assert compare(expected, answer).likeness == without
    assert compare(expected, answer, question).likeness == with_question


def test_keys_are_shared_by_equal_values_alone():
    groups = [
        ["0.5", "1/2", r"\frac12", "$0.50", "5e-1"],
        ["0", "-0.0", "0/3"],
        ["1200", "1,200.00", r"1.2\times10^3"],
        [r"\sqrt{8}", "2√2"],
        ["5 m", "500 cm"],
        ["5 cm"],
        ["5"],
        ["005"],
        ["x<2", r"(-\infty, 2)"],
        ["(x+1)^2", "x^2+2x+1"],
    ]
    keys = [{value_key(text) for text in group} for group in groups]
    assert all(len(each) == 1 for each in keys)
    assert len(set.union(*keys) - {None}) == len(groups)
    assert {value_key(text) for text in ("", "B", "Paris", "It is 5", "1914-1918")} == {None}
