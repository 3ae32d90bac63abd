import gzip
import json
from datetime import datetime

import pytest

from rollscope.db.errors import UnreadableError
from rollscope.db.readers.source import Scan, Source
from rollscope.db.readers.streams import zstd
from rollscope.db.readers.tables.reader import READER, why_unknown
from support import read_with, write_json, write_lines

ROWS = [{"task": "a", "model": "owl", "score": 0.5}, {"task": "b", "model": "owl", "score": None}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
CSV = "task,model,score\na,owl,0.5\nb,owl,\n"


def write_sample(folder):
    call = {"id": "c", "type": "function", "function": {"name": "add", "arguments": "{}"}}
    full = {
        "task": 7,
        "env": "sums",
        "checkpoint": 100,
        "score": -0.5,
        "status": "malformed",
        "expected": {"sum": 4},
        "components": [{"name": "exact", "score": 0, "clauses": ["R1"], "explanation": "No."}],
        "messages": [
            {"role": "assistant", "content": None, "reasoning_content": "Hm", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "4"},
        ],
        "started_at": "2025-01-02T03:00:00+01:00",
        "input_tokens": 9,
        "metadata": {"level": 2},
        "seed": 5,
    }
    return write_lines(folder / "run.jsonl", [full, {"task": "8", "components": {"exact": 1}}])


def read_text(folder, name, text, **options):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    rollouts, (source,) = read_with(READER, path, **options)
    return rollouts, [f"{problem.place}: {problem.reason}" for problem in source.problems]


def read_rows(folder, *rows, **options):
    return read_text(folder, "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows), **options)


def test_native_rows(tmp_path):
    (full, bare), (source,) = read_with(READER, write_sample(tmp_path))
    assert (full.task, full.checkpoint, full.score, full.status) == ("7", 100, -0.5, "malformed")
    assert (full.expected, full.metadata) == ({"sum": 4}, {"level": 2, "seed": 5})
    assert (full.started_at, full.components[0].clauses) == (datetime(2025, 1, 2, 2), ("R1",))
    assert (full.messages[0].reasoning, full.messages[1].call_id) == ("Hm", "c")
    assert (bare.score, bare.components[0].score, bare.place) == (None, 1, "2")
    assert not source.problems


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("a.jsonl", LINES.replace("null", "NaN").replace("0.5", '"0.5"')),
        ("a.json", LINES),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"name": "Monday", "results": ROWS}, indent=2)),
        ("a.txt", LINES),
        ("a.jsonl.gz", gzip.compress(LINES.encode())),
        ("a.csv.zst", zstd.compress(CSV.encode())),
        ("A.CSV", "\ufeff" + CSV.replace("\n", "\r\n") + ",,\r\n"),
        ("a.tsv", CSV.replace(",", "\t")),
        ("a.csv", CSV.replace(",", ";").replace(".", ",")),
        ("a.csv", "sep=;\n" + CSV.replace(",", ";")),
        ("a.csv", "Scores by model, Monday\n\n" + CSV),
        ("a.csv", 'Task ID, Model Name, Reward\na, owl, "50%"\nb, owl, N/A\n'),
        ("it's [a] *.csv", CSV),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_files_as_people_save_them(tmp_path, name, text):
    rollouts, problems = read_text(tmp_path, name, text)
    assert [{"task": r.task, "model": r.model, "score": r.score} for r in rollouts] == ROWS
    assert problems == []


def test_common_names_in_any_case(tmp_path):
    row = {"Example_ID": 3, "REWARD": True, "Target": "4", "Prompt": "2+2", "completion": "4"}
    (one,), _ = read_rows(tmp_path, row)
    assert (one.task, one.score, one.expected) == ("3", 1, "4")
    assert [(m.role, m.content) for m in one.messages] == [("user", "2+2"), ("assistant", "4")]


def test_without_a_task_the_prompt_is_one(tmp_path):
    (a, b, c), _ = read_rows(tmp_path, *({"prompt": text, "reward": 1} for text in "xyx"))
    assert a.task == c.task != b.task


def test_a_missing_score_is_not_taken_from_a_lesser_column(tmp_path):
    rows = [{"task": 1, "score": 0.5, "success": True}, {"task": 2, "success": False}]
    assert [rollout.score for rollout in read_rows(tmp_path, *rows)[0]] == [0.5, None]


def test_a_mapping_follows_objects_lists_and_json_text(tmp_path):
    row = {"case": {"ids": [4, 5]}, "result": '{"value": 0.25}', "a.b": "owl", "score": 9}
    mapping = (("task", "case.ids.1"), ("score", "Result.value"), ("model", "a.b"))
    (one,), problems = read_rows(tmp_path, row, mapping=mapping)
    assert (one.task, one.score, one.model, problems) == ("5", 0.25, "owl", [])


def test_a_mistyped_mapping_does_not_fall_back_on_another_score(tmp_path):
    row = {"task": 1, "score": 9, "result": {"value": 1}}
    with pytest.raises(UnreadableError, match=r"matches nothing.*result\.value"):
        read_rows(tmp_path, row, mapping=(("score", "result.valeu"),))


def test_what_is_not_found_is_named_with_the_columns_and_the_option(tmp_path):
    with pytest.raises(UnreadableError, match=r"no task.*puzzle, points.*--map task="):
        read_text(tmp_path, "a.csv", "puzzle,points\n1,1\n")
    (_,), (problem,) = read_text(tmp_path, "a.csv", "task,points\n1,1\n")
    assert "columns: task, points; name it with --map score=" in problem


def test_bad_records_are_reported_by_line(tmp_path):
    rollouts, problems = read_text(tmp_path, "a.jsonl", LINES + '{"task"\n[1]\n{"score": 1}\n')
    assert (len(rollouts), [problem[0] for problem in problems]) == (2, ["3", "4", "5"])
    rollouts, problems = read_text(tmp_path, "a.csv", CSV + "c,owl,0,5\nd,owl\n")
    assert (len(rollouts), [problem[0] for problem in problems]) == (2, ["4", "5"])


@pytest.mark.parametrize(("cell", "reason"), [('"1,234"', "ambiguous"), ("good", "not a number")])
def test_a_doubtful_score_is_no_score(tmp_path, cell, reason):
    (one,), (problem,) = read_text(tmp_path, "a.csv", f"task,score\na,{cell}\n")
    assert (one.score, one.metadata) == (None, {"score": cell.strip('"')})
    assert reason in problem


def test_a_row_of_totals_is_no_rollout(tmp_path):
    rollouts, (problem,) = read_text(tmp_path, "a.csv", CSV + "Total,owl,1\nTotal,,1.5\n")
    assert [rollout.score for rollout in rollouts] == [0.5, None, 1]
    assert problem.startswith("5: a row of totals")


def test_a_spreadsheets_day_count_is_not_taken_for_epoch_seconds(tmp_path):
    text = "task,score,started_at\na,1,45679.1\nb,1,1735689600000\n"
    rollouts, (problem,) = read_text(tmp_path, "a.csv", text)
    assert [rollout.started_at for rollout in rollouts] == [None, datetime(2025, 1, 1)]
    assert "ISO 8601" in problem


def test_datasets_and_settings_in_a_folder_are_not_results(tmp_path):
    dataset = write_lines(tmp_path / "test.jsonl", [{"id": 1, "question": "?", "answer": "4"}])
    write_json(tmp_path / "config.json", {"task": "sums", "model": "owl"})
    assert read_with(READER, tmp_path) == ([], [])
    assert "id, question, answer" in why_unknown(Source(dataset, Scan(tmp_path)))


def test_rows_of_a_newer_rollscope_are_refused(tmp_path):
    with pytest.raises(UnreadableError, match="newer rollscope"):
        read_rows(tmp_path, {"task": 1, "rollscope": 2})
