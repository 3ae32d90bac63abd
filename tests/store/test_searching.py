"""Regular expressions, and the words shown around a match."""

import pytest

from support import attempt, invoke, write_lines


def call(name, arguments, id):
    return {"id": id, "function": {"name": name, "arguments": arguments}}


MESSAGES = [
    {"role": "user", "content": "Book flight HAT170."},
    {
        "role": "assistant",
        "content": "Looking it up",
        "reasoning_content": "Costs $120\nor so",
        "tool_calls": [
            call("find", '{"id": "HAT170"}', "a"),
            call("run", '{"py": "f()\\ng()"}', "b"),
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": "no seats"},
    {"role": "tool", "tool_call_id": "b", "content": "left"},
    {"role": "assistant", "content": "Sorry. " * 30 + "The flight is \x1b[31mFULL, alas. " * 2},
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rows = [attempt(1, messages=MESSAGES), attempt(2), {"task": 3, "score": 0}]
    return write_lines(tmp_path_factory.mktemp("searching") / "run.jsonl", rows)


@pytest.mark.parametrize(
    ("where", "tasks"),
    {
        r're:"hat\d{3}"': "1", r're:"(?-i)hat\d"': "", r'-re:"hat\d{2,3}"': "23",
        r'prompt.re:"^book"': "1", r'assistant.re:"hat\d"': "", r'reasoning.re:"\$\d+"': "1",
        'assistant.re:"^sorry"': "1", 'assistant.re:"up$"': "1", 'assistant.re:"(?s)up.*sorry"': "",
        'result.re:"seats.left"': "", r'result.re:"seats\W*left"': "", 'result.re:"^left$"': "1",
        r'call.re:"^run\("': "1", r'call.re:"170.\)$"': "1", 'call.re:"(?s)find.*run"': "",
        r'call.re:"f\(\)\ng"': "1", 're:"^$"': "", 're:"x*"': "12", 're:"seats","go on"': "12",
    }.items(),
)  # fmt: skip
def test_a_pattern_is_matched_within_one_message_call_or_result(run, where, tasks):
    assert "".join(row["task"] for row in invoke("ls", run, "-w", where, "--json").json) == tasks


@pytest.mark.parametrize(
    ("where", "said"),
    [('re:"(a"', "missing )"), ('re:"a(?=b)"', "RE2"), ("re:a{1,2}", "in quotes"), ("re<3", "re:")],
)
def test_a_bad_pattern_is_explained(run, where, said):
    assert said in invoke("ls", run, "-w", where).refusal


@pytest.mark.parametrize(
    ("where", "shown"),
    [
        ("full", "The flight is ␛[31mFULL, alas."),
        (r'reasoning.re:"\$\d+"', "Costs $120 or so"),
        ("prompt:hat170", "Book flight HAT170."),
        ("hat170", 'find(id="HAT170")'),
    ],
)
def test_ls_shows_the_words_around_a_match(run, where, shown):
    heading, row = invoke("ls", run, "-w", where).out.splitlines()
    excerpt = row[heading.index("match") :]
    assert shown in excerpt and len(excerpt) <= 80


def test_what_is_searched_for_to_leave_out_has_no_match_to_show(run):
    assert "match" not in invoke("ls", run, "--where=-full").out
