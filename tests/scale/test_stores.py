import json
import re
import shutil

import pytest

from explorer.driving import exploring
from rollscope.db.store import folders
from scale.imports import lines_of
from sharing.runs import payslips
from support import PROJECT, attempt, invoke, query, write_lines

FIXTURES = PROJECT / "tests" / "fixtures"
COUNT = "SELECT count(*) FROM rollouts"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("rollscope.db.ingest.shelving._BLOCK_ROWS", 5)


@pytest.fixture
def run(tmp_path):
    return write_lines(tmp_path / "results" / "run.jsonl", payslips())


@pytest.fixture
def store(run, tmp_path, small_blocks):
    assert invoke("import", run, "--store", tmp_path / "store", "--json").json["added"] == 24
    return tmp_path / "store"


def rounded(printed):
    """What was printed, to 12 digits. The last ones depend on the order in which threads add."""
    out = re.sub(r"\d\.\d{13,}", lambda it: f"{float(it[0]):.12g}", printed.out)
    return printed.status, out, printed.err


def test_every_command_says_of_a_store_what_it_says_of_its_files(run, store, tmp_path):
    invoke("label", "odd", run, "-w", "task=5")
    for command in (
        ["report"], ["failures"], ["audit"], ["diff", "--json"], ["show"], ["show", "--json"],
        ["ls", "-w", 'model=hasty -"to 3" reasoning:"try 2"'], ["ls", "-w", 'call.re:"row=[78]"'],
        ["ls", "-w", "label:odd"],
        ["sql", "FROM messages ORDER BY ALL", "-w", "task=2"],
        ["sql", "FROM Tool_Calls ORDER BY ALL"],
    ):  # fmt: skip
        printed = invoke(*command, store)
        assert rounded(printed) == rounded(invoke(*command, run)), command
        assert printed.out and not printed.status, command
    more = write_lines(tmp_path / "more.jsonl", [attempt(7, "try 2")])
    for command in (["ls", "-w", '"try 2"'], ["sql", "SELECT count(*) FROM messages"], ["show"]):
        assert invoke(*command, store, more).out.count("\n") == invoke(
            *command, run, more
        ).out.count("\n")
    assert query(COUNT, store, run) == [(24,)]


@pytest.mark.parametrize("name", ["out.jsonl", "out.duckdb", "out.parquet"])
def test_an_export_of_a_store_is_whole(run, store, tmp_path, name):
    assert invoke("export", store, "-m", "hasty", "--out", tmp_path / name).status == 0
    assert (
        invoke("show", tmp_path / name, "--json").json
        == invoke("show", run, "-m", "hasty", "--json").json
    )


async def test_the_explorer_reads_a_stores_transcripts(store):
    async with exploring(store, where='"to 5"') as user:
        assert "Reply of careful to 5" in await user.press("enter")
    async with exploring(store, at='list?show=["task","ending"]') as user:
        assert '{"tax": 100}' in user.screen


def test_a_later_import_adds_and_replaces(run, store, tmp_path):
    def counts(*paths):
        return tuple(invoke("import", *paths, "--store", store, "--json").json.values())

    assert query(COUNT, store) == [(24,)]
    index = (store / "rollscope-store.json").read_bytes()
    assert counts(run) == (0, 0, 24, 24) and (store / "rollscope-store.json").read_bytes() == index
    a, b = (write_lines(tmp_path / "more" / f"{it}.jsonl", [attempt(it)]) for it in "ab")
    assert counts(a.parent) == (2, 0, 0, 26) and query(COUNT, store) == [(26,)]
    write_lines(a, [attempt("a", score=1), attempt("c")])
    assert counts(a.parent) == (1, 1, 1, 27)
    mine = "SELECT task, score FROM rollouts WHERE model = 'sim' ORDER BY 1"
    assert query(mine, store) == [("a", 1), ("b", 0), ("c", 0)]
    assert "left as it was" in invoke("import", run, "--store", store, "-w", "meta.x=1").refusal
    printed = invoke("import", run, "--store", store, "-w", "is:failing")
    assert "removed 17 that" in printed.err and "7 updated, 0 unchanged; 10 in all" in printed.err
    assert query("SELECT count(DISTINCT id) FROM messages", store) == [(10,)]
    assert "them all open" in invoke("import", b, "--store", store, "-w", "is:flaky").refusal


def test_earlier_imports_keep_their_runs_rules_and_rollouts(tmp_path):
    store = tmp_path / "store"
    old, new = (write_lines(tmp_path / it / "run.jsonl", [attempt(1, it)]) for it in ("old", "new"))
    old.with_name("rules.md").write_text("# R1 Be brief")
    invoke("import", old.parent, "--store", store)
    shutil.rmtree(old.parent)
    other = write_lines(new.with_name("other.jsonl"), [attempt(2)])
    invoke("import", new.parent, "--store", store)
    other.write_text("{broken\n")
    printed = invoke("import", new.parent, "--store", store, "--json")
    assert printed.json["total"] == 3 and "other.jsonl" in printed.err
    assert query("SELECT run FROM rollouts ORDER BY 1", store) == [
        ("new/other",),
        ("new/run",),
        ("run",),
    ]
    assert "Be brief" in invoke("show", store, "--json").out


def test_a_store_among_its_own_files_is_passed_over(run):
    invoke("import", run.parent, "--store", run.with_name("index"))
    write_lines(run, [attempt(1)])
    printed = invoke("ls", run.parent, "--json")
    assert len(printed.json) == 1 and "passed over a store; name it" in printed.err


def test_an_export_is_not_merged_into_a_store_unsaid(run, store, tmp_path):
    invoke("export", run, "--out", tmp_path / "out.jsonl")
    assert "not merged" in invoke("import", tmp_path / "out.jsonl", "--store", store).err
    assert query(COUNT, store) == [(24,)]


def test_what_nobody_lists_is_deleted_after_a_day(run, store, tmp_path):
    parts = store / "rollscope-parts"
    old, recent, mine = (
        "60000000-0123456789ab.parquet",
        "ffffffff-0123456789ab.parquet",
        "notes.txt",
    )
    for name in (old, recent, mine):
        (parts / name).write_text("x")
    invoke("import", write_lines(tmp_path / "more.jsonl", [attempt(1)]), "--store", store)
    assert [(parts / it).exists() for it in (old, recent, mine)] == [False, True, True]
    assert query("SELECT count(DISTINCT id) FROM messages", store) == [(25,)]


def test_a_remote_store_gives_its_texts_only_when_they_are_shown(run, bucket, small_blocks):
    url = f"{bucket.url}/index"
    assert invoke("import", run, "--store", url).status == 0
    bucket.fetched()
    assert invoke("failures", url) == invoke("failures", run)
    assert [name for name, _ in bucket.fetched() if "text" in name] == []
    assert "Reply of hasty to 6" in invoke("show", url, "-w", "model=hasty task=6").out
    assert [name.partition(".")[2] for name, _ in bucket.fetched()] == ["text-4.parquet"]


def test_a_failed_import_leaves_the_store_as_it_was(bucket):
    url, first = f"{bucket.url}/index", bucket.put("runs/a.jsonl", lines_of([attempt(1)]))
    command = ("import", f"{bucket.url}/runs", "--store", url)
    assert invoke(*command).status == 0
    faults = (
        lambda method, path: "drop" if method == "PUT" and path.endswith(".json") else None,
        lambda method, path: "refuse" if method == "PUT" else None,
        lambda method, path: "refuse" if first.endswith(path) else None,
    )
    for fault in faults:
        bucket.put("runs/a.jsonl", lines_of([attempt(1), attempt(2, repr(fault))]))
        bucket.gate.fault = fault
        assert bucket.url in invoke(*command).refusal
        bucket.gate.fault = lambda method, path: None
        assert query(COUNT, url) == [(1,)]
    assert invoke(*command, "--json").json["total"] == 2 and query(COUNT, url) == [(2,)]


def test_what_a_store_cannot_do_is_said(run, store):
    assert (
        "give --pass-at, --weights and --set to the import"
        in invoke("ls", store, "--pass-at", 0.5).refusal
    )
    assert "keeps its transcripts apart" in invoke("ls", store, "--sort", "ending").refusal
    assert "one of the two" in invoke("import", run).refusal
    assert "is a file" in invoke("import", run, "--store", run).refusal


def test_damage_is_named(store):
    index = store / "rollscope-store.json"
    written = json.loads(index.read_text())
    next(store.rglob("*.text-0.parquet")).write_bytes(b"damage")
    assert "texts cannot be read" in invoke("sql", "FROM messages", store).refusal
    for change, said in (
        ({"format": folders.FORMAT + 1}, "written by a newer rollscope"),
        ({"parts": [{"name": "../../elsewhere", "rows": 1}]}, "a damaged rollscope store"),
        ({"parts": [written["parts"][0] | {"rows": 25}]}, "24 rows in place of 25"),
        ({"parts": [{"name": "abc", "rows": 1}]}, "a damaged rollscope store"),
    ):
        index.write_text(json.dumps(written | change))
        assert said in invoke("ls", store).err


def test_answers_are_kept_between_openings_until_the_rollouts_change(run, monkeypatch):
    monkeypatch.setattr("rollscope.db.results._FEWEST_RECALLED", 1)
    unboxed = [attempt(n, "\\boxed{7}" if n else "7", min(n, 1), expected=7) for n in range(5)]
    write_lines(run, unboxed)
    fresh = invoke("failures", run)
    with monkeypatch.context() as patch:
        patch.setattr("rollscope.db.queries.catalog._are_rewards", None)
        assert invoke("failures", run) == fresh and "missing-format" in fresh.out
    write_lines(run, [*unboxed, attempt(9, "7", 1, expected=7)])
    printed = invoke("failures", run).out
    assert "1 of 6 rollouts" in printed and "missing-format" not in printed


@pytest.mark.parametrize("format", range(1, folders.FORMAT + 1))
def test_a_stored_store_opens_whole_and_can_be_added_to(format, tmp_path):
    store = shutil.copytree(FIXTURES / f"store-{format}", tmp_path / "store")
    printed = invoke("show", store, "--json")
    written = (FIXTURES / "stored-rows.jsonl").read_text(encoding="utf-8").splitlines()[:3]
    for found, row in zip(printed.json, map(json.loads, written), strict=True):
        assert {key: found.get(key) for key in row} == row
    assert printed.err.startswith("warning: /results/stored-rows.jsonl:4: skipped: ")
    assert query("SELECT count(*) FROM labels", store, "--labels", FIXTURES / "labels-1.jsonl") == [
        (3,)
    ]
    more = write_lines(tmp_path / "more.jsonl", [attempt(4)])
    assert invoke("import", more, "--store", store, "--json").json["total"] == 4
    assert invoke("show", store, "--json").json[:3] == printed.json
