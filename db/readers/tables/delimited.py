"""CSV and TSV files as tables."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from ... import limits
from ...errors import UnreadableError
from ..source import Record, Source
from .everyday import meaning_of
from .names import VERDICTS, claims
from .table import RecordTable

SUFFIXES = (".csv", ".tsv")
_DELIMITERS = ",;\t|"
LINES_TRIED = 20
_MORE_LINES_TRIED = 100
_LONGEST_HEADER = 1 << 16
_LONGEST_NAME = 40
_FORMULA_GUARD = re.compile(r"^'(?=[ ']*[=+\-@\t\r\n])")
# Capitalised, since `sum` and `mean` are likely enough as the names of tasks.
_TOTAL = re.compile(r"(Grand [Tt]otal|Totals?|TOTALS?|Average|AVERAGE|Mean|MEAN|Sum|SUM):?")
_ALSO_VALUES = {"error", "exception", "success", *VERDICTS}


def delimited_table(source: Source) -> RecordTable:
    mapped = mapped_names(source)

    def likeness(line: str) -> tuple[int, bool]:
        return likeness_to_header(mapped, re.split(f"[{_DELIMITERS}]", line))

    every = (line[:_LONGEST_HEADER] for line in _lines(source))
    lines = list(islice(every, LINES_TRIED)) or [""]
    header = max(lines, key=likeness)
    if likeness(header)[0] < 2:  # a summary may stand above the rows
        lines += islice(every, _MORE_LINES_TRIED)
        header = next((it for it in lines if likeness(it)[0] > 2), header)
    try:
        sniffed = csv.Sniffer().sniff(header, _DELIMITERS)
        delimiter, spaced = sniffed.delimiter, sniffed.skipinitialspace
    except csv.Error:  # a single column
        delimiter, spaced = "\t" if source.suffix == ".tsv" else ",", False
    read = partial(_records, above=lines.index(header), delimiter=delimiter, spaced=spaced)
    return RecordTable(source, read, delimiter=delimiter)


def may_be_delimited(source: Source) -> bool:
    """Whether a file with no telling suffix may be CSV. In a folder, it must open with a header."""
    if b"\0" in source.head:
        return False
    first = source.head.partition(b"\n")[0].decode(errors="replace")
    return source.named or likeness_to_header(set(), re.split(f"[{_DELIMITERS}]", first))[0] > 1


def mapped_names(source: Source) -> set[str]:
    return {path.split(".")[0].casefold() for _, path in source.scan.options.mapping}


def likeness_to_header(mapped: set[str], cells: list[str]) -> tuple[int, bool]:
    """How much a line looks like the header: mainly, how many of its names we know."""
    cells = [cell.strip().strip('"').casefold() for cell in cells]
    names = tuple(cell for cell in cells if cell and not cell.endswith(":"))
    known = (claims(names).keys() - _ALSO_VALUES) | mapped.intersection(names)
    known |= {
        name for name in names if "_" in name and len(name) < _LONGEST_NAME and meaning_of(name)
    }
    return len(known), len(names) > 1


def _lines(source: Source) -> Iterator[str]:
    with io.TextIOWrapper(source.open(), encoding="utf-8-sig", newline="") as text:
        try:
            yield from text
        except UnicodeDecodeError:
            raise UnreadableError("not UTF-8 text; save it as UTF-8") from None


def _records(source: Source, *, above: int, delimiter: str, spaced: bool) -> Iterator[Record]:
    csv.field_size_limit(limits.RECORD_BYTES)
    lines = _lines(source)
    titles = list(csv.reader(islice(lines, above), delimiter=delimiter))
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    rows = parse(lines)
    try:
        header = [name.strip() for name in next(rows, [])]
    except csv.Error as error:
        raise UnreadableError(f"the header has a stray quote ({error})") from None
    needed = max((at for at, name in enumerate(header, 1) if name), default=0)
    if not above and _is_a_row(header):
        source.warn("the first line is no header, so the columns are named column_1 and so on")
        rows = parse(_lines(source))
        header = [""] * len(header)
    names = distinct_names(source, header)
    if any(sum(map(bool, title)) >= max(needed, 3) for title in titles):
        source.warn(f"line {above + 1} is taken for the header; the lines above it are not read")
    while True:
        line = above + rows.line_num + 1
        try:
            cells = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            last = above + rows.line_num
            extent = f", up to line {last}" if last > line else ""
            source.skip(str(line), f"a quote is stray or never closed{extent} ({error})")
            continue
        if not any(map(str.strip, cells)) or [c.strip("\ufeff ") for c in cells] == header:
            continue
        if _is_like(header, cells):
            source.skip(str(line), "the header again, not a rollout")
            continue
        if is_total(cells) and "rollscope" not in header:
            source.skip(str(line), f"a row of totals ({cells[0].strip()}), not a rollout")
            continue
        if len(cells) < needed or any(map(str.strip, cells[len(names) :])):
            source.skip(str(line), f"{len(cells)} values, but the header has {needed} columns")
            continue
        record = {n: cell or None for n, cell in zip(names, chain(cells, [""]), strict=False)}
        if record.get("rollscope"):
            record = {name: cell and _FORMULA_GUARD.sub("", cell) for name, cell in record.items()}
        yield str(line), record


def _is_like(header: list[str], cells: list[str]) -> bool:
    """Whether a row is the header again, perhaps altered by the script that scored the rows."""
    if cells[:1] != header[:1] and cells[1:2] != header[1:2]:
        return False
    alike = sum(bool(name) and name == cell for name, cell in zip(header, cells, strict=False))
    return alike > max(2, len(header) / 2)


def _is_a_row(cells: list[str]) -> bool:
    """Whether a first line is data: it has `True` or `False`, and no name that we know."""
    others = tuple(it for it in cells if it not in ("True", "False", "TRUE", "FALSE"))
    return len(others) < len(cells) and not (claims(others) or any(map(meaning_of, others)))


def is_total(cells: list[str]) -> bool:
    """Whether a spreadsheet's user added the line: a word such as Total, then numbers alone."""
    return bool(_TOTAL.fullmatch(cells[0].strip())) and not re.search(
        r"[^\W\d]", "".join(cells[1:])
    )


def distinct_names(source: Source, header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        if name in names:
            source.warn(f"two columns are named {name}; the later is read as {name}_{number}")
            name = f"{name}_{number}"
        names[name or f"column_{number}"] = None
    return list(names)
