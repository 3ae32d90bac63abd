"""`view` and `demo`: the ways into the explorer."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from .judging import JudgeOptions
from .options import Options, Paths, with_options

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ...db.rollout import Rollout

_LOOK = "Look"
Theme = Annotated[
    Literal["dark", "light"] | None,
    Option(envvar="ROLLSCOPE_THEME", rich_help_panel=_LOOK, help="The background to draw on."),
]
At = Annotated[
    str | None,
    Option(metavar="PLACE", help="Where to open: a tab's name, or 'rollout?id=ID'."),
]
Ascii = Annotated[
    bool,
    Option("--ascii", envvar="ROLLSCOPE_ASCII", rich_help_panel=_LOOK, help="Draw in ASCII."),
]


@with_options
def view(
    paths: Paths,
    options: Options,
    judging: JudgeOptions,
    follow: Annotated[
        bool, Option("--follow", "-f", help="Keep reading as files grow or appear.")
    ] = False,
    at: At = None,
    theme: Theme = None,
    ascii_only: Ascii = False,
) -> None:
    """Open the explorer. This is the default: `rollscope PATH` does it too."""
    if _has_terminal():
        from .launch import launch

        launch(paths, options, judging, follow=follow, at=at, theme=theme, ascii_only=ascii_only)
    else:
        from .opening import opened
        from .report import print_report

        with opened(paths, options) as it:
            print_report(it)


@with_options
def demo(
    options: Options,
    judging: JudgeOptions,
    training: Annotated[
        bool, Option("--training", help="A simulated RL run, with a reward hack to find.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the run to this file, as export would.")
    ] = None,
    at: At = None,
    theme: Theme = None,
    ascii_only: Ascii = False,
) -> None:
    """Explore a run of simulated models on the payroll gym."""
    from inspect import unwrap

    from ...db.outputs.generated import generated_file
    from .files import export

    name, make = ("training-demo", _training_rollouts) if training else ("demo", _demo_rollouts)
    paths = [generated_file(name, Path(__file__).parents[2] / "sample_runs", make)]
    if out:
        unwrap(export)(paths, options, out)
    elif _has_terminal():
        from .launch import launch

        command = ("demo", "--training") if training else ("demo",)
        launch(paths, options, judging, at=at, theme=theme, ascii_only=ascii_only, command=command)
    else:
        unwrap(view)(paths, options, judging)


def _demo_rollouts() -> "Iterable[Rollout]":
    from ...sample_runs.demo import demo_rollouts

    return demo_rollouts()


def _training_rollouts() -> "Iterable[Rollout]":
    from ...sample_runs.training_demo import training_rollouts

    return training_rollouts()


def _has_terminal() -> bool:
    """Whether all three standard streams are a capable terminal, as Textual uses each."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(it and it.isatty() for it in streams) and os.environ.get("TERM", "dumb") != "dumb"
