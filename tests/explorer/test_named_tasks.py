"""The heatmap of tasks that have names."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.driving import exploring
from rollscope.tui.state.ladder import Ladder
from support import attempt, write_lines

NAMES = [f"{verb}-the-thing-{n:02}" for verb in ("build", "fix") for n in range(40)]


def suite(path, models=("sim-large", "sim-small"), tasks=NAMES):
    """Only the second model fails, on every third task."""
    rows = [
        attempt(task, score=int(not (second and n % 3 == 0)), model=model, env="bench")
        for second, model in enumerate(models)
        for n, task in enumerate(tasks)
    ]
    return write_lines(path / "run.jsonl", rows)


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_every_task_stands_beside_its_own_cells(tmp_path, size):
    seen = {}
    async with exploring(suite(tmp_path), size=size) as user:
        for _ in range(4):
            screen = user.screen.replace("◆", " ")
            seen |= dict(re.findall(r"([a-z]+-the-thing-\d+) +100% +(\d+)%", screen))
            assert screen.count("bench") == 1 and "sim-large" in screen
            await user.press("pagedown")
    assert seen == {task: "100" if n % 3 else "0" for n, task in enumerate(NAMES)}


async def test_arrows_follow_the_picture(tmp_path):
    async with exploring(suite(tmp_path), size=(80, 27)) as user:
        assert "sim-small · Task build-the-thing-01" in await user.press("down", "right")
        assert "sim-large · Task build-the-thing-17" in await user.press("right")
        assert "sim-small · Task build-the-thing-18" in await user.press("f")
        assert re.search(r"fix-the-thing-39 +100% +100%◆", await user.press("end"))
        assert "Task fix-the-thing-39" in await user.press("enter")


async def test_with_room_the_models_head_their_columns(tmp_path):
    async with exploring(suite(tmp_path, tasks=NAMES[:3])) as user:
        assert re.search(r"sim-large +sim-small *\n mean +100% +67%", user.screen)
        assert re.search(r"\n ▇ <25%  ▇ 100% *\n", user.screen)


async def test_with_many_models_a_name_is_tied_to_its_cell(tmp_path):
    async with exploring(suite(tmp_path, [f"sim-{n}" for n in range(9)], NAMES[:12])) as user:
        labels, cells = user.screen.splitlines()[5:7]
    assert "mean" in labels and labels.index("┌build") == cells.index("100%", 12)


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "b", "c"]), min_size=1, max_size=90).map(sorted),
    st.integers(1, 8),
    st.tuples(st.integers(1, 200), st.integers(1, 50)),
)
def test_each_cell_has_a_place_of_its_own_at_any_size(groups, rows, size):
    ladder = Ladder(groups, rows, 5, (24, 30), size, 2)
    for column in range(len(groups)):
        x, y = ladder.position(rows - 1, column)
        assert ladder.cell_near(x, y) == (rows - 1, column)
        assert ladder.rungs_at(y)[x // ladder.panel_width] == column
