"""Who reads a file changes nothing of what is read."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rollscope.db import machine
from rollscope.db.errors import RollscopeError
from rollscope.db.ingest import segments, update
from rollscope.db.ingest.dividing import Grain
from rollscope.db.ingest.intake import Pace
from rollscope.db.ingest.manifest import Segment
from rollscope.db.ingest.request import Request
from rollscope.db.readers.source import ReadOptions
from rollscope.db.workers.crew import Crew
from rollscope.db.workers.pool import Pool
from scale.imports import awkward, imported, lines_of
from support import attempt

ALONE = Crew(workers=1)


class AtOnce:
    """A crew whose calls run as they are given, through pickle as a real one's do."""

    cluster = workers = None

    def __init__(self, count):
        self.count = self.processes = count

    def hire(self, most, preloaded=None):
        return self

    def submit(self, function, *arguments):
        future = Future()
        future.set_result(
            pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(arguments)))))
        )
        return future

    def close(self):
        pass


records = st.one_of(
    st.builds(attempt, st.integers(1, 3), st.sampled_from(["yes", "no"]), st.integers(0, 1)),
    st.builds(attempt, st.sampled_from([1, " 1", "é", "e\u0301"]), rollout=st.integers(1, 2)),
    st.builds(attempt, st.just(2), trial_id=st.sampled_from(["a", "b"])),
    st.builds(attempt, st.just(3), score=st.sampled_from([None, "lots"])),
    st.sampled_from(["", "{broken", "[1]", '{"score": 1}', '{"task": 1, "score": 0}']),
)


@given(
    st.lists(st.lists(records, min_size=1, max_size=40), min_size=1, max_size=3),
    st.booleans(),
    st.integers(2, 5),
    st.booleans(),
    st.integers(50, 900),
)
@settings(max_examples=120, deadline=None, suppress_health_check=list(HealthCheck), database=None)
def test_any_division_gives_the_same_rows_and_warnings(files, is_cut, count, is_watched, size):
    stored = {}

    def write(_, rows, most, bench):
        stored[name := str(len(stored))] = [row for _, row in zip(range(most), rows, strict=False)]
        return Segment(name, None, len(stored[name]), 1 << 30)

    def read(cache, pace):
        cache.mkdir()
        request = Request.of([folder / "results"], ReadOptions())
        manifest = update.Update(cache, request, lambda _: None, pace).run()
        ends = {file: (it.bookmark, it.rollouts, it.stamp) for file, it in manifest.sources.items()}
        rows = [row for it in manifest.segments for row in stored[it.name]]
        return rows, manifest.file_notes.problems, manifest.may_repeat_ids, ends

    with TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments.CacheShelf, "write", write)  # a database takes long to write
        patch.setattr(update, "put_in_place", lambda *_: None)
        ((folder := Path(name)) / "results").mkdir()
        for at, rows in enumerate(files):
            data = lines_of([attempt(1), *rows])
            (folder / "results" / f"{at}.jsonl").write_bytes(data[:-5] if is_cut else data)
        grain = Grain(0, size, size, 3 * size, size // 2, size // 2, 2)
        divided = read(folder / "divided", Pace(AtOnce(count), is_watched, grain))
        assert divided == read(folder / "whole", Pace(ALONE))


def test_a_pool_gives_what_one_process_does_as_a_file_grows(tmp_path):
    run, rows = tmp_path / "run.jsonl", awkward()
    run.write_bytes(lines_of(rows[:30]))
    assert imported(tmp_path / "pool", run, Crew(workers=2), is_watched=True)[2] > 2
    with run.open("ab") as stream:
        stream.write(lines_of(rows[30:]))
    found, warnings, _ = imported(tmp_path / "pool", run, Crew(workers=2))
    assert (found, warnings, 1) == imported(tmp_path / "alone", run, ALONE)
    assert len(found) == 58 and f"{run}:23: score" in warnings[-1] and "1 more" in warnings[-1]


def test_a_killed_worker_is_tried_again_but_not_for_ever(tmp_path):
    mark = str(tmp_path / "died")
    once = (
        f"import os\nif not os.path.exists({mark!r}): open({mark!r}, 'w'); os.kill(os.getpid(), 9)"
    )
    pool = Pool(2)
    try:
        first, second = pool.submit(exec, once), pool.submit(pow, 2, 5)
        assert (first.result(60), second.result(60), Path(mark).exists()) == (None, 32, True)
        with pytest.raises(RollscopeError, match="killed 3 times"):
            pool.submit(os._exit, 1).result(60)
    finally:
        pool.close()


def test_no_worker_outlives_its_parent_or_loads_a_strangers_code(tmp_path):
    (tmp_path / "multiprocessing.py").write_text("raise SystemExit('loaded')")
    code = """import os, time
from rollscope.db.workers.pool import Pool
pool = Pool(1)
print(pool.submit(os.getpid).result(60), flush=True)
pool.submit(time.sleep, 600).result()"""
    script = tmp_path / "bin" / "parent.py"
    script.parent.mkdir()
    script.write_text(f"if __name__ == '__main__':\n    exec({code!r})")
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], cwd=tmp_path, **quiet) as parent:
        status = Path(f"/proc/{int(parent.stdout.readline())}/stat")
        assert status.exists()
        parent.send_signal(signal.SIGKILL)
        assert parent.stdout.read() == b""  # which the worker holds open while it lives
    deadline = time.monotonic() + 30
    while status.exists() and ") Z" not in status.read_text():
        assert time.monotonic() < deadline


@pytest.mark.parametrize(
    ("files", "variables", "load", "workers"),
    [
        ({}, {}, 0, 32),
        ({}, {}, 58, 6),
        ({}, {}, 200, 2),
        ({"pod/cpu.max": "250000 100000", "pod/own/cpu.max": "max 100000"}, {}, 0, 3),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, {}, 0, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, {}, 0, 32),
        ({"pod/own/memory.max": "2000000000"}, {}, 0, 4),
        ({"memory.max": "300000000"}, {}, 0, 1),
        ({"bin/sbatch": ""}, {}, 0, 4),
        ({"bin/sbatch": ""}, {"SLURM_JOB_ID": "7", "SLURM_CPUS_PER_TASK": "48"}, 60, 48),
        ({}, {"SLURM_JOB_ID": "7", "SLURM_CPUS_ON_NODE": "8", "SLURM_MEM_PER_CPU": "200"}, 0, 3),
    ],
)
def test_workers_keep_to_what_the_machine_allows(
    files, variables, load, workers, tmp_path, monkeypatch
):
    for name, text in (files | {"own": "0::/pod/own\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o700)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUP", tmp_path / "own")
    monkeypatch.setattr(os, "environ", variables | {"PATH": str(tmp_path / "bin")})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "getloadavg", lambda: (load,))
    monkeypatch.setattr(os, "sysconf", lambda _: 1 << 19)
    for name in ("cores", "memory_bytes"):
        monkeypatch.setattr(machine, name, getattr(machine, name).__wrapped__)
    assert machine.usual_workers() == workers
