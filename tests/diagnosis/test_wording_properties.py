from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.db.diagnosis.wording.same_words import compare, value_key

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
SYLLABLES = st.sampled_from(["ka", "lo", "be", "zu", "ri", "go"])
words = st.lists(SYLLABLES, min_size=3, max_size=3).map(lambda parts: "".join(parts).title())
names = st.lists(words, min_size=1, max_size=3, unique=True).map(" ".join)
dates = st.dates(date(1000, 1, 1), date(2099, 12, 31))
DATE_FORMATS = st.sampled_from(["%Y-%m-%d", "%B {day}, %Y", "{day} %b %Y", "{day}th of %B %Y"])
RESPELLINGS = [
    str.upper,
    str.lower,
    lambda name: name.replace("e", "é"),
    lambda name: name.replace(" ", "-"),
    lambda name: f"the {name}",
    lambda name: f'"{name}".',
]
PIECES = [
    *"aI1.,-/ \n(\"'²é北ß٣ǆ?",
    "May ",
    " of ",
    "1999",
    "hundred ",
    "not ",
    " or ",
    "```",
    "yes",
]
texts = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def written(day, pattern):
    return day.strftime(pattern.format(day=day.day))


@seeded
@given(names, st.lists(st.sampled_from(RESPELLINGS), max_size=3))
def test_a_respelt_name_is_equal(name, respellings):
    text = name
    for respell in respellings:
        text = respell(text)
    assert compare([name], text).likeness == "equal"
    assert value_key(text) in (value_key(name), None)


@seeded
@given(names, st.sampled_from(["{}n", "T{}", "not {}", "{} or Wend", "{} Wend", "North {}"]))
def test_a_changed_name_is_not_the_answer(name, change):
    assert compare([name], f"It is {name}.").likeness == "likely"
    assert compare([name], f"It is {change.format(name)}.").likeness == "unknown"


@seeded
@given(dates, dates, DATE_FORMATS, DATE_FORMATS)
def test_dates_are_equal_only_on_the_same_day(day, other, one_way, another):
    alias = written(day, one_way)
    assert compare([alias], written(day, another)).likeness == "equal"
    assert compare([alias], written(other, another)).likeness == (
        "equal" if other == day else "different"
    )


@seeded
@given(st.integers(-(10**9), 10**9), st.integers(1, 1000))
def test_numbers_are_equal_only_in_value(number, offset):
    assert compare([str(number)], f"{number:,}").likeness == "equal"
    assert compare([str(number)], f"{number + offset:,}").likeness == "different"


@settings(seeded, max_examples=150)
@given(st.lists(texts, max_size=3), texts, texts)
def test_any_text_is_compared_and_quoted_as_written(aliases, text, question):
    reply = f"{text} {''.join(aliases[:1])} {question}"
    assert compare(aliases, reply, question).words in reply
    assert value_key(text) != ""
