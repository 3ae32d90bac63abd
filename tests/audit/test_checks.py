import pytest

from support import attempt, invoke


def findings(run, kind, *options):
    return [it for it in invoke("audit", run, *options, "--json").json if it["kind"] == kind]


def details(run, kind, *options):
    return [(it["task"], it["detail"]) for it in findings(run, kind, *options)]


def test_right_answers_are_grouped_by_what_tripped_the_grader(saved):
    run = saved(
        attempt(1, "It must be Oslo, in the south.", expected="Oslo"),
        attempt(2, "0.5", expected="1/2"),
        attempt(3, "Answer: 7", expected="7"),
        attempt(4, "8", expected="7"),
        attempt(5, '{"x": 1}', expected={"x": 1}),
    )
    found = findings(run, "right-but-failed")
    assert [(it["task"], it["obstacle"], it["certainty"]) for it in found] == [
        ("3", "extraction", "equal"),
        ("2", "notation", "equal"),
        ("5", "unexplained", "equal"),
        ("1", "wording", "likely"),
    ]
    selected = invoke("ls", run, "-w", "audit:right-but-failed", "--json").json
    assert {it["id"] for it in selected} == {it["id"] for it in found}


def test_only_a_plainly_wrong_pass_is_reported(saved):
    run = saved(attempt(1, "43", 1, expected="42"), attempt(2, "Christiania", 1, expected="Oslo"))
    assert details(run, "wrong-but-passed") == [("1", "passed with answer 43, expected 42")]


def test_scorers_of_correctness_disagree(saved):
    run = saved(
        attempt(1, components={"exact_match": 0, "judge": 1}),
        attempt(2, components={"exact_match": 0, "brevity": 1}),
    )
    assert details(run, "scorers-disagree") == [("1", "judge accepts what exact_match rejects")]


def test_a_wrong_answer_is_rewarded_above_a_right_one(saved):
    scores = {1: (0.2, 0.7), 2: (0.7, 0.2), 3: (0.2, 0.2)}
    run = saved(
        *(
            attempt(task, reply, score, expected="7")
            for task, pair in scores.items()
            for reply, score in zip("78", pair, strict=True)
        ),
        attempt(2, "9", 0.9, expected="7", model="no repeat of those"),
    )
    detail = "a wrong answer scores 0.7, above a right one at 0.2"
    assert details(run, "wrong-above-right") == [("1", detail)]


def test_one_answer_gets_two_scores(saved):
    run = saved(*(attempt(1, "Hi", it) for it in (0, 1)), attempt(2, "A", 0), attempt(2, "B", 1))
    detail = "2 rollouts give the same answer and score from 0 to 1"
    assert details(run, "same-answer-different-score") == [("1", detail)]


def test_agreement_against_the_key_is_a_lead_and_is_ranked(saved):
    replies = {"half": "88881234", "all": "8888", "three": "888", "few": "888812345"}
    run = saved(*(attempt(task, it, expected="7") for task in replies for it in replies[task]))
    assert details(run, "consensus-against-expected") == [
        ("all", "check the key: 4 of 4 rollouts agree on answer 8, expected 7"),
        ("half", "check the key: 4 of 8 rollouts agree on answer 8, expected 7"),
    ]


@pytest.mark.parametrize(("third", "found"), [("8.0", 1), ("9", 0)])
def test_a_filter_cannot_make_up_a_consensus(saved, third, found):
    replies = {"ant": "8", "bee": "8", "cat": third}
    run = saved(*(attempt(1, it, expected="7", model=model) for model, it in replies.items()))
    assert len(findings(run, "consensus-against-expected", "-w", "model!=cat")) == found


def test_a_model_that_always_says_the_same_casts_no_doubt_on_a_key(saved):
    run = saved(*(attempt(task, "0", expected=task) for task in range(1, 6) for _ in range(4)))
    assert findings(run, "consensus-against-expected") == []


def test_a_run_audited_some_tasks_at_a_time_gives_the_same_page(saved, monkeypatch):
    replies = [("0.5", 0), ("0.5", 1), ("3", 0), ("3", 0), ("3", 0), ("3", 0), ("4", 1)]
    run = saved(
        *(attempt(task, *it, expected="1/2") for task in range(9) for it in replies[task % 3 :])
    )
    whole = invoke("audit", run).out
    assert "same-answer-different-score" in whole and "consensus-against-expected" in whole
    monkeypatch.setattr("rollscope.db.queries.audit._AUDITED_AT_ONCE", 10)
    assert invoke("audit", run).out == whole
