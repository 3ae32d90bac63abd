"""Values that an agent was expected to use, and was never told or shown."""

import re
from datetime import date

from ...actions.arguments import leaves
from ...actions.stored import reviewed
from ...rollout import SCENARIO, Rollout
from ...transcript import Exchange

_MOST_VALUES = 100
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NAME = re.compile(r"[A-Z][a-z]{2,20}(?: [A-Z][a-z]{1,20}){0,2}")
_PUNCTUATION = re.compile(r"[\s#_.,-]+")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def unseen_values(rollout: Rollout, exchanges: list[Exchange]) -> list[str]:
    """The dates and names in failed expected calls that the transcript never holds.

    Other values do not count: ids are looked up, amounts worked out, and a tool's words are in its
    schema.
    """
    review = reviewed(rollout, exchanges)[0] if rollout.checks else None
    values = [
        value
        for deed in (review.deeds if review else ())
        if deed.matches is False and not deed.wanted.by_user
        for _, value in leaves(deed.wanted.arguments)
        if isinstance(value, str) and (_DATE.fullmatch(value) or _NAME.fullmatch(value))
    ]
    if not values:
        return []
    # What the agent wrote itself, it could work out.
    texts = [it.content for it in rollout.messages if not it.content.startswith(SCENARIO)]
    text = "\n".join(texts + [it.call.arguments for it in exchanges]).lower()
    bare = _PUNCTUATION.sub("", text)
    distinct = list(dict.fromkeys(values))[:_MOST_VALUES]
    return [it for it in distinct if not _occurs(it.lower(), text, bare)]


def _occurs(value: str, text: str, bare: str) -> bool:
    if _DATE.fullmatch(value):
        return value in text or _is_spelled(value, text)
    return _PUNCTUATION.sub("", value) in bare


def _is_spelled(value: str, text: str) -> bool:
    """Whether the text has the date in words or figures, in either order. The year is optional."""
    try:
        when = date.fromisoformat(value)
    except ValueError:
        return False
    day, month = rf"0?{when.day}(?:st|nd|rd|th)?", rf"0?{when.month}"
    name = rf"{_MONTHS[when.month - 1]}[a-z]{{0,6}}\.?"
    spellings = rf"{name} (?:the )?{day}|{day} (?:of )?{name}|{month}[/.]{day}|{day}[/.]{month}"
    with_year = rf"(?:{month}-{day}|{day}-{month})-{when.year}|{when:%Y%m%d}"
    return re.search(rf"\b(?:{spellings}|{with_year})\b", text) is not None
