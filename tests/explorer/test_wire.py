import pyte
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.color import ColorSystem
from rich.style import Style

from rollscope.tui.textual_patches import squeezed

COLOURS = st.sampled_from([None, "default", "red", "bright_blue", "color(33)", "#123456"])
FLAG = st.booleans()
STYLES = st.builds(
    Style, color=COLOURS, bgcolor=COLOURS, bold=FLAG, italic=FLAG, underline=FLAG, reverse=FLAG
)
TEXT = st.builds(
    lambda style, text: style.render(text, color_system=ColorSystem.TRUECOLOR),
    STYLES,
    st.sampled_from(["a", " ", "1;2m"]),
)


def picture(output):
    screen = pyte.Screen(20, 8)
    pyte.Stream(screen).feed(output + "after")
    return [[screen.buffer[y][x] for x in range(20)] for y in range(8)]


@settings(derandomize=True, deadline=None)
@given(st.lists(TEXT | st.sampled_from(["\x1b[3;4H", "\x1b[1;1H", "plain"]), max_size=12))
def test_the_picture_stays_the_same(pieces):
    output = "".join(pieces)
    assert picture(squeezed(output)) == picture(output)


def test_only_what_differs_is_sent():
    output = "\x1b[31;44ma\x1b[0m\x1b[2;1H\x1b[31;44mb\x1b[0m\x1b[32;44mc\x1b[0m"
    assert squeezed(output) == "\x1b[31;44ma\x1b[2;1Hb\x1b[32mc\x1b[0m"
