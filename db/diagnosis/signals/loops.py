"""Whether a text loops: the same stretch, again and again, with nothing between."""

import re

from .excerpts import opening

SHORTEST = 200
_PROBE = 32
_LONGEST_PERIOD = 4000
LONG_TEXT = 2000
_PLACES = 8
_MANY_TIMES = 40
_SHORTEST_PART = 8
_WORDS = re.compile(r"[^\W\d_]{2}|[\u3040-\u9fff]")
_PARTS = re.compile(r"\n|[.!?] |。")
_ROW = re.compile(r"""[|{}<>;\t]|["'][,:]|,\S|\A\s""")
_DATA = re.compile(r"""[|{}\[\]<>=;\t]|",|',|,\S|\n {2}""")
_SENTENCE = re.compile(r"(?:[^\W\d_]|= ?\d+)[.!?] |。|\\boxed\{")
_MARKUP = re.compile(r"""["|<\t]|\n {2}""")


def loop_in(text: str) -> str | None:
    """The stretch that repeats. It is sought at the end, and at a few places before."""
    size = len(text)
    if loop := _loop_ending_at(text, size):
        return loop
    if size >= LONG_TEXT and (loop := _circling(text[-LONG_TEXT:])):
        return loop
    stride = max(SHORTEST // 2, size // _PLACES)
    for end in range(size - stride, SHORTEST // 2, -stride):
        may_loop = size >= LONG_TEXT or text.count(text[end - _PROBE : end]) >= 3
        if may_loop and (loop := _loop_ending_at(text, end)):
            return loop
    return None


def _circling(tail: str) -> str | None:
    """The commonest of a few sentences that keep coming back, in no fixed order."""
    parts = [part for part in _PARTS.split(tail)[1:-1] if len(part) >= _SHORTEST_PART]
    if len(parts) < 12 or len(set(parts)) * 4 > len(parts) or "```" in tail:
        return None
    if sum(map(len, parts)) < len(tail) * 0.7 or any(map(_ROW.search, set(parts))):
        return None
    commonest = max(parts, key=parts.count)
    return opening(commonest) if re.search("[a-z]{3}|[\u3040-\u9fff]", commonest) else None


def _loop_ending_at(text: str, end: int) -> str | None:
    probe = text[end - _PROBE : end]
    earliest = max(0, end - _LONGEST_PERIOD - _PROBE)
    at = end - _PROBE
    # The probe may also recur within one period, so the nearest match need not be the right one.
    for _ in range(4):
        at = text.rfind(probe, earliest, at + _PROBE - 1)
        if at < 0:
            return None
        unit = text[at + _PROBE : end]
        if needed := _length_needed(unit, is_at_end=end == len(text)):
            run = unit * max(3 if len(unit) >= SHORTEST else 5, -(-needed // len(unit)))
            if text.find(run, max(0, end - len(run)), end + len(run)) >= 0:
                is_brief = len(run) < (SHORTEST if end == len(text) else 3 * SHORTEST)
                return None if is_brief and _is_enclosed(text, end) else _from_its_start(run)
    return None


def _is_enclosed(text: str, at: int) -> bool:
    """Whether the place is in a fence or a list, where even words are data."""
    return text.count("```", 0, at) % 2 == 1 or text.rfind("[", 0, at) > text.rfind("]", 0, at)


def _length_needed(unit: str, *, is_at_end: bool) -> int | None:
    """How far a stretch must repeat to be a loop. Tables, code and data repeat of their nature."""
    if unit.isspace():
        return None
    twice = unit * 2
    is_words = _WORDS.search(twice) and (len(set(unit)) > 4 or " " in unit)
    if (is_words and not _DATA.search(unit)) or (
        _SENTENCE.search(twice) and not _MARKUP.search(twice)
    ):
        return min(SHORTEST if is_at_end else 3 * SHORTEST, _MANY_TIMES * len(unit))
    if not is_at_end:
        return None
    is_grid = not _WORDS.search(unit) and (" " in unit or "\n" in unit or "," in unit)
    return 20 * SHORTEST if is_grid else 4 * SHORTEST


def _from_its_start(run: str) -> str:
    found = re.search(r"\n|[.!?] ", run[: len(run) // 2]) or re.search(" ", run[:_PROBE])
    return opening(run[found.end() if found else 0 :].lstrip())
