import re
import shlex

import pytest

from explorer.driving import exploring
from support import write_lines


async def test_it_opens_on_models_by_tasks_with_means_and_a_legend(run):
    async with exploring(run) as user:
        screen = user.screen
    assert "12 rollouts · 2 models · 3 tasks · mean score" in screen
    assert re.search(r"Calculation +Traps", screen)
    assert re.search(r"mean +1 +2 +10", screen)
    assert re.search(r"hasty +42% +100% +50% +-25%", screen)
    assert "below 0" in screen


async def test_keys_move_the_cursor_and_the_preview_follows(run):
    async with exploring(run) as user:
        assert "careful · Task 2 " in await user.press("right")
        screen = await user.press("j")
        assert "hasty · Task 2 " in screen
        assert "tax 198.57, expected 198.58 (-0.01)" in screen
        assert "hasty · Task 10 " in await user.press("end")
        assert "careful · Task 1 " in await user.press("home", "k", "k", "h")


async def test_f_goes_round_the_failures_and_a_page_returns_to_its_cell(run):
    async with exploring(run) as user:
        assert "hasty · Task 2 " in await user.press("f")
        assert "hasty · Task 10 " in await user.press("f")
        assert "hasty · Task 2 " in await user.press("f")
        before = await user.press("F")
        assert "hasty · Task 10 " in before
        assert await user.press("enter", "backspace") == before


async def test_pickers_narrow_count_and_write_the_filter(run):
    async with exploring(run) as user:
        screen = await user.press("m", *"has")
        assert re.search(r"hasty +6 +3", screen)
        assert "careful" not in screen
        assert "6 of 12 rollouts · model=hasty" in await user.press("enter")
        assert "2 of 12 rollouts" in await user.press("c", *"tra", "enter")
        assert "4 of 12 rollouts" in await user.press("m", "home", *"(all", "enter")
        assert "12 rollouts · 2 models" in await user.press("x")
        assert "model=careful,hasty" in await user.press("m", "down", "tab", "tab", "enter")


async def test_the_filter_completes_and_a_mistake_is_pointed_at(run):
    async with exploring(run) as user:
        assert "3 of 12 rollouts" in await user.press("/", *"is:fa", "tab", "enter")
        screen = await user.press("/", *"catgory:x", "enter")
        assert "did you mean category?" in screen
        assert "3 of 12 rollouts · is:failing ·" in await user.press("escape")
        await user.press("/", *"component.exat<1", "enter")
        await user.wait_for("mean exact?")


async def test_a_filter_applies_as_it_is_typed_and_escape_takes_it_back(run):
    async with exploring(run) as user:
        await user.press("/", *"task=22", "backspace")
        await user.wait_for("4 of 12 rollouts")
        assert "12 rollouts · 2 models" in await user.press("escape")


async def test_figures_cover_the_filter_but_a_page_shows_its_whole_cell(run):
    async with exploring(run, where="is:failing task=2") as user:
        assert re.search(r"hasty +0%", user.screen)
        screen = await user.press("enter")
        assert "#1 (100%)" in screen
        assert "Mean 50.0%" in screen


async def test_metric_order_and_axes_can_be_changed_and_the_cursor_stays(run):
    async with exploring(run) as user:
        screen = await user.press("f", "v", *"latency", "enter")
        assert "10.8s" in screen
        assert "hasty · Task 2 " in screen
        screen = await user.press("v", *"exact", "enter", "s")
        assert re.search(r"mean +2 +1 +10", screen)
        assert "hasty · Task 2 " in screen
        screen = await user.press("g", *"meta.diff", "enter", *"model", "enter")
        assert re.search(r"hard +50% +\D*0% +\D*100%", screen)


async def test_a_large_run_opens_on_categories_and_zooms_in_and_out(tmp_path):
    rows = [{"task": n, "category": "ab"[n % 2], "score": n % 2, "model": "m"} for n in range(4000)]
    async with exploring(write_lines(tmp_path / "run.jsonl", rows)) as user:
        before = await user.press("right")
        assert re.search(r"mean +a +b", before)
        screen = await user.press("enter", "end")
        assert "in b" in screen
        assert "Task 3999 (b)" in screen
        assert await user.press("escape") == before


async def test_no_score_is_not_a_zero_and_skipped_records_are_counted(tmp_path):
    path = write_lines(tmp_path / "run.jsonl", [{"task": 1, "score": 1}, {"task": 2}])
    path.write_text("{broken\n" + path.read_text())
    async with exploring(path) as user:
        assert re.search(r"100% +.100% +\?", user.screen)
        assert "! 1 skipped" in user.screen
        assert "run.jsonl:1" in (await user.press("!")).replace("\n  ", "").replace(" ", "")


@pytest.mark.parametrize(
    "keys", [("f", "f", "s"), ("f", "enter", "k"), ("2", "j"), ("f", "enter", "=")]
)
async def test_the_copied_command_reopens_the_same_view(run, keys):
    async with exploring(run, where="model=hasty") as user:
        screen = await user.press(*keys)
        await user.press("y", "c")
        *words, where, at = shlex.split(user.app.clipboard)
    assert words == ["rollscope", str(run)]
    async with exploring(run, where=where.partition("=")[2], at=at.partition("=")[2]) as user:
        assert user.screen == screen


async def test_help_and_the_palette_come_from_the_keys(run):
    async with exploring(run) as user:
        assert "Choose the metric" in await user.press("?")
        assert "worst first" in await user.press("escape", ":", *"order by", "enter")


async def test_export_writes_what_matches_and_asks_before_replacing(run, tmp_path):
    out = tmp_path / "out.jsonl"
    out.write_text("mine")
    async with exploring(run, where="is:failing") as user:
        assert "exists" in await user.press("w", "ctrl+u", *str(out), "enter")
        assert out.read_text() == "mine"
        assert "Wrote 3 rollouts" in await user.press("enter")
        page = out.with_suffix(".html")
        await user.press("w", "ctrl+u", *str(page), "enter")
        await user.wait_for("Wrote out.html: 3 of 3 transcripts")
    assert len(out.read_text().splitlines()) == 3 and "3 of 3 rollouts failing" in page.read_text()
