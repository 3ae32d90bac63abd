"""The tools, solver and grader against the fifteen published rollouts."""

import json
from collections import defaultdict

import msgspec
import pytest

from rollscope.db.readers.tables.reader import READER
from rollscope.db.transcript import pair_calls
from rollscope.sample_runs.case import Case, RateRow
from rollscope.sample_runs.grader import grade
from rollscope.sample_runs.payroll_tools import answer_call
from rollscope.sample_runs.solver import solve
from support import CORPUS, needs_corpus, read_with

pytestmark = needs_corpus


@pytest.fixture(scope="module")
def rollouts():
    return read_with(READER, CORPUS / "native" / "payroll-pages")[0]


@pytest.fixture(scope="module")
def cases(rollouts):
    """Each task's case, put together from what its tools gave away."""
    cases = defaultdict(lambda: Case("", {}, {}))
    for rollout in rollouts:
        case = cases[rollout.task]
        case.asked = rollout.expected.get("field")
        for exchange in pair_calls(rollout.messages):
            result = json.loads(exchange.result)
            if exchange.call.name == "list_documents":
                case.id = result[0]["id"].partition("-")[0]
            elif exchange.call.name == "read_document":
                case.record = result["record"]
            elif exchange.call.name == "lookup_reference":
                case.rows[result["reference"]] = msgspec.convert(result, RateRow)
    return cases


def test_every_call_replays(rollouts, cases):
    calls = [(it.task, exchange) for it in rollouts for exchange in pair_calls(it.messages)]
    assert len(calls) == 60
    for task, exchange in calls:
        ours = answer_call(cases[task], exchange.call)
        assert json.loads(ours.content) == json.loads(exchange.result)


def test_the_solver_gives_the_expected_answers(rollouts, cases):
    assert len(cases) == 5
    for rollout in rollouts:
        assert list(solve(cases[rollout.task]).items()) == list(rollout.expected.items())


def test_the_grader_gives_the_published_grades(rollouts):
    assert len(rollouts) == 15
    for rollout in rollouts:
        ours = grade(rollout.messages[-1].content, rollout.expected)
        assert ours.status == rollout.status
        assert ours.components[:4] == rollout.components[:4]
        assert len(ours.components) == len(rollout.components)
        if len(ours.components) == 4:
            assert ours.score == rollout.score
