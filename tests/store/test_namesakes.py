"""One name for two things, and two names for one."""

import duckdb
import pytest

from rollscope.db.ingest.secrets import REMOVED, without_secrets
from support import attempt, invoke, query, write_json, write_lines

TASKS = "SELECT count(DISTINCT task) FROM rollouts"


def asked(task, prompt, expected=None, **more):
    return {"id": task, "prompt": prompt, "gold": expected, "output": "7", "score": 0, **more}


def test_different_questions_under_one_id_are_split_only_where_they_meet(tmp_path):
    one = write_lines(tmp_path / "d" / "a.jsonl", [asked(0, "2+2?", 4), asked(1, "1+1?", 2)])
    write_lines(tmp_path / "d" / "b.jsonl", [asked(0, "3+3?", 6), asked(1, "1+1?", 2)])
    assert invoke("tasks", one, "--names").out == "0\n1\n"
    printed = invoke("tasks", one.parent, "--json")
    assert [(it["task"][0], it["rollouts"]) for it in printed.json] == [
        ("0", 1),
        ("0", 1),
        ("1", 2),
    ]
    assert printed.json[2]["task"] == "1" and "stood for different questions" in printed.err
    db = tmp_path / "runs.duckdb"
    for path in sorted(one.parent.iterdir()):
        invoke("import", path, "--db", db)
    with duckdb.connect(db, read_only=True) as client:
        assert client.execute(TASKS).fetchall() == query(TASKS, db) == [(3,)]


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([asked(0, "2+2?", 4), asked(0, "Add: 2+2?", 4, model="other")], ""),
        ([asked(0, "2+2?"), asked(0, "Add: 2+2?", model="other")], ""),
        ([asked(0, "2+2?", 4), asked(0, "2+2?", "4")], ""),
        ([asked(0, "2+2?", 5), asked(0, "2+2?", 4)], "the expected answer differs"),
        ([asked(0, "2+2?"), asked(0, "3+3?")], "the prompt differs among its repeats"),
    ],
)
def test_a_reworded_prompt_or_a_mended_key_is_the_same_task(tmp_path, rows, warning):
    printed = invoke("tasks", write_lines(tmp_path / "r.jsonl", rows), "--names")
    assert printed.out == "0\n"
    assert warning in printed.err and bool(warning) == bool(printed.err)


def test_one_prompt_with_different_answers_is_two_tasks_with_repeats_of_their_own(tmp_path):
    rows = [{"prompt": "Find x.", "gold": gold, "output": "1", "score": 0} for gold in "1212"]
    sql = "SELECT list(rollout ORDER BY rollout) FROM rollouts GROUP BY task"
    assert query(sql, write_lines(tmp_path / "r.jsonl", rows)) == [([1, 2],), ([1, 2],)]


def test_names_that_differ_in_padding_or_unicode_form_are_one(tmp_path):
    rows = [attempt(" t", model=name) for name in ("caf\u00e9", "cafe\u0301", " caf\u00e9 ")]
    found = query(
        "SELECT model, task, rollout FROM rollouts", write_lines(tmp_path / "r.jsonl", rows)
    )
    assert found == [("caf\u00e9", "t", n) for n in (1, 2, 3)]


def test_rewards_that_passed_through_float32_pass(tmp_path):
    scores = (0.8999999761581421, 0.8999)
    path = write_lines(tmp_path / "r.jsonl", [attempt(n, score=it) for n, it in enumerate(scores)])
    found = query("SELECT status FROM rollouts", path, "--pass-at", 0.9)
    assert found == [("passed",), ("failed",)]


SECRET = "sk-0123456789abcdefghijkl"


@pytest.mark.parametrize(
    "metadata",
    [
        {"llm": {"api_key": SECRET}}, {"llm.apiKey": SECRET}, {"OPENAI_API_KEY": SECRET},
        {"headers": {"Authorization": f"Bearer {SECRET}"}}, {"headers": [["x-api-key", SECRET]]},
        {"env": [{"name": "HF_TOKEN", "value": SECRET}]}, {"config": f'{{"token": "{SECRET}"}}'},
        {"url": f"https://me:{SECRET}@example.org"}, {"command": f"run --api-key={SECRET} -v"},
        {"config": f"{{'api_key': '{SECRET}'}}"}, {"aws_secret_access_key": SECRET},
        {"password": SECRET}, {"key": SECRET},
    ],
    ids=str,
)  # fmt: skip
def test_a_key_is_neither_shown_nor_exported(tmp_path, metadata):
    path = write_lines(tmp_path / "r.jsonl", [{"task": 1, "score": 0, "metadata": metadata}])
    printed = invoke("show", path, "--json").out
    assert SECRET not in printed and REMOVED in printed


def test_what_only_sounds_like_a_secret_stays():
    metadata = {
        "max_tokens": 512, "eos_token": "<|im_end|>", "answer_key": "B", "secret": "crane",
        "secret_word": "apple", "author": "a@example.org", "key": "0123456789abcdef01234567",
        "tokens": ["a", "b"], "api_key": None, "keys": {"model": "sim"},
    }  # fmt: skip
    assert without_secrets(metadata) == metadata


def test_models_that_give_one_reply_to_everything_are_no_evidence_against_a_key(tmp_path):
    rows = [asked(n, f"q{n}", 100 + n, model=model) for n in range(5) for model in "ab"]
    assert invoke("audit", write_lines(tmp_path / "r.jsonl", rows), "--json").json == []
    rows[0] |= {"output": "8"}
    found = invoke("audit", write_lines(tmp_path / "r.jsonl", rows), "--json").json
    assert [it["task"] for it in found] == ["1", "2", "3", "4"]


def test_runs_with_other_settings_are_told_apart_only_where_they_meet(tmp_path):
    row = {"example_id": 0, "prompt": "2+2?", "completion": "4", "reward": 1}
    for name, heat in (("later", 0), ("hot", 1), ("hot again", 1)):
        sampling = {"temperature": heat, "max_tokens": 9, "seed": len(name)}
        facts = {"env_id": "sums", "model": "sim", "rollouts_per_example": 1}
        write_json(tmp_path / "d" / name / "metadata.json", facts | {"sampling_args": sampling})
        write_lines(tmp_path / "d" / name / "results.jsonl", [row])
    modes = "SELECT mode, count(*) FROM rollouts GROUP BY 1 ORDER BY 1"
    assert query(modes, tmp_path / "d") == [("temperature=0", 1), ("temperature=1", 2)]
    assert query(modes, tmp_path / "d" / "hot") == [(None, 1)]
    assert "temperature=0" in invoke("diff", tmp_path / "d", "--json").json["head"]["filter"]
    assert "differ in temperature" in invoke("ls", tmp_path / "d").err
    invoke("import", tmp_path / "d", "--db", db := tmp_path / "runs.duckdb")
    with duckdb.connect(db, read_only=True) as client:
        assert client.execute(modes).fetchall() == query(modes, tmp_path / "d")
