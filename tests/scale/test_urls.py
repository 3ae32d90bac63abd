import gzip
import re
import runpy
import sys
from pathlib import Path

import pytest

from explorer.driving import exploring
from rollscope.db.queries.trial_files import files_of, text_of
from scale.imports import lines_of
from support import PROJECT, attempt, invoke, query, write_lines

COUNT = "SELECT count(*) FROM rollouts"
READERS = PROJECT / "tests" / "readers"


def every_format(folder):
    for make in runpy.run_path(str(PROJECT / "tests" / "store" / "test_arrival.py"))["FORMATS"]:
        make(folder / "awkward" / make.__name__)
    for module in READERS.glob("test_*.py"):
        if "def write_sample(folder" in module.read_text():
            (place := folder / module.stem.removeprefix("test_")).mkdir()
            runpy.run_path(str(module))["write_sample"](place)
    rows = write_lines(folder / "own" / "rows.jsonl", [attempt(n, f"a{n}") for n in range(3)])
    rows.with_name("packed.jsonl.gz").write_bytes(gzip.compress(lines_of([attempt(9)])))
    for suffix, model in ((".parquet", "p"), (".csv", "c"), (".duckdb", "d")):
        invoke("export", rows, "--set", f"model={model}", "--out", rows.with_name(model + suffix))


def test_a_buckets_folder_opens_as_a_local_one_does(bucket, tmp_path):
    every_format(local := tmp_path / "results")
    url = bucket.put_folder(local, "team/results")

    def seen(path):
        printed = invoke("show", path, "--json")
        rows = [{key: it for key, it in row.items() if key != "id"} for row in printed.json]
        # The exports came from the local folder, and name it wherever they lie.
        texts = (repr(it).replace(str(path), "").replace(str(local), "") for it in rows)
        return sorted(texts), printed.err.replace(str(path), "")

    rows, warnings = seen(url)
    assert (rows, warnings) == seen(local) and len(rows) > 60
    assert f"{url}/own/rows.jsonl:2" in invoke("ls", url, "--columns", "source").out


def test_a_remote_trials_files_can_be_read_but_no_other_host_is_asked(bucket, tmp_path):
    trial = runpy.run_path(str(READERS / "test_harbor.py"))["trial"](tmp_path / "job", "sort__a")
    (trial / "verifier").mkdir(exist_ok=True)
    (trial / "verifier" / "out.txt").write_text("2 failed")
    url = bucket.put_folder(tmp_path / "job", "job")
    [(source,)] = query("SELECT source FROM rollouts", url)
    assert "verifier/out.txt" in [it.name for it in files_of(source)]
    assert text_of(source, "verifier/out.txt").text == "2 failed"
    bucket.gate.fault = lambda *request: asked.append(request)
    asked = []
    assert files_of(source.replace(bucket.name, "strangers")) == asked == []


def test_no_reader_goes_to_the_disk_by_itself():
    direct = re.compile(r"\.(is_file|is_dir|exists|r?glob|iterdir|read_text|read_bytes|stat)\(")
    lines = (
        f"{path.name}: {line}"
        for path in (PROJECT / "db" / "readers").rglob("*.py")
        for line in path.read_text().splitlines()
    )
    assert [
        it for it in lines if direct.search(it) and not re.search("looks|self.is_f|is_remote", it)
    ] == []


def test_a_reopening_fetches_only_what_changed(bucket):
    rows = [attempt(n, "word " * 400) for n in range(600)]
    for name in ("grows", "stays", "changes", "goes"):
        bucket.put(f"runs/{name}.jsonl", lines_of(rows[: 590 if name == "grows" else 2]))
    url = f"{bucket.url}/runs"
    assert query(COUNT, url) == [(596,)] and bucket.fetched()
    assert query(COUNT, url) == [(596,)] and not bucket.fetched()

    bucket.put("runs/grows.jsonl", grown := lines_of(rows))
    bucket.put("runs/changes.jsonl", lines_of(rows[:2]).replace(b'"score": 0', b'"score": 1'))
    bucket.client.delete_object(Bucket=bucket.name, Key="runs/goes.jsonl")
    assert query("SELECT count(*), sum(score) FROM rollouts", url) == [(604, 2)]
    fetched = bucket.fetched()
    assert {name for name, _ in fetched} == {"grows.jsonl", "changes.jsonl"}
    assert sum(size for _, size in fetched) < len(grown) / 2


@pytest.mark.parametrize("fault", ["refuse", "drop"])
def test_a_fault_gets_one_line_and_loses_nothing(bucket, fault, shared_cache):
    bucket.put("runs/a.jsonl", lines_of([attempt(1)]))
    url = f"{bucket.url}/runs"
    assert query(COUNT, url) == [(1,)]
    bucket.put("runs/b.jsonl", lines_of([attempt(2)]))
    bucket.gate.fault = lambda method, path: fault
    refusal = invoke("ls", url).refusal
    assert refusal.startswith(f"error: {url}: ") and ("refused" in refusal) == (fault == "refuse")

    bucket.gate.fault = lambda method, path: fault if path.endswith("b.jsonl") else None
    printed = invoke("ls", url)
    assert printed.err.count("\n") == 1 and f"{url}/b.jsonl" in printed.err
    bucket.gate.fault = lambda method, path: None
    bucket.fetched()
    assert query(COUNT, url) == [(2,)] and {it for it, _ in bucket.fetched()} == {"b.jsonl"}
    assert not any(b"dummy-" in it.read_bytes() for it in shared_cache.rglob("manifest.json"))


async def test_a_bucket_is_followed_through_a_dropped_connection(bucket):
    bucket.put("runs/a.jsonl", lines_of([attempt(1)]))
    async with exploring(Path(f"{bucket.url}/runs"), follow=True) as user:
        await user.wait_for("1 rollout ")
        bucket.gate.fault = lambda method, path: "drop"
        await user.wait_for("! host unreachable")
        bucket.gate.fault = lambda method, path: None
        bucket.put("runs/a.jsonl", lines_of([attempt(1), attempt(2)]))
        await user.wait_for("2 rollouts")


def test_a_wrong_url_is_refused_before_any_connection(bucket, monkeypatch):
    assert "no such file" in invoke("ls", f"{bucket.url}/absent").refusal
    for url in ("ssh://ada:hunter2@127.0.0.1/runs", "s3://dummy:hun/ter2@runs/a"):
        refusal = invoke("ls", url).refusal
        assert "may not hold a password" in refusal and "ter2" not in refusal
    assert "rollscope reads s3://" in invoke("ls", "ftp://127.0.0.1/runs").refusal
    assert "not a URL" in invoke("ls", bucket.url, "--labels", f"{bucket.url}/labels").refusal
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    assert "needs the gs extra" in invoke("ls", "gs://runs").refusal
