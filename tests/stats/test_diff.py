import pytest
from pytest import approx

from support import CORPUS, invoke, needs_corpus, write_lines

A = [[1, 1, 1], [1, 0, 1], [0, 0, 0], [1, 0, 0]]
B = [[1, 1, 1], [1, 1, 1], [0, 1, 0], [1, 0, 0]]
A_TO_B = ("--base", "model=a", "--head", "model=b")


def test_the_worked_example(command, scored):
    found = command("diff", scored("a", A) + scored("b", B), *A_TO_B, "--json").json
    assert (found["tasks"], found["verdict"]) == (4, "unclear")
    assert (found["delta"], found["stderr"]) == approx((0.1667, 0.0962), abs=1e-4)
    assert found["ci95"] == approx([0.1667 - 0.3062, 0.1667 + 0.3062], abs=1e-4)
    assert found["improved"] == [
        {"env": None, "task": "2", "base": approx(2 / 3), "head": 1},
        {"env": None, "task": "3", "base": 0, "head": approx(1 / 3)},
    ]
    assert found["regressed"] == []


def test_tasks_on_one_side_are_counted_and_move_no_figure(command, scored):
    rows = scored("a", [[1], [1], [1], [None]]) + scored("b", [[None], [1], [None], [0]], 2)
    found = command("diff", rows, *A_TO_B, "--json").json
    counts = [found[name] for name in ("tasks", "only_base", "only_head", "unscored")]
    assert (counts, found["delta"], found["stderr"]) == ([1, 2, 1, 1], 0, None)
    assert "2 tasks scored only here" in command("diff", rows, *A_TO_B).out


def test_without_shared_tasks_the_verdict_is_unclear(command, scored):
    rows = scored("a", [[1]]) + scored("b", [[0]], 2)
    found = command("diff", rows, *A_TO_B, "--json").json
    assert (found["tasks"], found["delta"], found["verdict"]) == (0, None, "unclear")
    assert command("diff", rows).out.startswith("Unclear: no task is scored on both sides.")


def test_only_a_worse_verdict_fails_the_gate(command, scored):
    rows = scored("a", [[1]] * 12) + scored("b", [[0.5]] * 11 + [[0]])
    worse = command("diff", rows, *A_TO_B, "--fail-on-regression", "--json")
    assert worse.status == 1 and worse.json["regressed"][0]["task"] == "12"
    assert command("diff", rows, *A_TO_B).status == 0
    better = command("diff", rows, "--base=model=b", "--head=model=a", "--fail-on-regression")
    assert better.status == 0 and better.out.startswith("Better: +54.2 points over 12 shared tasks")


def test_a_side_that_matches_nothing_is_a_wrong_call(command, scored):
    wrong = command("diff", scored("a", A), *A_TO_B, "--fail-on-regression")
    assert wrong.status == 2 and "--head: no rollout matches model=b" in wrong.err
    assert command("diff", scored("a", A)).status == 2


def test_sides_that_overlap_or_mix_models_are_pointed_out(command, scored):
    rows = scored("m", A) + scored("m-mini", B)
    out = command("diff", rows, "--base", "model:m", "--head", "model:mini").out
    assert "both take 12 rollouts" in out and "The base mixes 2 models" in out


def test_the_order_of_a_sum_is_no_change(command, scored):
    rows = scored("a", [[0.1, 0.2, 0.3]] * 9) + scored("b", [[0.3, 0.2, 0.1]] * 9)
    found = command("diff", rows, *A_TO_B, "--json").json
    assert (found["delta"], found["verdict"], found["regressed"]) == (0, "unclear", [])
    assert "smallest difference that they could have shown" in command("diff", rows).out


def test_causes_and_costs_are_of_the_tasks_that_both_tried(command, scored):
    rows = scored("a", [[1], [1]], cost_usd=1) + scored("b", [[1]], cost_usd=3)
    rows += scored("b", [[None], [None]], 2, error="crashed", cost_usd=3)
    found = command("diff", rows, *A_TO_B, "--json").json
    assert (found["base"]["cost_usd"], found["head"]["cost_usd"]) == (2, 6)
    assert [(it["cause"], it["base"], it["head"]) for it in found["causes"]] == [
        ("harness-error", 0, 1)
    ]


def test_the_obvious_pair(command, scored):
    def pair(rows):
        found = command("diff", rows, "--json").json
        return found["base"]["filter"] + " → " + found["head"]["filter"]

    steps = [row for step in (9, 10, 8) for row in scored("m", A, checkpoint=step)]
    assert pair(steps + scored("z", A)).endswith('checkpoint=9 → model=m mode="" checkpoint=10')
    old, new = {"started_at": "2026-01-01T00:00:00"}, {"started_at": "2026-02-01T00:00:00"}
    models = scored("a", A, **new) + scored("b", A, **old) + scored("c", A, 50, **old)
    assert pair(models).startswith('model=b mode="" checkpoint="" → model=a')
    runs = pair(scored("m", A, run="y", **old) + scored("m", B, run="x", **new))
    assert "run=y →" in runs and runs.endswith("run=x")


def test_the_regression_planted_in_the_demo_is_found(command, demo_file):
    found = command("diff", demo_file, "--json").json
    assert found["head"]["filter"].endswith("checkpoint=300")
    assert [it["name"] for it in found["categories"] if it["verdict"] == "worse"] == ["Traps"]
    assert command("diff", demo_file, "-c", "Traps", "--fail-on-regression").status == 1


@needs_corpus
def test_real_models_on_wiki_search(command):
    def to_mini(base):
        sides = ("--base", f"model={base}", "--head", "model=gpt-5-mini")
        return command("diff", CORPUS / "verifiers/pub-wiki-search", *sides, "--json").json

    nano, large = to_mini("gpt-4.1-nano"), to_mini("gpt-4.1")
    assert (nano["delta"], nano["stderr"]) == approx((0.29, 0.054), abs=5e-4)
    assert (nano["verdict"], large["verdict"]) == ("better", "unclear")
    assert large["delta"] == approx(0.04)


@pytest.mark.parametrize("ending", ["jsonl", "duckdb"])
def test_a_pair_that_runs_against_the_paths_is_explained_and_can_be_swapped(tmp_path, ending):
    paths = []
    for model, score, day in (("tuned", 1, 1), ("plain", 0, 2)):
        when = f"2026-03-0{day}T12:00:00Z"
        rows = [{"task": n, "model": model, "score": score, "started_at": when} for n in range(6)]
        paths.append(tmp_path / model / f"out.{ending}")
        paths[-1].parent.mkdir()
        invoke("export", write_lines(tmp_path / f"{model}.jsonl", rows), "--out", paths[-1])
    tuned, plain = paths
    printed = invoke("diff", plain, tuned.parent, "--json")
    assert printed.json["delta"] == -1
    assert "against the order of the paths, the base is tuned and the head plain" in printed.err
    printed = invoke("diff", tuned, plain)
    assert printed.err == "" and "The head began later. --swap reverses them" in printed.out
    printed = invoke("diff", plain, tuned, "--swap", "--json")
    assert (printed.json["delta"], printed.err) == (1, "")
    typed = invoke("diff", plain, tuned, "--base", "model=tuned", "--head", "model=plain")
    assert typed.err == "" and "--swap" not in typed.out
