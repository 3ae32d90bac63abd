"""The cache equals a fresh read, in whatever order a folder's files come, change and go."""

import errno
import runpy
from functools import cache as remembered
from pathlib import Path
from random import Random
from types import SimpleNamespace

import duckdb
import pytest

from rollscope.db.ingest import jobs, segments, update
from rollscope.db.ingest.counts import REPEATS_KEY
from rollscope.db.ingest.manifest import Manifest, Segment, load
from rollscope.db.ingest.request import Request
from rollscope.db.ingest.update import Update
from rollscope.db.readers import source as sources
from rollscope.db.readers.source import ReadOptions
from rollscope.db.store import schema
from support import attempt, invoke, query, write_json, write_lines

SEEDS = range(5)


@remembered
def builders(name):
    path = Path(__file__).parents[1] / "readers" / f"test_{name}.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


def harbor(folder):
    own, job = builders("harbor"), folder / "job"
    for name, minute, place in (("sort__a", 2, "agent"), ("sort__b", 1, "artifacts/app")):
        trial = own.trial(job, name, minute=minute)
        own.add_trajectory(trial, name, place)
        write_json(trial / "config.json", {"trial_name": name})
    write_json(trial / "verifier" / "ctrf.json", {"results": {"tests": [{"status": "passed"}]}})
    own.trial(job, "renamed", task_name="sort")
    evals = {"shell__bench": {"metrics": [{"mean": 1}]}}
    write_json(job / "result.json", {"n_total_trials": 3, "stats": {"evals": evals}})
    write_json(job / "lock.json", {"locked": True})


def atif(folder):
    own = builders("atif")
    results = [{"subagent_trajectory_ref": [{"trajectory_path": "helper.json"}]}]
    asking = own.step("Help", observation={"results": results})
    write_json(folder / "a.json", own.trajectory(asking, continued_trajectory_ref="more.json"))
    write_json(
        folder / "more.json", own.trajectory(own.step("2"), continued_trajectory_ref="z.json")
    )
    write_json(folder / "z.json", own.trajectory(own.step("3")))
    write_json(folder / "helper.json", own.trajectory(own.step("Here")))


def inspect(folder):
    own = builders("inspect_ai")
    retry, both = own.header(created="2025-01-02T00:00:00Z"), [own.sample(1), own.sample(2)]
    own.write_eval(folder / "first" / "a.eval", own.header("error"), [own.sample(1)])
    own.write_eval(folder / "b.eval", retry, both)
    own.write_json_log(folder / "b-scored", retry, [own.sample(1, "I"), own.sample(2, "I")])
    for n in (1, 2):
        shard = folder / "c.shards" / str(n) / "c.eval"
        own.write_eval(shard, own.header(task_id="S"), [own.sample(n)])
    own.write_eval(folder / "c.eval", own.header(task_id="M"), both)


def verifiers(folder):
    builders("verifiers_results").write_sample(folder)
    run = builders("verifiers_traces").write_sample(folder)
    (run / "config.toml").write_text('num_rollouts = 3\n[taskset]\nid = "sums"\n')
    write_lines(run / "logs" / "events.jsonl", [attempt(1)])
    own = builders("verifiers_results")
    own.write_run(folder / "plain", [own.row(example_id=0, model="owl", task="sums")])


def nemo_gym(folder):
    own = builders("nemo_gym")
    data = own.write_sample(folder)
    failures = [own.keys(task) | {"_ng_failure_class": "timeout"} for task in (1, 2)]
    write_lines(data / "out_failures.jsonl", failures)
    write_json(data / "out.json", [attempt(1)])


def lm_eval(folder):
    own = builders("lm_eval")
    own.write_sample(folder / "owl")
    later = "2025-02-02T03-04-05"
    own.write_run(folder / "owl", [own.generated(0)], later)
    (folder / "owl" / f"results_{later}.json").rename(folder / "owl" / f"mine_{later}.json")
    write_json(folder / "old" / "results.json", {"results": {"sums": {}}, "configs": {}})
    write_lines(folder / "old" / "owl_sums.jsonl", [own.generated(0)])


def tau(folder):
    own = builders("tau2_bench")
    write_json(folder / "run" / "results.json", own.HEADER | {"simulation_index": [1, 2]})
    for n in (0, 1):
        write_json(folder / "run" / "simulations" / f"{n}.json", own.simulation(n, trial=n))
    (folder / "run" / "results.csv").write_text("task,score\n1,1\n")
    for user in ("ann", "bob"):
        write_json(folder / f"{user}.json", [builders("tau_bench").episode(user=user)])


def mini_swe_agent(folder):
    own = builders("mini_swe_agent")
    for number in (1, 2):
        own.trajectory(folder / "out" / "first", number)
    own.predictions(folder / "out" / "first", 1, 2)
    own.report(folder / "reports" / "acme__owl.second.json", resolved=[1])
    own.report(folder / "out" / "first" / "any.name.json", resolved=[2])
    own.predictions(folder / "out" / "second", 1)
    flat = own.trajectory(folder / "out" / "second")
    flat.rename(flat.parent.with_name(flat.name))


def trl(folder):
    own = builders("trl")
    for step in (1, 2, 3):
        own.write_step(folder, step, own.TEXT if step > 1 else own.CHAT)


def rules(folder):
    for place in (folder, folder / "a", folder / "b"):
        write_lines(place / "rows.jsonl", [attempt(n, env="sums") for n in (1, 1, 2)])
        (place / "rules.md").write_text(f"# Rules of {place.name}\n")
    (folder / "rows.csv").write_text("task,score\n1,1\n")


FORMATS = (
    harbor, atif, inspect, verifiers, nemo_gym, lm_eval, tau, mini_swe_agent, trl, rules,
)  # fmt: skip


@pytest.fixture
def opened(monkeypatch):
    """Opens paths with a cache folder, whose segments are lists: a database takes long to write."""
    stored = {}

    def segment_of(rows):
        name = str(len(stored))
        stored[name] = rows
        return Segment(name, None, len(rows), 0)

    def without_files(_, old, files):
        return [segment_of([row for it in old for row in stored[it.name] if row.file not in files])]

    def rows_read(_, old, file, sql):
        rows = [row for it in old for row in stored[it.name] if row.file == file]
        if not rows:
            return []
        with duckdb.connect() as connection:
            connection.execute(schema.create_table("rollout_data", "earlier"))
            names = ("own_key", "exported", "other_name", "asked", *REPEATS_KEY)
            insert = f"INSERT INTO earlier ({', '.join(names)}) VALUES ({'?, ' * len(names)})"
            connection.executemany(insert, [[getattr(row, it) for it in names] for row in rows])
            return connection.execute(sql.format("earlier")).fetchall()

    monkeypatch.setattr(segments.CacheShelf, "write", lambda _, rows, *__: segment_of(list(rows)))
    monkeypatch.setattr(update, "put_in_place", lambda *_: None)
    monkeypatch.setattr(segments, "without_files", without_files)
    monkeypatch.setattr(segments, "rows_read", rows_read)

    def open_with(cache, *paths):
        cache.mkdir(exist_ok=True)
        request = Request.of(paths, ReadOptions())
        manifest = Update(cache, request, lambda _: None).run()
        assert load(cache, Manifest).has_seen(cache, request.survey())
        rows = [row for it in manifest.segments for row in stored[it.name]]
        return sorted(rows, key=lambda row: (row.source, row.id)), manifest.file_notes

    return open_with


@pytest.fixture
def files_read(monkeypatch):
    read, reading = [], jobs.Reading

    def noting(source, *others):
        read.append(source.path)
        return reading(source, *others)

    monkeypatch.setattr(jobs, "Reading", noting)
    return read


def contents(write, folder):
    write(folder)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def changes(files, random):
    """Every file arrives, some by halves. Then some go, and some of those return."""
    names = random.sample(list(files), len(files))
    steps = [(name, files[name]) for name in names]
    for name in random.sample(names, 2):
        half = files[name][: random.randrange(len(files[name]))]
        steps.insert(random.randint(0, steps.index((name, files[name]))), (name, half))
    gone = random.sample(names, 3)
    return [*steps, *((name, None) for name in gone), (gone[0], files[gone[0]])]


def apply(path, content):
    if content is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@pytest.mark.parametrize("write", FORMATS)
def test_a_folder_in_any_order(write, tmp_path, opened):
    files = contents(write, tmp_path / "original")
    assert opened(tmp_path / "whole", tmp_path / "original")[0]
    for seed in SEEDS[:1] if write is trl else SEEDS:
        home = tmp_path / str(seed)
        (folder := home / "up" / "results").mkdir(parents=True)
        for step, (name, content) in enumerate(changes(files, Random(seed))):
            apply(folder / name, content)
            kept, fresh = opened(home / "cache", folder), opened(home / f"fresh{step}", folder)
            assert kept == fresh, (seed, step, name)


@pytest.mark.parametrize("write", [it for it in FORMATS if it is not trl])
def test_one_file_while_the_others_come_and_go(write, tmp_path, opened):
    files = contents(write, tmp_path / "original")
    for seed, own in enumerate(files):
        home = tmp_path / str(seed)
        folder = home / "up" / "results"
        apply(folder / own, files[own])
        others = {name: content for name, content in files.items() if name != own}
        for step, (name, content) in enumerate(changes(others, Random(seed))):
            apply(folder / name, content)
            kept = opened(home / "cache", folder / own)
            assert kept == opened(home / f"fresh{step}", folder / own), (own, step, name)


def test_a_trial_copied_trajectory_first_through_the_real_cache(tmp_path, cache):
    own = builders("harbor")
    own.add_trajectory(tmp_path / "sort__a", place="artifacts")
    assert query("SELECT env FROM rollouts", tmp_path) == [("atif",)]
    own.trial(tmp_path)
    assert query("SELECT env, model FROM rollouts", tmp_path) == [("bench", "owl")]


def test_what_is_true_of_a_batch_is_said_once(tmp_path, cache):
    own = builders("mini_swe_agent")
    for number in (1, 2):
        own.trajectory(tmp_path / "batch", number)
    own.report(tmp_path / "acme__owl.x.json", resolved=[1])
    assert invoke("ls", tmp_path).err.count("matched by model alone") == 1


def add_trial(folder, n):
    own = builders("harbor")
    own.add_trajectory(own.trial(folder, f"task{n}__a"))


def add_log(folder, n):
    own = builders("inspect_ai")
    own.write_eval(folder / f"{n}.eval", own.header("error", task_id=str(n)), [own.sample()])


def add_instance(folder, n):
    builders("mini_swe_agent").trajectory(folder, n)
    builders("mini_swe_agent").predictions(folder, *range(n + 1))


def add_simulation(folder, n):
    own = builders("tau2_bench")
    write_json(folder / "simulations" / f"{n}.json", own.simulation(trial=n))
    write_json(folder / "results.json", own.HEADER | {"simulation_index": [*range(n + 1)]})


def add_trajectory(folder, n):
    own = builders("atif")
    write_json(folder / f"{n}.json", own.trajectory(own.step("Hi")))


@pytest.mark.parametrize("add", [add_trial, add_log, add_instance, add_simulation, add_trajectory])
def test_an_arrival_leaves_the_other_files_unread(add, tmp_path, opened, files_read):
    folder = tmp_path / "up" / "results"
    for n in range(10):
        add(folder, n)
    opened(tmp_path / "cache", folder)
    files_read.clear()
    add(folder, 10)
    assert len(opened(tmp_path / "cache", folder)[0]) == 11
    assert len(files_read) <= 2


@pytest.mark.parametrize("fault", [MemoryError(), OSError(errno.EIO, "Input/output error")])
@pytest.mark.parametrize("write", [it for it in FORMATS if it is not trl])
def test_a_fault_of_the_machine_is_not_kept(write, fault, tmp_path, opened, monkeypatch):
    usual = sources.open_bytes
    for number, name in enumerate(contents(write, tmp_path / "original")):
        home = tmp_path / str(number)
        write(folder := home / "up" / "results")

        def failing(path, broken=folder / name):
            if path == broken:
                raise fault
            return usual(path)

        monkeypatch.setattr(sources, "open_bytes", failing)
        opened(home / "cache", folder)
        monkeypatch.setattr(sources, "open_bytes", usual)
        assert opened(home / "cache", folder) == opened(home / "fresh", folder), name
