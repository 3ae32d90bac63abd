import pytest
from markdown_it import MarkdownIt
from pytest import approx

from rollscope.db.file_notes import FileNotes, Headline
from rollscope.db.queries.headlines import disagreements
from rollscope.tui.commands.opening import opened
from rollscope.tui.commands.options import Options
from support import CORPUS, invoke, needs_corpus, write_lines

A = [[1, 1, 1], [1, 0, 1], [0, 0, 0], [1, 0, 0]]


def test_the_worked_example(command, scored):
    report = command("report", scored("a", A), "--json").json
    (group,) = report["groups"]
    assert (report["rollouts"], report["tasks"], report["scored"]) == (12, 4, 12)
    assert (group["model"], group["mode"], group["checkpoint"]) == ("a", None, None)
    assert (group["mean_score"], group["stderr"]) == approx((0.5, 0.2152), abs=1e-4)
    assert group["pass_at_k"] == approx({"1": 0.5, "2": 2 / 3, "3": 0.75})
    assert group["pass_hat_k"] == approx({"1": 0.5, "2": 1 / 3, "3": 0.25})
    assert group["repeats"] == {"all_pass": 1, "all_fail": 1, "mixed": 2, "equal_scores": 2}
    assert group["cost_usd"] is None and group["pass_rate_ci95"] is None


def test_the_mean_is_over_tasks_and_the_pass_rate_over_scored_rollouts(command, scored):
    rows = scored("a", [[1, 1, 1, None], [0], [None]]) + scored("a", [[None]], error="timed out")
    (group,) = command("report", rows, "--json").json["groups"]
    assert (group["mean_score"], group["pass_rate"]) == (0.5, 0.75)
    counts = ("tasks", "scored_tasks", "scored", "errors", "unscored")
    assert [group[name] for name in counts] == [3, 2, 4, 1, 2]
    assert group["pass_k_tasks"] == {"1": 2, "2": 1, "3": 1}


def test_a_model_without_scores_has_no_figures(command, scored):
    rows = scored("a", [[None]]) + scored("b", [[1], [1], [1]])
    unknown, perfect = command("report", rows, "--json").json["groups"]
    assert [unknown[name] for name in ("mean_score", "stderr", "ci95", "pass_rate")] == [None] * 4
    assert perfect["ci95"][0] < 0.5 and perfect["pass_rate_ci95"] == approx([0.4385, 1], abs=1e-4)
    assert "Scores  1 rollout · 1 task · none" in command("report", rows, "-m", "a").out


def test_grouping_by_another_column_keeps_repeats_within_a_model(command, scored):
    rows = scored("a", [[1], [1]], difficulty="hard") + scored("b", [[0], [0]], difficulty="hard")
    (group,) = command("report", rows, "--by", "difficulty", "--json").json["groups"]
    assert (group["difficulty"], group["tasks"], group["mean_score"]) == ("hard", 2, 0.5)
    assert "model" not in group and group["pass_at_k"] == {"1": 0.5}
    wrong = command("report", rows, "--by", "dificulty")
    assert wrong.status == 2 and "did you mean difficulty" in wrong.err


def test_tasks_of_two_envs_are_not_one(command, scored):
    rows = scored("a", [[1]], env="x") + scored("a", [[0]], env="y")
    groups = command("report", rows, "--by", "task", "--json").json["groups"]
    assert [(it["env"], it["task"], it["mean_score"]) for it in groups] == [
        ("x", "1", 1),
        ("y", "1", 0),
    ]
    assert "Mean score by env" in command("report", rows).out


def test_expenses_are_of_the_rollouts_that_state_them(command, scored):
    rows = scored("a", [[1, 0]], cost_usd=0.5, latency_s=2) + scored("a", [[1]], 2, latency_s=12)
    (group,) = command("report", rows, "--json").json["groups"]
    assert (group["cost_usd"], group["costed"], group["cost_per_pass_usd"]) == (1, 2, 1)
    assert (group["median_latency_s"], group["p95_latency_s"]) == approx((2, 11))
    assert "cost known" in command("report", rows).out


def test_breakdowns_are_means_over_tasks(command, scored):
    rows = scored("a", [[1, 1, 1]], category="x", components={"style": 1})
    rows += scored("a", [[0]], 2, category="x", components={"style": 0})
    rows += scored("a", [[0.25]], 3, category="y")
    report = command("report", rows, "--json").json
    assert report["groups"][0]["categories"] == {"x": 0.5, "y": 0.25}
    assert report["groups"][0]["components"] == {"style": 0.5}
    assert [(it["lowest"], it["rollouts"]) for it in report["histogram"]] == [
        (0, 1),
        (0.25, 1),
        (1, 3),
    ]


def test_the_pass_rule_is_shown_and_empty_sections_are_not(command, scored):
    out = command("report", scored("a", [[0.6], [0.2]]), "--pass-at", "0.5").out
    assert "pass from 0.5" in out and "50.0%" in out
    assert not any(title in out for title in ("Repeats", "Cost", "Tools", "checkpoint", "category"))


def test_checkpoints_make_a_curve(command, scored):
    rows = [row for at in (0, 1) for row in scored("a", [[at]] * 30, checkpoint=10 + at)]
    top, *_, bottom, steps = command("report", rows).out.split("checkpoint")[1].splitlines()[1:9]
    assert top.endswith("●") and bottom.index("●") < top.index("●")
    assert steps.split() == ["10", "11"]


@pytest.mark.parametrize("scores", [[1.7e308, -1.7e308], [5e-324, 0]])
def test_extreme_scores_print(command, scored, scores):
    tasks = [scores, scores[:1], scores[1:]] * 2
    rows = scored("a", tasks, checkpoint=1, category="x") + scored("a", tasks[::-1], checkpoint=2)
    for name in ("report", "diff"):
        assert command(name, rows).status == 0
        assert command(name, rows, "--json").json["tasks"] == 6


def test_markdown_keeps_names_inert(command, scored):
    names = [
        "a|b \\| `c`",
        "[x](http://e.test) ![i](y)",
        "<img src=x> &amp;",
        "**b** _i_\n# h\x1b[2J",
    ]
    rows = [
        row
        for at, name in enumerate(names)
        for step in (1, 2)
        for row in scored(name, [[step - 1]] * 6, 6 * at, category=name, checkpoint=step)
    ]
    for call in (("report", rows), ("diff", rows, "--base=checkpoint=1", "--head=checkpoint=2")):
        out = command(*call, "--markdown").out
        tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(out)
        inline = [child for token in tokens for child in token.children or []]
        assert {child.type for child in inline} == {"text"}
        assert {names[0], names[2]} <= {child.content for child in inline}
        assert "\x1b" not in out and "http://" not in out.split("## Map")[0]


@pytest.mark.parametrize(
    ("stored", "reason"),
    [
        (0.5, None),
        (0.75, "it averages over rollouts, not over tasks"),
        (0.6, "it counts 1 without a score as zero"),
        (1, "epochs reduced by max"),
    ],
)
def test_a_stored_figure_that_differs_is_explained(scored, tmp_path, stored, reason):
    path = write_lines(tmp_path / "r.jsonl", scored("a", [[1, 1, 1], [0, None]], run="r"))
    headline = Headline(run="r", name="accuracy", value=stored, method="epochs reduced by max")
    with opened([path], Options()) as it:
        it.store.file_notes = FileNotes(headlines=[headline])
        found = [(one.ours, one.reason) for one in disagreements(it.store, it.selection)]
    assert found == ([(0.5, reason)] if reason else [])


@needs_corpus
def test_tau_bench_gives_its_published_figures(command):
    path = next(CORPUS.glob("tau-bench/**/gpt-4o-airline.json"))
    (group,) = command("report", path, "--json").json["groups"]
    assert group["pass_hat_k"] == approx({"1": 0.42, "2": 0.273, "3": 0.22, "4": 0.2}, abs=5e-4)


@needs_corpus
def test_both_figures_are_printed(command):
    out = command("report", CORPUS / "verifiers/gen-0.1.14-two-models").out
    assert "avg_reward is 0.4952, our mean 0.5143" in out


def test_a_large_run_taken_in_passes_has_the_same_means(demo_file, monkeypatch):
    def means():
        groups = invoke("report", demo_file, "--json").json["groups"]
        return [it["categories"] | it["components"] for it in groups]

    whole = means()
    monkeypatch.setattr("rollscope.db.queries.breakdowns._ROLLOUTS_A_PASS", 500)
    assert means() == [approx(it) for it in whole]


def test_a_missing_transcript_is_not_zero_calls_and_a_scored_error_is_counted(tmp_path):
    turn = {"role": "assistant", "tool_calls": [{"function": {"name": "look"}}] * 4}
    rows = [{"task": 1, "score": 1, "messages": [turn]}, {"task": 2, "score": 0, "error": "OOM"}]
    [group] = invoke("report", write_lines(tmp_path / "run.jsonl", rows), "--json").json["groups"]
    assert (group["mean_tool_calls"], group["errors"], group["scored_errors"]) == (4, 0, 1)
