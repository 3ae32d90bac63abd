"""The accepted answers, indexed by word, and the forms in which a reply may give each."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from operator import add

from msgspec import Struct

from .question_text import QuestionText
from .vocabulary import DIRECTIONS, KINDS_OF, MINOR, QUALIFIERS, RANKS, ROUGHLY
from .words import Word, joined, read_words

LONGEST = 400
_MOST_CANDIDATES = 30
_MOST_ITEMS = 10
_ASIDE = re.compile(r"\s\((?![IVX]+\)|not )[^()]{2,60}\)|^\([^()]{2,60}\)\s")
_ACRONYM = re.compile(r"\s\((?![IVX]+\))([A-Z]{3,8})\)$")
_DESCRIBED_NAME = re.compile(
    r"\b[a-z]{2,}(?:er|or|ist|ess|ian|man|ent),? ((?:[A-Z]\S+ ){1,3}[A-Z]\S+)$"
)
_ADDRESS = re.compile(r"([A-Z][^,]+), [A-Z][^,]+")
_NOTATION = re.compile(
    r"[\[\]{}\\^=<>|~]|\w\((?!s\))|[\w)] ?\* ?[\w(]|\w ?\+ ?\w|\d - \d|\d!"
    r"|^\W*$|^[-/.]{1,2}[a-z]|\b[a-z] ?[-/] ?[a-z]\b"
)
_LIST_BREAK = re.compile(r",\s|\n|\s(?:and|&)\s|[、，]")
_PHRASE_BREAK = re.compile(r" (?:of|in|at|on) (?:the )?")


class Alias(Struct, frozen=True):
    text: str
    words: list[Word]


class Form(Struct, frozen=True):
    keys: list[str]
    """The words that a reply must hold, in this order."""
    note: str | None = None
    is_name: bool = False
    dropped: frozenset[str] = frozenset()
    """The words of the alias that it leaves out, in whose place no others may stand."""
    given: list[str] = []
    """The first and middle names of a person, where `keys` is the surname alone."""


class Aliases(Struct, frozen=True):
    written: frozenset[str]
    folded: dict[str, Alias]
    by_word: dict[str, list[Alias]]

    def sharing(self, words: list[Word]) -> list[Alias]:
        """The aliases that have any of the words, those with the rarest first."""
        keys = [word.key for word in words]
        pairs = map(add, keys, keys[1:])
        keys = dict.fromkeys([key for key in (*keys, *pairs) if key in self.by_word])
        found: dict[str, Alias] = {}
        for group in sorted([self.by_word[key] for key in keys], key=len):
            found.update((alias.text, alias) for alias in group[:_MOST_CANDIDATES])
        return list(found.values())[:_MOST_CANDIDATES]


def is_notation(text: str) -> bool:
    """Whether it is code or a formula, from which no sign may be folded away."""
    return bool(_NOTATION.search(text))


@lru_cache(maxsize=128)
def read_aliases(texts: tuple[str, ...]) -> Aliases:
    aliases = Aliases(frozenset([text.strip() for text in texts]), {}, {})
    for text in texts:
        if len(text) > LONGEST or is_notation(text):
            continue
        shorter = [_ASIDE.sub("", text), *_ACRONYM.findall(text)] if "(" in text else []
        for spelling in (text, *shorter):
            words = read_words(spelling)
            if words and (whole := joined(words)) not in aliases.folded:
                alias = aliases.folded[whole] = Alias(spelling, words)
                for key in {whole, *[word.key for word in words]} - MINOR:
                    aliases.by_word.setdefault(key, []).append(alias)
    return aliases


def items(text: str) -> list[Alias]:
    """The short things that the text lists. Numbers are left out, as their order may count."""
    return _split(text, _LIST_BREAK)


def phrases(text: str) -> list[Alias]:
    """The parts of a phrase such as `a park in Lyon`, which a reply may give apart."""
    parts = _split(text, _PHRASE_BREAK)
    return parts if len(parts) == 2 and parts[1].text[0].isupper() else []


def _split(text: str, at: re.Pattern[str]) -> list[Alias]:
    parts = at.split(text)
    if not 1 < len(parts) <= _MOST_ITEMS:
        return []
    found = [Alias(part, words) for part in parts if (words := read_words(part))]
    kinds = ("word", "year") if " and " in text else ("word",)
    are_things = all(
        len(item.words) <= 5 and item.words[0].kind in kinds and may_move(item.words)
        for item in found
    )
    return found if are_things and len({joined(item.words) for item in found}) > 1 else []


def may_move(words: list[Word]) -> bool:
    """Whether the words mean the same in any place, unlike those of `true, false` or `B, A`."""
    keys = [word.key for word in words]
    return DIRECTIONS.isdisjoint(keys) and max(map(len, keys), default=0) > 1


def forms(alias: Alias, question: QuestionText) -> Iterator[Form]:
    """The forms that an alias may take: as it is, and then ever more freely."""
    words = [
        word
        for word, following in pairwise(alias.words)
        if word.key not in MINOR and not (word.key in KINDS_OF and following.key == "of")
    ] + alias.words[-1:]
    keys = [word.key for word in words]
    is_name = all(alias.text[word.start].isupper() for word in words)
    yield Form(keys, None, is_name)
    if not 1 < len(keys) <= 6 or not may_move(words):
        return
    core = _core(keys, is_name, question)
    dropped = frozenset(keys).difference(core)
    if dropped:
        yield Form(core, "shorter", is_name, dropped)
    yield from _shorter_forms(alias, words, question)
    if not 1 < len(core) <= 4 or any(word.kind != "word" for word in words):
        return
    yield Form(["".join(core)], "spacing", is_name, dropped)
    has_minor_word = len(words) < len(alias.words)
    if (is_name or has_minor_word) and not question.wants_order():
        for at in range(1, len(core)):
            yield Form(core[at:] + core[:at], "word order", is_name, dropped)
    if is_name and not has_minor_word and not _LIST_BREAK.search(alias.text, words[0].start):
        yield Form(core[-1:], "form of the name", True, dropped, core[:-1])


def _core(keys: list[str], is_name: bool, question: QuestionText) -> list[str]:
    """The words without those at either end that go without saying."""
    first, last = 0, len(keys) - 1
    unsaid = question.asked | (RANKS if is_name else ROUGHLY)
    while first < last and keys[first] in unsaid:
        first += 1
    while first < last and keys[last] in unsaid:
        last -= 1
    is_slight = keys[first] in unsaid | QUALIFIERS or (
        len(keys[first]) < 3 and keys[first].isalpha()
    )
    return keys if first == last and is_slight else keys[first : last + 1]


def _shorter_forms(alias: Alias, words: list[Word], question: QuestionText) -> Iterator[Form]:
    """A town without its country, a name without its description, a number without its unit."""
    keys, kinds = [word.key for word in words], [word.kind for word in words]
    if (address := _ADDRESS.fullmatch(alias.text)) and question.wants_place():
        town = sum(word.end <= address.end(1) for word in words) or len(words)
        yield Form(keys[:town], "shorter", True, frozenset(keys[town:]))
    if described := _DESCRIBED_NAME.search(alias.text):
        name = [word for word in words if word.start >= described.start(1)]
        if 0 < len(name) < len(words):
            yield from forms(Alias(alias.text, name), question)
    if kinds[:2] == ["number", "word"] and len(words) <= 3:
        yield Form(keys[:1], "no unit", False, frozenset(keys[1:]))
    if kinds in (["word", "number"], ["ordinal", "word"]):
        yield Form(keys[::-1], "word order")
