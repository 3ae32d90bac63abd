import json
import re
import threading

from explorer.driving import exploring
from rollscope.db.ingest.background import News
from rollscope.tui.cli import run as command
from support import attempt, write_lines


async def test_the_cause_of_the_largest_group_is_two_keys_from_launch(demo_file, capsys):
    command(["failures", str(demo_file), "--json"])
    largest = json.loads(capsys.readouterr().out)[0]
    async with exploring(demo_file) as user:
        screen = await user.press("2")
        assert re.search(rf"▸{largest['count']} +{largest['cause']} +{largest['field']}", screen)
        screen = await user.press("enter")
    assert f"1 of {largest['count']}" in screen
    assert f"Why  {largest['field']} " in screen


async def test_ten_failures_are_labelled_in_three_keys_each(demo_file, tmp_path):
    labels = tmp_path / "labels.jsonl"
    async with exploring(demo_file, labels=labels) as user:
        assert "11 of " in await user.press("2", "enter", *"t2f" * 10)
        assert "Label  grader-bug" in await user.press("F")
        assert "•10" in await user.press("escape")
        assert "10 of 2,160" in await user.press("/", *"label:grader-bug", "enter")
    assert len({json.loads(line)["key"] for line in labels.read_text().split()}) == 10


async def test_a_label_takes_a_note_shows_everywhere_and_is_undone(run):
    async with exploring(run) as user:
        screen = await user.press("f", "enter", "t", *"rounding: too early", "enter")
        assert "Label  rounding: too early" in screen
        assert "50%•" in await user.press("escape")
        assert "•rounding" in await user.press("/", *"is:labelled", "enter", "a")
        assert "Removed rounding from 1 rollout" in await user.press("t", *"-rounding", "enter")
        assert "•rounding" in await user.press("u")
        assert "•rounding" not in await user.press("u")
        assert "Nothing to undo" in await user.press("u")


async def test_a_whole_group_is_labelled_at_once(demo_file):
    async with exploring(demo_file) as user:
        screen = await user.press("2", "j")
        count = re.search(r"▸(\d+) +fenced-json", screen)[1]
        assert f"{count} of {count} had the right content" in screen
        assert f"to {count} rollouts" in await user.press("t", "1")


async def test_a_label_that_cannot_be_saved_is_not_shown(run, tmp_path):
    async with exploring(run, labels=tmp_path / "later" / "labels.jsonl") as user:
        (tmp_path / "later").symlink_to(tmp_path / "nowhere")
        screen = await user.press("f", "enter", "t", "1")
    assert "not saved" in screen
    assert "model-error" not in screen


async def test_labels_from_a_script_appear_in_an_open_viewer(run):
    async with exploring(run) as user:
        await user.press("f", "enter")
        assert command(["label", "from-script", str(run), "--where", "is:failing"]) == 0
        await user.wait_for("Label  from-script")


async def test_a_list_keeps_its_row_through_a_page_and_back(tmp_path):
    rows = [{"task": n, "score": 0} for n in range(1, 1001)]
    async with exploring(write_lines(tmp_path / "run.jsonl", rows)) as user:
        before = await user.press("a", "end", "pageup", "k")
        assert await user.press("enter", "escape") == before
        assert "1,000 #1" not in before
        assert re.search(r"▸.* 1000 #1", await user.press("end"))


async def test_following_brings_new_rows_and_files_and_leaves_the_user_in_place(run):
    async with exploring(run, where="model=hasty", follow=True) as user:
        await user.press("f", "enter", "k")
        with run.open("a") as file:
            late = {"env": "Payroll", "model": "hasty", "mode": "Tool use", "task": 2, "score": 1}
            file.write(json.dumps(late) + '\n{"task"')
        screen = await user.wait_for("2/3 passed")
        assert "Step 1 of 2" in screen
        assert "Rollout #2 0.0% failed" in screen
        write_lines(run.with_name("more.jsonl"), [{"task": 0, "model": "hasty", "score": 1}])
        screen = await user.press("escape")
        assert "7 of 13 rollouts" in screen
        assert "+1 new" in screen
        assert "hasty · Task 2 " in screen
        assert "67%+" in screen
        assert "skipped" not in screen, "the half-written line is waited for"
        await user.press("L")
        await user.wait_for("! 1 skipped")


async def test_a_key_starts_following_a_folder(run):
    async with exploring(run.parent) as user:
        await user.press("L")
        write_lines(run.with_name("more.jsonl"), [{"task": 0, "model": "late", "score": 1}])
        assert "late" in await user.wait_for("+1 new")


async def test_reading_is_shown_until_the_last_rows_are(tmp_path, monkeypatch):
    async with exploring(write_lines(tmp_path / "run.jsonl", [attempt(1)])) as user:
        feed, may_load = user.app.feed, threading.Event()
        monkeypatch.setattr(user.app.results, "reload", lambda store: may_load.wait(10))
        feed._hear(None, News(0.9))
        feed._hear(None, News(None, has_rows=True))
        await user.pilot.pause()
        meanwhile = user.screen
        may_load.set()
        assert "90%" in meanwhile
        assert "90%" not in await user.settle()
