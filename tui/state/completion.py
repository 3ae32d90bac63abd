"""What could come next in a filter that is being typed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from os.path import commonprefix

from ...db.columns import FAMILIES, column_named
from ...db.filters.syntax import NAMES, POSSESSIONS, STATES, quoted

_LAST_TERM = re.compile(r'(?:[^\s"]|"[^"]*")*(?:"[^"]*)?$')
_VALUE = re.compile(r'(?P<name>[\w.]+)(?:!=|[:=~])(?:(?:[^,"]|"[^"]*")*,)?(?P<typed>.*)', re.S)
_PREFIXES = [family.prefix for family in FAMILIES]
_KEY = re.compile(rf"(?P<name>{'|'.join(_PREFIXES)})\.(?P<typed>[^:=<>]*)", re.I | re.S)


@dataclass(frozen=True)
class Completions:
    before: str
    """The filter, up to the word that is being typed."""
    words: list[str]

    def applied_to(self, text: str) -> str | None:
        """The text completed as far as the words agree or, if that adds nothing, to the first."""
        if not self.words:
            return None
        shared = self.before + commonprefix(self.words)
        return shared if len(shared) > len(text) else self.before + self.words[0]


def completions(text: str, names_of: Callable[[str], list[str]]) -> Completions:
    found = _LAST_TERM.search(text)
    term = found[0].removeprefix("-") if found else ""
    if key := _KEY.fullmatch(term):
        typed, known = key["typed"], [quoted(it) for it in names_of(key["name"].lower())]
    elif value := _VALUE.fullmatch(term):
        typed, known = (
            value["typed"],
            [quoted(it) for it in _values(value["name"].lower(), names_of)],
        )
    else:
        names = ["is", *POSSESSIONS, "label", *NAMES]
        typed = term
        known = [name + _operator(name) for name in dict.fromkeys(names)]
        known += [f"{prefix}." for prefix in _PREFIXES]
    start = typed.lstrip('"').lower()
    words = [word for word in known if word.lstrip('"').lower().startswith(start) and word != typed]
    return Completions(text[: len(text) - len(typed)], words)


def _values(name: str, names_of: Callable[[str], list[str]]) -> list[str]:
    if name == "is":
        return list(STATES)
    column = column_named(name)
    if column and column.values:
        return list(column.values)
    has_names = name in POSSESSIONS or (column and column.groupable and column.kind != "number")
    return names_of(name) if has_names else []


def _operator(name: str) -> str:
    column = column_named(name)
    return "<" if column and column.kind == "number" else ":"
