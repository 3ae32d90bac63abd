"""The table of rollouts."""

import re

from explorer.driving import exploring
from support import invoke


def rows_of(screen):
    return re.findall(r"(careful|hasty) +(\d+) #(\d)", screen.partition("Preview")[0])


async def test_it_sorts_by_any_column_worst_first_and_the_queue_follows(run):
    async with exploring(run, size=(100, 40)) as user:
        assert rows_of(await user.press("a"))[:2] == [("careful", "1", "1"), ("careful", "1", "2")]
        screen = await user.press("s", *"advantage", "enter")
        assert "advantage ▲" in screen and "-0.5" in screen
        assert rows_of(screen)[:2] == [("hasty", "2", "2"), ("hasty", "10", "1")]
        assert "Task 10" in await user.press("enter", "f")
        screen = await user.press("escape", "s", "enter")
        assert "advantage ▼" in screen and rows_of(screen)[0] == ("hasty", "2", "1")
        screen = await user.press("s", *"latency", "enter")
        assert "latency_s ▼" in screen and {row[2] for row in rows_of(screen)[:6]} == {"2"}
        assert "▼" not in await user.press("s", *"first", "enter")


async def test_columns_are_chosen_scrolled_to_and_reopened(run):
    async with exploring(run) as user:
        screen = await user.press("a", "v", *"component.exact", "enter", "v", *"why", "enter")
        assert re.search(r"score +model +task +exact *\n", screen)
        for name in ("meta.difficulty", "latency_s", "source", "cost_usd", "turns"):
            screen = await user.press("v", *name, "enter")
        assert "easy" in screen and "→" in screen and "turns" not in screen
        assert re.search(r"\n←.* turns", await user.press(*["right"] * 9))
        place = str(user.app.page.place())
    async with exploring(run, size=(200, 24), at=place) as user:
        assert re.search(r"exact +difficulty +latency_s +source +cost_usd +turns", user.screen)


async def test_a_search_shows_its_match_in_each_row_and_on_the_page(run):
    async with exploring(run, where=r're:"\d% for task 1\d"') as user:
        assert (await user.press("a")).count("rate 7% for task 10") == 4
        assert "match 1 of 1" in (await user.press("enter")).lower()


async def test_failures_group_by_label_and_a_task_is_labelled_for_every_model(run):
    async with exploring(run, size=(120, 30)) as user:
        screen = await user.press("f", "enter", "@", *"bad-task: wrong key", "enter")
        assert "Gave bad-task to 1 task in every run (4 rollouts here)" in screen
        assert "bad-task on the task: wrong key" in screen
        screen = await user.press("2", "g", *"label", "enter", "j")
        assert re.search(r"2 +\(none\).*▸1 +bad-task", screen, re.S) and "3 failing" in screen
        assert rows_of(screen) == [("hasty", "2", "2")]
        assert len(invoke("ls", run, "-w", "label:bad-task", "--json").json) == 4
        assert "Undid bad-task on 1 task" in await user.press("u")


async def test_of_very_many_rollouts_it_lists_the_first_and_says_so(run, monkeypatch):
    monkeypatch.setattr("rollscope.tui.widgets.rollout_list._LISTED_WHOLE", 5)
    monkeypatch.setattr("rollscope.tui.widgets.rollout_list._LISTED_OF_MORE", 2)
    async with exploring(run, size=(100, 40)) as user:
        screen = await user.press("a", "s", *"advantage", "enter")
        assert rows_of(screen) == [("hasty", "2", "2"), ("hasty", "10", "1")]
        assert "1 of the first 2" in screen
        assert "1 of the first 2" in await user.press("enter")
