import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from hashlib import sha256
from statistics import mean, stdev

import msgspec
import pytest

from rollscope.db.native_rows import to_row
from rollscope.db.readers.tables.reader import READER
from rollscope.sample_runs.demo import demo_episodes
from rollscope.sample_runs.episode import RULEBOOK
from rollscope.sample_runs.profiles import Mistake
from support import PROJECT, read_with

EXAMPLE = PROJECT / "sample_runs" / "example.jsonl"
EXAMPLE_CELLS = [
    ("sim-careful", "106"),
    ("sim-chatty", "70"),
    ("sim-hasty", "45"),
    ("sim-hasty", "85"),
]


@pytest.fixture(scope="module")
def episodes():
    return list(demo_episodes())


@pytest.fixture(scope="module")
def rollouts(episodes):
    return [episode.rollout for episode in episodes]


def test_the_run_is_whole_and_says_that_it_is_simulated(rollouts):
    cells = Counter((it.model, it.checkpoint, it.task) for it in rollouts)
    assert (len(cells), set(cells.values())) == (720, {3})
    assert {(it.run, it.env) for it in rollouts} == {("demo", "Luma Payroll Gym")}
    assert all(it.model.startswith("sim-") for it in rollouts)
    assert all(it.metadata == {"simulated": True} for it in rollouts)
    assert [it.rules for it in rollouts if it.rules] == [rollouts[0].rules] == [RULEBOOK]
    assert all(f"\n## R{number} " in RULEBOOK for number in range(1, 10))


def test_another_process_makes_the_same_bytes(rollouts):
    code = (
        "import hashlib, msgspec; from rollscope.sample_runs.demo import demo_rollouts;"
        "print(hashlib.sha256(msgspec.json.encode(list(demo_rollouts()))).hexdigest())"
    )
    theirs = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert theirs.strip() == sha256(msgspec.json.encode(rollouts)).hexdigest()


def test_the_grader_passes_exactly_the_rollouts_without_a_mistake(episodes):
    assert {mistake for _, mistake in episodes} == {None, *Mistake}
    for rollout, mistake in episodes:
        assert (rollout.status == "passed") == (mistake is None)
        assert (rollout.score is None) == (mistake is Mistake.REQUEST_FAILED)


def test_training_improves_all_but_the_traps(rollouts):
    scores = defaultdict(list)
    for it in rollouts:
        if it.checkpoint:
            scores[it.category, it.task, it.checkpoint].append(it.score)

    def paired_t(category, base, head):
        tasks = {task for of, task, _ in scores if of == category}
        changes = [mean(scores[category, t, head]) - mean(scores[category, t, base]) for t in tasks]
        return mean(changes) / stdev(changes) * len(changes) ** 0.5

    for category in ("Calculation", "Retrieval", "Traps", "Amendments"):
        assert paired_t(category, 100, 200) > 2
        assert (paired_t(category, 200, 300) > 0) == (category != "Traps")
    assert paired_t("Traps", 200, 300) < -4


def test_the_example_is_current(rollouts):
    rows = [to_row(it) for it in rollouts if (it.model, it.task) in EXAMPLE_CELLS]
    # The system prompt is the rules.md that lies beside the example.
    text = "".join(json.dumps(row | {"messages": row["messages"][1:]}) + "\n" for row in rows)
    if os.environ.get("UPDATE_EXAMPLE"):
        EXAMPLE.write_text(text)
    assert EXAMPLE.read_text() == text, "run this test with UPDATE_EXAMPLE=1"
    read, [source] = read_with(READER, EXAMPLE)
    assert (len(read), source.problems) == (12, [])
    assert {it.status for it in read} == {"passed", "failed", "malformed"}
