import pytest

from rollscope.tui.render.figures import Scale, dollars, number, percent, seconds

SIDES = ("--base", "model=a", "--head", "model=b")
BARE = [
    {"model": model, "task": task, "status": status}
    for model, task, status in [
        ("a", 1, "passed"), ("a", 1, "failed"), ("a", 2, "passed"), ("a", 2, "passed"),
        ("a", 2, "error"), ("b", 1, "malformed"), ("b", 2, "passed"), ("b", 3, "unscored"),
    ]
]  # fmt: skip


@pytest.mark.parametrize("call", [("report",), ("report", "--markdown"), ("failures",)])
def test_marks_bring_a_word_on_the_pass_mark(command, scored, call):
    def is_advised(rows, *options):
        return "--pass-at" in command(call[0], rows, *call[1:], *options).out

    marks, judged = scored("a", [[1], [2], [5]]), scored("b", [[5]], status="failed")
    assert is_advised(marks) and is_advised(marks + judged)
    assert is_advised(scored("a", [[0], [55], [100]]))
    assert not is_advised(marks, "--pass-at", 4)
    assert not is_advised(scored("a", [[0], [1], [1.2]]) + judged)
    assert command("report", marks, "--json").json["groups"][0]["passed"] == 3


@pytest.mark.parametrize(
    ("written", "value", "text"),
    [
        (number, 999.7, "999.7"), (number, 100.4, "100.4"), (number, 8 / 3, "2.667"),
        (number, 1234.56, "1,234.56"), (number, 99.999, "99.999"), (number, 4.9999998, "5"),
        (number, 1234567890, "1,234,567,890"), (number, -0.0, "0"), (number, 3e-7, "3e-07"),
        (number, 1e300, "1e+300"), (number, float("inf"), "inf"), (percent, 0.0002, "0.02%"),
        (seconds, 100.4, "100.4s"), (seconds, 0.004, "0.004s"), (dollars, 0.00014, "$0.00014"),
        (Scale.spanning(1, 5).score, 2e-16, "0"),
    ],
)  # fmt: skip
def test_figures_keep_their_digits(written, value, text):
    assert written(value) == text


@pytest.mark.parametrize(
    ("base", "head", "texts", "change"),
    [
        (100.4, 999.7, ("100.4", "999.7"), "+899.3"),
        (1000.001, 1000.004, ("1,000.001", "1,000.004"), "+0.003"),
        (123456.7, 123456.2, ("123,456.7", "123,456.2"), "-0.5"),
        (0.00012, 0.00014, ("0.012%", "0.014%"), "+0.002"),
        (0.9991, 0.9994, ("99.91%", "99.94%"), "+0.03"),
    ],
)
def test_every_page_tells_scores_apart(command, scored, monkeypatch, base, head, texts, change):
    monkeypatch.setenv("COLUMNS", "80")
    rows = scored("a", [[base]] * 6) + scored("b", [[head]] * 6)
    for page in (command("report", rows), command("ls", rows), command("diff", rows, *SIDES)):
        assert set(texts) <= set(page.out.split())
    assert change in command("diff", rows, *SIDES).out.split()


def test_a_bare_status_counts_in_pass_rates_and_in_no_mean(command):
    a, b = command("report", BARE, "--json").json["groups"]
    assert (a["passed"], a["judged"], a["scored"], a["pass_rate"]) == (3, 4, 0, 0.75)
    assert (a["mean_score"], a["pass_rate_ci95"]) == (None, None)
    assert (a["pass_at_k"], a["pass_hat_k"]) == ({"1": 0.75, "2": 1}, {"1": 0.75, "2": 0.5})
    assert a["repeats"] == {"all_pass": 1, "all_fail": 0, "mixed": 1, "equal_scores": 0}
    assert b["pass_rate"] == 0.5 and b["pass_rate_ci95"]
    assert "75.0%" in command("report", BARE).out
    tasks = command("tasks", BARE, "--json").json
    assert [(it["passed"], it["pass_rate"]) for it in tasks] == [(1, 1 / 3), (3, 1), (0, None)]
    listed = command("ls", BARE, "-m", "a", "--columns", "passed,repeats.pass_rate", "--json").json
    assert {tuple(it.values()) for it in listed} == {
        (True, 0.5),
        (False, 0.5),
        (True, 1),
        (None, 1),
    }
    sides = command("diff", BARE, *SIDES, "--json").json
    assert [(sides[it]["passed"], sides[it]["judged"]) for it in ("base", "head")] == [
        (3, 4),
        (1, 2),
    ]
    assert "3 of 4" in command("diff", BARE, *SIDES).out


def test_a_bare_status_beside_a_score(command):
    rows = [{"task": 1, "score": 1}, {"task": 1, "status": "failed"}]
    for options in ((), ("--where", "status=passed")):
        (group,) = command("report", rows, *options, "--json").json["groups"]
        assert (group["mean_score"], group["pass_at_k"]) == (1, {"1": 0.5, "2": 1})
        assert group["repeats"] == {"all_pass": 0, "all_fail": 0, "mixed": 1, "equal_scores": 0}


def test_the_order_of_a_sum_does_not_decide_a_rounding():
    assert len({percent(0.6725 + error) for error in (-2e-16, 0, 2e-16)}) == 1
