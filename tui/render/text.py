"""The one way from a file to the screen. Nothing here, or after here, parses markup."""

import re

from rich.cells import cell_len, set_cell_size
from rich.text import Text

_UNSAFE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CONTROL_PICTURES = 0x2400
_LONGEST_LINE = 1000

Piece = str | tuple[str, str] | Text
"""Text from anywhere, text with the name of a style, or what `styled` has already made."""


def inert(text: str) -> str:
    """The text with all that a terminal would act on made visible. Newlines stay."""
    return _UNSAFE.sub(_visible, text.replace("\r\n", "\n"))


def one_line(text: str, longest: int = _LONGEST_LINE) -> str:
    """The text made inert, with each run of white space as one space. Long text is cut first."""
    return inert(" ".join(text[:longest].split())) + ("…" if len(text) > longest else "")


def both_ends(text: str, length: int) -> str:
    """The start and end of a long text. In a prompt, the question often comes last."""
    start = length // 3
    return text if len(text) <= length else f"{text[:start]} … {text[start + 3 - length :]}"


def elided(name: str, width: int) -> str:
    """A name cut in the middle to fit, as names that begin alike tend to differ at the end.

    What has lost its end already loses more of it.
    """
    if cell_len(name) <= width:
        return name
    if name.endswith("…") and width > 0:
        return set_cell_size(name, width - 1) + "…"
    start = set_cell_size(name, max(0, width - 1) // 3)
    return (
        start + "…"[:width] + set_cell_size(name[::-1], max(0, width - 1 - cell_len(start)))[::-1]
    )


def styled(*pieces: Piece) -> Text:
    line = Text(end="")
    for piece in pieces:
        if isinstance(piece, Text):
            line.append_text(piece)
        elif isinstance(piece, str):
            line.append(inert(piece))
        else:
            line.append(inert(piece[0]), piece[1] or None)
    return line


def plain(piece: Piece) -> str:
    if isinstance(piece, Text):
        return piece.plain
    return inert(piece if isinstance(piece, str) else piece[0])


def runs(piece: Piece) -> list[tuple[str, str]]:
    """A piece's stretches of text, each with the name of a style. Of two, the first counts."""
    if not isinstance(piece, Text):
        return [(piece, "") if isinstance(piece, str) else piece]
    text, found, at = piece.plain, list[tuple[str, str]](), 0
    for start, end, style in sorted(piece.spans, key=lambda it: it.start):
        if style and start >= at:
            found += [(text[at:start], ""), (text[start:end], str(style))]
            at = end
    return [it for it in (*found, (text[at:], "")) if it[0]]


def width_of(piece: Piece) -> int:
    return cell_len(plain(piece))


def joined(pieces: list[Piece], separator: str = " · ") -> Text:
    """The pieces that are not empty, with a quiet separator between them."""
    return styled((separator, "quiet")).join(text for it in pieces if (text := styled(it)))


def fitted(text: Text, width: int, *, right: bool = False) -> Text:
    """One line of exactly this width: cut with an ellipsis, or padded."""
    line = text
    if len(text) > width or "\n" in text.plain or text.cell_len > width:
        line = text[: 4 * max(width, 0) + 1]
        line.plain = line.plain.replace("\n", " ")
        line.truncate(max(width, 0), overflow="ellipsis" if width > 0 else "crop")
    padding = " " * (width - cell_len(line.plain))
    return styled(padding, line) if right else styled(line, padding)


def spread(left: Text, right: Text, width: int) -> Text:
    """Two texts at the two ends of a line. The left one gives way."""
    room = width - right.cell_len
    return fitted(styled(fitted(left, room - 1), " ", right) if right else left, width)


def _visible(found: re.Match[str]) -> str:
    code = ord(found[0])
    if found[0] == "\t":
        return "    "
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"\\u{code:04x}"
