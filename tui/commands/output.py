"""Printing: results to standard output, progress and warnings to standard error."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import msgspec
from rich.console import Console
from rich.segment import Segment, Segments

from ...db.answer import Unverified
from ..render.blocks import Block, lay_out
from ..render.look import Look, in_ascii
from ..render.text import inert

if TYPE_CHECKING:
    from ...db.ingest.intake import Progress

_UNCUT_WIDTH = 100_000


def width() -> int:
    """The width to print at: the terminal's, or in a pipe or file so wide that nothing is cut."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNCUT_WIDTH


def show(blocks: Iterable[Block]) -> None:
    look = Look.for_printing()
    console = Console(theme=look.theme)
    is_terminal = sys.stdout.isatty()
    for line in lay_out(blocks, width()):
        line.text.rstrip()
        if look.is_ascii:
            pieces = [Segment(in_ascii(it.text), it.style) for it in line.text.render(console)]
            console.print(Segments([*pieces, Segment.line()]), crop=False)
        elif is_terminal:
            console.print(line.text, soft_wrap=True)
        else:
            sys.stdout.write(line.text.plain + "\n")


def show_json(value: object) -> None:
    print(_as_json(value))


def show_json_list(items: Iterable[object]) -> None:
    """Print a JSON list with an item a line, so that a list of any length streams."""
    opening = "["
    for item in items:
        sys.stdout.write(f"{opening}\n{_as_json(item, indent=None)}")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def tell(message: object) -> None:
    print(inert(str(message)).replace("\n", " "), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[["Progress"], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, refresh_per_second=5) as bar:
        task = bar.add_task("Reading", total=1)

        def advance(progress: "Progress") -> None:
            doing = f"Reading, {progress.rollouts:,} rollouts"
            doing = "Waiting for another import" if progress.waiting else doing
            bar.update(task, completed=progress.fraction, description=doing)

        yield advance


@contextmanager
def counting_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for requests to a model. It takes a few words, how many are done, and of how many."""
    from rich.progress import MofNCompleteColumn
    from rich.progress import Progress as Bar

    columns = (*Bar.get_default_columns(), MofNCompleteColumn())
    is_hidden = not sys.stderr.isatty()
    with Bar(*columns, console=Console(stderr=True), transient=True, disable=is_hidden) as bar:
        row = bar.add_task("")
        yield lambda words, done, of: bar.update(row, description=words, completed=done, total=of)


def _as_json(value: Any, indent: int | None = 2) -> str:
    """JSON in ASCII alone, so that no control character reaches a terminal. NaN becomes null."""
    plain = msgspec.json.decode(_ENCODER.encode(value))
    return json.dumps(plain, indent=indent)


def _encodable(value: object) -> object:
    return value.value if isinstance(value, Unverified) else str(value)


_ENCODER = msgspec.json.Encoder(enc_hook=_encodable, decimal_format="number")
