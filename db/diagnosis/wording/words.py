"""Text as folded words, each of which knows where it was written."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from .vocabulary import ACRONYMS, CARDINALS, MONTHS, ORDINALS, SCALES, SILENT, SPELLINGS

WordKind = Literal["word", "number", "ordinal", "roman", "day", "month", "year"]


class Word(Struct, gc=False):
    key: str
    kind: WordKind
    start: int
    end: int


_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0980-\u0dff"
_SMALL = "²³¹\u2070-\u2089¼-¾"
_LETTERS = rf"(?:[^\W\d_{_UNSPACED}{_SMALL}]++|[{_MARKS}])++"
_TOKEN = re.compile(
    rf"""(?![\ ,])(?:
      [a-z]++(?=[\ ,])
    | (?:by|in|is|of|on|the|and|was)(?=[A-Z][a-z])  # where markup was stripped with its space
    | (?:[A-Za-z]\.){{2,}}+(?![a-z]) | [A-Z](?:\.[A-Z])++\b
    | \b(?:AB|[A-Z])[-−](?![\w-])
    | {_LETTERS}(?:['’]{_LETTERS})*+(?:[+\#♯]++(?!\w))?
    | (?P<citation>(?<=.)\[\^?\d\d?\^?\] | (?<=[a-z]{{4}})[{_SMALL}]+)
    | (?:\d{{4}}[-/]\d\d?[-/]\d\d? | \d\d?[-./]\d\d?[-./]\d{{4}})(?!\.?\d)
    | (?:(?<![\w)%.-])[-−–]?\.?)?\d++(?:,\d{{3}}(?!\d))*+(?:[.:/]\d++)*+
      (?:(?i:st|nd|rd|th|['’]?s)\b)?
    | [{_UNSPACED}{_SMALL}%$£€¥°<>=+≤≥≠±¬→←♭\u2600-\u27bf\U0001f300-\U0001faff] | -(?=[$£€]))""",
    re.VERBOSE,
)
_ACCENTS = {**dict.fromkeys(range(0x300, 0x370)), **str.maketrans("øłđı’−–⁄♯", "oldi'--/#")}
_NUMBER = re.compile(r"(-?(?:0|[1-9]\d{0,13})?(?:\.\d{1,14})?)(st|nd|rd|th)?")
_ROMAN = re.compile(r"m{0,3}(?:cm|cd|d?c{0,3})(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})")
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}
_NUMERIC_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)|(\d\d?)[-./](\d\d?)[-./](\d{4})")
_CASED_UNIT = re.compile(r"[mM](?:W|V|J|Pa|Hz|eV)")
_AFTER_ARTICLE = re.compile(r"\s(?!(?:and|or|is|[^\W\d])\b(?!-))[\w\"“'*$£€]")
_LETTER_WORDS = frozenset("AaIiVvXx")
_BRITISH = re.compile(r"(?<=\w{3})(?:our|re|ise|isation)$")
_AMERICAN = {"our": "or", "re": "er", "ise": "ize", "isation": "ization"}
_YEAR_AND_FOOTNOTE = re.compile(r"(?:1\d|20)\d{2,4}")
_WITHIN_DATE = re.compile(r"[\s,.-]{0,3}(?:the )?")


def plain(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS)


def read_words(text: str) -> list[Word]:
    """The words but for articles. A number is one word, and a date runs day, month, year."""
    words: list[Word] = []
    has_month = False
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        written = token[0]
        if token.lastgroup:
            continue
        if written in _LETTER_WORDS and (
            letter := _letter(text, start, words[-1] if words else None)
        ):
            words.append(letter)
            continue
        for key, kind in _fold(written):
            if kind == "word" or not (words and _extend_number(words[-1], key, kind, token)):
                key = str(SCALES.get(key, key)) if kind == "number" else key
                words.append(Word(key, kind, start, end))
                has_month = has_month or key in MONTHS
    return _with_dates(words, text) if has_month else words


def _letter(text: str, at: int, last: Word | None) -> Word | None:
    """An `A` that is no article, or the numeral of `Henry V`."""
    letter = text[at]
    follows = last is not None and last.end == at - 1 and text[at - 1] in " -"
    if letter in "Aa":
        is_letter = (follows and letter == "A") or not _AFTER_ARTICLE.match(text, at + 1)
        return Word("a", "word", at, at + 1) if is_letter else None
    if not (last and follows):
        return None
    is_last, is_initial = not text[at + 1 : at + 3].strip(" ."), text.startswith((".", "-"), at + 1)
    if is_last or (letter.isupper() and text[last.start].isupper() and not is_initial):
        return Word(str(_ROMAN_VALUES[letter.lower()]), "roman", at, at + 1)
    return None


@lru_cache(maxsize=1 << 15)
def _fold(written: str) -> tuple[tuple[str, WordKind], ...]:
    if spelt_out := ACRONYMS.get(written.replace(".", "")):
        return tuple(part for word in spelt_out.split() for part in _fold(word))
    if _CASED_UNIT.fullmatch(written):
        return ((written, "word"),)
    key = plain(written)
    if key.lstrip("-.")[:1].isdecimal():
        return _fold_digits(key.replace(",", "").replace("'", ""))
    key = "not" if key.endswith("n't") else key.removesuffix("'s").replace("'", "").replace(".", "")
    if len(key) == 1 and "α" <= key <= "ω":
        key = unicodedata.name(key).split()[-1].lower()
    key = SPELLINGS.get(key, key)
    if key in SILENT or not key:
        return ()
    if key in CARDINALS or key in SCALES:
        return ((str(CARDINALS.get(key, key)), "number"),)
    if key in ORDINALS:
        return ((str(ORDINALS[key]), "ordinal"),)
    may_be_roman = not key.strip("ivx") or (written.isupper() and (len(key) > 3 or key[0] in "xl"))
    if len(key) > 1 and may_be_roman and _ROMAN.fullmatch(key):
        values = [_ROMAN_VALUES[letter] for letter in key]
        pairs = zip(values, [*values[1:], 0], strict=True)
        return ((str(sum(-one if one < next_ else one for one, next_ in pairs)), "roman"),)
    return ((_BRITISH.sub(lambda ending: _AMERICAN[ending[0]], _singular(key)), "word"),)


def _singular(key: str) -> str:
    if len(key) < 4 or key.endswith(("ss", "us", "is")) or key in ("news", "https"):
        return key
    if len(key) > 4 and key.endswith(("ies", "ie")):
        return key[: key.rindex("ie")] + "y"
    if (len(key) > 5 and key.endswith(("sses", "shes", "ches", "oes"))) or key.endswith("xes"):
        return key[:-2]
    return key.removesuffix("s")


def _fold_digits(key: str) -> tuple[tuple[str, WordKind], ...]:
    if date := _NUMERIC_DATE.fullmatch(key):
        year, month, day = map(int, date.group(1, 2, 3) if date[1] else date.group(6, 5, 4))
        if month > 12:
            month, day = day, month
        if month <= 12 and (date[1] or day > 12 or day == month):
            return (f"d{day}", "day"), (f"m{month}", "month"), (str(year), "year")
    if not (number := _NUMBER.fullmatch(key)):
        return ((key, "word"),)
    is_year = len(key) == 4 and "1000" <= key < "2100" and key.isdecimal()
    kind = "ordinal" if number[2] else "year" if is_year else "number"
    return ((_digits(Decimal(number[1])), kind),)


def _digits(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _extend_number(last: Word, key: str, kind: WordKind, token: re.Match[str]) -> bool:
    """Join a word to the number before, as `five` to `twenty`, and return whether it could be."""
    text = token.string
    if last.kind != "number" or not token[0].isalpha() or kind == "roman" or len(last.key) > 20:
        return False
    value, between = Decimal(last.key), text[last.end : token.start()].lower()
    if key in SCALES and between in (" ", "-", "\xa0"):
        low = value % SCALES[key] or value
        value += low * SCALES[key] - low
    elif key not in SCALES and text[last.end - 1].isalpha() and between in (" ", "-", " and "):
        room = 10 if int(key) < 10 and between != " and " else 100
        if value < 20 or value % room:
            return False
        value += int(key)
    else:
        return False
    last.key, last.kind, last.end = _digits(value), kind, token.end()
    return True


def _with_dates(words: list[Word], text: str) -> list[Word]:
    def neighbour(at: int, step: int) -> Word | None:
        if not 0 <= at + step < len(words):
            return None
        first, second = words[min(at, at + step)], words[max(at, at + step)]
        return words[at + step] if _WITHIN_DATE.fullmatch(text, first.end, second.start) else None

    def is_day(word: Word | None) -> bool:
        is_count = word and word.kind in ("number", "ordinal") and word.key.isdecimal()
        return bool(word and is_count and 1 <= int(word.key) <= 31)

    at = 0
    while at < len(words):
        if month := MONTHS.get(words[at].key):
            first = last = at
            lead = at - 1 if at and words[at - 1].key == "of" else at
            day = year = None
            if is_day(neighbour(lead, -1)):
                day, first = words[lead - 1], lead - 1
            elif is_day(neighbour(at, 1)):
                day, last = words[at + 1], at + 1
            tail = last + 1 if (word := neighbour(last, 1)) and word.key == "of" else last
            if (word := neighbour(tail, 1)) and _YEAR_AND_FOOTNOTE.fullmatch(word.key):
                year, last = word, tail + 1
            elif (word := neighbour(first, -1)) and word.kind == "year":
                year, first = word, first - 1
            if day or year:
                span = words[first].start, words[last].end
                date = [Word(f"d{day.key}", "day", *span)] if day else []
                date.append(Word(f"m{month}", "month", *span))
                date += [Word(year.key[:4], "year", *span)] if year else []
                words[first : last + 1] = date
                at = first + len(date) - 1
        at += 1
    return words


def joined(words: list[Word]) -> str:
    """One key for the words, however they were spaced. Numbers stay apart."""
    return "".join([word.key if word.key.isalpha() else f" {word.key} " for word in words])
