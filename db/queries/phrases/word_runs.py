"""Text as words, and a run of words grown into the whole phrase that it is part of."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Japanese and Chinese, where each character counts as a word."""
_PICTURES = "\u2600-\u27bf\U0001f300-\U0001faff"
_SIGNS = "\x00-/:-@\\[-`{-\xbf\u2000-\u25ff\u3000-\u303f\ufe0f\uff00-\uff0f\uff1a-\uff1f"
_LETTER = f"[^{_SIGNS}{_UNSPACED}{_PICTURES}]"
# Compiled when first used, which takes 20 ms.
_WORD = f"{_LETTER}+|[{_UNSPACED}{_PICTURES}]"
_TOKEN = f"{_LETTER}+|."
_SIGNS_TO_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？])")

_LONGEST = 160
_MOST_EXAMPLES = 40
_AGREEMENT = 0.8
_FEWEST_OLD_WORDS = 3
_OLD_SENTENCE, _OLD_WORDS = 0.5, 0.9


def words_in(text: str) -> list[str]:
    text = text.lower()
    return text.translate(_SIGNS_TO_SPACES).split() if text.isascii() else re.findall(_WORD, text)


def spaced(words: Sequence[str]) -> str:
    """The words with spaces around each, so that one run is found in another with `in`."""
    return f" {' '.join(words)} "


def grown(seed: Sequence[str], texts: Sequence[str]) -> str:
    """The longest phrase around these words that most of the texts share, within one line."""
    pattern = r"(?<![^\W_])" if seed[0].isascii() else ""
    pattern += r"(?:[^\w\n]|_){0,12}".join(map(re.escape, seed))
    pattern += r"(?![^\W_])" if seed[-1].isascii() else ""
    search = re.compile(pattern, re.IGNORECASE).search
    found = [it for text in texts[:_MOST_EXAMPLES] if (it := search(text))]
    if not found:
        return ""
    phrase = Counter(it[0] for it in found).most_common(1)[0][0]
    sides = [
        (
            re.findall(
                _TOKEN, it.string[max(0, it.start() - _LONGEST) : it.start()].split("\n")[-1]
            ),
            re.findall(_TOKEN, it.string[it.end() : it.end() + _LONGEST].split("\n")[0]),
        )
        for it in found
        if it[0].lower() == phrase.lower()
    ]
    room = _LONGEST - len(phrase)
    before = "".join(reversed(_shared([left[::-1] for left, _ in sides], room // 2)))
    after = "".join(_shared([right for _, right in sides], room - len(before)))
    return _one_round(phrase, after) or before + phrase + after


def without_old_ends(phrase: str, age: Callable[[str], float]) -> str:
    """The phrase without end sentences that were written before, or words that always were.

    `age` says how common a text was, against how common the phrase has become.
    """
    starts = [it.start() for it in re.finditer(_WORD, phrase)]
    sentences = {it.end(): _OLD_SENTENCE for it in _SENTENCE_END.finditer(phrase)}
    cuts = dict.fromkeys(starts[1 : 1 - _FEWEST_OLD_WORDS], _OLD_WORDS) | sentences
    end = next((at for at in sorted(cuts) if age(phrase[at:]) > cuts[at]), len(phrase))
    cuts = dict.fromkeys(starts[_FEWEST_OLD_WORDS:], _OLD_WORDS) | sentences
    backwards = (at for at in sorted(cuts, reverse=True) if at < end)
    start = next((at for at in backwards if age(phrase[:at]) > cuts[at]), 0)
    return phrase[start:end].strip(" \t.,;:。，、")


def _one_round(start: str, rest: str) -> str:
    """If the text loops, one round of it: from the start of a sentence, if it has any."""
    text = start + rest
    period = text.find(start, len(start))
    if period < 0 or len(text) < _LONGEST // 2 or not text.startswith(text[period:]):
        return ""
    sentence = _SENTENCE_END.search(text, 1, period + 1)
    return (text[:period] * 2)[sentence.end() if sentence else 0 :][:period]


def _shared(sequences: list[list[str]], room: int) -> list[str]:
    """The tokens with which most of the sequences begin."""
    fewest, tokens = _AGREEMENT * len(sequences), list[str]()
    while True:
        at = len(tokens)
        counts = Counter(it[at] for it in sequences if len(it) > at)
        token, count = counts.most_common(1)[0] if counts else ("", 0)
        room -= len(token)
        if count < fewest or room < 0:
            return tokens
        tokens.append(token)
        sequences = [it for it in sequences if it[at : at + 1] == [token]]
