import socket
import time
from contextlib import closing
from functools import partial

import pytest

from rollscope.db.errors import RollscopeError
from rollscope.db.ingest.intake import Pace
from rollscope.db.workers.crew import Crew
from scale.imports import FINE, awkward, imported, lines_of
from support import invoke, query

ROWS = "SELECT id, rollout, source, status FROM rollouts ORDER BY id"


def test_a_cluster_gives_what_one_process_does(cluster, tmp_path):
    (run := tmp_path / "run.jsonl").write_bytes(lines_of(awkward()))
    rows, warnings, segments = imported(
        tmp_path / "a", run, Crew(cluster=cluster.scheduler_address)
    )
    assert segments > 2 and (rows, warnings, 1) == imported(tmp_path / "b", run, Crew(workers=1))


def test_its_workers_write_a_store_and_search_it(cluster, bucket, monkeypatch):
    on_cluster, store = ("--cluster", cluster.scheduler_address), f"{bucket.url}/index"
    run = bucket.put("runs/run.jsonl", lines_of(awkward()))
    expected, matching = query(ROWS, run), query(ROWS, run, "-w", '"reply 2"')

    def forbidden(*_):
        raise AssertionError("this belongs on the workers")

    monkeypatch.setattr("rollscope.db.outputs.store_import.Pace", partial(Pace, grain=FINE))
    monkeypatch.setattr("rollscope.db.ingest.jobs.Reading", forbidden)
    monkeypatch.setattr("rollscope.db.store.text_blocks._read_block", forbidden)
    printed = invoke("import", f"{bucket.url}/runs", "--store", store, *on_cluster, "--json")
    assert printed.json["total"] == 58 and "run.jsonl:10: skipped" in printed.err
    assert query(ROWS, store) == expected
    assert query(ROWS, store, "-w", '"reply 2"', *on_cluster) == matching != []


def test_a_cluster_that_cannot_serve_gets_one_line(cluster, tmp_path, monkeypatch):
    (run := tmp_path / "run.jsonl").write_bytes(lines_of(awkward(5)))
    command = partial(invoke, "import", run, "--store", tmp_path / "store", "--cluster")
    monkeypatch.setattr("rollscope.db.workers.cluster._CONNECT_S", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and never listens
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in command(address).refusal
    monkeypatch.setattr("rollscope.db.workers.cluster._CONNECT_S", 10)
    monkeypatch.setattr("rollscope.db.version.code_digest", lambda _: "another")
    assert "lacks this very version" in command(cluster.scheduler_address).refusal


def test_work_is_given_up_when_no_worker_is_left(cluster, monkeypatch):
    monkeypatch.setattr("rollscope.db.workers.cluster._WATCH_S", 0.1)
    with closing(Crew(cluster=cluster.scheduler_address).hire(2)) as workers:
        monkeypatch.setattr("rollscope.db.workers.cluster._WITHOUT_WORKERS_S", 0.3)
        cluster.scale(0)
        with pytest.raises(RollscopeError, match="no worker is left"):
            while True:
                workers.submit(time.sleep, 0.05).result(60)
    cluster.scale(2)
