import duckdb
import pytest

from rollscope.db.readers.lighteval import READER
from support import read_with, write_json, write_lines

WHEN = "2025-01-02T03-04-05.000006"


def details(folder, rows):
    lines = write_lines(folder / "rows.jsonl", rows)
    path = folder / "details" / "acme" / "owl" / WHEN / f"details_sums|3_{WHEN}.parquet"
    path.parent.mkdir(parents=True)
    with duckdb.connect() as connection:
        connection.execute(f"COPY (FROM read_json('{lines}')) TO '{path}' (FORMAT parquet)")
    lines.unlink()
    return path


def early(**more):
    row = {"example": "2 + 2?", "full_prompt": "Add.\n2 + 2?", "instruction": "Add."}
    return row | {"predictions": ["5"], "gold": ["4"], "metrics": {"bleu": 0.5, "em": 0}} | more


def write_sample(folder):
    summary = {"config_general": {"model_name": "acme/owl"}, "results": {"sums|3": {"em": 0.0}}}
    write_json(folder / "results" / "acme" / "owl" / f"results_{WHEN}.json", summary)
    return details(folder, [early()])


def test_details_are_the_rollouts_and_the_summary_their_figure(tmp_path):
    write_sample(tmp_path)
    (rollout,), (source,) = read_with(READER, tmp_path)
    assert (rollout.env, rollout.model, rollout.settings) == ("sums", "acme/owl", {"shots": "3"})
    assert (rollout.score, rollout.expected, rollout.messages[-1].content) == (0, "4", "5")
    assert [it.name for it in source.headlines] == ["em"]
    assert "the score is em; --weights NAME=1 takes another: bleu" in source.problems[0].reason


def test_the_earliest_details_hold_printed_values(tmp_path):
    row = early(predictions="[(-1.0, True), (-2.0, False)]", metrics="{'acc': 0}", gold="[]")
    path = details(tmp_path, [row | {"choices": "['5', '4']", "gold_index": "[1]"}])
    (rollout,), _ = read_with(READER, path)
    assert (rollout.score, rollout.expected, rollout.messages[-1].content) == (0, "4", "5")


@pytest.mark.parametrize(("acc", "picked"), [(0, "no"), (1, "certainly")])
def test_the_choice_shown_is_the_one_that_gives_the_score(tmp_path, acc, picked):
    doc = {"id": "7", "query": "Is it?", "choices": [" no", " certainly"], "gold_index": 1}
    row = {"doc": doc, "model_response": {"logprobs": [-2, -3]}, "metric": {"acc": acc}}
    (rollout,), _ = read_with(READER, details(tmp_path, [row]))
    assert (rollout.task, rollout.expected) == ("7", "certainly")
    assert rollout.messages[-1].content == picked
