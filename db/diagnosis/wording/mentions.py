"""Where the words of a reply hold an alias whole, and not as a part of something else."""

import re
from collections.abc import Iterator

from msgspec import Struct

from .aliases import Aliases, Form
from .question_text import QuestionText
from .vocabulary import DIRECTIONS, HARMLESS, KINDS_OF, MINOR, NICKNAMES, QUALIFIERS, RANKS
from .words import Word

_MOST_PLACES = 4
_MANY_ALIASES = 100
_ANOTHER_PLACE = re.compile(r", [A-Z]")
_MORE_AFTER = re.compile(r"[A-Za-z]| ?(?:[-–—+*×^]|to) ?\d")
_MORE_BEFORE = re.compile(r"(?:\d ?(?:[-–—+*×^]|to)|\b(?:over|under|between|before|after)) ?$")
_PHRASE_END = re.compile(r"[.,;\"”*]|$")
_WITHIN_NAME = (" ", "-", "_", "")


class Mention(Struct, frozen=True, gc=False):
    first: int
    last: int
    """The places of its first and last words."""
    note: str | None


class ReadText(Struct, frozen=True):
    """A passage of a reply, read into words, with the question and the accepted answers."""

    text: str
    words: list[Word]
    question: QuestionText
    aliases: Aliases

    def between(self, first: int, last: int) -> str:
        return self.text[self.words[first].end : self.words[last].start].replace("\xa0", " ")

    def is_capital(self, at: int) -> bool:
        return self.text[self.words[at].start].isupper()

    def neighbour(self, at: int, step: int) -> Word | None:
        """The next word on that side, if no more than a space or hyphen parts them."""
        other = at + step
        if not 0 <= other < len(self.words) or self.words[other].start == self.words[at].start:
            return None
        return self.words[other] if self.between(*sorted((at, other))) in _WITHIN_NAME else None


def mentions(passage: ReadText, form: Form) -> Iterator[Mention]:
    opening, words = form.keys[0], passage.words
    places = [at for at, word in enumerate(words) if opening.startswith(word.key)]
    for first in places[:_MOST_PLACES] + places[_MOST_PLACES:][-_MOST_PLACES:]:
        last = _follow(passage, form, first)
        if last is not None and form.given:
            first = _start_of_name(passage, form.given, first)
        if last is not None and first is not None and not _is_part(passage, form, first, last):
            yield Mention(first, last, form.note)


def _follow(passage: ReadText, form: Form, first: int) -> int | None:
    """The place of the form's last word, if its words follow in order with few between them."""
    at, spare = first, 2 if len(form.keys) > 2 else 1
    for key in form.keys:
        while at < len(passage.words):
            if (end := _spelt_to(passage, key, at)) is not None:
                break
            spare -= passage.words[at].key not in MINOR
            if at == first or spare < 0 or not _may_skip(passage, at, key):
                return None
            at += 1
        else:
            return None
        at = end + 1
    return at - 1


def _may_skip(passage: ReadText, at: int, next_key: str) -> bool:
    word = passage.words[at]
    if word.key in MINOR or (word.key == "to" and next_key.isdigit()):
        return True
    is_led = passage.neighbour(at, -1) or passage.between(at - 1, at) == " and "
    is_joined = len(word.key) < 3 or bool(is_led and passage.neighbour(at, 1))
    return is_joined and word.kind == "word" and word.key not in DIRECTIONS | QUALIFIERS


def _spelt_to(passage: ReadText, key: str, at: int) -> int | None:
    """The place where the key ends, if it starts here: `basket ball` takes two words."""
    spelt = passage.words[at].key
    while spelt != key:
        following = key.startswith(spelt) and spelt not in MINOR and passage.neighbour(at, 1)
        if not following or following.kind != "word":
            return None
        spelt, at = spelt + following.key, at + 1
    return at


def _start_of_name(passage: ReadText, given: list[str], surname: int) -> int | None:
    """Where the name starts, if the names before the surname agree with the given ones."""
    first = surname
    while first and surname - first < 4 and passage.is_capital(first - 1):
        before, gap = passage.words[first - 1], passage.between(first - 1, first)
        if before.key in HARMLESS or not (gap == " " or (len(before.key) == 1 and len(gap) < 3)):
            break
        first -= 1
    written = [word.key for word in passage.words[first:surname]]
    if not written:
        is_name = len(passage.words) == 1 or passage.is_capital(first)
        return first if is_name and passage.question.wants_person() else None
    agree = all(_is_same_name(one, other) for one, other in zip(written, given, strict=False))
    return first if agree or written == given[1:] else None


def _is_same_name(one: str, other: str) -> bool:
    """Whether one name is the other, its initial or its short form. `Paula` is not `Paul`."""
    short, long = sorted([NICKNAMES.get(name, name).rstrip("s") or name for name in (one, other)])
    return long.startswith(short) and (len(long) - len(short) != 1 or len(short) == 1)


def _is_part(passage: ReadText, form: Form, first: int, last: int) -> bool:
    """Whether the words around make it a longer name, a range, or another thing."""
    word = passage.words[last]
    if first == last and word.kind == "number" and is_in_expression(passage.text, word):
        return True
    if form.dropped and _ANOTHER_PLACE.match(passage.text, word.end):
        return True
    return _is_extended(passage, form, first, -1) or _is_extended(passage, form, last, 1)


def is_part_of_a_name(passage: ReadText, first: int, last: int) -> bool:
    """Whether a qualifier before these words, or a capital after, makes them another name."""
    before, after = passage.neighbour(first, -1), passage.neighbour(last, 1)
    is_qualified = before and before.key in QUALIFIERS - passage.question.asked
    goes_on = after and after.key not in HARMLESS and all(map(passage.is_capital, (last, last + 1)))
    return bool(is_qualified or goes_on)


def is_in_expression(text: str, number: Word) -> bool:
    """Whether the number is a part of a range, a bound or a formula."""
    before = text[max(0, number.start - 9) : number.start]
    return bool(_MORE_AFTER.match(text, number.end) or _MORE_BEFORE.search(before))


def _is_extended(passage: ReadText, form: Form, at: int, step: int) -> bool:
    """Whether the next word on that side belongs with it, and changes what is meant."""
    other, question, aliases = passage.neighbour(at, step), passage.question, passage.aliases
    if not other or (other.key in aliases.by_word and len(aliases.folded) < _MANY_ALIASES):
        return False
    gap, is_after = passage.between(*sorted((at, at + step))), step > 0
    if gap == "_" or (not is_after and other.key in QUALIFIERS and other.key not in question.asked):
        return True
    if other.key == "of" and not is_after and at > 1 and passage.is_capital(at - 2):
        kind = passage.words[at - 2].key
        return not (kind in question.asked or kind in KINDS_OF or kind in aliases.by_word)
    if other.key in RANKS:
        return not form.dropped.isdisjoint(RANKS)
    if other.key in question.asked or other.key in HARMLESS:
        return False
    is_one_word = len(form.keys) == 1
    if passage.words[at].kind != "word":
        is_other_unit = is_one_word and bool(form.dropped)
        return is_other_unit if is_after else gap != " " and passage.text[other.start].isalpha()
    if not gap:
        is_footnote = is_after and other.kind == "number" and len(form.keys[-1]) > 2
        return not (is_footnote or _is_grammar(other))
    if gap == "-" or (is_after and other.kind == "roman"):
        return True
    if passage.is_capital(at) and passage.is_capital(at + step):
        may_be_half_a_name = is_one_word and not form.dropped and not form.given
        if is_after:
            return not (may_be_half_a_name and question.wants_person())
        return bool(form.dropped) or (is_one_word and question.wants_place())
    if is_after:
        is_compound = other.kind == "number" or (is_one_word and not form.is_name)
        return is_compound and bool(_PHRASE_END.match(passage.text, other.end))
    return bool(form.dropped) or (len(passage.words) == 2 and not form.is_name)


def _is_grammar(word: Word) -> bool:
    """Whether a word of a script without spaces is a particle, and so no part of a name."""
    return word.key in "是为為在于於的了和叫即" or "\u3040" <= word.key < "\u30a0"
