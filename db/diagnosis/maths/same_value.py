"""Whether an answer has the expected value, and a key that equal values share."""

import re
from decimal import Decimal

from msgspec.structs import replace

from ..equality import compare_numbers
from ..likeness import Match
from .matching import match_values
from .parsing import CONDITION, LONGEST, read
from .quantities import UNKNOWN, at_most_likely, holds
from .spelling import masked, squeezed, tidy
from .statements import ValueMention, answers_among, mentions
from .value_keys import key_of, plain_key
from .value_kinds import Compound, Scalar, Value

_MATHEMATICS = re.compile(r"[\dπ∞∅√^=<>≤≥≠+⌊⌈]|\\[a-z]|\b[a-z]!|\b[a-z] ?[-*/] ?[a-z]\b|^[k-zα-ω]$")
_FORMULA = re.compile(r"[√^=<>≤≥]|\\[a-z]|[\d)]!")
_ASKS_FOR_FORM = re.compile(r"\b(?:factor(?:i[sz]e)?|expand)\b", re.I)
_LIMIT = re.compile(r"[<>≤≥≠=]-?\w|odd|even|prime")
_LONGEST_QUESTION = 2_000


def compare(expected: str, given: str, question: str = "") -> Match:
    """Compare two texts by value. `Match.words` is the part of `given` that was compared."""
    if len(expected) > LONGEST or len(given) > 2 * LONGEST:
        return UNKNOWN
    expected, given = expected.strip(), given.strip()
    if match := _compare_plain(expected, given):
        return match
    one = tidy(expected)
    if not _MATHEMATICS.search(one):
        return UNKNOWN
    other, question = tidy(given), question[:_LONGEST_QUESTION]
    wanted = read(one)
    if wanted is None:
        if _FORMULA.search(one) and _without_spaces(one) == _without_spaces(other):
            return Match("equal", given)
        return _compare_with_sentence(expected, given, question)
    if (value := read(other)) is None:
        return _compare_with_statement(wanted, given, question)
    match = match_values(wanted, value, question)
    if holds(match):
        if _is_unworked(one, other, value, question) or _limits(one) != _limits(other):
            match = UNKNOWN
        elif CONDITION.search(one) or CONDITION.search(other):
            match = at_most_likely(match)
    elif "," in one + other and _is_comma_in_doubt(one, other):
        match = UNKNOWN
    return replace(match, words=given)


def _compare_plain(expected: str, given: str) -> Match | None:
    """Quickly compare numbers in digits alone. None for others, or where one may be rounded."""
    if not (one := plain_key(expected)) or not (other := plain_key(given)):
        return None
    if one == other:
        return Match("equal", given)
    places = [len(side.partition(".")[2]) for side in (expected, given)]
    least_gap = max(10 ** -min(places), abs(float(one)) / 50)
    if any(places) and abs(float(one) - float(other)) < least_gap:
        return None
    return Match("different", given, compare_numbers(Decimal(expected), Decimal(given)).difference)


def _limits(text: str) -> list[str]:
    """What `where c > 0` and the like add to a value."""
    conditions = [each for each in CONDITION.findall(text) if "for all" not in each]
    return sorted(_LIMIT.findall(squeezed("".join(conditions))))


def _without_spaces(text: str) -> str:
    return re.sub(r"\{(\w)\}", r"\1", "".join(text.split()))


def _is_comma_in_doubt(one: str, other: str) -> bool:
    """Whether a comma may explain the difference: `3,5` may be `3.5`, and `100,200` a pair."""
    first, second = (sorted(re.split("[,.]", squeezed(side))) for side in (one, other))
    return first == second and not re.search(r"[(\[=]", one + other)


def _is_unworked(one: str, other: str, value: Value, question: str) -> bool:
    """Whether an answer of the right value leaves undone what the question asks."""
    if not isinstance(value, Scalar) or value.step or not question:
        return False
    if value.variables and _ASKS_FOR_FORM.search(question):
        is_sum = [bool(re.search(r"[^=\s]\s*[-+]", masked(side))) for side in (one, other)]
        if is_sum[0] != is_sum[1]:
            return True
    written = squeezed(other)
    is_longer = len(written) > max(2, len(squeezed(one))) or plain_key(one) is not None
    is_fraction = re.fullmatch(r"-?(?:\\frac\d+|\d+/\d+)", written)
    return is_longer and not is_fraction and written in squeezed(tidy(question))


def _compare_with_sentence(expected: str, given: str, question: str) -> Match:
    """Compare with an expected sentence, such as `The rent is 240, and the fee is 10`.

    It can be met, but proves no answer wrong.
    """
    stated = mentions(expected)
    if not stated or not all(mention.is_stated for mention in stated):
        return UNKNOWN
    if len(expected.rpartition(stated[-1].words)[2].split()) > 1:
        return UNKNOWN
    wanted = _together(stated)
    if value := read(tidy(given)):
        match = replace(match_values(wanted, value, question), words=given)
    else:
        match = _compare_with_statement(wanted, given, question)
    return UNKNOWN if match.likeness == "different" else at_most_likely(match)


def _together(found: list[ValueMention]) -> Value:
    return found[0].value if len(found) == 1 else Compound("parts", tuple(m.value for m in found))


def _compare_with_statement(wanted: Value, given: str, question: str) -> Match:
    every = mentions(given)
    is_several = isinstance(wanted, Compound) and wanted.kind in ("list", "parts", "set")
    count = len(wanted.items) if isinstance(wanted, Compound) and is_several else 1
    chosen = answers_among(every, count, question)
    if not chosen or len(chosen) not in (1, count):
        return UNKNOWN
    value = _together(chosen)
    if isinstance(value, Compound) and len(chosen) > 1:
        value = replace(value, kind="list")
    match = at_most_likely(match_values(wanted, value, question))
    passed_over = [mention.value for mention in every if mention not in chosen]
    if match.likeness == "different" and any(
        holds(match_values(wanted, other, question)) for other in passed_over
    ):
        return UNKNOWN
    start = given.index(chosen[0].words)
    end = given.rindex(chosen[-1].words) + len(chosen[-1].words)
    words = chosen[0].words if len(chosen) == 1 else given[start:end]
    return replace(match, words=words, is_mention=True)


def value_key(text: str) -> str | None:
    """Text that is equal for equal values, or None unless the text is one understood value."""
    if len(text) > LONGEST:
        return None
    if key := plain_key(text.strip()):
        return key
    text = tidy(text)
    value = read(text) if _MATHEMATICS.search(text) and not CONDITION.search(text) else None
    return key_of(value) if value else None
