import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from explorer.driving import exploring
from rollscope.tui import keys
from rollscope.tui.render.look import Look, in_ascii
from rollscope.tui.render.text import fitted, inert, one_line, styled
from support import write_lines

MARKUP = "a[0] [/INST] [/] [@click=app.quit]x[b"
HOSTILE = f"{MARKUP} \x1b[2J\x1b]52;c;eA==\x07\x00\x9b\u202e\ud83d内部"
ANY_TEXT = st.text(st.one_of(st.characters(), st.sampled_from(HOSTILE + "\t\r\n\u2066")))
SIZES = [(80, 24), (160, 48), (1, 1), (20, 5), (300, 3), (3, 90), (110, 30)]


def is_harmless(text):
    return not any(
        unicodedata.category(it) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(it)
        in ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
        for it in text.replace("\n", "")
    )


@settings(derandomize=True, deadline=None)
@given(ANY_TEXT, st.integers(0, 40))
def test_any_text_becomes_harmless_and_fits_its_width(text, width):
    assert is_harmless(inert(text))
    assert inert(inert(text)) == inert(text)
    assert "\n" not in one_line(text)
    assert fitted(styled(text), width).cell_len == width
    assert in_ascii(inert(text)).isascii()


def test_ordinary_text_is_left_alone():
    assert inert(f"{MARKUP}\né 内部 🙂") == f"{MARKUP}\né 内部 🙂"


@pytest.fixture
def hostile(tmp_path):
    call = {"id": "1", "function": {"name": HOSTILE, "arguments": HOSTILE}}
    part = {"name": HOSTILE, "score": 0, "clauses": [HOSTILE], "explanation": HOSTILE}
    rows = [
        {
            **dict.fromkeys(("env", "mode", "category", "subcategory", "task", "error"), HOSTILE),
            "model": HOSTILE + name, "score": score, "expected": {HOSTILE: HOSTILE},
            "answer": {HOSTILE: name}, "metadata": {HOSTILE: HOSTILE},
            "rules": f"# R1 {HOSTILE}\n{HOSTILE}", "components": [part],
            "messages": [
                {"role": "assistant", "content": HOSTILE, "tool_calls": [call]},
                {"role": "assistant", "reasoning_content": HOSTILE},
                {"role": "tool", "content": HOSTILE},
            ],
        }
        for name, score in (("a", 0), ("b", 1))
    ]  # fmt: skip
    path = write_lines(tmp_path / "[b]\x1b[31m.jsonl", rows)
    path.write_text(path.read_text() + "\x1b[2J{\n")
    return path


async def test_text_stays_text_on_every_screen(hostile):
    visits = [
        [], ["m"], ["escape", "c"], ["enter"], ["x", "v"], ["escape", "g"], ["escape", "!"],
        ["escape", "enter"], ["c"], ["escape", "t", *MARKUP, "enter"], ["="], ["2"], ["3"], ["4"],
        ["5"], ["1", "/", *"model:", "tab"], ["ctrl+u", *MARKUP, '"', "enter"],
    ]  # fmt: skip
    async with exploring(hostile, size=(200, 50)) as user:
        for visit in visits:
            screen = await user.press(*visit)
            assert is_harmless(screen), visit
            assert {cell_len(line) for line in screen.split("\n")} == {200}, visit
            assert "[/" in screen or "[b" in screen, visit


async def test_the_ascii_look_draws_nothing_else(run):
    async with exploring(run, look=Look(is_ascii=True)) as user:
        for key in ("f", "enter", "=", "2", "3", "4", "5", "?"):
            assert (await user.press(key)).isascii(), key


async def walk(user, seed, steps):
    rng = random.Random(seed)
    declared = [
        name
        for it in keys.SCOPES
        for key in it.keys
        for names in key.actions
        for name in names.split(",")
    ]
    pool = [it for it in declared if it not in ("q", "ctrl+c", "o", "L")] + ["enter", "escape"] * 6
    for step in range(steps):
        if rng.random() < 0.12:
            await user.pilot.resize_terminal(*rng.choice(SIZES))
        await user.press(*rng.choices(pool, k=1 + step % 4))
    await user.pilot.resize_terminal(80, 24)
    return await user.press("escape", "escape", "1")


@pytest.mark.parametrize("data", ["demo", "nothing", "one rollout", "hostile"])
async def test_a_random_walk_of_keys_and_resizes(data, demo_file, hostile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    single = write_lines(tmp_path / "one.jsonl", [{"task": 1}])
    path = {"one rollout": single, "hostile": hostile}.get(data, demo_file)
    async with exploring(path, where="task=absent" * (data == "nothing")) as user:
        assert "▸1 Heatmap" in await walk(user, data, 60)
