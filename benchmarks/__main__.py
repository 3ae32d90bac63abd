"""Time the installed rollscope beside its baselines, and print a Markdown table. Linux only.

The exit status is 1 if a figure misses what it must reach, or could not be measured.
"""

import argparse
import compileall
import sys
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from . import (
    browsing,
    following,
    importing,
    machine,
    moving,
    searching,
    sharing,
    starting,
    stores,
    targets,
    training,
)
from .bench import Bench
from .data import Data
from .processes import MeasurementError
from .rollouts import PHRASES
from .table import Line, Missing, holds, markdown

MEASUREMENTS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    "warm": starting.warm_start,
    "cold": starting.cold_start,
    "findings": starting.findings,
    "import": importing.whole_import,
    "search": searching.search,
    "cursor": moving.cursor,
    "cursor-importing": moving.cursor_in_import,
    "page": browsing.task_page,
    "filter": browsing.column_filter,
    "tab": browsing.change_tab,
    "table": browsing.rollout_table,
    "training": training.training,
    "html": sharing.page,
    "memory": browsing.explorer_memory,
    "import-memory": importing.import_memory,
    "size": importing.database_size,
    "help": starting.help_imports,
    "inspect": importing.inspect_log,
    "files": starting.small_files,
    "oversized": browsing.oversized,
    "follow": following.follow,
    "quit": searching.quit_in_search,
    "remote": stores.remote_store,
    "store": stores.large_store,
}
_ONLY_IF_NAMED = ("import-memory", "size", "store")
_USUAL = [name for name in MEASUREMENTS if name not in _ONLY_IF_NAMED]
_LARGE = ["warm", "import", "search", "cursor", "cursor-importing", "filter", "memory"]
_COMPILED = ("rollscope.db", "rollscope.tui", "duckdb", "textual", "rich", "typer", "msgspec")
_FEWEST_ROLLOUTS = 5000


def main() -> int:
    given, started = _arguments(), time.monotonic()
    description = machine.description(given.inspect_python)
    _compile_bytecode()
    data, lines = Data(given.folder), []
    with TemporaryDirectory(prefix="scratch-", dir=given.folder) as scratch:
        bench = Bench(
            data,
            Path(scratch),
            given.rollouts,
            given.repeats,
            given.inspect_python,
            given.store_rollouts,
        )
        for name in given.only or (_LARGE if bench.is_large else _USUAL):
            print(f"{time.monotonic() - started:4.0f} s  {name}", file=sys.stderr)
            lines += _measured(name, bench)
    print(markdown(f"At {given.rollouts:,} rollouts", lines))
    print(f"\n{description}\nThe benchmark took {time.monotonic() - started:.0f} s.")
    return 0 if all(map(holds, lines)) else 1


def _measured(name: str, bench: Bench) -> Iterator[Line]:
    try:
        yield from MEASUREMENTS[name](bench)
    except MeasurementError as error:
        print(error, file=sys.stderr)
        yield Missing(name, str(error).splitlines()[0], is_failure=True)


def _compile_bytecode() -> None:
    for name in _COMPILED:
        spec = find_spec(name)
        assert spec and spec.submodule_search_locations, f"{name} is not installed"
        for folder in spec.submodule_search_locations:
            compileall.compile_dir(folder, quiet=2)


def _arguments() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).absolute()  # not resolved: a venv's interpreter is a link out of it

    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--rollouts",
        type=int,
        default=targets.USUAL_SIZE,
        metavar="N",
        help=f"default %(default)s; from {targets.LARGE_SIZE} up, the checks of a large run",
    )
    parser.add_argument(
        "--only", nargs="+", choices=MEASUREMENTS, metavar="NAME", help=", ".join(MEASUREMENTS)
    )
    parser.add_argument(
        "--folder",
        type=absolute,
        default="build/benchmarks",
        help="where generated data is kept for the next run; default %(default)s",
    )
    parser.add_argument(
        "--repeats",
        type=int,
        choices=range(1, PHRASES + 1),
        default=5,
        metavar="N",
        help="pairs a comparison, and half as many for slow ones; default %(default)s",
    )
    parser.add_argument(
        "--inspect-python", type=absolute, metavar="PATH", help="an interpreter with inspect-ai"
    )
    parser.add_argument(
        "--store-rollouts",
        type=int,
        default=targets.STORE_SIZE,
        metavar="N",
        help="for --only store",
    )
    given = parser.parse_args()
    if given.rollouts < _FEWEST_ROLLOUTS:
        parser.error(f"--rollouts must be at least {_FEWEST_ROLLOUTS}")
    return given


if __name__ == "__main__":
    sys.exit(main())
