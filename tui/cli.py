"""The `rollscope` command. Each command loads what it needs, so that `--help` is quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from ..db.errors import RollscopeError
from .commands import diff, explore, files, gym, reading, report, triage

app = typer.Typer(
    name="rollscope",
    help="Explore the rollouts of LLM evaluations and RL environments.\n\n"
    "Start with `rollscope demo`, or `rollscope PATH` on your own results.",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
COMMANDS = {
    "view": explore.view,
    "demo": explore.demo,
    "ls": reading.ls,
    "show": reading.show,
    "report": report.report,
    "failures": triage.failures,
    "audit": triage.audit,
    "diff": diff.diff,
    "label": triage.label,
    "sql": reading.sql,
    "import": files.import_,
    "export": files.export,
    "gym": gym.gym,
    "cache": files.cache,
}
for _name, _command in COMMANDS.items():
    app.command(_name)(_command)

_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")
_WRONG_CALL, _CRASH = 2, 70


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


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    if arguments and arguments[0] not in (*COMMANDS, *_OWN_OPTIONS):
        arguments = ["view", *arguments]
    try:
        app(arguments or ["--help"], prog_name="rollscope")
    except SystemExit as done:
        return int(done.code or 0)
    except RollscopeError as error:
        _complain(f"error: {error}")
        return _WRONG_CALL
    except Exception as error:
        from .crash import report_crash

        _complain(report_crash(error))
        return _CRASH
    return 0


def main() -> None:
    # As an exception, it lets a command remove its drafts.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            _complain(f"error: cannot write the output: {error.strerror}")
            status = _WRONG_CALL
    # All is written. Unloading DuckDB and Textual would only keep the user waiting.
    os._exit(status)


def _complain(message: str) -> None:
    from .commands.output import tell

    tell(message)
