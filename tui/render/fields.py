"""The Field / Expected / Rollout comparison."""

from collections.abc import Iterator, Sequence
from functools import cache
from os.path import commonprefix

from rich.text import Text

from ...db.diagnosis.result import WRAPPED, Field
from ...db.queries.rollouts import Summary
from .blocks import Block, Line, Paragraph, Table, TableColumn, TableRow, shared_out
from .field_rows import FieldRow, action_cell, has_calls, is_told_by_sign, label, rows_of
from .figures import Scale, slice_names
from .rollout import status_style
from .text import fitted, one_line, styled

_GAP = 2
_LEAST, _ENOUGH = 11, 24
_ARROWS = 6
_LONGEST_VALUE = 300
_LONG_START, _CONTEXT = 30, 16
_LONGEST_IN_FULL = 20_000
_UNCUT_WIDTH = 1000


def field_table(
    rollouts: Sequence[Summary],
    scale: Scale,
    width: int,
    *,
    current: int | None = None,
    unwrap: bool = False,
) -> list[Line]:
    """As many rollouts as fit, around the current one, beside a fixed Expected column.

    `unwrap` shows the fields of the JSON inside a malformed answer.
    """
    rows = rows_of(rollouts)
    alike = _alike_starts(rollouts[current or 0]) if rollouts else {}
    fixed = _fixed_columns(rows, alike, width)
    enough = min(_ENOUGH, max(_LEAST, width // 7))
    kept = [min(_width(it), enough + 4) for it in fixed]
    if has_calls(rows):
        kept[0] = _width(fixed[0])
    room = width - sum(kept) - _GAP * (len(kept) - 1)
    origins = _origins(rollouts)

    @cache
    def column(at: int, word: str = "") -> list[Text]:
        header = _header(rollouts[at], word, origins[at], scale, at == current)
        return [header, *_cells(rollouts[at], rows, alike, unwrap)]

    def window(count: int) -> range:
        first = max(0, min((current or 0) - (count - 1) // 2, len(rollouts) - count))
        return range(first, first + count)

    def claim(at: int, word: str = "") -> int:
        """The width that a column needs. The current rollout's differences are kept whole."""
        header, *cells = column(at, word)
        differing = [it for it in cells if at == current and it.plain.startswith("✗")]
        whole = min(_width(differing), width * 2 // 5) if differing else 0
        return max(min(header.cell_len, _ENOUGH), min(_width([header, *cells]), enough), whole)

    def fits(count: int, word: str = "") -> bool:
        needed = sum(claim(at, word) + _GAP for at in window(count))
        return needed + (_ARROWS if count < len(rollouts) else 0) <= room

    count = 1
    while count < len(rollouts) and fits(count + 1):
        count += 1
    first = window(count).start
    word = "Rollout " if fits(count, "Rollout ") else ""
    columns = [column(at, word) for at in window(count)]
    before, after = first, len(rollouts) - first - count
    more = " ".join(filter(None, [f"←{before}" if before else "", f"{after}→" if after else ""]))
    columns = [*fixed, *columns]
    room = width - _GAP * (len(columns) - 1) - (len(more) + 1 if more else 0)
    least = [min(it, room // 2) if has_calls(rows) else 0 for it in kept]
    least += [min(claim(at, word), room // 2) for at in window(count)]
    widths = shared_out([_width(column) for column in columns], room, least)
    lines = [
        Text(" " * _GAP, end="").join(map(fitted, cells, widths))
        for cells in zip(*columns, strict=True)
    ]
    if more:
        lines[0] = styled(lines[0], " ", (more, "accent"))
    return [Line(line) for line in lines]


def whole_field_table(rollouts: Sequence[Summary], scale: Scale) -> Iterator[Table]:
    """The table of every rollout, for a page with no fixed width. Nothing if none has a field."""
    if rows := rows_of(rollouts):
        columns = _fixed_columns(rows, {}, _UNCUT_WIDTH)
        for rollout, origin in zip(rollouts, _origins(rollouts), strict=True):
            header = _header(rollout, "Rollout ", origin, scale, is_current=False)
            columns.append([header, *_cells(rollout, rows, {}, unwrap=False)])
        titles, *lines = zip(*columns, strict=True)
        yield Table([TableColumn(it.plain) for it in titles], [TableRow(it) for it in lines])


def fields_in_full(rollout: Summary) -> Iterator[Block]:
    """Each of one rollout's fields with nothing cut."""
    for field in rollout.fields:
        sign = {True: ("  ✓", "good"), False: ("  ✗ ", "bad"), None: "  "}[field.matches]
        difference = (field.difference or "", "quiet" if field.matches is None else "bad")
        yield Paragraph()
        yield Paragraph(styled((_name(field.name), "heading"), sign, difference))
        for name, value in (("Expected", field.expected), ("Given", field.actual)):
            text = ("(none)", "quiet") if value is None else value[:_LONGEST_IN_FULL]
            yield Paragraph(text, indent=2, lead=(f"{name:<10}", "quiet"))


def first_difference(rollout: Summary, cell: Sequence[Summary] = ()) -> int:
    """The line of the cell's table on which a rollout first differs, else 0."""
    wrong = {it.name for it in rollout.fields if it.matches is False}
    rows = rows_of(cell or [rollout])
    lines = [at for at, row in enumerate(rows, 1) if row.name in wrong]
    if len(lines) > 1 and rows[lines[1] - 1].call == rows[lines[0] - 1].name:
        return lines[1]
    return lines[0] if lines else 0


def is_wrapped(rollout: Summary) -> bool:
    """Whether there are fields to be had from inside a malformed answer."""
    return rollout.status == "malformed" and rollout.shape in WRAPPED


def _fixed_columns(rows: list[FieldRow], alike: dict[str, str], width: int) -> list[list[Text]]:
    if not rows:
        return []
    heading, room = ("Expected action", width * 3 // 10) if has_calls(rows) else ("Field", None)
    names = [heading, *(label(row, room) if room else _name(row.name) for row in rows)]
    columns = [[styled((name, "quiet")) for name in names]]
    if any(row.needs_value for row in rows):
        values = ("" if it.is_call else _value(it.expected, alike.get(it.name, "")) for it in rows)
        columns.append([styled(("Value" if room else "Expected", "quiet")), *map(styled, values)])
    return columns


def _origins(rollouts: Sequence[Summary]) -> list[str]:
    """What tells the rollouts apart, where their numbers do not."""
    if len({it.cell for it in rollouts}) == 1:
        if len({it.rollout for it in rollouts}) < len({(it.run, it.rollout) for it in rollouts}):
            shared = len(commonprefix([it.run for it in rollouts]))
            return [_after(it.run, shared - _CONTEXT // 4) for it in rollouts]
        return [""] * len(rollouts)
    varying = [at for at in range(5) if len({it.cell[at] for it in rollouts}) > 1]
    names = slice_names([tuple(it.cell[at] for at in varying) for it in rollouts])
    return [one_line(name) for name in names]


def _header(rollout: Summary, word: str, origin: str, scale: Scale, is_current: bool) -> Text:
    score = rollout.status if rollout.score is None else scale.score(rollout.score, 0)
    header = styled(
        ("▸" if is_current else "", "key"),
        (f"{word}#{rollout.rollout}", "key" if is_current else ""),
        (f" ({score})", status_style(rollout, scale)),
        ("•" if rollout.labels else "", "accent"),
        f" {origin}" if origin else "",
    )
    return header if rollout.matches else styled((header.plain, "quiet"))


def _cells(
    rollout: Summary, rows: list[FieldRow], alike: dict[str, str], unwrap: bool
) -> list[Text]:
    given = {field.name: field for field in rollout.fields}
    if rollout.status == "malformed" and not (unwrap and is_wrapped(rollout)):
        cells = [styled(("(malformed)", "bad")) for _ in rows]
    else:
        ticks = has_calls(rows)
        cells = [
            action_cell(row, given)
            if ticks and is_told_by_sign(row, given) and rollout.status != "error"
            else _cell(given.get(row.name), rollout, alike.get(row.name, ""))
            for row in rows
        ]
    return cells if rollout.matches else [styled((cell.plain, "quiet")) for cell in cells]


def _cell(field: Field | None, rollout: Summary, alike: str) -> Text:
    if field is None or (field.actual is None and rollout.status == "error"):
        return styled(("(error)" if rollout.status == "error" else "–", "quiet"))
    if field.difference and "\n" in (field.actual or ""):
        value, difference = one_line(field.difference, _LONGEST_VALUE), ""
    else:
        value = "(missing)" if field.actual is None else _value(field.actual, alike)
        difference = one_line(field.difference or "", _LONGEST_VALUE)
    if field.matches is not False:
        # Of what did not decide the score, only a whole sentence is worth the room.
        remark = f"  {difference}" if difference.endswith(".") else ""
        return styled(value if field.actual is not None else ("–", "quiet"), (remark, "quiet"))
    if field.actual is None:
        return styled((f"✗ {value if difference in ('', 'missing') else difference}", "bad"))
    return styled((f"✗ {value}", "bad"), "  " if difference else "", (difference, "heading"))


def _width(column: list[Text]) -> int:
    return max(cell.cell_len for cell in column)


def _name(name: str) -> str:
    return one_line(name, _LONGEST_VALUE)


def _value(value: str | None, alike: str) -> str:
    if value is None:
        return "–"
    return _after(value, len(alike) if value.startswith(alike) else 0) or '""'


def _after(text: str, start: int) -> str:
    return ("…" if start > 0 else "") + one_line(text[max(start, 0) :], _LONGEST_VALUE)


def _alike_starts(rollout: Summary) -> dict[str, str]:
    """Each field's long start that is as expected, and would push the difference out of sight."""
    starts = {
        it.name: commonprefix([it.expected, it.actual])
        for it in rollout.fields
        if it.matches is False and it.expected and it.actual
    }
    return {name: it[:-_CONTEXT] for name, it in starts.items() if len(it) > _LONG_START}
