"""The files that people's own scripts write: their rows, their score and their names."""

import json
import re
import shlex

import openpyxl
import pytest

from rollscope.db.errors import UnreadableError
from rollscope.db.ingest.request import Request
from rollscope.db.ingest.score_choices import merged, warnings_about
from rollscope.db.readers.copies import repeats_others
from rollscope.db.readers.source import ReadOptions, Scan, Source
from rollscope.db.readers.tables.reader import READER, why_unknown
from rollscope.db.results import Results
from rollscope.db.store.texts import whole_rollouts
from support import invoke, query, read_with, write_json, write_lines

ROWS = [{"id": "q1", "correct": True}, {"id": "q2", "correct": False}]
ASKED = [{"question": "2+2?", "output": "4"}, {"question": "3+3?", "output": "7"}]


def read(folder, value, **options):
    """The rollouts of a JSON file, and all that the user is told."""
    rollouts, (source,) = read_with(READER, write_json(folder / "r.json", value), **options)
    problems = source.problems + warnings_about(merged(source.scores))
    return rollouts, "\n".join(it.reason for it in problems)


def judged(**columns):
    return [row | {k: it[at] for k, it in columns.items()} for at, row in enumerate(ASKED)]


@pytest.mark.parametrize(
    "document",
    [
        {"model": "owl", "report": {"all": {"cases": ROWS}}, "by_kind": [{"kind": "a", "n": 2}]},
        {
            "config": {"model": "owl"},
            "results": {"q1": {"correct": True}, "q2": {"correct": False}},
        },
        {"model_name": "owl", "verdicts": {"q1": True, "q2": False}},
        {"model": "owl", "t": {"columns": ["id", "correct"], "data": [["q1", 1], ["q2", 0]]}},
        {"model": "owl", "ids": ["q1", "q2"], "correct": [True, False]},
        {"model": "owl", "table": {"id": {"0": "q1", "1": "q2"}, "correct": {"0": 1, "1": 0}}},
        {"model": "owl", "eval": {"q1": [{"passed": True}], "q2": [{"passed": False}]}},
        {"model": "owl", "results": ROWS, "failures": ROWS[1:]},
        [{"model": "owl", "accuracy": 0.5, "results": ROWS}],
        {"runs": [{"model": "owl", "accuracy": 0.5, "results": ROWS}]},
    ],
)
def test_rows_are_found_and_take_the_wrappers_model(tmp_path, document):
    path = write_json(tmp_path / "results.json", document)
    write_json(tmp_path / "config.json", {"model": "owl", "stop": [{"name": "end"}]})
    for opened in (path, tmp_path):
        found = [(it.task, it.score, it.model) for it in read_with(READER, opened)[0]]
        assert found == [("q1", 1, "owl"), ("q2", 0, "owl")]


@pytest.mark.parametrize(
    "summary",
    [
        {"owl-7b": {"accuracy": 0.5, "total": 2}, "owl-70b": {"accuracy": 1.0, "total": 2}},
        {"0": {"precision": 0.5, "support": 9}, "1": {"precision": 0.7, "support": 4}},
        {"recall@1": 1.0, "recall@5": 1.0},
        {"accuracy": 0.9, "wrong": [{"id": 4, "correct": False}]},
        {"models": [{"name": "owl", "accuracy": 0.5}, {"name": "wren", "accuracy": 0.7}]},
    ],
)
def test_figures_of_a_whole_run_are_no_rollouts(tmp_path, summary):
    assert read_with(READER, write_json(tmp_path / "r.json", summary))[0] == []


def test_several_lists_are_named_and_one_can_be_chosen(tmp_path):
    document = {"plain": {"results": ROWS}, "hinted": {"results": ROWS[:1]}}
    rollouts, said = read(tmp_path, document)
    assert [it.mode for it in rollouts] == ["plain", "plain", "hinted"]
    assert "plain.results, hinted.results" in said and "--rows plain.results" in said
    rollouts, said = read(tmp_path, document, rows="hinted.results")
    assert (len(rollouts), said) == (1, "")
    with pytest.raises(UnreadableError, match=r"matches nothing.*plain\.results"):
        read(tmp_path, document, rows="plan")


def test_rows_that_are_fewer_than_stated_are_not_taken_for_the_run(tmp_path):
    assert "total is 500" in read(tmp_path, {"total": 500, "examples": ROWS})[1]


@pytest.mark.parametrize(
    "samples",
    [
        {"responses": ["4", "5"], "is_correct": [True, False]},
        {"pass_rate": 0.5, "tries": [{"id": 1, "output": "4", "ok": True},
                                     {"id": 2, "output": "5", "ok": False}]},
    ],
)  # fmt: skip
def test_a_row_may_hold_several_samples(tmp_path, samples):
    (one, other), _ = read(tmp_path, [{"question": "2+2?", "gold": "4"} | samples])
    assert (one.task, one.expected, one.score, other.score) == (other.task, "4", 1, 0)
    assert [it.content for it in other.messages] == ["2+2?", "5"]


@pytest.mark.parametrize(
    "wide",
    [
        {"old_answer": "5", "old_correct": False, "new_answer": "4", "new_correct": True},
        {"pred_old": "5", "pred_new": "4", "f1_old": 0.0, "f1_new": 1.0, "delta": 1.0},
        {"responses": {"old": {"text": "5", "ok": False}, "new": {"text": "4", "ok": True}}},
        {"by": {"old": {"output": "5", "ok": False}, "new": {"output": "4", "ok": True}}},
        {"answers": {"old": "5", "new": "4"}, "judged": {"old": {"score": 0}, "new": {"score": 1}}},
    ],
)
def test_a_row_may_hold_several_systems(tmp_path, wide):
    rows = [{"question": "2+2?", "answer": "4"} | wide]
    rollouts, said = read(tmp_path, rows)
    found = [(it.mode, it.score, it.answer or it.messages[-1].content) for it in rollouts]
    assert found == [("old", 0, "5"), ("new", 1, "4")]
    assert {it.expected for it in rollouts} == {"4"}
    options = re.search(r"each mode: old, new; read one with (.*)", said)[1]
    mapping = tuple(tuple(it.split("=")) for it in shlex.split(options)[1::2])
    (one,), _ = read(tmp_path, rows, mapping=mapping)
    assert (one.mode, one.score, one.messages[-1].content) == (None, 0, "5")


@pytest.mark.parametrize(
    ("columns", "models"),
    [
        ({"gpt-4.1_correct": True, "qwen_correct": False}, ["gpt-4.1", "qwen"]),
        ({"response": "4", "gpt_score": 1, "qwen_score": 0}, [None]),
        ({"answer_relevancy": 0.5, "answer_correctness": 0.5}, [None]),
        ({"true_a": 1, "pred_a": 1, "a_ok": True, "true_b": 2, "pred_b": 3, "b_ok": False}, [None]),
        ({"format_correct": True, "answer_correct": False}, [None]),
        ({"a_answer": "4", "a_f1": 1, "b_answer": "5", "b_f1": 0, "correct": True}, [None]),
        ({"gold_answer": "4", "gold_score": 1, "my_answer": "5", "my_score": 0}, [None]),
    ],
)
def test_systems_are_told_from_judges_and_criteria(tmp_path, columns, models):
    rollouts, _ = read(tmp_path, [{"question": "2+2?"} | columns])
    assert [it.model for it in rollouts] == models


def test_a_csv_may_have_a_long_summary_above_or_no_header(tmp_path):
    summary = "".join(f"Figure {n},{n}\n" for n in range(30))
    (path := tmp_path / "a.csv").write_text(summary + "id,question,output,score\n7,2+2?,4,1\n")
    assert [(it.task, it.score) for it in read_with(READER, path)[0]] == [("7", 1)]
    path.write_text("2+2?,4,True\n3+3?,7,False\n")
    advice = re.search(r" with (--.*)", invoke("ls", path).refusal)[1]
    found = query("select task, score from rollouts order by task", path, *shlex.split(advice))
    assert found == [("2+2?", 1), ("3+3?", 0)]


def test_a_header_that_was_scored_is_no_rollout(tmp_path):
    (tmp_path / "a.csv").write_text("id,gold,output,correct\n1,4,4,1\nid,gold,output,0\n")
    rollouts, (source,) = read_with(READER, tmp_path)
    assert ([it.task for it in rollouts], [it.place for it in source.problems]) == (["1"], ["3"])


def test_a_rows_tests_give_its_score_and_its_cause(tmp_path):
    good, bad = (
        {"name": "adds", "passed": True},
        {"name": "sorts", "passed": False, "error": "slow"},
    )
    rows = [
        {"id": n, "syntax_ok": True, "test_results": tests}
        for n, tests in enumerate([[good], [good, bad], []])
    ]
    path = write_lines(tmp_path / "r.jsonl", rows)
    assert "a guess: test_results.*.passed (mean 0.5)" in invoke("ls", path).err
    found = query("select score, cause, subject from rollouts order by task", path)
    assert found == [(1, None, None), (0, "failed-check", "sorts"), (None, None, None)]


def test_samples_may_lie_under_models_and_tasks(tmp_path):
    tries = [{"code": "a", "passed": True}, {"code": "b", "passed": False}]
    of_model = {"attempts": tries, "pass_rate": 0.5}
    by_task = [{"id": "p1", "prompt": "Sort.", "models": {"owl": of_model, "wren": of_model}}]
    named = {f"p{n}": {f"p{n}_{it['code']}": it for it in tries} for n in (1, 2)}
    for document in (by_task, {"owl": named, "wren": named}):
        found = [(it.mode, it.score) for it in read(tmp_path, document)[0] if it.task == "p1"]
        assert found == [("owl", 1), ("owl", 0), ("wren", 1), ("wren", 0)]


@pytest.mark.parametrize(
    ("reply", "error", "cause"),
    [
        ("x = y", "Traceback:\n  line 1\nNameError: y", ("failed-check", "NameError")),
        ("def f(): pass", "TypeError: f() takes 0", ("failed-check", "TypeError")),
        ("Four.", "Wrong answer", ("failed-check", "Wrong answer")),
        ("Four.", "None", ("unknown", None)),
        ("ERROR: 429 Too Many Requests", None, ("harness-error", None)),
        ("Four.", "TypeError: no len()", ("harness-error", None)),
        ("def f(): pass", "RateLimitError: 429", ("harness-error", None)),
    ],
)
def test_an_error_of_the_models_code_is_not_the_harnesss(tmp_path, reply, error, cause):
    rows = [{"id": 1, "output": reply, "passed": False, "error": error}]
    assert query("select cause, subject from rollouts", write_json(tmp_path / "r.json", rows)) == [
        cause
    ]


def test_a_verdict_beside_a_confidence_decides(tmp_path):
    rows = judged(label=["A", "B"], pred=["A", "A"], score=[0.9, 0.95], correct=[True, False])
    rollouts, said = read(tmp_path, rows)
    assert [(it.expected, it.status) for it in rollouts] == [("A", "passed"), ("B", "failed")]
    assert "--map score=correct" in said


def test_a_task_column_may_hold_a_category(tmp_path):
    rows = [{"task": "sums", "id": n, "question": f"{n}+1?", "correct": True} for n in range(3)]
    rollouts, said = read(tmp_path, rows)
    assert [(it.category, it.task) for it in rollouts] == [("sums", f"sums/{n}") for n in range(3)]
    assert "--map task=task" in said
    assert {it.task for it in read(tmp_path, rows, mapping=(("task", "task"),))[0]} == {"sums"}
    rollouts, said = read(tmp_path, [{k: it[k] for k in ("task", "id", "correct")} for it in rows])
    assert {it.task for it in rollouts} == {"sums"} and "--map task=id" in said


def test_ways_of_running_are_not_pooled_as_repeats(tmp_path):
    rows = [row | {"strategy": way} for way in ("cot", "direct") for row in ROWS]
    assert [it.mode for it in read(tmp_path, rows)[0]] == ["cot", "cot", "direct", "direct"]
    assert [it.mode for it in read(tmp_path, [rows[0], rows[3]])[0]] == [None, None]
    runs = [{"model": "owl", "temperature": it, "details": ROWS[:1]} for it in (0, 1)]
    assert [it.mode for it in read(tmp_path, runs)[0]] == ["temperature=0", "temperature=1"]


def test_lists_of_the_right_and_the_wrong_make_one_run(tmp_path):
    rollouts, _ = read(tmp_path, {"correct": ASKED[:1], "incorrect": ASKED[1:]})
    assert [it.status for it in rollouts] == ["passed", "failed"]


def test_the_turns_of_two_conversations_are_different_tasks(tmp_path):
    turns = [{"user": "Hi", "correct": True}] * 2
    rollouts, _ = read(tmp_path, [{"chat_id": it, "turns": turns} for it in "ab"])
    assert [it.task for it in rollouts] == ["a/1", "a/2", "b/1", "b/2"]


def test_a_judge_may_begin_late(tmp_path):
    rows = [
        {"id": n, "output": "4", "judge": {"ok": True} if n > 120 else None} for n in range(123)
    ]
    assert sum(it.score or 0 for it in read(tmp_path, rows)[0]) == 2


def test_a_copy_is_told(tmp_path):
    for name in ("a.json", "b.json"):
        write_json(tmp_path / "d" / name, LONG * 4)
    assert "b.json: is a copy of a.json" in invoke("ls", tmp_path / "d").err


def test_a_copy_is_told_though_an_earlier_file_has_its_size(tmp_path):
    for name, reply in (("a.json", "one"), ("b.json", "two"), ("c.json", "two")):
        rows = [{"id": n, "output": reply, "correct": True} for n in range(20)]
        write_json(tmp_path / "d" / name, rows)
    told = invoke("ls", tmp_path / "d").err
    assert "c.json: is a copy of b.json" in told
    assert "a.json" not in told


def test_an_answer_with_nothing_to_stand_beside_is_the_reply(tmp_path):
    (one,), _ = read(tmp_path, [{"question": "Why?", "answer": "So.", "faithfulness": 0.5}])
    assert ([it.content for it in one.messages], one.answer) == (["Why?", "So."], "So.")
    (one,), _ = read(tmp_path, [{"question": "2+2?", "pred": "5", "gold": "4", "score": 0}])
    assert [it.content for it in one.messages] == ["2+2?"]


def test_replies_that_the_script_cut_are_not_cut_off(tmp_path):
    code = "Here it is:\n```python\n" + "x = 1\n" * 40
    for lengths, cause in (((100, 100), "unknown"), ((99, 101), "cut-off")):
        rows = [{"id": at, "output": code[:n], "passed": False} for at, n in enumerate(lengths)]
        path = write_lines(tmp_path / f"{cause}.jsonl", rows)
        assert query("select distinct cause from rollouts", path) == [(cause,)]


def test_rows_before_late_damage_are_read(tmp_path):
    lines = "".join(f"{n},{'word ' * 40},{n % 2}\n" for n in range(80))
    (tmp_path / "a.csv").write_bytes(f"id,output,f1\n{lines}80,caf\xe9,1\n".encode("latin-1"))
    listed = invoke("ls", tmp_path / "a.csv", "--json")
    assert len(listed.json) > 20 and "not UTF-8" in listed.err


def test_a_workbooks_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the run"])
    sheet = book.create_sheet("Graded")
    for row in (["Monday"], [], ["Task ID", "Passed"], [1, True], [2, None], ["Total", 1]):
        sheet.append(row)
    book.save(tmp_path / "r.xlsx")
    rollouts, (source,) = read_with(READER, tmp_path)
    assert [(it.task, it.score, it.place) for it in rollouts] == [
        ("1", 1, "Graded:4"),
        ("2", None, "Graded:5"),
    ]
    assert [it.place for it in source.problems] == ["Graded:6"]
    (tmp_path / "r.xlsx").write_bytes(b"PK\x03\x04")
    with pytest.raises(UnreadableError, match="workbook"):
        read_with(READER, tmp_path)


@pytest.mark.parametrize(
    ("columns", "taken", "scores"),
    [
        ({"report": [{"resolved": True}, {"resolved": False}]}, "report.resolved", [1, 0]),
        ({"nailed": [True, False], "tokens": [1, 0]}, "nailed", [1, 0]),
        ({"hallucinated": [False, True], "verdict": ["✅ PASS", "FAIL"]}, "verdict", [1, 0]),
        ({"exact_match": [False, False], "judge_score": [5, 4]}, "judge_score", [5, 4]),
        ({"exact_match": [True, False], "judge_score": [5, 4]}, "exact_match", [1, 0]),
        ({"success": [True, True], "judged_right": [True, False]}, "judged_right", [1, 0]),
        ({"source_correct": [0, 0], "answer_correct": [1, 0]}, "answer_correct", [1, 0]),
        ({"correctness": [0.9, 0.4], "judge_result": ["pass", "fail"]}, "judge_result", [1, 0]),
        ({"cause_correct": [1, 1], "both_correct": [1, 0]}, "both_correct", [1, 0]),
        ({"status": ["passed", "wrong_answer"]}, "status", [1, 0]),
        ({"rating": ["10/10", "4/8"]}, "rating", [1, 0.5]),
        ({"judge": [str({"correct": it}) for it in (True, False)]}, "judge.correct", [1, 0]),
        ({"judge": [f'```json\n{{"f1": {it}}}\n```' for it in (1, 0)]}, "judge.f1", [1, 0]),
        ({"correct": [2, 3], "pred": [2, 0], "match": [True, False]}, "match", [1, 0]),
        ({"exec_ok": [True, True], "match": [True, False]}, "match", [1, 0]),
        ({"ter_score": [90, 20], "relevance_score": [1, 0.5]}, "relevance_score", [1, 0.5]),
        ({"correctness": [9, 8], "overall_quality": [7, 6]}, "overall_quality", [7, 6]),
        ({"hit_at_k": [1, 1], "bleu": [0, 0], "similarity": [1, 0.5]}, "similarity", [1, 0.5]),
        ({"status": ["success", "failure"]}, "status", [1, 0]),
        ({"evals": [[{"name": "f1", "score": it}] for it in (1, 0.5)]}, "evals.f1.score", [1, 0.5]),
    ],
)
def test_a_guessed_score_is_told_with_its_mean(tmp_path, columns, taken, scores):
    rollouts, said = read(tmp_path, judged(**columns))
    assert [it.score for it in rollouts] == scores
    assert f"a guess: {taken} (mean {sum(scores) / 2:g})" in said and "--map score=" in said
    rollouts, said = read(tmp_path, judged(**columns), mapping=(("score", taken),))
    assert [it.score for it in rollouts] == scores and "guess" not in said


def test_what_only_looks_like_a_score_is_left(tmp_path):
    columns = {"should_pass": [True, False], "tests_passed": [3, 0], "error_rate": [0, 0.5]}
    columns |= {"parse_ok": [True, True], "status": ["success", "error"]}
    rollouts, said = read(tmp_path, judged(**columns))
    assert [it.score for it in rollouts] == [None, None] and "no score found" in said


def test_rivals_are_components_and_are_offered_with_their_values(tmp_path):
    rows = judged(exact_match=[False, False], llm_score=[5, 4], llm_reasoning=["Same.", "Vague."])
    for name in "ab":
        write_lines(tmp_path / "d" / f"{name}.jsonl", rows)
    results = Results(Request.of([tmp_path / "d"], ReadOptions()))
    results.update()
    with results.store as store:
        (choice,) = store.file_notes.scores
        parts = [
            (it.name, it.score, it.explanation) for it in next(whole_rollouts(store)).components
        ]
        guess, scale = (it.reason for it in store.file_notes.problems)
    assert (len(choice.files), choice.taken, choice.is_guess) == (2, "llm_score", True)
    offered = [(it.path, it.samples, it.mean) for it in choice.columns]
    assert offered == [("llm_score", ["5", "4"], 4.5), ("exact_match", ["false"], 0)]
    assert parts == [("llm_score", 5, "Same."), ("exact_match", 0, None)]
    assert "--map score=exact_match" in guess and "--pass-at 5" in scale


@pytest.mark.parametrize(
    "row",
    [
        {"user_input": "2+2?", "ideal": "4", "generated": "5"},
        {"inputs.question": "2+2?", "reference.answer": "4", "outputs.answer": "5"},
        {"inputs": {"query": "2+2?"}, "expectedOutput": "4", "actualOutput": "5"},
        {"question": "2+2?", "answer": "4", "predicted_answer": "5"},
        {"question": "2+2?", "answer": "4", "response": "5"},
        {"test": {"user_input": "2+2?"}, "gold": "4", "raw": "5"},
        {"judge_prompt": "Right?", "mutated_prompt": "2+2?", "gold": "4", "output": "5"},
        {"question": "2+2?", "gold": "4", "judge_response": "No.", "owl_answer": "5"},
        {"question": "2+2?", "truth": "4", "full_model_output": "5"},
        {"question": "2+2?", "actual_sum": "4", "predicted_sum": "5"},
        {"question": "2+2?", "expected_sum": "4", "actual_sum": "5"},
    ],
)
def test_everyday_names(tmp_path, row):
    (one,), _ = read(tmp_path, [row | {"correct": False, "latency_ms": 250}])
    given = one.answer or one.messages[-1].content
    assert (one.messages[0].content, one.expected, given, one.latency_s) == ("2+2?", "4", "5", 0.25)


def test_milliseconds_may_be_grouped_or_missing(tmp_path):
    (tmp_path / "a.csv").write_text('id,score,latency_ms\n1,0.5,"1,200"\n2,1,N/A\n')
    assert [it.latency_s for it in read_with(READER, tmp_path)[0]] == [1.2, None]


def test_an_answer_taken_from_the_reply_is_known_whatever_its_letters(tmp_path):
    row = {"question": "Where?", "answer": "Hauptstraße", "response": "On Hauptstraße.", "score": 0}
    (one,), _ = read(tmp_path, [row])
    assert (one.answer, one.expected) == ("Hauptstraße", None)


def test_correct_may_hold_the_right_answer(tmp_path):
    (one,), _ = read(tmp_path, [{"id": 1, "correct": "B", "pred": "D", "ok": False}])
    assert (one.expected, one.answer, one.score) == ("B", "D", 0)


def test_a_marked_status_outweighs_the_score_and_a_calls_does_not(tmp_path):
    rows = judged(score=[0.8, 0.2], status=["✅ PASS", "success"])
    rollouts, said = read(tmp_path, rows)
    assert ([it.status for it in rollouts], said) == (["passed", None], "")


def test_an_id_tells_one_models_rows_apart(tmp_path):
    rows = [{"model": m, "puzzle_id": n, "score": 1} for m in ("owl", "wren") for n in (7, 8)]
    assert [it.task for it in read(tmp_path, rows)[0]] == ["7", "8", "7", "8"]


def test_a_reply_that_is_not_found_is_asked_for(tmp_path):
    rows = [{"question": "2+2?", "gold": "4", "kind": "a", "said": "It is 5", "correct": False}]
    assert "--map completion=said" in read(tmp_path, rows)[1]


@pytest.mark.parametrize(
    ("columns", "why"),
    [
        ({"faithfulness": 0.5, "context_recall": 0.0}, "faithfulness scored 0.5"),
        ({"faithfulness": 0.5, "f1": 0.0, "gold": "So it is", "output": "Because"},
         "faithfulness scored 0.5"),
        ({"overall_score": 0.5, "context_recall": 0.0}, "context_recall scored 0"),
        ({"scores": {"f1": 0.5, "recall": 0.0, "reason": "Too thin."}}, "f1 scored 0.5: Too thin."),
        ({"passed": False, "answer_preview": "```sql\nSELECT"},
         "scored 0; nothing recorded shows why"),
        ({"passed": False, "gold": "IT", "output": "Law"}, "answered Law, expected IT"),
        ({"intent_correct": False, "data_correct": False}, "scored 0; nothing recorded shows why"),
        ({"passed": False, "error_type": "syntax"}, "error_type: syntax"),
    ],
)  # fmt: skip
def test_the_cause_is_what_decided(tmp_path, columns, why):
    path = write_lines(tmp_path / "r.jsonl", [{"id": 1, "question": "Why?"} | columns])
    assert query("select why from rollouts", path) == [(why,)]


def test_a_better_reading_keeps_the_ids(tmp_path):
    rows = [row | {"generated": "5", "predicted_answer": "5", "latency_ms": 9} for row in ROWS]
    path = write_json(tmp_path / "r.json", {"model": "owl", "results": rows})
    keys = invoke("export", path, "--out", tmp_path / "out.jsonl") and (tmp_path / "out.jsonl")
    now = [json.loads(line) for line in keys.read_text().splitlines()]
    write_json(path, {"results": ROWS})  # all that the first release understood of it
    assert [(it["id"],) for it in now] == query("select id from rollouts order by task", path)
    assert now[0]["model"] == "owl"


def test_a_rows_own_reason_is_the_sentence(tmp_path):
    rows = [
        {"id": 1, "passed": False, "result": "failed: division by zero"},
        {"id": 2, "passed": False, "reason": "no room was booked"},
        {"id": 3, "passed": False, "result": "failed"},
        {"id": 4, "passed": True, "result": "passed"},
    ]
    found = query("select why from rollouts order by task", write_lines(tmp_path / "r.jsonl", rows))
    unknown = "scored 0; nothing recorded shows why"
    assert found == [("division by zero",), ("no room was booked",), (unknown,), (None,)]


@pytest.mark.parametrize(
    "document",
    [
        [{"puzzle": "a", "points": 3}, {"puzzle": "b", "points": 0}],
        {"n": 2, "my runs": [{"the puzzle": "a", "points": 3}, {"the puzzle": "b", "points": 0}]},
        {"tags": [{"x": 1}], "deep": {"log": [{"id": 1, "points": 3}, {"id": 2, "points": 0}]}},
        {"p1": 0.25, "p2": 0.5},
        {"accuracy": 0.9, "failures": [{"id": 1, "score": 0}, {"id": 2, "score": 0}]},
    ],
)
def test_the_advice_works(tmp_path, document):
    path = write_json(tmp_path / "r.json", document)
    advice = re.search(r" with (--.*)", invoke("ls", path).refusal)
    assert query("select count(score) from rollouts", path, *shlex.split(advice[1])) == [(2,)]


def test_a_data_set_is_read_only_alone_or_by_name(tmp_path):
    dataset = write_lines(tmp_path / "test.jsonl", [{"id": 1, "question": "?", "answer": "4"}])
    assert len(read_with(READER, tmp_path)[0]) == 1
    write_lines(tmp_path / "run.txt", ROWS)
    assert [it.task for it in read_with(READER, tmp_path)[0]] == ["q1", "q2"]
    assert "where you name the file" in why_unknown(Source(dataset, Scan(tmp_path)))


LONG = [row | {"output": f"A long and particular reply to {row['id']}."} for row in ROWS]


@pytest.mark.parametrize(
    ("files", "passed_over"),
    [
        ({"a.jsonl": ROWS, "sum.json": {"id": "r", "accuracy": 0.5, "results": ROWS}}, "sum.json"),
        ({"x/a.json": ROWS[0], "x/b.json": ROWS[1], "all.json": {"results": ROWS}}, "all.json"),
        ({"a.jsonl": ROWS, "failures.jsonl": ROWS[1:]}, "failures.jsonl"),
        ({"a.json": LONG, "b.jsonl": [{"id": "q1", "output": LONG[0]["output"]}]}, "b.jsonl"),
        ({"a.jsonl": ROWS, "b.jsonl": ROWS}, None),
        ({"a.jsonl": ROWS, "b.json": ROWS[:1]}, None),
        ({"a.jsonl": LONG, "b.json": [it | {"output": "Another."} for it in LONG]}, None),
        ({"a.jsonl": [it | {"model": "owl"} for it in ROWS],
          "b.json": {"model": "wren", "r": ROWS}}, None),
    ],
)  # fmt: skip
def test_a_file_that_repeats_another_is_passed_over(tmp_path, files, passed_over):
    for name, content in files.items():
        (write_lines if name.endswith("l") else write_json)(tmp_path / name, content)
    sources = read_with(READER, tmp_path)[1]
    found = [(it.path.name, it.problems[-1].reason[:11]) for it in sources if repeats_others(it)]
    assert found == ([(passed_over, "passed over")] if passed_over else [])


def test_a_summary_counts_again_once_its_rows_are_gone(tmp_path):
    rows = write_lines(tmp_path / "d" / "rows.jsonl", ROWS)
    write_json(rows.with_name("summary.json"), {"results": ROWS})
    assert query("select run, count(*) from rollouts group by 1", rows.parent) == [("rows", 2)]
    rows.unlink()
    assert query("select run, count(*) from rollouts group by 1", rows.parent) == [("summary", 2)]
