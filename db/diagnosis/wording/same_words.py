"""Compares a reply with the accepted short answers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from ..likeness import Match
from .aliases import LONGEST, Alias, forms, is_notation, items, phrases, read_aliases
from .loose_matches import most_of
from .mentions import Mention, ReadText, mentions
from .plain_values import TRUTHS, compare_truth, differing_value
from .question_text import read_question
from .rivals import has_rival, is_in_longer_list
from .stance import is_asserted
from .stated_answers import claims
from .words import Word, joined, plain, read_words

_UNKNOWN = Match("unknown")
_SHORT_WORDS, _SHORT_CHARACTERS = 6, 80
_FEW = 5
_NOT_LETTERS = re.compile(r"[\W_]+")


def compare(aliases: Sequence[str], text: str, question: str = "") -> Match:
    """How near the text comes to any of the aliases."""
    accepted, text = read_aliases(tuple(aliases)), text.strip()
    if not text:
        return _UNKNOWN
    if text in accepted.written:
        return Match("equal", text)
    asked = read_question(question)
    words = read_words(text) if len(text) <= LONGEST else []
    if alias := accepted.folded.get(joined(words)):
        if asked.wants_form() or is_notation(text.strip("*!")):
            return _UNKNOWN
        return Match("equal", text, _difference(alias, text, words))
    stated = claims(text, asked)
    if not stated or not accepted.folded:
        return _UNKNOWN
    if accepted.folded.keys() <= TRUTHS.keys():
        return compare_truth({TRUTHS[key] for key in accepted.folded}, stated, text)
    passages = [
        ReadText(claim, words if claim == text and words else read_words(claim), asked, accepted)
        for claim in stated
    ]
    for passage, alias, mention in _answers(passages):
        if asked.wants_order() and _repeats_a_word(passage, mention, alias):
            return _UNKNOWN
        match = _likely(passage, mention, alias, text)
        return _UNKNOWN if match.note and asked.wants_form() else match
    return differing_value(passages, text) or _UNKNOWN


def value_key(text: str) -> str | None:
    """The same key for all spellings of a short answer, and None for a longer text."""
    text = text.strip()
    if len(text) > _SHORT_CHARACTERS or len(text.split()) > _SHORT_WORDS:
        return None
    if is_notation(text.strip("*!")):
        return "".join(text.split()) or None
    return " ".join(joined(read_words(text)).split()) or _letters(text) or None


def _answers(reply: list[ReadText]) -> Iterator[tuple[ReadText, Alias, Mention]]:
    """Each place where the reply gives an alias as its answer, the surest first."""
    for passage in reply:
        for alias in passage.aliases.sharing(passage.words):
            if mention := _answer(reply, passage, alias):
                yield passage, alias, mention
    for passage in reply:
        aliases = passage.aliases
        for alias in aliases.sharing(passage.words) or islice(aliases.folded.values(), _FEW):
            mention = most_of(passage, alias)
            if (
                mention
                and _is_asserted(passage, mention)
                and not has_rival(reply, passage, mention, alias)
            ):
                yield passage, alias, mention


def _answer(reply: list[ReadText], passage: ReadText, alias: Alias) -> Mention | None:
    """Where the passage gives the alias as its answer, in one piece or in parts."""
    own = (one for one in _asserted(passage, alias) if not has_rival(reply, passage, one, alias))
    listed = items(alias.text)
    mention = next(own, None) or _in_parts(passage, listed or phrases(alias.text))
    is_one_of_several = not listed and passage.question.wants_several()
    if not mention or (is_in_longer_list(passage, mention, bool(listed)) and not is_one_of_several):
        return None
    return mention


def _in_parts(passage: ReadText, parts: list[Alias]) -> Mention | None:
    found = []
    for part in parts:
        if not (mention := next(_asserted(passage, part), None)):
            return None
        found += range(mention.first, mention.last + 1)
    is_echo = all(passage.words[at].key in passage.question.asked for at in found)
    if is_echo or passage.question.wants_order():
        return None
    return Mention(min(found), max(found), "word order")


def _asserted(passage: ReadText, alias: Alias) -> Iterator[Mention]:
    for form in forms(alias, passage.question):
        yield from (it for it in mentions(passage, form) if _is_asserted(passage, it))


def _is_asserted(passage: ReadText, mention: Mention) -> bool:
    start, end = passage.words[mention.first].start, passage.words[mention.last].end
    return is_asserted(passage.text, start, end, passage.question)


def _repeats_a_word(passage: ReadText, mention: Mention, alias: Alias) -> bool:
    given = Counter(word.key for word in passage.words[mention.first : mention.last + 1])
    return any(given[key] > count for key, count in Counter(it.key for it in alias.words).items())


def _likely(passage: ReadText, mention: Mention, alias: Alias, text: str) -> Match:
    words = passage.words[mention.first : mention.last + 1]
    written = passage.text[words[0].start : words[-1].end]
    is_mention = len(words) < len(passage.words) or passage.text != text
    note = mention.note or _difference(alias, written, words)
    return Match("likely", written, note, is_mention)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", plain(text))


def _difference(alias: Alias, text: str, words: list[Word]) -> str | None:
    """What had to be folded for the two to agree."""
    expected = alias.text.strip()
    if expected == text:
        return None
    if expected.casefold() == text.casefold():
        return "letter case"
    if plain(expected) == plain(text):
        return "accents"
    if _letters(expected) == _letters(text):
        return "punctuation"
    kinds = {word.kind for word in words}
    return "date format" if "month" in kinds else "wording" if kinds == {"word"} else "numerals"
