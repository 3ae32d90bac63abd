import json

from rollscope.db.readers.promptfoo import READER
from support import CORPUS, needs_corpus, read_with, write_json, write_lines


def result(kind="contains", passed=True, **assertion):
    reason = "Fine" if passed else f"{kind} did not hold"
    assertion = {"type": kind, "value": "{{ sum }}"} | assertion
    return {"pass": passed, "score": int(passed), "reason": reason, "assertion": assertion}


def row(results=None, name="adds", total=4, **more):
    results = results or [result()]
    passed = all(each["pass"] for each in results)
    return {
        "provider": {"id": "acme:owl", "label": ""},
        "prompt": {"raw": "2 + 2?", "label": "terse"},
        "promptIdx": 0,
        "vars": {"sum": total, "apiKey": "hunter2"},
        "testCase": {"description": name, "assert": [{"type": "contains", "value": "{{sum}}"}]},
        "response": {"output": "4", "tokenUsage": {"prompt": 9, "completion": 1}},
        "gradingResult": {"pass": passed, "componentResults": results},
        "success": passed,
        "score": int(passed),
        "failureReason": int(not passed),
        "error": None if passed else "did not hold",
        "latencyMs": 250,
        "cost": 0.01,
    } | more


def write_evaluation(folder, rows):
    summary = {"version": 3, "results": rows, "stats": {"successes": 1, "failures": 1}}
    config = {"description": "Sums", "env": {"KEY": "hunter2"}}
    return write_json(folder / "out.json", {"results": summary, "config": config})


def write_sample(folder):
    return write_evaluation(folder, [row(), row([result(passed=False)], "carries", 12)])


def read(folder, *rows):
    return read_with(READER, write_evaluation(folder, list(rows)))[0]


def test_assertions_become_checks_and_components(tmp_path):
    (one, failed), (source,) = read_with(READER, write_sample(tmp_path))
    assert (one.env, one.model, one.mode, one.task) == ("Sums", "acme:owl", "terse", "adds")
    assert (one.latency_s, one.cost_usd, one.input_tokens) == (0.25, 0.01, 9)
    assert (failed.status, failed.score, failed.error) == ("failed", 0, None)
    (check,), (part,) = failed.checks, failed.components
    assert (check.name, check.expected, check.actual) == ("contains", "12", "4")
    assert (check.matches, part.score, part.explanation) == (False, 0, "contains did not hold")
    assert [(h.measure, h.value) for h in source.headlines] == [("pass_rate", 0.5)]
    assert "hunter2" not in repr(one)


def test_an_error_has_no_score_in_new_files_or_old(tmp_path):
    error = {"gradingResult": None, "success": False, "score": 0, "error": "HTTP 500"}
    old_failure = row([result(passed=False)], failureReason=None)
    rollouts = read(tmp_path, *(row(**error, failureReason=n) for n in (2, None)), old_failure)
    assert [(r.score, r.error) for r in rollouts] == [(None, "HTTP 500")] * 2 + [(0, None)]
    assert (rollouts[0].checks[0].expected, rollouts[0].checks[0].matches) == ("4", None)


def test_repeats_share_a_task_and_namesakes_do_not(tmp_path):
    rows = [row(testIdx=0), row(testIdx=1), row(total=5), row(name=None), row(name=None, total=5)]
    first, repeat, *others = read(tmp_path, *rows)
    assert first.task == repeat.task
    assert len({rollout.task for rollout in (first, *others)}) == 4


def test_every_column_is_a_model_and_mode_of_its_own(tmp_path):
    prompts = [{"raw": "?", "label": "Think it over. " * 9 + end} for end in "ab"]
    rows = [row(), row(promptIdx=1), *(row(prompt=prompt) for prompt in prompts)]
    modes = [rollout.mode for rollout in read(tmp_path, *rows)]
    assert modes[:2] == ["terse #1", "terse #2"]
    assert len(set(modes)) == 4


def test_a_set_counts_through_its_members(tmp_path):
    members = [result(), result(passed=False, value="five", metric="tone")]
    parent = {"pass": True, "score": 0.5, "componentResults": members}
    more = {"success": True, "score": 0.5, "namedScores": {"tone": 0}}
    (rollout,) = read(tmp_path, row([parent, *members], **more))
    assert rollout.status == "passed"
    checks = [(check.name, check.matches, check.subject) for check in rollout.checks]
    assert checks == [("contains", True, "contains"), ("contains 2", None, "tone")]
    assert [part.name for part in rollout.components] == ["tone", "contains", "contains 2"]


def test_a_line_with_a_chat_prompt_and_a_cached_tool_call(tmp_path):
    chat = json.dumps([{"role": "system", "content": "Add."}, {"role": "user", "content": "2+2"}])
    call = {"type": "function", "function": {"name": "add", "arguments": "{}"}}
    response = {"output": [call], "cached": True, "tokenUsage": {"cached": 9, "prompt": 0}}
    line = row(prompt={"raw": chat, "display": "chat"}, response=response, cost=0)
    (one,), _ = read_with(READER, write_lines(tmp_path / "sums.jsonl", [line]))
    assert [message.role for message in one.messages] == ["system", "user", "assistant"]
    assert (one.env, one.mode, one.messages[-1].calls[0].name) == ("sums", "chat", "add")
    assert (one.latency_s, one.cost_usd, one.input_tokens) == (None, None, None)


@needs_corpus
def test_multiplication_passes_178_of_364():
    rollouts, _ = read_with(READER, CORPUS / "promptfoo" / "multiplication.json")
    assert (sum(r.status == "passed" for r in rollouts), len(rollouts)) == (178, 364)
    assert not any(r.error or "{{" in r.checks[0].expected for r in rollouts)
