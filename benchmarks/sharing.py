"""The exported page: writing it, and opening it in Chromium."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .bench import ROLLSCOPE, Bench
from .table import Figure, Line, Missing

_OPENING = "Open that page and follow a link"


def page(bench: Bench) -> Iterator[Line]:
    bench.fill_cache(bench.file, bench.rollouts)
    out = bench.scratch / "report.html"
    export = [ROLLSCOPE, "export", bench.file, "--out", out]
    times = [bench.run(export, bench.scratch).seconds for _ in range(bench.slow_repeats)]
    note = f"{out.stat().st_size / 1e6:.1f} MB; slowest of {len(times)} {max(times):.1f} s"
    yield Figure("Export the HTML page", median(times), "s", bench.targets.export, note=note)
    if chromium := shutil.which("chromium"):
        opened = median(_opening_times(chromium, out, bench.repeats))
        yield Figure(_OPENING, opened, "s", bench.targets.open_page)
    else:
        yield Missing(_OPENING, "needs `chromium` on the PATH", is_failure=False)


def _opening_times(chromium: str, file: Path, count: int) -> Iterator[float]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = driver.chromium.launch(executable_path=chromium, args=[no_hosts])
        for _ in range(count):
            with browser.new_page() as tab:
                started = time.monotonic()
                tab.goto(file.as_uri())
                tab.locator("#failures h4 a").first.click()
                tab.locator(".listed a").first.wait_for()
                yield time.monotonic() - started
