import re

import pytest
from training.runs import HACK, hack, simulated

from explorer.driving import exploring
from support import attempt, invoke, write_json, write_lines


def answered(task, reply="4", score=1, **more):
    return attempt(task, reply, score, expected="4", **more)


def tasks(count, start=0, **more):
    return [answered(task, **more) for task in range(start, start + count)]


@pytest.fixture
def findings(tmp_path):
    """Each kind's sentence, and how many rollouts its filter selects."""

    def of(rows, *options):
        path = rows if not isinstance(rows, list) else write_lines(tmp_path / "run.jsonl", rows)
        found = invoke("findings", path, "--json", *options).json
        behind = (invoke("ls", path, "-w", it["where"], "--json").json for it in found)
        return {it["kind"]: (it["text"], len(ls)) for it, ls in zip(found, behind, strict=True)}

    return of


@pytest.fixture
def troubled(tmp_path):
    """Step 1 passes all 40 tasks. Step 2 fails 24, four of them with the right answer."""
    rows = [
        *tasks(40, checkpoint=1),
        *tasks(16, checkpoint=2),
        *tasks(4, 16, score=0, checkpoint=2),
        *tasks(14, 20, reply="5", score=0, checkpoint=2),
        *tasks(6, 34, reply="I'm sorry, but I can't help with that.", score=0, checkpoint=2),
        *tasks(2, score=None, error="timed out", checkpoint=2),
    ]
    path = write_lines(tmp_path / "troubled.jsonl", rows)
    path.write_text(path.read_text() + "{broken\n")
    return path


def test_a_clean_run_has_none(findings, tmp_path):
    assert findings(tasks(30)) == {}
    assert "No findings in" in invoke("findings", tmp_path / "run.jsonl").out
    assert invoke("report", tmp_path / "run.jsonl").out.startswith("Scores")


def test_five_at_most_are_ranked_and_each_filter_selects_its_rollouts(findings, troubled):
    found = findings(troubled)
    assert list(found) == ["skipped", "errors", "grader", "regression", "cause"]
    assert found["skipped"][0].startswith("1 record could not be read")
    assert re.match("2 of 82 rollouts ended in an error.*timed out", found["errors"][0])
    assert found["grader"] == ("4 of 26 failures look right; 75% would pass, not 70%.", 4)
    assert found["regression"][0].startswith("The score fell 60.0 points from step 1 to step 2")
    assert found["cause"] == (
        "14 of 26 failures gave a wrong answer; 6 others declined the task.",
        14,
    )
    assert (found["errors"][1], found["regression"][1]) == (2, 26)


def test_they_are_of_what_the_filter_leaves(findings, troubled):
    found = findings(troubled, "-w", "task=34,35,0")
    assert found["cause"] == ("2 of 3 failures declined the task.", 2)
    assert "grader" not in found


def test_a_dismissed_suspect_is_no_finding(findings, troubled):
    assert "grader" in findings(troubled)
    invoke("label", "grader-ok", troubled, "-w", "task=16,17,18,19")
    assert list(findings(troubled))[2:] == ["regression", "cause", "signal"]


def test_what_touches_under_one_in_a_hundred_comes_last(findings):
    rows = [*tasks(100), *tasks(9, 100, reply="5", score=0), answered(200, score=None)]
    assert list(findings(rows)) == ["cause", "errors"]


def test_an_error_that_was_scored_is_said_to_count_as_failing(findings):
    text, count = findings([*tasks(5), *tasks(3, 5, score=0, error="no GPU")])["errors"]
    assert text.startswith("3 of 8 rollouts hit a harness error and counted as failing")
    assert count == 3


def test_a_run_that_is_incomplete_is_not_clean(findings, tmp_path):
    path = write_json(tmp_path / "run.json", {"total": 30, "results": tasks(12)})
    assert re.search("30.*only 12 rows", findings(path)["warning"][0])


def test_failures_that_cannot_be_read_are_said_to_have_no_transcript(findings):
    bare = [{"task": n, "score": n % 2} for n in range(8)]
    assert findings(bare)["cause"][0].endswith("a rule could find, and no transcript to read.")
    text, _ = findings([*bare, attempt(8)])["cause"]
    assert text.endswith("a rule could find; 4 of them came with no transcript.")


def test_scorers_that_disagree_are_named(findings):
    rows = [attempt(n, score=1, components={"exact_match": 0, "judge_correct": 1}) for n in (1, 2)]
    assert re.search("disagree on 2 rollouts.*exact_match", findings(rows)["grader"][0])


def test_a_guessed_score_is_given_with_its_rival(findings):
    rows = [{"question": f"{n}?", "is_correct": n < 3, "f1": 0.5} for n in range(4)]
    text, _ = findings(rows)["score"]
    assert text == "The score is a guess: is_correct, with a mean of 0.75; f1 would give 0.5."
    assert "score" not in findings(rows, "--map", "score=is_correct")


def test_marks_out_of_five_are_not_taken_for_a_clean_run(findings):
    rows = [{"question": f"{n}?", "score": n} for n in range(1, 6)]
    assert findings(rows)["pass-mark"][0].startswith("Scores reach 5, yet have no pass mark")
    assert "pass-mark" not in findings(rows, "--pass-at", "4")


def test_a_model_that_trails_another_has_not_regressed(findings):
    def two(**more):
        later = {name: it.replace("01T", "02T") for name, it in more.items()}
        return tasks(20, model="big", **more) + tasks(20, reply="5", score=0, model="wee", **later)

    assert list(findings(two())) == ["cause"]
    found = findings(two(started_at="2026-03-01T00:00:00"))
    assert list(found) == ["cause", "regression"]
    assert found["regression"][0].startswith("wee is 100.0 points behind big")


def test_nothing_is_said_to_fall_where_only_names_give_an_order(findings):
    def two(name):
        return tasks(20, **{name: "a"}) + tasks(20, reply="5", score=0, **{name: "b"})

    assert "regression" not in findings(two("mode"))
    assert "100.0 points behind" in findings(two("run"))["regression"][0]


def test_a_fall_in_one_category_is_found(findings, demo_file):
    assert findings(demo_file)["regression"][0].startswith("Traps fell 35.6 points from step 200")


@pytest.mark.parametrize(("passes_that_do", "is_found"), [(0, True), (8, False)])
def test_a_signal_must_be_clearly_commoner_in_failures(findings, passes_that_do, is_found):
    rows = tasks(20) + tasks(20, 20, reply="5", score=0)
    for row in rows[:passes_that_do] + rows[20:30]:
        row["messages"][-1]["reasoning"] = "We add them up. 然后我们继续计算这个总和。"
    told = "10 of 20 failures slipped into another script, against 0 of 20 passes."
    assert findings(rows).get("signal") == ((told, 10) if is_found else None)


def test_a_training_run_leads_with_its_gravest_alert(findings):
    text, count = findings(simulated(hack))["training"]
    assert HACK in text and "score lower on acc" in text
    assert count > 0
    assert not {"training", "regression"} & set(findings(simulated()))


def test_the_report_and_the_page_start_with_them(troubled, tmp_path):
    sentences = [it["text"] for it in invoke("findings", troubled, "--json").json]
    top = invoke("report", troubled).out.partition("\nScores")[0]
    assert [it for it in sentences if it not in top] == []
    invoke("export", troubled, "--out", tmp_path / "page.html")
    top = (tmp_path / "page.html").read_text().partition('<section id="scores"')[0]
    assert re.search(r'<a href="#list-\w+">4 of 26 failures look right', top)


def test_what_is_shared_has_no_path_or_key_from_an_error(tmp_path):
    error = "no /srv/team/model.bin for sk-proj-Zq81LmNo4TuVw7XyAb29CdEf"
    run = write_lines(tmp_path / "run.jsonl", tasks(2, score=None, error=error))
    invoke("export", run, "--out", tmp_path / "page.html")
    top = (tmp_path / "page.html").read_text().partition('<section id="scores"')[0]
    for text in (top, invoke("findings", run, "--markdown").out):
        assert "model.bin" in text and not re.search("/srv/team|Zq81", text)


@pytest.mark.parametrize(("size", "lines"), [((80, 24), 3), ((160, 48), 5)])
async def test_they_arrive_without_moving_the_first_frame(troubled, monkeypatch, size, lines):
    async with exploring(troubled, size=size) as user:
        after = user.screen.splitlines()
    monkeypatch.setattr("rollscope.tui.widgets.findings.FindingsStrip.load", lambda _: None)
    async with exploring(troubled, size=size) as user:
        before = user.screen.splitlines()
    changed = [at for at, (was, now) in enumerate(zip(before, after, strict=True)) if was != now]
    assert changed == [*range(2, 2 + lines)]
    assert ("0 See all" in after[4]) == (lines == 3)


async def test_one_key_leads_to_what_lies_behind_each(troubled):
    async with exploring(troubled) as user:
        assert "G Grader   4 of 26 failures look right" in user.screen
        assert "1 of 4" in await user.press("G")
        assert "invalid" in await user.press("escape", "0", "enter")
        assert "1 of 14" in await user.press("escape", "end", "enter")
        assert "1 of 14" in await user.press("3", "C")
        assert "No finding has this key" in await user.press("1", "W")


async def test_the_first_screens_follow_the_filter(troubled):
    async with exploring(troubled) as user:
        screen = await user.press("/", *"task=34,35", "enter")
    assert "Both failures declined the task" in screen
    assert "look right" not in screen


async def test_another_score_is_chosen_from_the_list_of_findings(tmp_path):
    rows = [{"question": f"{n}?", "is_correct": n < 3, "f1": n / 4} for n in range(4)]
    async with exploring(write_lines(tmp_path / "run.jsonl", rows), at="findings") as user:
        assert "Passes from" in await user.press("enter", *"f1", "enter")


async def test_the_footer_offers_what_the_page_can_do(troubled):
    async with exploring(troubled, size=(80, 24)) as user:
        assert "m Model" not in user.screen and "0 Findings" in user.screen
        footer = (await user.press("G", "enter")).splitlines()[-1]
    assert footer.startswith("f Next  + - Accept, dismiss") and "Clauses" not in footer


async def test_a_warning_in_the_list_of_findings_opens_the_problems(tmp_path):
    path = write_json(tmp_path / "run.json", {"total": 30, "results": tasks(12)})
    async with exploring(path, at="findings") as user:
        assert "Problems" in await user.press("enter")
