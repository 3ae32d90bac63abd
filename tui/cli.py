"""The `rollscope` command. Each command loads what it needs, so that `--help` is quick."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ..db.errors import RollscopeError
from .commands import ask, diff, explore, files, findings, gym, report, rollouts, trend, triage
from .commands.piping import with_piped_input
from .commands.stdio import guard_streams

_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")
_WRONG_CALL, _CRASH = 2, 70


def _without_types(params: list[Any]) -> list[Any]:
    """These parameters, with no Python type such as `<bool>` beside a flag or an argument."""
    for it in params:
        if it.param_type_name == "argument" or it.is_flag:
            it.display_type_rich = lambda ctx: None
    return params


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class _ViewByDefault(TyperGroup):
    """The commands, with `view` for a bare path. Shell completion parses through here too."""

    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*COMMANDS, *_OWN_OPTIONS):
            near = get_close_matches(args[0], COMMANDS, 1, 0.75)
            if near and not ctx.resilient_parsing and not Path(args[0]).exists():
                raise RollscopeError(f"{args[0]}: no such file or command; did you mean {near[0]}?")
            args = ["view", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    name="rollscope",
    cls=_ViewByDefault,
    help="Explore the rollouts of LLM evaluations and RL environments.\n\n"
    "Start with `rollscope demo`, or `rollscope PATH` on your own results.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
_JOBS = {
    "Start here": {"view": explore.view, "findings": findings.findings, "demo": explore.demo},
    "Why it fails, and who is to blame": {
        "failures": triage.failures,
        "audit": triage.audit,
        "signals": triage.signals,
        "ask": ask.ask,
        "explain": ask.explain,
    },
    "Measure and compare": {"report": report.report, "diff": diff.diff, "trend": trend.trend},
    "Read and label rollouts": {
        "ls": rollouts.ls,
        "show": rollouts.show,
        "tasks": rollouts.tasks,
        "label": triage.label,
        "sql": rollouts.sql,
    },
    "Share, keep and make runs": {
        "export": files.export,
        "import": files.import_,
        "cache": files.cache,
        "gym": gym.gym,
    },
}
COMMANDS = [name for commands in _JOBS.values() for name in commands]
for _job, _commands in _JOBS.items():
    for _name, _command in _commands.items():
        app.command(_name, cls=_Command, rich_help_panel=_job)(with_piped_input(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rollscope {version('rollscope')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@cache
def _parser() -> Callable[..., int | None]:
    return typer.main.get_command(app)


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        status = _parser()(arguments or ["--help"], prog_name="rollscope", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except SystemExit as done:
        return int(done.code or 0)
    except typer.TyperException as error:
        _complain(f"error: {error.format_message().removesuffix('.')}; see --help")
    except RollscopeError as error:
        _complain(f"error: {error}")
    except MemoryError:
        _complain("error: out of memory; open fewer files, or take a slice with import --where")
    except Exception as error:
        from .crash import report_crash

        _complain(report_crash(error))
        return _CRASH
    return _WRONG_CALL


def main() -> None:
    # As an exception, it lets a command remove its drafts.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    guard_streams()
    status = run(sys.argv[1:])
    with suppress(RollscopeError, SystemExit):  # what a command that failed had printed
        sys.stdout.flush()
    # All is written. Unloading DuckDB and Textual would only keep the user waiting.
    os._exit(status)


def _complain(message: str) -> None:
    from ..db.ingest.piped import shown
    from .commands.output import tell

    tell(shown(message))
