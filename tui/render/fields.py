"""The Field / Expected / Rollout comparison."""

from collections.abc import Iterator, Sequence
from functools import cache

from rich.text import Text

from ...db.diagnosis.result import Field
from ...db.queries.rollouts import Summary
from .document import Block, Line, Paragraph, shared_out
from .figures import Scale, slice_names
from .rollout import status_style
from .text import fitted, one_line, styled

_GAP = 2
_LEAST, _ENOUGH = 11, 24
_ARROWS = 6
_LONGEST_VALUE = 300
_LONGEST_IN_FULL = 20_000
_WRAPPED_SHAPES = ("fenced", "surrounded")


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
    fixed = [[styled(("Field", "quiet")), *(styled((_name(it), "quiet")) for it in expected)]]
    if any(value is not None for value in expected.values()):
        fixed.append(
            [styled(("Expected", "quiet")), *(styled(_value(v)) for v in expected.values())]
        )
    fixed = fixed if expected else []
    enough = min(_ENOUGH, max(_LEAST, width // 7))
    room = width - sum(min(_width(it), enough + 4) + _GAP for it in fixed) + _GAP
    titles = _titles(rollouts)

    @cache
    def column(at: int, word: str = "") -> list[Text]:
        header = _header(rollouts[at], word + titles[at], scale, at == current)
        return [header, *_cells(rollouts[at], list(expected), unwrap)]

    def window(count: int) -> range:
        first = max(0, min((current or 0) - (count - 1) // 2, len(rollouts) - count))
        return range(first, first + count)

    def claim(at: int, word: str = "") -> int:
        """The current rollout's differences are not cut to make room for another rollout."""
        header, *cells = column(at, word)
        differing = [it for it in cells if it.plain.startswith("✗")] * (at == current)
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
    more = " ".join(filter(None, [f"←{before}" * bool(before), f"{after}→" * bool(after)]))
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
    return rollout.status == "malformed" and rollout.shape in _WRAPPED_SHAPES


def _titles(rollouts: Sequence[Summary]) -> list[str]:
    if len({it.cell for it in rollouts}) == 1:
        return [f"#{it.rollout}" for it in rollouts]
    varying = [at for at in range(5) if len({it.cell[at] for it in rollouts}) > 1]
    names = slice_names([tuple(it.cell[at] for at in varying) for it in rollouts])
    return [f"#{it.rollout} {one_line(name)}" for it, name in zip(rollouts, names, strict=True)]


def _header(rollout: Summary, title: str, scale: Scale, is_current: bool) -> Text:
    score = rollout.status if rollout.score is None else scale.score(rollout.score, 0)
    header = styled(
        ("▸" * is_current, "key"),
        (title, "key" if is_current else ""),
        (f" ({score})", status_style(rollout)),
        ("•" * bool(rollout.labels), "accent"),
    )
    return header if rollout.matches else styled((header.plain, "quiet"))


def _cells(rollout: Summary, names: list[str], unwrap: bool) -> list[Text]:
    given = {field.name: field for field in rollout.fields}
    if rollout.status == "malformed" and not (unwrap and is_wrapped(rollout)):
        cells = [styled(("(malformed)", "bad")) for _ in names]
    else:
        cells = [_cell(given.get(name), rollout) for name in names]
    return cells if rollout.matches else [styled((cell.plain, "quiet")) for cell in cells]


def _cell(field: Field | None, rollout: Summary) -> Text:
    if field is None or (field.actual is None and rollout.status == "error"):
        return styled(("(error)" if rollout.status == "error" else "–", "quiet"))
    value = "(missing)" if field.actual is None else _value(field.actual)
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


def _value(value: str | None) -> str:
    return "–" if value is None else one_line(value, _LONGEST_VALUE) or '""'
