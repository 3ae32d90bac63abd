"""The rows of the comparison, aligned across repeats, and the cells about an agent's calls."""

from collections.abc import Sequence

from msgspec import Struct
from rich.cells import cell_len
from rich.text import Text

from ...db.diagnosis.call_rows import ARGUMENT, EXTRA, is_call
from ...db.diagnosis.result import Field
from ...db.queries.rollouts import Summary
from .blocks import shared_out
from .text import elided, fitted, one_line, styled

_PLAIN_PASSES = ("passed", "as expected")
_OF_TESTS = ("passed", "resolved")
_LEAST_OF_A_TOOL, _LEAST_OF_A_VERB = 12, 3


class FieldRow(Struct):
    name: str
    expected: str | None
    is_call: bool = False
    call: str | None = None
    """On the row of an argument, the name of its call's row."""

    @property
    def path(self) -> str:
        return self.name.removeprefix(f"{self.call}{ARGUMENT}")

    @property
    def needs_value(self) -> bool:
        """Whether what is expected is more than the row's name says."""
        if self.is_call or self.expected is None or self.expected in _PLAIN_PASSES:
            return False
        return self.name != f"says {self.expected}"


def rows_of(rollouts: Sequence[Summary]) -> list[FieldRow]:
    """The rows for all these rollouts' fields.

    A row that only some rollouts have goes after the one that it follows there.
    """
    rows: dict[str, FieldRow] = {}
    after: dict[str | None, str | None] = {None: None}
    arguments: dict[str, dict[str, FieldRow]] = {}
    for rollout in rollouts:
        last = None
        for field in rollout.fields:
            name = field.name
            if last and rows[last].is_call and name.startswith(last + ARGUMENT):
                arguments.setdefault(last, {})[name] = FieldRow(name, field.expected, call=last)
                continue
            if name not in rows:
                rows[name] = FieldRow(name, field.expected, is_call=True)
                after[name], after[last] = after[last], name
            rows[name].is_call &= is_call(field)
            last = name
    ordered: list[FieldRow] = []
    at = None
    while (at := after[at]) is not None:
        ordered += [rows[at], *(row for _, row in sorted(arguments.get(at, {}).items()))]
    return ordered


def is_traceback(field: Field) -> bool:
    """Whether a field is a test's, and holds what the test printed."""
    return field.expected in _OF_TESTS and "\n" in (field.actual or "")


def has_calls(rows: Sequence[FieldRow]) -> bool:
    return any(row.is_call for row in rows)


def label(row: FieldRow, width: int) -> str:
    """A row's name, cut to a width. A tool's name gives way to what tells its calls apart."""
    if row.call:
        parts = one_line(row.path).split(".")
        widths = shared_out([cell_len(it) for it in parts], width - 1 - len(parts))
        return "  " + ".".join(map(_cut, parts, widths))
    name = one_line(row.name)
    if not row.is_call:
        return elided(name, width)
    sign = EXTRA if name.startswith(EXTRA) else ""
    tool, _, values = name.removeprefix(sign).partition(" ")
    room = max(_LEAST_OF_A_TOOL, width - len(sign) - cell_len(f" {values}".rstrip()))
    return elided(f"{sign}{_shortened(tool, room)} {values}".rstrip(), width)


def _shortened(tool: str, width: int) -> str:
    """A tool's name cut to a width, middle words first: `update_…flights`."""
    words = tool.split("_")
    shorter = (f"{words[0]}_…{'_'.join(words[at:])}" for at in range(2, len(words)))
    room = width - cell_len(words[-1]) - 1
    least = (
        [f"{words[0][:room]}…{words[-1]}"] if len(words) > 2 and room >= _LEAST_OF_A_VERB else []
    )
    fitting = (it for it in (tool, *shorter, *least) if cell_len(it) <= width)
    return next(fitting, None) or _cut(tool, width)


def _cut(word: str, width: int) -> str:
    return fitted(styled(word), width).plain.rstrip()


def is_told_by_sign(row: FieldRow, given: dict[str, Field]) -> bool:
    """Whether a cell needs no value: it holds a whole call, or all is as expected."""
    field = given.get(row.name)
    return row.is_call or (field.matches is True if field else row.call is not None)


def action_cell(row: FieldRow, given: dict[str, Field]) -> Text:
    field = given.get(row.name)
    if field is None:
        return styled(("✓", "good") if _agrees(row, given) else "")
    if field.matches:
        return styled(("✓", "good"))
    how = one_line(field.difference or "")
    return styled((how or "–", "quiet") if field.matches is None else (f"✗ {how}", "bad"))


def _agrees(row: FieldRow, given: dict[str, Field]) -> bool:
    """Whether a rollout made the call, and differs neither inside this argument nor around it."""
    call = given.get(row.call or "")
    if call is None or call.actual is None:
        return False
    return not any(
        name.startswith(f"{row.name}.") or row.name.startswith(f"{name}.") for name in given
    )
