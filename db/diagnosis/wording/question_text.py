"""What a question says that bears on the reading of its answer."""

import re
from functools import lru_cache

from msgspec import Struct

from .vocabulary import MINOR
from .words import read_words

_SHORT, _EDGE = 300, 500
_ASKING_WORDS = {"who", "what", "when", "where", "how", "many", "name"}
_PERSON = re.compile(
    r"\b(?:who|whom|whose|actor|actress|author|writer|poet|painter|artist|composer|singer|player"
    r"|president|politician|scientist|philosopher|person|team)\b"
)
_PLACE = re.compile(r"\b(?:where|city|town|capital|country|state|location|setting|place)\b")
_SEVERAL = re.compile(
    r"^(?:(?:what|who|which) (?:are|were)"
    r"|(?:what|which) (?:\w+ ){0,3}\w+[^s\W]s (?:are|were|do|does|did)"
    r"|(?:name|list) (?:the |all |some |two |three )\w+)\b"
)
_ORDER = re.compile(
    r"\b(?:sort|order|rank|arrang|rearrang|sequence|revers|respectively|unscrambl)|__|\bblanks"
)
_FORM = re.compile(
    r"\b(?:plural|singular|spell|(?:upper|lower)[ -]?case|capitali[sz]e|capital letters|punctuat"
    r"|accents?\b|numerals?\b|in words|in digits|abbreviat|grammar|grammatical|verbatim|yyyy)"
)
_OPTIONS = re.compile(
    r"\b((?:\w++\W?, \W?(?:\w++ )??){0,12}\w++)\W{0,2}(?: or |[/|] ?)(?:an? |the )?\W?(\w+)"
    r"|^ ?(?:[-*•]|\(?\w[.)]) (.{1,80})$"
    r"|\b(?:options|choices|labels|categories|classes|one of)[\w ]{0,20}:([^.?\n]{1,300})",
    re.MULTILINE,
)


class QuestionText(Struct, frozen=True):
    text: str
    asking: str
    """The sentence that asks, in lower case, without any passage or instructions."""
    keys: frozenset[str]
    """The words of `text`."""
    asked: frozenset[str]
    """The words of `asking`."""
    stems: frozenset[str]
    """The beginnings of the words that say what is asked about."""

    def wants_person(self) -> bool:
        return bool(_PERSON.search(self.asking))

    def wants_place(self) -> bool:
        return bool(_PLACE.search(self.asking))

    def wants_several(self) -> bool:
        return bool(_SEVERAL.search(self.asking))

    def wants_order(self) -> bool:
        return bool(_ORDER.search(self.text.lower()))

    def wants_form(self) -> bool:
        """Whether spelling, case or notation is the very thing asked for."""
        return bool(_FORM.search(self.asking))

    def has_numbers(self) -> bool:
        """Whether it may be a sum, on the way to which a reply names other numbers."""
        return not self.keys or any(key[0].isdigit() for key in self.keys)

    def options(self) -> frozenset[str]:
        """Words of the answers that it offers."""
        offered = [part for parts in _OPTIONS.findall(self.text) for part in parts]
        return _keys(" ; ".join(offered)) - MINOR

    def taken_up(self, sentence: str) -> set[str]:
        lower = sentence.lower()
        return {stem for stem in self.stems if stem in lower}


def read_question(text: str) -> QuestionText:
    return _read(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}")


@lru_cache(maxsize=1024)
def _read(text: str) -> QuestionText:
    asking, end = text, text.rfind("?") + 1
    if len(text) > _SHORT or "\n" in text[:end]:
        asking = re.split(r"\n|[.?!] ", text[: end or None].rstrip()[-_SHORT:])[-1]
    asked = _keys(asking)
    stems = {key[:5] for key in asked - MINOR - _ASKING_WORDS if len(key) > 2}
    keys = asked if asking == text else _keys(text)
    return QuestionText(text, asking.lower(), keys, asked, frozenset(stems))


def _keys(text: str) -> frozenset[str]:
    return frozenset([word.key for word in read_words(text)])
