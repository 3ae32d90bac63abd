from datetime import datetime

import pytest

from rollscope.db.errors import UnreadableError
from rollscope.db.jsontext import decode, decode_or, encode
from rollscope.db.readers import values


@pytest.mark.parametrize("value", [None, "", "nan", "inf", float("nan"), 10**400, [1], {}, "one"])
def test_what_is_no_finite_number_is_unknown(value):
    assert (values.as_number(value), values.as_integer(value)) == (None, None)


def test_numbers_and_sums():
    assert [values.as_number(value) for value in (" -0.5 ", True, 0)] == [-0.5, 1, 0]
    assert (values.as_integer("3.0"), values.as_integer(1e300)) == (3, None)
    assert (values.total([0.1] * 10), values.total([None, "x"]), values.total([0])) == (1, None, 0)
    assert values.total([1e308, 1e308]) is None


def test_names_do_not_depend_on_how_a_value_was_written():
    assert [values.as_name(value) for value in (7.0, 7.5, "7.0", "")] == ["7", "7.5", "7.0", None]
    assert values.content_name({"a": 1, "b": 2}) == values.content_name({"b": 2, "a": 1})


def test_times_are_utc():
    written = ("1970-01-02T01:00:00+01:00", "1970-01-02", 86400)
    assert {values.as_time(value) for value in written} == {datetime(1970, 1, 2)}
    assert {values.as_time(value) for value in ("Monday", 1e30, None, True)} == {None}


def test_digging_stops_where_the_path_breaks_off():
    value = {"a": [{"b": 0}]}
    assert values.dig(value, "a", -1, "b") == 0
    assert {values.dig(value, *path) for path in (["a", 1], ["a", "b"], ["c", 0])} == {None}


def test_categories_facets_and_counters():
    assert values.category_in({"level": 2, "Subject": "maths", "category": "x" * 99}) == "maths"
    assert values.facets_in({"a": 0, "b": "x" * 999, "c": [], "d": "y"}) == {"a": 0, "d": "y"}
    assert [values.is_counter(n) for n in ("num_turns", "total_reward")] == [True, False]


def test_json_as_python_writes_it():
    text = b'\xef\xbb\xbf{"a": [NaN, -Infinity, 1e999], "\\ud83d": "\\ud83d\\ude00"}'
    assert decode(text) == {"a": [None] * 3, "\ufffd": "😀"}
    assert encode({"é": [1]}) == '{"é":[1]}'
    assert (decode_or("{", "no"), decode_or(3, "no"), decode_or("3")) == ("no", "no", 3)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b'{"a": }', "invalid JSON.*column 7"),
        (b'{"a": 1,\n}', "line 2, column 1"),
        (b'{"a": 1\n', "ends too soon"),
        (b"{}\r{}\r", "carriage return"),
        (b'"\xe9"', "not UTF-8"),
        (b"[" * 100_000 + b"]" * 100_000, "nested too deeply"),
        (b"1" * 5000, "too long"),
    ],
    ids=["syntax", "line", "cut", "returns", "encoding", "depth", "digits"],
)
def test_bad_json_is_named(data, reason):
    with pytest.raises(UnreadableError, match=reason):
        decode(data)
