import pytest

from explorer.driving import exploring
from support import write_lines

LONG_NAME = "some-organisation/a-rather-long-model-name-7b-instruct"


@pytest.fixture
def run(tmp_path, scored):
    """Three checkpoints. The last loses every hard task, and task 7 by the most."""
    hard = {1: [[0]] * 6, 2: [[1]] * 6, 3: [[0], *[[0.2]] * 5]}
    rows = []
    for step, scores in hard.items():
        rows += scored(LONG_NAME, [[1]] * 6, checkpoint=step, category="easy", size="small")
        rows += scored(LONG_NAME, scores, 7, checkpoint=step, category="hard", size="large")
    return write_lines(tmp_path / "run.jsonl", rows)


async def test_the_report_leads_to_rollouts_and_can_be_regrouped(run):
    async with exploring(run) as user:
        screen = await user.press("3")
        assert "instruct · step 2  100.0%" in screen and "pass from 1" in screen
        assert "1 of 12" in await user.press("j", "enter")
        screen = await user.press("escape", "g", *"size", "enter")
        assert "large" in screen and "step 2" not in screen
        assert "1 of 18" in await user.press("enter")
        assert "large" not in await user.press("escape", "c", *"easy", "enter")


async def test_a_wide_report_has_its_detail_beside_it(run):
    async with exploring(run, size=(160, 48), at="report") as user:
        assert "Mean score by category" in user.screen.splitlines()[2]
        assert "1 of 7" in await user.press("tab", "end", "enter")
        await user.press("escape")
        await user.pilot.resize_terminal(80, 24)
        assert "Mean score by category" not in await user.settle()
        assert "Distribution of scores" in await user.press("end")


async def test_compare_opens_on_the_last_two_checkpoints_and_leads_to_the_worst_task(run):
    async with exploring(run) as user:
        screen = await user.press("4")
        assert screen.splitlines()[2].startswith(" Worse: -41.7 points over 12 shared tasks")
        assert "1 of 6" in await user.press("j", "j", "enter")
        screen = await user.press("escape", "j", "j", "enter")
        assert "Side by side / Task 7" in screen
        assert screen.index("100") < screen.index("failed")


async def test_the_sides_can_be_swapped_picked_and_typed(run):
    async with exploring(run, at="compare") as user:
        assert "Better: +41.7 points" in await user.press("s")
        assert "-8.3 points" in await user.press("h", *"step 1", "enter")
        screen = await user.press("B", *"checkpoint>1", "enter")
        assert "-29.2 points" in screen and "mixes 2 models" in screen
        assert "is not a number" in await user.press("H", *"score<x", "enter")
        await user.press("escape")
        place = str(user.app.screen.place())
    async with exploring(run, at=place) as user:
        assert "-29.2 points" in user.screen


async def test_one_model_alone_can_be_compared_by_filters(tmp_path, scored):
    rows = scored("a", [[0]] * 6, prompt_id="v1") + scored("a", [[1]] * 6, prompt_id="v2")
    async with exploring(write_lines(tmp_path / "run.jsonl", rows), at="compare") as user:
        assert "no two models" in user.screen
        await user.press("B", *"meta.prompt_id=v1", "enter")
        assert "Better: +100.0" in await user.press("H", *"meta.prompt_id=v2", "enter")
