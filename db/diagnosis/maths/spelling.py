"""One spelling for each sign, whether it came as LaTeX, Unicode or plain text.

In tidy text, a tab stands where `\\text{…}` began, and `⦃ ⦄` are the braces of a set.
"""

import re
import unicodedata

OPENERS, CLOSERS = "([{⦃⟨", ")]}⦄⟩"

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_SPELLINGS = {
    "": "left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr displaystyle "
    "textstyle boxed fbox rm bf it ! ( ) [ ]",
    " ": ", ; : > quad qquad enspace thinspace space",
    "\\frac": "dfrac tfrac cfrac",
    "\\binom": "dbinom tbinom",
    "√": "sqrt surd",
    "*": "cdot times ast",
    "/": "div",
    "±": "pm",
    "∓": "mp",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "≠": "ne neq",
    "<": "lt",
    ">": "gt",
    "≈": "approx simeq sim",
    "∞": "infty",
    "∈": "in",
    "∪": "cup",
    "∖": "setminus backslash",
    "∀": "forall",
    "∅": "emptyset varnothing",
    "°": "circ degree textdegree",
    "|": "mid vert lvert rvert",
    "⦃": "{ lbrace",
    "⦄": "} rbrace",
    "⟨": "langle",
    "⟩": "rangle",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "…": "dots ldots cdots",
    "%": "%",
    "¤": "$ pounds euro",
    ":": "colon",
    "=": "equiv",
    "ħ": "hbar",
    "\\vec": "overrightarrow",
    "l": "ell",
    "Δ": "triangle",
    "ε": "varepsilon",
    "φ": "varphi",
    " or ": "lor vee",
}
_COMMANDS = {
    **{name: chr(ord("α") + place) for place, name in enumerate(_GREEK.split())},
    **{name.title(): chr(ord("Α") + place) for place, name in enumerate(_GREEK.split())},
    **{name: sign for sign, names in _SPELLINGS.items() for name in names.split()},
    " ": " ",
}
_SIGNS = str.maketrans(
    dict(zip("−–—×·⋅∙∗÷⁄⩽⩾≦≧º˚∘€£¥₹、。\t∶≡", "---*****//≤≥≤≥°°°¤¤¤¤,. :=", strict=True))
    | {"ℝ": " R ", "∛": "√[3]", "∜": "√[4]"}
    | {chr(ord("①") + place): f"{place + 1}," for place in range(9)}
)
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")
_TEXT = re.compile(
    r"\\(?:text(?:rm|bf|it|normal)?|math(?:rm|bf|it|bb|sf)|mbox|operatorname|boldsymbol)"
    r" ?\{((?:[^{}]|\{[^{}]*\})*)\}"
)
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_LOWERED = re.compile("[₀-₉ₙ]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_DIGIT_GROUP = re.compile(r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?!,?\d)")
_CLOSING_DOLLAR = re.compile(r"\$(?!\.?\d)")
_SPACES = re.compile(r"\s{2,}")
_BRACKET = re.compile(r"[([{⦃⟨)\]}⦄⟩]")
# Each rewrite is tried only on text that holds its first element.
_REWRITES = [
    ("<su", r"<sup>([^<]*)</sup>", r"^{\1}"),
    ("<su", r"<sub>([^<]*)</sub>", r"_{\1}"),
    ("**", r"^\*\*(.*)\*\*\.?$", r"\1"),
    ("**", r"\*\*", "^"),
    ("°", r"\^\s*(?:°|\{\s*°\s*\})", "°"),
    ("o", r"(?<=\d)\^\{?o\}?", "°"),
    ("R", r"^Rs\.?(?=\s*\d)", "¤"),
    ("C_", r"C_\{?(\d+)\}?\^\{?(\d+)\}?", r"\\binom{\1}{\2}"),
    ("cases", r"\\begin\{cases\}([^&]*)\\end\{cases\}", lambda m: m[1].replace("¶", ",")),
    ("=", r"<=", "≤"),
    ("=", r">=", "≥"),
    ("+", r"\+/-", "±"),
    ("{,}", r"\{,\}", "."),
    (
        "\\frac",
        r"\\frac ?(\d) ?(\d)?",
        lambda m: rf"\frac{{{m[1]}}}" + (f"{{{m[2]}}}" if m[2] else ""),
    ),
    ("\\choose", r"\{([^{}]*)\\choose([^{}]*)\}", r"\\binom{\1}{\2}"),
    ("\\over", r"\{([^{}]*)\\over\b([^{}]*)\}", r"\\frac{\1}{\2}"),
    ("10", r"(?<=\d)\s*[xX]\s*(?=10\s*\^)", "*"),
    # Copied text often loses the raising of an exponent: 1.6 × 10-19.
    ("10", r"(\.\d+\s*[*x]\s*10)(-\d\d?|[1-9]\d?)(?![\d.^])", r"\1^{\2}"),
    ("", r"(?<=\d)(?:\^\{\s*)?(?:st|nd|rd|th)\s*\}?$", ""),
    ("inf", r"\binf(?:inity)?\b", "∞"),
    ("pi", r"(?<![A-Za-z])pi\b", "π"),
    ("sqrt", r"sqrt", "√"),
    ("U", r"(?<=[)\]])\s*U\s*(?=[(\[])", "∪"),
    ("\n", r"[,;.]?[ \t]*\n\s*", "; "),
]


def tidy(text: str) -> str:
    text = text.strip().translate(_SIGNS)
    if not text.isascii():
        text = _RAISED.sub(r"^{\g<0>}", _LOWERED.sub(r"_{\g<0>}", text))
        text = _VULGAR.sub(r" \g<0>", text)
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    if "\\" in text or "{" in text:
        if "\\begin" in text:
            text = text.replace("\n", " ").replace("\\\\", "¶")
        text = _DIGIT_GROUP.sub("", text.replace("\\\\", "\\"))
        text = _TEXT.sub("\t\\1 ", _TEXT.sub("\t\\1 ", text))
        text = _COMMAND.sub(lambda found: _COMMANDS.get(found[1], found[0]), text)
    if "$" in text and (text.count("$") == 1 or not _CLOSING_DOLLAR.search(text)):
        text = text.replace("$", "¤")
    text = text.replace("$", "").replace("~", " ")
    text = _SPACES.sub(lambda found: max(found[0], key=" \t\n".find), text)
    for sign, pattern, replacement in _REWRITES:
        if sign in text:
            text = re.sub(pattern, replacement, text)
    return text.strip().rstrip(".,; \t")


def without_separators(text: str) -> str:
    """The text with `16,667` as one number. `(312,123)` stays a pair, unlike `(1,000, 2,000)`."""

    def joined(found: re.Match[str]) -> str:
        before = text[: found.start()]
        is_enclosed = sum(map(before.count, "([⦃⟨")) > sum(map(before.count, ")]⦄⟩"))
        if is_enclosed and ", " not in text:
            return found[0]
        return found[0].replace(",", "").replace(" ", "")

    return _THOUSANDS.sub(joined, text)


def masked(text: str) -> str:
    """Text of the same length, in which all that lies within brackets is blotted out."""
    pieces, depth, start = [], 0, 0
    for found in _BRACKET.finditer(text):
        depth += 1 if found[0] in OPENERS else -1
        if depth == 1 and found[0] in OPENERS:
            pieces.append(text[start : found.end()])
            start = found.end()
        elif depth == 0 and found[0] in CLOSERS:
            pieces.append("#" * (found.start() - start))
            start = found.start()
    return "".join(pieces) + text[start:]


def split(text: str, separator: re.Pattern[str]) -> tuple[list[str], list[str]]:
    """The pieces between separators that are outside all brackets, and those separators."""
    if not separator.search(text):
        return [text.strip()], []
    pieces, signs, start = [], [], 0
    for found in separator.finditer(masked(text)):
        pieces.append(text[start : found.start()].strip())
        signs.append(found[0].strip())
        start = found.end()
    return [*pieces, text[start:].strip()], signs


def is_enclosed(text: str) -> bool:
    """Whether one pair of brackets holds all of the text."""
    return len(text) > 2 and text[0] in OPENERS and not masked(text)[1:-1].strip("#")


def squeezed(text: str) -> str:
    return "".join(text.split()).replace("{", "").replace("}", "")
