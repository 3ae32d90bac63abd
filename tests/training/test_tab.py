"""The Training tab, and the way from a curve to a transcript."""

import json
import re

from training.runs import HACK, hack, row, simulated

from explorer.driving import exploring
from rollscope.tui.render.look import Look
from support import query, write_lines


def line_with(screen, text):
    return next(line for line in screen.splitlines() if text in line)


async def test_a_training_run_opens_on_its_curves_and_leads_to_its_groups(hacked):
    async with exploring(hacked) as user:
        screen = await user.wait_for("A phrase spreads")
        assert "▸6 Training" in screen and "○ validation" in screen
        assert line_with(screen, "step 40").startswith("▸")
        assert "training · step 40" in await user.press("enter"), "not validation's groups"
        screen = await user.press("escape", ">", "left")
        [(mean,)] = query("SELECT avg(score) FROM rollouts", hacked, "-w", "step=37,38")
        assert "steps 37–38" in screen and f"{mean:.0%}" in line_with(screen, "reward")
        assert "12 groups" in await user.press("enter")
        screen = await user.press("enter")
        assert re.search(r"score ▼ +advantage +acc +judge +chars +ending", screen)
        scores = [int(it) for it in re.findall(r"^.{0,4}[✓✗] (\d+)%", screen, re.MULTILINE)]
        assert len(scores) == 4 and scores == sorted(scores, reverse=True) != sorted(scores)
        assert "So the total is" in await user.press("enter")
        await user.press("escape", "escape", "escape")
        screen = await user.press("tab", "enter")
        assert screen.count(HACK[:20]) > 5, "the alert's evidence shows the words"
        screen = await user.press("escape", "a")
        assert "advantage" not in screen, "other lists keep their own columns"


async def test_a_pinned_filter_is_a_curve_and_comes_back_with_the_view(hacked):
    async with exploring(hacked, size=(140, 40), look=Look(is_ascii=True)) as user:
        assert "unknown name" in await user.press("*", *"scor<1", "enter")
        screen = await user.press("escape", "*", *"score=1", "enter", "home")
        assert line_with(screen, "score=1").count("0%") and "step 1 " in screen
        at = str(user.app.page.place())
        assert "score=1" not in await user.press("X")
    async with exploring(hacked, at=at) as user:
        assert "step 1\n" in re.sub(" +\n", "\n", user.screen)
        assert "score=1" in await user.press(*["down"] * 9)


async def test_following_stays_on_the_newest_step_until_the_cursor_is_moved(tmp_path):
    rows = simulated(hack, steps=12, prompts=1)
    run = write_lines(tmp_path / "run.jsonl", rows[:40])
    async with exploring(run, follow=True) as user:
        await user.wait_for("─ step 10")
        for late, count, stretch in ((rows[40:44], 11, 11), (rows[44:], 12, 10)):
            with run.open("a") as file:
                file.writelines(json.dumps(it) + "\n" for it in late)
            assert f"─ step {stretch}" in await user.wait_for(f"{count} steps")
            await user.press("left")


async def test_an_evaluation_at_many_checkpoints_opens_on_the_heatmap(tmp_path):
    rows = [row(step, f"t{task}", "x", step / 10) for step in range(10) for task in range(3)]
    async with exploring(write_lines(tmp_path / "run.jsonl", rows)) as user:
        assert "▸1 Heatmap" in user.screen
        assert "90%" in line_with(await user.press("6"), "reward")


async def test_without_steps_the_tab_says_so(tmp_path):
    run = write_lines(tmp_path / "run.jsonl", [{"task": 1, "score": 1}])
    async with exploring(run, at="training") as user:
        screen = await user.press("enter", "down", "left", "+", "tab", "enter")
        assert "No rollout here has a step" in screen
