"""Asking, reading and checking in the explorer."""

import asyncio
import threading

from asking.judges import RULE, reads_well, rollout
from explorer.driving import exploring
from support import attempt, query, write_lines


async def shows(user, text):
    """Unlike `wait_for`, it does not wait for the asking to end."""
    for _ in range(3000):
        user.app.screen._on_timer_update()
        if text in user.screen:
            return
        await asyncio.sleep(0.01)
    raise AssertionError(f"{text!r} never came:\n{user.screen}")


async def test_a_sample_is_asked_first_and_answers_fill_in_meanwhile(server, tmp_path):
    path = write_lines(tmp_path / "run.jsonl", map(rollout, range(27)))
    async with exploring(path) as user:
        await user.press("A", *"Did it invent a rule?", "enter", "enter")
        screen = await user.press(*server.url, "enter", *"sim-judge", "enter")
        assert "First a sample, out of 27. Send 20 transcripts" in screen and server.url in screen
        await user.press("n")
        assert server.requests == []
        await user.press("A", *"Did it invent a rule?", "enter", "enter")
        assert "A in that view asks about the other 7" in " ".join((await user.press("y")).split())
        assert "Go on with invent-rule: 7 have no answer" in await user.press("A")
        assert "Send 7 transcripts" in await user.press("enter")
        released, slots = threading.Event(), threading.Semaphore(6)
        server.script = lambda it: (slots.acquire(False) or released.wait(60)) and reads_well(it)
        user.send("y", "2")
        await shows(user, "of 26")
        await shows(user, "asking 6/7")
        released.set()
        assert "9 yes of 27, 1 unverified" in await user.settle()
    assert len(server.requests) == 27


async def test_the_page_gives_the_reason_and_opens_on_the_quote(ask, tmp_path):
    row = attempt(1, f"Case 3. {RULE}.")
    row["messages"] += [{"role": role, "content": "Well."} for role in ("user", "assistant") * 9]
    path = write_lines(tmp_path / "run.jsonl", [row, rollout(6)])
    ask(path=path)
    async with exploring(path) as user:
        assert "1 unverified" in await user.press("2")
        page = await user.press("enter")
        assert "invented: yes · The policy has no such rule." in page and "Step 1 of 10" in page
        assert "Step 1 of 10" in await user.press("end", '"')
        assert "invented: yes (unverified)" in await user.press("f")


async def test_answers_colour_the_heatmap_and_a_failure_without_one_is_unknown(ask, run):
    ask("-w", "task=1,3,6")
    async with exploring(run, at="heatmap?metric=ask.invented", size=(100, 24)) as user:
        assert "3 of 12 answered, 1 unverified" in user.screen and "? no answer" in user.screen
        assert "!" not in user.screen
        assert [it.value for it in user.app.home.tab._view.grid.rows] == [0, 1]


async def test_the_user_answers_before_seeing_the_judge(ask, run):
    ask("-w", "task=3,9")
    async with exploring(run, where="ask.invented=no", at="check?name=invented") as user:
        blind = user.screen
        assert "Did it invent a rule?" in blind and RULE in blind
        assert not any(it in blind for it in ("no such rule", "passed", "100%", "ask.invented=no"))
        differing = await user.press("-", "+")
        assert "You said no, the judge yes" in differing and "no such rule" in differing
        assert "Agreement 50% of 2 · precision 50% of 2" in await user.press("enter", "+")
        assert "checked every answer" in user.screen and "28 more checks" in user.screen
        assert "1 unsure" in await user.press("u", "f")
    assert query("SELECT checked FROM answers ORDER BY 1", run) == [("no",), ("unsure",)]
