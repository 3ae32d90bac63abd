"""Looking for phrases and regular expressions in transcripts, as SQL."""

import re

from ..columns import Bind
from ..store.schema import PARTS, slots
from .syntax import SEARCHED, Term

_SIGN = re.compile(r"[\x00-/:-@\[-`{-\x7f]")
_ANCHOR = re.compile(r"[$^]|\\[Az]")
# The calls of one turn share a slot, where each ends in a bracket and a newline.
_CALLS_APART = r"""replace(list_reduce(
    list_distinct(list_transform(tools, lambda tool: tool.name)),
    lambda text, name: replace(text, E')\n' || name || '(', ')' || chr(31) || name || '('),
    call_text || chr(31)), E'\n' || chr(31), chr(31))"""


def parts_of(term: Term) -> tuple[str, ...]:
    return SEARCHED.get(term.name, PARTS)


def pattern_of(term: Term, value: str) -> str:
    """A search's pattern for RE2, which takes time in proportion to the text whatever it is."""
    if term.kind == "text":
        value = _SIGN.sub(lambda sign: f"\\x{ord(sign[0]):02x}", value)
    return f"(?i){value}"


def matching_texts(part: str, pattern: str) -> str:
    """The list of that part's messages, calls or results in which a bound pattern is found."""
    texts = slots(_CALLS_APART if part == "call" else f"{part}_text")
    return f"list_filter({texts}, lambda it: it <> '' AND regexp_matches(it, {pattern}))"


def is_found(term: Term, value: str, bind: Bind) -> str:
    pattern = bind(pattern_of(term, value))
    tests: list[str] = []
    for part in parts_of(term):
        anywhere = f"regexp_matches({part}_text, {pattern})"
        within_one = f"len({matching_texts(part, pattern)}) > 0"
        if term.kind == "text":
            tests.append(anywhere)
        elif _ANCHOR.search(value):
            tests.append(within_one)
        else:  # splitting is slow, and most rollouts need none
            tests.append(f"CASE WHEN {anywhere} THEN {within_one} END")
    return " OR ".join(tests)
