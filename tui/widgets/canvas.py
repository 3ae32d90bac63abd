"""The base of every pane: it draws only the lines in view, and sends only what has changed."""

from collections.abc import Sequence
from os.path import commonprefix

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ..render.text import Piece, fitted, spread, styled
from ..shell import Shell, shell_of

WHEEL_LINES = 3


class Canvas(Widget, inherit_bindings=False):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._strips: list[Strip] = []
        self._drawn_size = (0, 0)
        self._base: Style | None = None

    @property
    def shell(self) -> Shell:
        return shell_of(self)

    @property
    def is_active(self) -> bool:
        return self.screen.focused is self

    @property
    def _is_shown(self) -> bool:
        return all(node.display for node in self.ancestors_with_self)

    def draw(self, width: int, height: int) -> Sequence[Text | Strip]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Draw again and refresh only what changed, as Textual does not compare frames."""
        old, self._strips = self._strips, []
        if not old or self._drawn_size != self.size or not self._is_shown:
            self.refresh()
            return
        changes = (
            _changed(*pair, y) for y, pair in enumerate(zip(old, self._drawn(), strict=True))
        )
        if regions := [region for region in changes if region]:
            self.refresh(*regions)

    def render_line(self, y: int) -> Strip:
        strips = self._drawn()
        return strips[y] if y < len(strips) else Strip.blank(self.size.width, self.base_style)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._base = None

    @property
    def base_style(self) -> Style:
        """The widget's style, kept because Textual works it out afresh from every ancestor."""
        self._base = self._base or self.rich_style
        return self._base

    def strip(self, text: Text, width: int) -> Strip:
        """Text as a strip with every segment styled, as Textual's NO_COLOR filter needs."""
        base = self.base_style
        segments = Segment.apply_style(text.render(self.app.console), base)
        return Strip(segments).adjust_cell_length(width, base)

    def title_line(self, title: Piece, remark: Piece, width: int) -> Text:
        """A rule with the pane's name in it, marked where the pane has the keys."""
        name = styled(("▸", "key") if self.is_active else ("─", "rule"), " ", title, " ")
        name.stylize_before("key" if self.is_active else "quiet")
        end = styled(" ", remark, " ") if styled(remark) else styled()
        end.stylize_before("quiet")
        return fitted(
            styled(name, ("─" * (width - name.cell_len - end.cell_len), "rule"), end), width
        )

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.redraw()

    def _drawn(self) -> list[Strip]:
        if not self._strips or self._drawn_size != self.size:
            width, height = self._drawn_size = self.size
            lines = self.draw(width, height)[:height] if width > 0 and height > 0 else []
            self._strips = [it if isinstance(it, Strip) else self.strip(it, width) for it in lines]
            self._strips += [Strip.blank(width, self.base_style)] * (height - len(lines))
        return self._strips


class Bar(Canvas):
    """One line, with a text at either end."""

    def show(self, left: Piece, right: Piece = "") -> None:
        self._ends = (styled(left), styled(right))
        self.redraw()

    _ends = (styled(), styled())

    def draw(self, width: int, height: int) -> list[Text]:
        return [spread(*self._ends, width)]


def _changed(old: Strip, new: Strip, y: int) -> Region | None:
    if old is new or old == new:
        return None
    start = _shared_cells(list(old), list(new))
    end = new.cell_length - _shared_cells(_backwards(old), _backwards(new))
    return Region(start, y, end - start, 1) if end > start else Region(0, y, new.cell_length, 1)


def _backwards(strip: Strip) -> list[Segment]:
    return [Segment(it.text[::-1], it.style) for it in reversed(strip)]


def _shared_cells(old: list[Segment], new: list[Segment]) -> int:
    cells = 0
    for was, now in zip(old, new, strict=False):
        if was != now:
            if was.style == now.style and was.text.isascii() and now.text.isascii():
                cells += len(commonprefix([was.text, now.text]))
            break
        cells += now.cell_length
    return cells
