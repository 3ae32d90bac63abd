"""Redraw the manual's screenshots from the demo, and rewrite its tables of keys."""

import asyncio
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from rollscope.db.filters.syntax import Filter
from rollscope.db.ingest.request import Request
from rollscope.db.outputs.export import write_lines
from rollscope.db.readers.source import ReadOptions
from rollscope.db.results import Results
from rollscope.sample_runs.demo import demo_rollouts
from rollscope.sample_runs.training_demo import training_rollouts
from rollscope.tui.app import Explorer
from rollscope.tui.cli import run as run_command
from rollscope.tui.keys import SCOPES
from rollscope.tui.render.look import Look
from rollscope.tui.state.place import Invocation

DOCS = Path(__file__).parent
_KEYS_PRESSED = {
    "heatmap": ["down", "down", "end", "left"],
    "failures": ["2", "down"],
    "task": ["2", "down", "enter"],
    "compare": ["4"],
}
_SIZE = (140, 38)
_PAUSE_S = 0.5


def keys_page() -> str:
    by_hand, mark, _ = (DOCS / "keys.md").read_text(encoding="utf-8").partition("-->\n")
    lines: list[str] = []
    for scope in SCOPES:
        lines += ["", f"## {scope.title}", "", "| Key | Does |", "|---|---|"]
        lines += [f"| `{key.shown}` | {key.does} |" for key in scope.keys]
    return by_hand + mark + "\n".join(lines) + "\n"


async def screenshot(run: Path, keys: list[str]) -> str:
    results = Results(Request.of([run], ReadOptions()), run.with_name("labels.jsonl"))
    results.update()
    explorer = Explorer(results, Filter(), Look(), Invocation())
    async with explorer.run_test(size=_SIZE) as pilot:
        for key in keys:
            await pilot.pause(_PAUSE_S)
            await pilot.press(key)
        await pilot.pause(_PAUSE_S)
        while not explorer.queries.is_idle:
            await pilot.pause(_PAUSE_S)
        picture = explorer.export_screenshot(title="rollscope demo", simplify=True)
    without_web_fonts = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    return re.sub(r"terminal-\d+", "t", without_web_fonts)


def page_picture(run: Path) -> None:
    """Needs a `chromium` on the PATH."""
    page = run.with_name("report.html")
    run_command(["export", str(run), "--out", str(page), "--where", "category=Amendments"])
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1240, "height": 1200})
        tab.goto(page.as_uri())
        tab.locator(".tiles tr", has_text="hasty").locator("a.middling").first.click()
        tab.mouse.move(0, 0)
        tab.evaluate("scrollTo(0, 0)")
        tab.screenshot(path=DOCS / "images" / "page.png")


def main() -> None:
    (DOCS / "keys.md").write_text(keys_page(), encoding="utf-8")
    with TemporaryDirectory() as folder:
        run = Path(folder) / "demo.jsonl"
        write_lines(demo_rollouts(), run)
        for name, keys in _KEYS_PRESSED.items():
            picture = asyncio.run(screenshot(run, keys))
            (DOCS / "images" / f"{name}.svg").write_text(picture, encoding="utf-8")
        page_picture(run)
        write_lines(training_rollouts(), run := run.with_name("training.jsonl"))
        picture = asyncio.run(screenshot(run, ["down"]))
        (DOCS / "images" / "training.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
