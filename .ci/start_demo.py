"""Use the installed command as a newcomer would, and fail if it does not work."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import whole_heatmap
from benchmarks.terminal import ENTER, Terminal
from rollscope.sample_runs.demo import demo_rollouts

COMMAND = Path(sys.executable).with_name("rollscope")


def explore_the_demo(environment: dict[str, str]) -> None:
    heatmap = whole_heatmap(sum(1 for _ in demo_rollouts()))
    with Terminal([COMMAND, "demo"], environment) as terminal:
        terminal.expect(heatmap, terminal.started)
        terminal.press(ENTER, r"(?s)← Heatmap.*Step \d+ of")
        # `quit` checks the status, but returns 0 if the program has already ended.
        if not terminal.quit():
            sys.exit(f"the explorer ended before q was pressed\n{terminal.text}")


def mistype_an_option(environment: dict[str, str]) -> None:
    """Only a wrong call reaches Typer's exceptions, which differ between its versions."""
    done = subprocess.run(
        [COMMAND, "demo", "--no-such"], env=environment, capture_output=True, text=True
    )
    if done.returncode != 2:
        sys.exit(f"a wrong option gave status {done.returncode}\n{done.stderr}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        terminal = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        environment = os.environ | terminal | {"XDG_CACHE_HOME": home, "XDG_DATA_HOME": home}
        explore_the_demo(environment)
        mistype_an_option(environment)
    print("the demo starts, opens a task page and quits")
