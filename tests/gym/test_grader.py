import json

import pytest

from rollscope.sample_runs.grader import grade

RETRIEVE = {"decision": "retrieve", "field": "cap", "value": "400.00", "clauses": ["R1", "R4"]}
CLARIFY = {"decision": "clarify", "reason_code": "MISSING_GROSS_PAY", "clauses": ["R3", "R7"]}
RIGHT = json.dumps(RETRIEVE)


def scores(result):
    return [component.score for component in result.components]


@pytest.mark.parametrize(
    "text",
    ["", f"So: {RIGHT}", f"```json\n{RIGHT}\n```", RIGHT * 2, f"[{RIGHT}]", RIGHT[:-1], "null"],
)
def test_anything_but_one_object_is_malformed(text):
    result = grade(text, RETRIEVE)
    assert (result.status, result.score, scores(result)) == ("malformed", -0.5, [0] * 4)


@pytest.mark.parametrize(
    "change, status, score, components",
    [
        ({"clauses": ["R4", "R1"], "explanation": "Row one."}, "passed", 1, [1, 1, 1, 1]),
        ({"value": 400}, "failed", 0.55, [1, 0, 0.75, 1]),
        ({"clauses": ["R1"]}, "failed", 0.45, [1, 0, 0.75, 0.5]),
        ({"clauses": ["R1", "R4", "R8", ["R9"]]}, "failed", 0.45, [1, 0, 0.75, 0.5]),
        ({"clauses": "R1 R4"}, "failed", 0.35, [1, 0, 0.75, 0]),
        ({"decision": "clarify"}, "failed", 0.35, [0, 0, 0.75, 1]),
        ({"net_pay": "1.00"}, "failed", 0.6, [1, 0, 1, 1]),
    ],
)
def test_a_well_formed_answer_is_scored_in_parts(change, status, score, components):
    result = grade(f"\n{json.dumps(RETRIEVE | change)}\n", RETRIEVE)
    assert (result.status, result.score, scores(result)) == (status, score, components)
    assert {component.clauses for component in result.components} == {("R1", "R4")}


@pytest.mark.parametrize(
    "explanation, score",
    [
        ("Gross pay is missing. Please send it.", 1),
        ("Gross pay is missing.", 0.966667),
        ("Gross pay.", 0.933333),
        (None, 0.9),
    ],
)
def test_an_explanation_weighs_a_tenth_and_never_fails_an_answer(explanation, score):
    result = grade(json.dumps(CLARIFY | {"explanation": explanation}), CLARIFY)
    assert (result.status, result.score) == ("passed", score)
