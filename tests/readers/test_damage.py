"""Damaged files of every format give rollouts or a named problem, and never a traceback."""

import gzip
import json
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rollscope.db import limits
from rollscope.db.ingest.counts import Counts
from rollscope.db.ingest.parts import Reading
from rollscope.db.readers import formats
from rollscope.db.readers.source import Scan, Source
from support import invoke, write_json, write_lines

WRONG_VALUES = [None, True, -1, 1e308, 10**30, float("nan"), "", "x", "\ud83d", "a/\0", [], [[]]]
WRONG_VALUES += [[None], ["x"], [{}], {}, {"x": {}}]
CSV = b'task,model,score,prompt\n1,owl,0.5,"Add, then stop"\n2,owl,1,Why?\n'
SLOW = ("trl", "lighteval", "duckdb", "parquet")
SAMPLES = (
    *SLOW, "csv", "gzip", "rows", "inspect_ai", "inspect_json", "verifiers_results",
    "verifiers_traces", "nemo_gym", "lm_eval", "promptfoo", "verl", "atif", "harbor",
    "mini_swe_agent", "tau_bench", "tau2_bench", "agent_logs", "atropos", "wandb",
    "deepeval", "openhands", "swe_agent", "swe_bench_results", "terminal_bench", "evalscope",
    "bfcl",
)  # fmt: skip


def builders(name):
    """What a reader's own tests build their records with."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name(f"test_{name}.py"))))


def write_sample(name, folder):
    """A small, sound run."""
    match name:
        case "csv":
            (folder / "a.csv").write_bytes(CSV)
        case "gzip":
            (folder / "a.csv.gz").write_bytes(gzip.compress(CSV, mtime=0))
        case "duckdb":
            with duckdb.connect(folder / "mine.duckdb") as connection:
                connection.execute("CREATE TABLE results AS SELECT 1 AS task, 0.5 AS score")
        case "parquet":
            builders("columnar").write_parquet(folder / "a.parquet")
        case "inspect_json":
            own = builders("inspect_ai")
            own.write_json_log(folder / "log", own.header(), [own.sample()])
        case "atif":
            own = builders(name)
            write_json(folder / "a.json", own.trajectory(own.step("Hi"), own.step("Done")))
        case "agent_logs":
            own = builders(name)
            write_lines(folder / "exec.jsonl", own.EXEC)
            write_lines(folder / "rollout.jsonl", own.codex_session("t1", own.SPAWN))
            write_lines(folder / "claude.jsonl", own.STREAM)
        case "harbor":
            own = builders(name)
            own.add_trajectory(trial := own.trial(folder, rewards={"reward": 0}))
            tests = [{"name": "t.py::test_runs", "status": "failed", "trace": "E   no"}]
            write_json(trial / "verifier" / "ctrf.json", {"results": {"tests": tests}})
        case "mini_swe_agent":
            own = builders(name)
            own.trajectory(folder)
            own.predictions(folder, 1)
            own.report(folder / "report.json", resolved=[1])
        case "tau_bench":
            own = builders(name)
            write_json(folder / "owl-retail.json", [own.episode(), own.episode([], 0, task_id=1)])
        case "tau2_bench":
            own = builders(name)
            write_json(folder / "run.json", own.HEADER | {"simulations": [own.simulation(0)]})
        case _:
            builders(name).write_sample(folder)


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def read_folder(folder):
    """Each file's state, as the importer would leave it."""
    scan = Scan(folder, files=frozenset(files_in(folder)))
    states = {}
    for path in files_in(folder):
        reading = Reading(Source(path, scan), Counts())
        list(reading.rows())
        reading.note_end()
        states[path] = reading.state
    return states


def slots_in(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots_in(value[key])


def damaged(path, random):
    data = path.read_bytes()
    how = random.choice(["cut", "flip", *["retype", "retype", "remove"] * (".json" in path.suffix)])
    if how == "cut" or not data:
        return data[: random.randint(0, len(data))]
    if how == "flip":
        at = random.randrange(len(data))
        return data[:at] + bytes([data[at] ^ random.randint(1, 255)]) + data[at + 1 :]
    is_lines = path.suffix == ".jsonl" or b"}\n{" in data
    records = list(map(json.loads, data.splitlines() if is_lines else [data]))
    holder, key = random.choice(list(slots_in(records)))
    if how == "remove":
        del holder[key]
    else:
        holder[key] = random.choice(WRONG_VALUES)
    return "\n".join(map(json.dumps, records)).encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_rollouts_or_a_named_problem(tmp_path, name):
    write_sample(name, tmp_path)
    with_rollouts = [path for path, state in read_folder(tmp_path).items() if state.rollouts]
    assert with_rollouts

    @settings(
        derandomize=True,
        database=None,
        max_examples=5 if name in SLOW else 40,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def damage_one_file(random):
        path = random.choice(files_in(tmp_path) + with_rollouts)
        sound = path.read_bytes()
        path.write_bytes(damaged(path, random))
        try:
            states = read_folder(tmp_path).values()
        finally:
            path.write_bytes(sound)
        assert any(s.rollouts or s.problems or s.unfinished_line or s.unknown for s in states)
        assert all(problem.reason for state in states for problem in state.problems)

    damage_one_file()


def test_every_format_has_a_sample(tmp_path):
    met = set()
    for name in SAMPLES:
        (folder := tmp_path / name).mkdir()
        write_sample(name, folder)
        scan = Scan(folder, files=frozenset(files_in(folder)))
        met |= {formats.reader_for(Source(path, scan)) for path in files_in(folder)}
    assert {reader.name for reader in formats.READERS if reader not in met} == set()


@pytest.mark.parametrize("key", ["expected", "metadata", "unknown"])
def test_a_value_nested_past_the_limit_is_skipped(tmp_path, key):
    value = {}
    for _ in range(limits.NESTING + 1):
        value = {"in": value}
    write_lines(tmp_path / "a.jsonl", [{"task": 1, "score": 1, key: value}, {"task": 2}])
    (state,) = read_folder(tmp_path).values()
    assert state.rollouts == 1
    assert [(p.place, "nested" in p.reason) for p in state.problems] == [("1", True)]


def test_skipped_records_are_told_in_the_order_of_the_file(tmp_path):
    """Some are found as a line is read, and some only when its rollout is settled."""
    levels = limits.NESTING + 2
    deep = '{"task": 1, "score": 0, "expected": ' + "[" * levels + "]" * levels + "}"
    lines = ['{"task": 1, "score": 1}', deep, "{broken", deep] * 8
    (path := tmp_path / "run.jsonl").write_text("\n".join(lines) + "\n")
    places = re.findall(r"run.jsonl:(\d+): skipped", invoke("ls", path).err)
    assert [*map(int, places)] == [at for at in range(1, 33) if at % 4 != 1]
