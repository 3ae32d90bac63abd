import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollscope.db.annotations.labelling import relabel
from rollscope.db.filters.syntax import NAMES, FilterError, parse, quoted
from rollscope.db.ingest.request import Request
from rollscope.db.queries.listing import ids_of
from rollscope.db.queries.selection import Query, Selection
from rollscope.db.readers.source import ReadOptions
from rollscope.db.results import Results
from rollscope.tui.commands.options import Options
from rollscope.tui.commands.requesting import filter_of
from support import attempt, invoke, write_lines

CALL = {"id": "c", "function": {"name": "Calculate", "arguments": '{"sum": "\\u4e03 + 1"}'}}
WITH_TOOLS = [
    {"role": "system", "content": "Be brief."},
    {"role": "assistant", "reasoning_content": "Wait, 100% sure?", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "Access DENIED\nno reference row"},
    {"role": "assistant", "content": '{"net_pay": 2, "tax": 1}'},
]
EXPECTED = {"net_pay": 3, "tax": 1}
# Each row is known by its `run`.
ROWS = [
    attempt(19, 'She said "да"', 1, run="a", model="glm", category="Traps", latency_s=600,
            components={"citations": 1}, started_at="2026-03-01T12:00:00Z",
            metadata={"Difficulty": "Hard", "level": 3, "by": {"team": "x"}, "a.b": "dot"}),
    attempt(19, run="b", model="glm", score=0.967, category="Traps", latency_s=599.5,
            messages=WITH_TOOLS, expected=EXPECTED, started_at="2026-03-02T08:00:00Z",
            components=[{"name": "field accuracy", "score": 0.5, "clauses": ["R7", "R10"]},
                        {"name": "citations", "score": 0, "clauses": ["R2"]},
                        {"name": "form", "score": 1, "clauses": ["R1"]}],
            metadata={"Difficulty": "hardest", "level": 10}),
    attempt(190, '```json\n{"net_pay": 3, "tax": 1}\n```', -0.5, run="c", model="GLM-Air",
            category="Retrieval", expected=EXPECTED, status="malformed"),
    attempt(2, "答案是七 a_b ÉCOLE C:\\new", None, run="d", model="a, b", error="Timeout"),
    attempt(3, "1000 sure, axb", None, run="e", model=None, category="Traps 2"),
]  # fmt: skip


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    request = Request.of([write_lines(folder / "rows.jsonl", ROWS)], ReadOptions())
    results = Results(request, folder / "labels.jsonl")
    with pytest.MonkeyPatch.context() as patch, results.store as store:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        results.update()
        relabel(results.labels, store, ids_of(store, Selection(parse("run=c"))), "Grader-Bug")
        yield store


def matching(store, filter):
    query = Query(store)
    rows = query.rows(f"SELECT run {query.source(Selection(filter))} ORDER BY run")
    return "".join(run for (run,) in rows)


CASES = {
    "": "abcde",
    "model:glm": "abc", "MODEL=Glm": "ab", "model==glm": "ab", "model~glm": "ab", "model~air": "c",
    'model="a, b"': "d", 'model=""': "e", "model:%": "", "model:_": "",
    "task=19": "ab", "task:19": "abc", "task<10": "de", "task=2,task=3": "de",
    "category=Traps,Retrieval": "abc", "category=Traps model:glm score<1": "b",
    "score<1": "bc", "score>=1": "a", "score=-0.5": "c", "score=96.7%": "b", 'score=""': "de",
    "latency_s>=600": "a", "tool_calls>0": "b", "status=error,unscored": "de", "error:time": "d",
    "-score<1": "ade", "-model:glm": "de", "model!=glm": "cde", "-model!=glm": "ab",
    "-category=Traps,Retrieval": "de", "-component.citations<1": "acde", "-tool:calculate": "acde",
    "-meta.difficulty=hard": "bcde", "-is:recovered": "abde", "-sure": "acd",
    "started_at>2026-03-02": "b", "started_at:2026-03-01": "a", "started_at:2026-03-02T08": "b",
    "started_at=2026-03-01T12:00:00": "a", "started_at=2026-03-01T13:00+01:00": "a",
    "component.citations<1": "b", 'component."Field Accuracy"<1': "b", "component.citations=1": "a",
    "component:citations": "b", "component:form": "",
    "meta.difficulty=hard": "a", "meta.difficulty:hard": "ab", "meta.level>5": "b",
    "meta.level=3.0": "a", "meta.by.team=X": "a", "meta.a.b=dot": "a", 'meta.level=""': "cde",
    "tool:calculate": "b", "tool:calc": "", "field:net_pay": "b", "field:tax": "", "field:net": "",
    "clause:r7": "b", "clause:R1": "", "label:grader-bug": "c", "label:grader": "",
    "is:failing": "bcd", "is:flaky": "ab", "is:recovered": "c", "is:labelled": "c", "is:new": "",
    "is:flaky,is:recovered": "abc", "cause=fenced-json": "c", "subject=net_pay": "b",
    'why:"expected 3"': "b", "recovered=true": "c",
    "denied": "b", '"no reference row"': "b", "reference row no": "b", '"row no"': "",
    'reasoning:"wait"': "b", 'result:"denied"': "b", "reasoning:denied": "", "prompt:brief": "b",
    "assistant:net_pay": "bc", "call:calculate": "b", "denied,axb": "be",
    "100%": "b", "a_b": "d", "a.b": "", '"sure?"': "b", '"(["': "", "七": "bd", "école": "d",
    "ДА": "a", r'"said \"да\""': "a", r'"C:\new"': "d",
    "role": "", "content": "", "tool_call_id": "", "u4e03": "", r"\nno": "",
}  # fmt: skip


@pytest.mark.parametrize(("text", "runs"), CASES.items())
def test_terms(store, text, runs):
    assert matching(store, parse(text)) == runs


@pytest.mark.parametrize(
    ("choice", "runs"),
    [
        (Options(model=["GLM"]), "ab"),
        (Options(model=["gl"]), "abc"),
        (Options(model=["a, b", "air"]), "cd"),
        (Options(category=["traps"]), "ab"),
        (Options(category=["trap"]), "abe"),
        (Options(model=["glm"], where=["task=190"]), ""),
    ],
)
def test_a_pick_is_exact_or_else_contained(store, choice, runs):
    assert matching(store, filter_of(choice)) == runs


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("task=1 modle:glm", "`modle:glm`: unknown name modle; did you mean model?"),
        ("mdoe:x", "did you mean mode?"),
        ("latency>3", "did you mean latency_s?"),
        ("https://example", "put it in quotes"),
        ("is:flakey", "did you mean flaky?"),
        ("status=pased", "did you mean passed?"),
        ("score<high", "high is not a number"),
        ("score<nan", "nan is not a number"),
        ("started_at>yesterday", "is not a time"),
        ('model="glm', "not closed"),
        ("model:", "a value is missing"),
        ("tool>3", "write tool:value"),
        ("category=Traps, Retrieval", "with no space"),
        ("model:glm,task=3", "a comma joins values of one name"),
    ],
)
def test_a_mistake_is_explained(text, said):
    with pytest.raises(FilterError) as raised:
        parse(text)
    assert said in str(raised.value)


def test_a_key_that_no_rollout_has_is_a_mistake(tmp_path):
    path = write_lines(tmp_path / "rows.jsonl", ROWS)
    assert "did you mean citations?" in invoke("ls", path, "-w", "component.citation<1").refusal


PIECES = [*"\"\\,-.:=<>~ %*$[('\0\ud800七", "!=", "1", "1e999", "2026-03-01", "flaky", "$p0", "{0}"]
HEADS = st.sampled_from([*NAMES, "meta.level", "meta.*", "component.form", 'meta."', ""])
TERMS = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "-"]),
    HEADS,
    st.sampled_from([":", "=", "~", "<", "!=", ""]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join),
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@seeded
@given(TERMS)
def test_any_term_is_refused_or_splits_the_rollouts_in_two(store, text):
    try:
        filter = parse(text)
        found = matching(store, filter)
    except FilterError:
        return
    assert parse(str(filter)) == filter
    if len(filter.terms) == 1 and not str(filter).startswith("-"):
        assert sorted(found + matching(store, parse(f"-{filter}"))) == list("abcde")


@seeded
@given(st.text(min_size=1))
def test_any_value_can_be_quoted(value):
    [term] = parse(f"model={quoted(value)},{quoted(value)}").terms
    assert term.values == (value, value)


@pytest.mark.parametrize(
    ("where", "is_warned"),
    [
        ("task=1 OR task=2", True),
        ("is:failing and score<1", True),
        ('task=1 "or"', False),
        ("salt and pepper", False),
    ],
)
def test_a_word_that_was_meant_to_join_conditions_gets_a_warning(tmp_path, where, is_warned):
    run = write_lines(tmp_path / "run.jsonl", [attempt(1), attempt(2)])
    assert ("model=a,b for OR" in invoke("ls", run, "-w", where).err) == is_warned
