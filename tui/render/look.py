"""Colours and signs for the terminal at hand. Renderers name styles; a look says what they are."""

import locale
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from rich.cells import cell_len
from rich.theme import Theme

SHADES = ("below", "worst", "bad", "middling", "nearly", "best", "unknown")
"""A heatmap cell's steps, each a style `shade.NAME`."""
LEVELS = ("deepest", "deep", "medium", "pale", "palest")
"""The steps of a figure that is neither good nor bad, such as a reward with no pass mark."""
SHADE_SIGNS: dict[str, str] = dict(zip((*SHADES, *LEVELS), "✗█▓▒░·?█▓▒░·", strict=True))

_ASCII = str.maketrans(
    dict(zip("✗█▓▒░·◆✓▸◂←→↑↓…–—−─│━┃●○•±≠≥≤×▁▂▃▄▅▆▇▏▕┤├┼└┘┌┐╭╮╰╯▲▼✎↳‾˙",
             "X#%+-.@v><<>^v~----|=|*o*~!><x_.-:=+*||+++++++++++^v*>~`", strict=True))
)  # fmt: skip
_CODE = ("keyword", "string", "number", "name", "added", "removed")
_NOT_ASCII = re.compile("[^\x00-\x7f]")


@dataclass(frozen=True)
class Palette:
    background: str
    text: str
    quiet: str
    rule: str
    accent: str
    good: str
    bad: str
    selected: str
    cursor: str
    shades: tuple[str, ...]
    code: tuple[str, ...]
    levels: tuple[str, ...]
    area: str = "dim"
    """The style of the area under a curve."""


# From the 256-colour cube, since SSH often drops COLORTERM. The ramp runs through lightness as
# well as hue, so that it reads without colour vision: the worse, the further from the background.
_DARK = Palette(
    "#121212", "#d0d0d0", "#8a8a8a", "#444444", "#87afff", "#87d7af", "#ffaf5f", "on #303030",
    "bold #000000 on #ffffff",
    ("#000000 on #ffffaf", "#000000 on #ffd75f", "#000000 on #ff8700", "#000000 on #d75f5f",
     "#eeeeee on #875f87", "#8a8a8a on #303030", "#8a8a8a"),
    ("#d7afff", "#afd787", "#d7d787", "#87d7ff", "#87d7af", "#ff8787"),
    ("#000000 on #afd7ff", "#000000 on #5fafd7", "#eeeeee on #0087af", "#eeeeee on #005f87",
     "#8a8a8a on #303030"), "#5f5f87",
)  # fmt: skip
_LIGHT = Palette(
    "#ffffff", "#262626", "#6c6c6c", "#bcbcbc", "#005fd7", "#00875f", "#af0000", "on #e4e4e4",
    "bold #ffffff on #005fd7",
    ("#ffffff on #5f005f", "#ffffff on #af005f", "#000000 on #ff5f5f", "#000000 on #ffaf5f",
     "#000000 on #ffd7af", "#6c6c6c on #e4e4e4", "#6c6c6c"),
    ("#8700af", "#005f00", "#875f00", "#005f87", "#00875f", "#af0000"),
    ("#ffffff on #005f87", "#ffffff on #0087af", "#000000 on #5fafd7", "#000000 on #afd7ff",
     "#6c6c6c on #e4e4e4"), "#afafd7",
)  # fmt: skip
_SIXTEEN = Palette(
    "default", "default", "dim", "dim", "cyan", "green", "red", "reverse", "bold reverse",
    ("bold yellow", "yellow", "red", "magenta", "cyan", "dim", "dim"),
    ("magenta", "green", "yellow", "cyan", "green", "red"),
    ("bold cyan", "cyan", "bold blue", "blue", "dim"),
)  # fmt: skip
_COLOURLESS = Palette(
    "default", "default", "dim", "dim", "bold", "none", "bold", "reverse", "bold reverse",
    ("bold", "none", "none", "none", "none", "dim", "dim"),
    ("bold", "none", "none", "none", "bold", "dim"),
    ("bold", "none", "none", "none", "dim"),
)  # fmt: skip


@dataclass(frozen=True)
class Look:
    palette: Palette = _DARK
    is_ascii: bool = False

    @classmethod
    def detect(
        cls,
        colours: str | None,
        theme: str | None = None,
        *,
        ascii_only: bool = False,
        environment: Mapping[str, str] = os.environ,
    ) -> "Look":
        """The look that suits the terminal. `colours` is Rich's name for its colour system."""
        if environment.get("NO_COLOR") or colours is None:
            palette = _COLOURLESS
        elif colours == "standard":
            palette = _SIXTEEN
        else:
            says_light = environment.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
            palette = _LIGHT if theme == "light" or (says_light and not theme) else _DARK
        return cls(palette, ascii_only or locale.getpreferredencoding().lower() != "utf-8")

    @classmethod
    def for_printing(cls) -> "Look":
        """A look in the terminal's own colours, as a command does not know the background."""
        return cls.detect("standard", ascii_only=bool(os.environ.get("ROLLSCOPE_ASCII")))

    @property
    def has_tiles(self) -> bool:
        """Whether colour alone can carry a cell's value. If not, cells are drawn as signs."""
        return self.palette in (_DARK, _LIGHT)

    @property
    def is_light(self) -> bool:
        return self.palette is _LIGHT

    @property
    def theme(self) -> Theme:
        palette = self.palette
        stretch = palette.selected if self.has_tiles else ""
        shades = dict(zip((*SHADES, *LEVELS), palette.shades + palette.levels, strict=True))
        return Theme(
            {
                "heading": "bold",
                "quiet": palette.quiet,
                "rule": palette.rule,
                "accent": palette.accent,
                "key": f"bold {palette.accent}",
                "good": palette.good,
                "bad": palette.bad,
                "selected": palette.selected,
                "area": palette.area,
                "on.area": f"on {palette.area}" if self.has_tiles else "none",
                "stretch": stretch or "none",
                "area.stretch": f"not dim {palette.accent} {stretch}",
                "cursor": palette.cursor,
                "signal": f"bold {palette.bad}",
                "code.comment": palette.quiet,
                "code.file": "bold",
                **{f"code.{n}": style for n, style in zip(_CODE, palette.code, strict=True)},
                "match": "reverse",
                "match.current": f"reverse bold underline {palette.accent}",
                **{f"shade.{n}": style for n, style in shades.items()},
                **{f"tile.{n}": style.split(" on ")[-1] for n, style in shades.items()},
            }
        )


def in_ascii(text: str) -> str:
    """Our signs as their ASCII likenesses and the rest as `?`, keeping every width."""
    return _NOT_ASCII.sub(lambda found: "?" * cell_len(found[0]), text.translate(_ASCII))
