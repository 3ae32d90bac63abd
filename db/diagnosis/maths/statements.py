"""The values that a short statement in words holds."""

import re

from msgspec import Struct
from msgspec.structs import replace

from ..wording.vocabulary import CARDINALS
from .parsing import DOUBT, read
from .spelling import tidy
from .units import is_measure
from .value_keys import key_of
from .value_kinds import Scalar, Value

LONGEST = 600
_MOST_VALUES = 12
_LONGEST_UNIT = 40

_NUMBER = r"(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
_TERM = rf"(?:\\?[$€£¥]|√)?{_NUMBER}(?:[eE][-+]?\d+|[a-z](?= ?[-+=] ?\w))?[π!⁰¹²³⁴-⁹⁻¼-¾]*"
_OPERATOR = r"(?: ?(?:[-−+*/×÷·=≈^√x]|\\times|\\cdot) ?[({]?[-−]?|:| (?=\d+/\d))"
_SPAN = re.compile(
    r"\$\$[^$]+\$\$|\$(?![\d.,]+ [a-z]{2})[^$\s](?:[^$]*[^$\s\\])?\$(?!\d)|\\\(.+?\\\)|\\\[.+?\\\]"
    r"|\\(?:boxed|d?frac|sqrt)(?:\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})+"
    r"|\(-?[\d./]+(?:, ?-?[\d./]+)+\)"
    rf"|(?<![\w.^_/-])[-−]?{_TERM}(?:{_OPERATOR}{_TERM}(?:(?<=\d)\}})?)*"
    r"(?: (?:hundred|thousand|[mb]illion|trillion)\b| ?[ap]\.?m\b)?",
    re.S,
)
_UNIT_WORD = re.compile(r" ?(?:\\?%|[A-Za-zµμΩ°][^\s,;:()*]*(?<![.!?]))")
_LIST_MARK = re.compile(r"(?:^|(?<=\n))\s*\d[.)] |\(\d\)|\b(?:[Ss]tep|[Pp]art|[Cc]ase) \d")
_ALMOST = r"(?:\s|\*|about|approximately|around|roughly|exactly|only|equal to)*$"
_STATED = re.compile(rf"(?:\b(?:is|are|was|were|be|equals)|[=≈:]){_ALMOST}")
_COPULA = re.compile(r"\b(?:is|are|equals)\b:?|(?<=[a-z]{2}):")
# As in `65 plates - 46 plates = 19 plates`.
_WORKING = re.compile(r"\d[^=\d]*\s[-+*/×]\s[^=]*= ?\\?\$?\d[^\\$]*$")
_ASIDE = re.compile(
    r"(?:\b(?:from|for|in|at|with|after|on|over|per|each|every|during|when|among|out of|all|the)"
    r"|\(|(?-i:[A-Z][a-z]+))\s*$",
    re.I,
)
# Signs left outside every value show that an expression was only partly read.
_STRAY = re.compile(r"[\d\\^√π=+{}]|\s[-−/×]\s")


class ValueMention(Struct, frozen=True):
    words: str
    value: Value
    is_stated: bool
    """Whether it follows `is`, `=` or a colon."""
    is_aside: bool
    """Whether it is a circumstance or part of a name: `for 3 days`, `Apollo 11`."""


def mentions(text: str) -> list[ValueMention]:
    """Every value in the text; none if it denies, hedges or cannot be wholly read."""
    if len(text) > LONGEST or text.endswith(":") or not re.search("[A-Za-z]{2}", text):
        return []
    if DOUBT.search(text):
        return _complement(text)
    if text.count("=") == 1 and _WORKING.search(text):
        result = _scanned(text.partition("=")[2])
        if len(result) == 1:
            return [replace(result[0], is_stated=True)]
    return _scanned(text) or _complement(text)


def _complement(text: str) -> list[ValueMention]:
    """The value in `The roots are x = 1 or x = 2`: all that follows the only verb."""
    subject, *rest = _COPULA.split(text)
    if len(rest) != 1 or DOUBT.search(subject):
        return []
    words = rest[0].strip(" *.\n")
    value = read(tidy(words)) if re.search(r"[\d\\π+^]", words) else None
    return [ValueMention(words, value, True, False)] if value else []


def _scanned(text: str) -> list[ValueMention]:
    blanked = _LIST_MARK.sub(lambda found: " " * len(found[0]), text)
    found: list[ValueMention] = []
    end = 0
    while span := _SPAN.search(blanked, end):
        before = blanked[end : span.start()]
        end = _end_of_unit(blanked, span.end())
        words = text[span.start() : end]
        value = read(tidy(words))
        is_joined = blanked[end : end + 1].isalnum() or re.search(r"[-−/(]$", before.rstrip("("))
        if value is None or is_joined or _is_stray(before) or len(found) == _MOST_VALUES:
            return []
        if not (isinstance(value, Scalar) and value.text in value.variables and not value.name):
            is_stated = bool(value.name or _STATED.search(before[-60:]))
            found.append(ValueMention(words, value, is_stated, bool(_ASIDE.search(before[-12:]))))
    return [] if _is_stray(blanked[end:]) else found


def _is_stray(between: str) -> bool:
    return bool(_STRAY.search(re.sub(r"[A-Za-z]_?\d\w*|=[\s*]*$", "", between)))


def _end_of_unit(text: str, start: int) -> int:
    """Where the longest run of known units after a number ends."""
    end = position = start
    while (word := _UNIT_WORD.match(text, position)) and position - start < _LONGEST_UNIT:
        position = word.end()
        if word[0].strip() in ("per", "square", "cubic"):
            continue
        is_preposition = word[0] == " in" and text[position : position + 1] == " "
        if is_preposition or not is_measure(tidy(text[start:position])):
            break
        end = position
    return end


def answers_among(found: list[ValueMention], count: int, question: str) -> list[ValueMention]:
    """What a statement gives as its answer, chosen without a look at the expected value."""
    if not found or (len(found) == count and all(mention.is_stated for mention in found)):
        return found
    asked = _numbers_in(question)
    found = [mention for mention in found if not _is_among(mention.value, asked)]
    if len(found) > count:
        found = [mention for mention in found if not mention.is_aside]
    is_repeated = len({key_of(mention.value) or mention.words for mention in found}) == 1
    return found[-1:] if count == 1 and is_repeated else found


def _numbers_in(question: str) -> set[float]:
    numerals = {float(numeral.replace(",", "")) for numeral in re.findall(_NUMBER, question)}
    words = CARDINALS.keys() & set(question.lower().split())
    return numerals | {CARDINALS[word] for word in words}


def _is_among(value: Value, numbers: set[float]) -> bool:
    if not isinstance(value, Scalar) or not value.step or abs(value.number) > 1e300:
        return False
    return float(value.number) in numbers
