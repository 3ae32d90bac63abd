"""Which of many strings occur in one text, without a pass over the text for each."""

from collections.abc import Iterable

# About this many searches cost as much as one pass that looks up every window of a length.
_MOST_SEARCHED = 100


def found_in(text: str, strings: Iterable[str]) -> set[str]:
    by_length: dict[int, set[str]] = {}
    for string in strings:
        by_length.setdefault(len(string), set()).add(string)
    found: set[str] = set()
    for length, alike in by_length.items():
        if len(alike) <= _MOST_SEARCHED:
            found.update(string for string in alike if string in text)
        else:
            windows = (text[at : at + length] for at in range(len(text) - length + 1))
            found.update(alike.intersection(windows))
    return found
