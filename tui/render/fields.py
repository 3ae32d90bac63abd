"""The Field / Expected / Rollout comparison."""

from collections.abc import Iterator, Sequence
from functools import cache
from os.path import commonprefix

from rich.text import Text

from ...db.diagnosis.result import WRAPPED, Field
from ...db.queries.rollouts import Summary
from .blocks import Block, Line, Paragraph, shared_out
from .figures import Scale, slice_names
from .rollout import status_style
from .text import fitted, one_line, styled

_GAP = 2
_LEAST, _ENOUGH = 11, 24
_ARROWS = 6
_LONGEST_VALUE = 300
_LONG_START, _CONTEXT = 30, 16
_LONGEST_IN_FULL = 20_000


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
    expected: dict[str, str | None] = {}
    for rollout in rollouts:
        expected |= {it.name: it.expected for it in rollout.fields if it.name not in expected}
    alike = _alike_starts(rollouts[current or 0]) if rollouts else {}
    fixed = [[styled(("Field", "quiet")), *(styled((_name(it), "quiet")) for it in expected)]]
    if any(value is not None for value in expected.values()):
        values = (styled(_value(value, alike.get(name, ""))) for name, value in expected.items())
        fixed.append([styled(("Expected", "quiet")), *values])
    fixed = fixed if expected else []
    enough = min(_ENOUGH, max(_LEAST, width // 7))
    room = width - sum(min(_width(it), enough + 4) + _GAP for it in fixed) + _GAP
    origins = _origins(rollouts)

    @cache
    def column(at: int, word: str = "") -> list[Text]:
        header = _header(rollouts[at], word, origins[at], scale, at == current)
        return [header, *_cells(rollouts[at], list(expected), alike, unwrap)]

    def window(count: int) -> range:
        first = max(0, min((current or 0) - (count - 1) // 2, len(rollouts) - count))
        return range(first, first + count)

    def claim(at: int, word: str = "") -> int:
        """The current rollout's differences are not cut to make room for another rollout."""
        header, *cells = column(at, word)
        differing = [it for it in cells if at == current and it.plain.startswith("✗")]
        whole = min(_width(differing), width * 2 // 5) if differing else 0
        return max(min(header.cell_len, _ENOUGH), min(_width([header, *cells]), enough), whole)

    def fits(count: int, word: str = "") -> bool:
        needed = sum(claim(at, word) + _GAP for at in window(count))
        return needed + _ARROWS * (count < len(rollouts)) <= room

    count = 1
    while count < len(rollouts) and fits(count + 1):
        count += 1
    first = window(count).start
    word = "Rollout " * fits(count, "Rollout ")
    columns = [column(at, word) for at in window(count)]
    before, after = first, len(rollouts) - first - count
    more = " ".join(filter(None, [f"←{before}" if before else "", f"{after}→" if after else ""]))
    columns = [*fixed, *columns]
    room = width - _GAP * (len(columns) - 1) - (len(more) + 1) * bool(more)
    least = [0] * len(fixed) + [min(claim(at, word), room // 2) for at in window(count)]
    widths = shared_out([_width(column) for column in columns], room, least)
    lines = [
        Text(" " * _GAP, end="").join(map(fitted, cells, widths))
        for cells in zip(*columns, strict=True)
    ]
    if more:
        lines[0] = styled(lines[0], " ", (more, "accent"))
    return [Line(line) for line in lines]


def fields_in_full(rollout: Summary) -> Iterator[Block]:
    """Each of one rollout's fields with nothing cut."""
    for field in rollout.fields:
        sign = {True: ("  ✓", "good"), False: ("  ✗ ", "bad"), None: ""}[field.matches]
        yield Paragraph()
        yield Paragraph(
            styled((_name(field.name), "heading"), sign, (field.difference or "", "bad"))
        )
        for name, value in (("Expected", field.expected), ("Given", field.actual)):
            text = ("(none)", "quiet") if value is None else value[:_LONGEST_IN_FULL]
            yield Paragraph(text, indent=2, lead=(f"{name:<10}", "quiet"))


def first_difference(rollout: Summary) -> int:
    """The table's line on which a rollout first differs, else 0."""
    return next((at for at, it in enumerate(rollout.fields, 1) if it.matches is False), 0)


def is_wrapped(rollout: Summary) -> bool:
    """Whether there are fields to be had from inside a malformed answer."""
    return rollout.status == "malformed" and rollout.shape in WRAPPED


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
        (f" ({score})", status_style(rollout)),
        ("•" if rollout.labels else "", "accent"),
        f" {origin}" if origin else "",
    )
    return header if rollout.matches else styled((header.plain, "quiet"))


def _cells(rollout: Summary, names: list[str], alike: dict[str, str], unwrap: bool) -> list[Text]:
    given = {field.name: field for field in rollout.fields}
    if rollout.status == "malformed" and not (unwrap and is_wrapped(rollout)):
        cells = [styled(("(malformed)", "bad")) for _ in names]
    else:
        cells = [_cell(given.get(name), rollout, alike.get(name, "")) for name in names]
    return cells if rollout.matches else [styled((cell.plain, "quiet")) for cell in cells]


def _cell(field: Field | None, rollout: Summary, alike: str) -> Text:
    if field is None or (field.actual is None and rollout.status == "error"):
        return styled(("(error)" if rollout.status == "error" else "–", "quiet"))
    value = "(missing)" if field.actual is None else _value(field.actual, alike)
    if field.matches is not False:
        return styled(value if field.actual is not None else ("–", "quiet"))
    cell = styled((f"✗ {value}", "bad"))
    if field.difference and field.actual is not None:
        cell = styled(cell, "  ", (one_line(field.difference, _LONGEST_VALUE), "heading"))
    return cell


def _width(column: list[Text]) -> int:
    return max(cell.cell_len for cell in column)


def _name(name: str) -> str:
    return one_line(name, _LONGEST_VALUE)


def _value(value: str | None, alike: str) -> str:
    if value is None:
        return "–"
    return _after(value, len(alike) * value.startswith(alike)) or '""'


def _after(text: str, start: int) -> str:
    return ("…" if start > 0 else "") + one_line(text[max(start, 0) :], _LONGEST_VALUE)


def _alike_starts(rollout: Summary) -> dict[str, str]:
    """By field: a long start that is as expected, and would push the difference out of sight."""
    starts = {
        it.name: commonprefix([it.expected, it.actual])
        for it in rollout.fields
        if it.matches is False and it.expected and it.actual
    }
    return {name: it[:-_CONTEXT] for name, it in starts.items() if len(it) > _LONG_START}
