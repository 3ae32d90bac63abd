"""Every column of the catalogue, in every use."""

from copy import copy

import pytest

from rollscope.db.columns import COLUMNS
from rollscope.db.filters.syntax import parse
from rollscope.db.queries.catalog import count_of, names
from rollscope.db.queries.failures import failure_groups
from rollscope.db.queries.grid import GridSpec, grid
from rollscope.db.queries.group_figures import groups
from rollscope.db.queries.listing import ids_of
from rollscope.db.queries.selection import Selection, slice_filter
from rollscope.tui.commands.opening import opened, results_of
from rollscope.tui.commands.options import Options
from support import attempt, invoke, query, write_lines

NAMES = [*COLUMNS, "step", "component.exact", "meta.level", "meta.noise", "meta.hard", "meta.tag"]
COUNT = 41


def rollout(n):
    reply = '{"sum": 1}' if n == 1 else "x" * n * 3
    reply = {5: '{"sum": 7}'.ljust(15), 10: "I cannot help with that.".ljust(30)}.get(n, reply)
    return attempt(
        f"t{n % 7}", reply, n % 5 / 4, model=f"sim-{n % 2}", checkpoint=n % 3 // 2 * 100,
        env="sums", mode="chat", category=f"kind {n % 7 % 2}", subcategory="small", run="r",
        latency_s=n * 1.37, cost_usd=n / 900, input_tokens=n * 10, output_tokens=n**2,
        started_at=f"2026-03-01T12:{n:02}:00Z", expected={"sum": 7}, error=n == 3 and "lost",
        components={"exact": n / 40},
        metadata={"level": n % 3, "noise": n / 7, "hard": n % 4 == 0, "tag": "ab"[n % 2]},
    )  # fmt: skip


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The last rollout has no value wherever one can be missing."""
    folder = tmp_path_factory.mktemp("columns")
    run = write_lines(folder / "run.jsonl", [*map(rollout, range(COUNT - 1)), {"task": "bare"}])
    return run, folder / "labels.jsonl"


@pytest.fixture
def run(files):
    path, labels = files
    if not labels.exists():
        invoke("label", "odd", path, "--labels", labels, "-w", "task=t1", "--note", "look")
        invoke("label", "slow", path, "--labels", labels, "-w", "latency_s>30")
    return path, "--labels", labels


@pytest.fixture(scope="module")
def results(files):
    return results_of([files[0]], Options(labels=files[1]))


@pytest.fixture
def kept_open(results, monkeypatch):
    """Commands share one open store, as the explorer's queries do, which halves their time."""

    def with_own_cursor(*_):
        other = copy(results)
        other.store = results.store.cursor()
        return other

    monkeypatch.setattr("rollscope.tui.commands.opening.results_of", with_own_cursor)


@pytest.mark.parametrize("name", NAMES)
def test_a_column_works_in_every_use(run, kept_open, name):
    rows = invoke("ls", *run, "--columns", f"id,{name}", "--sort", name, "--json").json
    values = [row[name] for row in rows]
    known = [value for value in values if value not in (None, [])]
    assert len(values) == COUNT and known and values[: len(known)] == known
    if isinstance(known[0], int | float):
        assert known == sorted(known)
        falling = invoke("ls", *run, "--columns", name, f"--sort=-{name}", "--json").json
        assert [row[name] for row in falling[: len(known)]] == known[::-1]
    assert len(invoke("ls", *run, "--columns", name).out.splitlines()) == COUNT + 1
    assert len(invoke("ls", *run, "-w", f'{name}=""', "--json").json) == COUNT - len(known)
    memberships = sum(len(it) or 1 if isinstance(it, list) else 1 for it in values)
    report = invoke("report", *run, "--by", name, "--json").json["groups"]
    assert sum(group["rollouts"] for group in report) == memberships
    assert all(name in group["key"] for group in report)
    assert invoke("report", *run, "--by", name).status == 0
    assert invoke("failures", *run, "--by", name).status == 0

    with opened([run[0]], Options(labels=run[2])) as it:
        store, whole, canonical = it.store, Selection(), it.column(name).name
        assert sorted(ids_of(store, whole, [canonical])) == sorted(row["id"] for row in rows)
        assert names(store, canonical)
        for group in groups(store, whole, canonical)[:10]:
            typed = parse(str(slice_filter(group.slice)))
            assert count_of(store, Selection(slice=group.slice)) == group.rollouts
            assert count_of(store, Selection(typed)) == group.rollouts
        for failures in failure_groups(store, whole, canonical)[:3]:
            assert (
                count_of(store, whole.also("is:failing").within(failures.slice)) == failures.count
            )
        other = "env" if canonical != "env" else "mode"
        for spec in (GridSpec(canonical, other), GridSpec(other, canonical)):
            cells = [cell for it in grid(store, whole, spec).columns for cell in it.cells.values()]
            assert sum(cell.rollouts for cell in cells) == memberships
        by_id = grid(store, whole, GridSpec("env", "id", canonical))
    shown = {it.slice[0][1]: next(iter(it.cells.values())).value for it in by_id.columns}
    is_averaged = isinstance(known[0], int | float)
    for row in rows:
        wanted = row[name] if is_averaged else row[name] not in (None, [])
        assert shown[row["id"]] == pytest.approx(None if wanted is None else float(wanted))


def test_what_the_model_wrote_is_counted_and_is_unknown_without_a_transcript(tmp_path):
    call = {"id": "c", "function": {"name": "add", "arguments": '{"a": 1}'}}
    messages = [
        {"role": "user", "content": "Add them."},
        {"role": "assistant", "reasoning_content": "七+1", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "8"},
        {"role": "assistant", "content": "It is 8."},
    ]
    rows = [{"task": 1, "score": 0, "messages": messages}, {"task": 2, "score": 1}]
    path = write_lines(tmp_path / "run.jsonl", rows)
    sql = "SELECT turns, chars, tool_calls, why IS NULL FROM rollouts ORDER BY task"
    assert query(sql, path) == [(2, 3 + 8 + 8, 1, False), (None, None, None, True)]


def test_figures_of_repeats_are_those_of_the_whole_group(tmp_path):
    scores = {1: [1, 0, 0.5, None], 2: [0.1, 0.1, 0.1], 3: [0], 4: [1, 1]}
    rows = [attempt(task, f"got {it}", it) for task, each in scores.items() for it in each]
    path = write_lines(tmp_path / "run.jsonl", [*rows, attempt(3, score=1, model="other")])

    def listed(where, columns="task"):
        found = invoke("ls", path, "-m", "sim", "-w", where, "--columns", columns, "--json").json
        return [tuple(row.values()) for row in found]

    columns = "advantage,repeats.count,repeats.mean,repeats.pass_rate"
    assert listed("task=1 score=0", columns) == [(-0.5, 4, 0.5, 1 / 3)]
    assert listed("task=1 status=unscored", columns) == [(None, 4, 0.5, 1 / 3)]
    assert listed("advantage>0") == [("1",)]
    assert listed("repeats.mean=0.1") == [("2",)] * 3
    assert listed("is:flat rollout=1") == [("2",), ("4",)]
    assert listed("is:never-passed rollout=1") == [("2",)]
    for cut in (["-w", 'task=1 assistant:"got 0"'], ["-w", "task=1", "--by", "status"]):
        group = invoke("report", path, *cut, "--json").json["groups"][0]
        assert group["repeats"] == {"all_pass": 0, "all_fail": 0, "mixed": 1, "equal_scores": 0}
        assert (group["rollouts"], group["pass_at_k"]["3"]) == (2, 1)
    assert "selected or not" in invoke("report", path, "-w", "score=0").out
    db = tmp_path / "runs.duckdb"
    assert invoke("import", path, "--db", db, "-w", "is:flat", "--json").json["total"] == 5


def test_pass_at_k_does_not_pool_runs_or_settings_that_are_asked_about(tmp_path):
    rows = [attempt(1, score=n, run=f"r{n}", prompt_version=n) for n in (0, 0, 1, 1)]
    path = write_lines(tmp_path / "run.jsonl", rows)

    def pass_at_2(*options):
        found = invoke("report", path, *options, "--json").json["groups"]
        assert all(group["repeats"]["mixed"] == 1 for group in found)
        return [group["pass_at_k"]["2"] for group in found]

    assert pass_at_2("--by", "run") == pass_at_2("--by", "prompt_version") == [0, 1]
    assert pass_at_2("-w", "run=r0") == pass_at_2("-w", "meta.prompt_version=0") == [0]


def test_many_numbers_are_put_in_bins_except_where_scripts_rely_on_each_value(run):
    found = invoke("report", *run, "--by", "chars", "--json").json["groups"]
    assert [(it["chars"], it["bin"]) for it in found[:2]] == [
        ("chars<12.0", [None, 12]),
        ("chars>=12.0 chars<27.0", [12, 27]),
    ]
    assert (len(found), found[-1]["chars"]) == (9, None)
    assert len(invoke("report", *run, "--by", "output_tokens", "--json").json["groups"]) == COUNT
    assert "16 to <81" in invoke("report", *run, "--by", "output_tokens").out


def test_a_metadata_key_keeps_its_name_under_by_and_sort(tmp_path):
    rows = [attempt(1, score=n, advantage=9 - n, repeats=2) for n in (0, 1)]
    path = write_lines(tmp_path / "run.jsonl", rows)
    printed = invoke("ls", path, "--sort", "advantage", "--columns", "score,advantage", "--json")
    assert printed.json == [{"score": 1, "advantage": 0.5}, {"score": 0, "advantage": -0.5}]
    assert "meta.advantage" in printed.err
    printed = invoke("report", path, "--by", "advantage", "--json")
    assert [it["advantage"] for it in printed.json["groups"]] == ["8", "9"]
    assert "meta.advantage" in printed.err
    printed = invoke("report", path, "--by", "repeats.count", "--json")
    assert ([it["repeats.count"] for it in printed.json["groups"]], printed.err) == ([2], "")


def test_a_key_is_found_among_more_than_are_offered(tmp_path, monkeypatch):
    monkeypatch.setattr("rollscope.db.queries.catalog._MOST_NAMES", 2)
    path = write_lines(tmp_path / "run.jsonl", [attempt(1, a=1, b=2, c=3)])
    assert invoke("report", path, "--by", "meta.C", "--json").json["groups"][0]["meta.C"] == "3"
    assert "no rollout has the metadata key d" in invoke("ls", path, "-w", "meta.d=1").refusal
