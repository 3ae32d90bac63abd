import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.db.diagnosis import given_answer
from rollscope.db.diagnosis.given_answer import extract_object

KEYS = {"tax", "net"}
JSON = '{"tax": 1, "net": 2}'
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)


@pytest.mark.parametrize(
    ("text", "shape", "flaw"),
    [
        (f"\n {JSON}\n", "object", None),
        (f"```json\n{JSON}\n```", "fenced", "a code fence around the JSON"),
        (f"~~~\n{JSON}\n~~~", "fenced", "a code fence around the JSON"),
        (f"```json\n{JSON}", "fenced", "a code fence around the JSON"),
        (f"Here:\n```\n{JSON}\n```", "fenced", "a code fence and text around the JSON"),
        (f"Here: {JSON}", "surrounded", "text before the JSON"),
        (f"{JSON} Done.", "surrounded", "text after the JSON"),
        (f"So {JSON}.", "surrounded", "text before and after the JSON"),
        (f"```\n1 + 1\n```\nThat gives\n{JSON}", "surrounded", "text before the JSON"),
        (f'<think>{{"tax": 9}}</think>{JSON}', "surrounded", "a <think> block before the JSON"),
        (f"hmm</think>\n{JSON}", "surrounded", "a <think> block before the JSON"),
        (f'Not {{"tax": 9, "net": 9}} but {JSON}', "surrounded", "text before the JSON"),
        (f'{JSON} from {{"rate": 3}}', "surrounded", "text after the JSON"),
        (f'With {{x}}, {{"a" b}} and 5" nails: {JSON}', "surrounded", "text before the JSON"),
    ],
)
def test_the_object_is_found_and_its_wrapping_named(text, shape, flaw):
    found = extract_object(text, KEYS)
    assert (found.shape, found.flaw, found.value) == (shape, flaw, {"tax": 1, "net": 2})


@pytest.mark.parametrize(
    ("text", "flaw"),
    [
        ("The tax is 1.", "the reply holds no JSON object"),
        ('{"tax": 1, "net": "2', "the JSON is cut off"),
        ('{"tax": 1, "net": tru', "the JSON is cut off"),
        (f'{{"result": {JSON}, "note', "the JSON is cut off"),
        (f'Draft: {JSON}\nFinal: {{"tax": 1, "net":', "the JSON is cut off"),
        ("{'tax': 1}", "the JSON breaks near {'tax': 1}"),
        ('{"tax": 1,}', 'the JSON breaks near {"tax": 1,}'),
        (f"[{JSON}]", "the JSON is a list, not an object"),
        (json.dumps(JSON), "the JSON is a string, not an object"),
        ('The tool sent {"id": 3} and no more.', "the reply holds no JSON object with an expected"),
    ],
)
def test_what_is_not_an_object_is_invalid(text, flaw):
    found = extract_object(text, KEYS)
    assert (found.shape, found.value) == ("invalid", None)
    assert found.flaw.startswith(flaw)


@pytest.mark.parametrize("text", ["", " \n", f"<think>{JSON}", f"<think>{JSON}</think>\n"])
def test_thinking_alone_is_no_answer(text):
    assert extract_object(text, KEYS).shape == "none"


def test_a_think_tag_inside_the_json_is_part_of_it():
    found = extract_object('So: {"tax": "</think>", "net": 2}', KEYS)
    assert found.value == {"tax": "</think>", "net": 2}


@pytest.mark.parametrize("unit", ["{", '{"', '{"a":', '{"a":1,}', "{ ", "{a", "`", "[", "{}"])
def test_hostile_text_is_read_a_bounded_number_of_times(unit, monkeypatch):
    scan, passed_over = given_answer._scan, []

    def counting(text, start):
        passed_over.append(len(text))
        value, end = scan(text, start)
        passed_over[-1] = end - start
        return value, end

    monkeypatch.setattr(given_answer, "_scan", counting)
    text = unit * 20_000
    assert not extract_object(text, KEYS).value
    assert sum(passed_over) <= 60 * len(text)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
objects = st.fixed_dictionaries({"tax": values, "net": values})
prose = st.text("ab \n.:\"'}]", max_size=20).map(lambda text: f"So{text}.")


@seeded
@given(objects, prose, prose, st.sampled_from([None, 2]))
def test_any_object_is_recovered_from_any_wrapping(value, before, after, indent):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    for shape, reply in [
        ("object", text),
        ("fenced", f"{before}\n```json\n{text}\n```"),
        ("surrounded", f"{before}\n{text}\n{after}"),
        ("surrounded", f"<think>{before}</think>{text}"),
    ]:
        found = extract_object(reply, KEYS)
        assert (found.shape, found.value) == (shape, value)


@seeded
@given(objects, st.data())
def test_an_object_that_is_cut_off_is_never_an_answer(value, data):
    text = json.dumps(value)
    assert extract_object(text[: data.draw(st.integers(1, len(text) - 1))], KEYS).shape == "invalid"


@seeded
@given(st.lists(st.sampled_from([*'{}[]":,\\ 1\n', '"tax"', "```", "<think>", "</think>"])))
def test_the_shape_is_object_just_where_the_whole_text_is_one(pieces):
    text, whole = "".join(pieces), None
    with suppress(ValueError):
        whole = json.loads(text)
    assert (extract_object(text, KEYS).shape == "object") == isinstance(whole, dict)
