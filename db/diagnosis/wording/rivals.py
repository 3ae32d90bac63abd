"""Whether a mention is the reply's own answer: not the question's words, nor one among others."""

import re

from .aliases import Alias
from .mentions import Mention, ReadText
from .plain_values import is_value, stated_values
from .vocabulary import MINOR

_MOST_STRANGERS = 2
_LONGEST_ITEM = 3
_NAMES = re.compile(r"(?:\b(?:is|was|are|were|in)|:) (?:the )?[\"“*]*$")
_CLOSES = re.compile(r"[.,!\"”*]|$")


def has_rival(reply: list[ReadText], passage: ReadText, mention: Mention, alias: Alias) -> bool:
    """Whether it only repeats the question, or another value or option is given as well."""
    question = passage.question
    if is_value(alias):
        like = alias.words[-1]
        stated = stated_values(passage, like)
        if not stated or stated[0].start != passage.words[mention.first].start:
            return True
        if like.kind == "number" and question.has_numbers():
            stated = [word for one in reply for word in stated_values(one, like)]
        return like.kind == "number" and len({word.key for word in stated}) > 1
    keys = {word.key for word in passage.words[mention.first : mention.last + 1]}
    if not keys <= question.keys:
        return False
    options = question.options()
    if keys.isdisjoint(options):
        return keys <= question.asked and not _is_named_anew(passage, mention)
    others = {word.key for one in reply for word in one.words} - keys
    sets_them_aside = others - question.keys - MINOR in ({"than"}, {"not"})
    return not (others.isdisjoint(options) or sets_them_aside)


def _is_named_anew(passage: ReadText, mention: Mention) -> bool:
    """Whether the sentence, having restated the question, closes on these words as its answer."""
    first, last = passage.words[mention.first], passage.words[mention.last]
    was_restated = any(word.key == first.key for word in passage.words[: mention.first])
    is_named = _NAMES.search(passage.text[: first.start]) and _CLOSES.match(passage.text, last.end)
    return was_restated and bool(is_named)


def is_in_longer_list(passage: ReadText, mention: Mention, is_list: bool) -> bool:
    """Whether it is listed with things that no alias has."""
    words = passage.words
    if "," not in passage.text and " and " not in passage.text:
        return False
    gaps = (at for at in range(1, len(words)) if _parts_items(passage.between(at - 1, at)))
    edges, strangers = [0, *gaps, len(words)], 0
    for edge, step in ((mention.first, -1), (mention.last + 1, 1)):
        at = edges.index(edge) if edge in edges else -2
        while 0 <= at + step < len(edges):
            keys = {word.key for word in words[slice(*sorted((edges[at], edges[at + step])))]}
            if len(keys) > _LONGEST_ITEM or "not" in keys or not keys.isdisjoint(MINOR):
                break
            strangers += keys.isdisjoint(passage.aliases.by_word)
            at += step
    if is_list:
        within = [at for at in edges if mention.first <= at <= mention.last]
        lone = (words[at] for at in within if at + 1 in edges)
        strangers += sum(word.key not in passage.aliases.by_word for word in lone)
    is_bare = len(words) - (mention.last - mention.first) <= strangers + 2
    is_address = passage.is_capital(-1) and passage.question.wants_place()
    return strangers > (0 if (is_list or is_bare) and not is_address else _MOST_STRANGERS)


def _parts_items(gap: str) -> bool:
    return gap.strip("\"'“”* ") in (",", ";", "and", ", and", "&")
