"""Taking keys and the author's paths out of what is to be handed to someone else."""

import getpass
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, structs

from ..diagnosis.result import Field
from ..ingest.secrets import REMOVED, is_secret, masked
from ..queries.rollouts import Summary
from ..remote.urls import LIBRARIES
from ..results import Results
from ..store.store import Store

T = TypeVar("T")

_LONGEST_REMEMBERED = 20_000
_MOST_FOLDERS = 50
_PART = r"""[^\s/\\"'`,;:()<>\[\]{}]++"""
_STARTS = r"(?:(?<![\w.~…}$)/-])|(?<=\\n)|(?<=file://))"
_HOMES = rf"/(?:home|Users)/{_PART}|[A-Za-z]:(?:\\{{1,2}}|/)Users(?:\\{{1,2}}|/){_PART}"
_ANY_FOLDER = re.compile(
    rf"(?:\b(?:{'|'.join(LIBRARIES)})://[^\s/]++(?:/{_PART})*|{_STARTS}(?<!:)(?:/{_PART})+)(?=/{_PART})"
)
_COMPARED = re.compile(
    r"(?<![\w.])([\w.]{1,100}+) (is missing|is empty|\S{1,300}), expected ([^\s;]+)"
)
"""How a cause's sentence names a field and its two values."""
_NOT_PERSONAL = ("usr", "etc", "bin", "proc", "dev", "app", "testbed", "workspace", "api", "v1")
_NOBODY = ("root", "user", "admin", "ubuntu", "runner")


@dataclass
class Removed:
    """The distinct strings that were taken out."""

    keys: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)


class Redactor:
    """Takes keys and the author's folders out of texts, and notes what it took.

    A path in a transcript is mostly the sandbox's, so only these folders go from any text: homes,
    those of the results and the work, and those in names and in the harness's errors.
    """

    def __init__(self, folders: Iterable[str] = ()) -> None:
        self.removed = Removed()
        self._harmless: set[str] = set()
        own = sorted({it.rstrip("/") for it in folders} - {""}, key=len, reverse=True)
        known = [*map(re.escape, own), _HOMES]
        self._signs = {"/home/", "Users", *("/".join(it.split("/")[:2]) for it in own)}
        with suppress(KeyError, OSError):
            if (user := getpass.getuser()) not in _NOBODY:
                known.append(rf"(?:/{_PART}){{1,6}}?/{re.escape(user)}")
                self._signs.add(f"/{user}")
        self._folders = re.compile(rf"{_STARTS}(?:{'|'.join(known)})(?![\w-]|\.\w)")

    @classmethod
    def of(cls, results: Results, store: Store) -> "Redactor":
        folders = [
            str(results.request.root),
            *map(os.path.dirname, results.request.paths[:_MOST_FOLDERS]),
        ]
        with suppress(OSError):
            folders.append(str(Path.cwd()))
        for name in ("source", "model", "run", "env", "mode"):
            sql = f"SELECT min({name}), max({name}) FROM rollout_data WHERE {name} LIKE '/%'"
            if None not in (ends := store.rows(sql)[0]):
                folders.append(os.path.commonpath(list(map(os.path.dirname, ends))))
        folders += _folders_in_errors(store)
        # A folder such as /tmp or /data says nothing of its user.
        telling = [it for it in dict.fromkeys(folders) if it.count("/") > 1]
        return cls([*telling, os.path.expanduser("~")])  # noqa: PTH111 (Path's own may raise)

    def text(self, text: str) -> str:
        if text in self._harmless:
            return text
        safe, keys = masked(
            _COMPARED.sub(self._without_values, text) if ", expected " in text else text
        )
        self.removed.keys.update(keys)
        if any(sign in safe for sign in self._signs):
            safe = self._folders.sub(self._left_out, safe)
        if safe == text and len(text) <= _LONGEST_REMEMBERED:
            self._harmless.add(text)
        return safe

    def own_text(self, text: str) -> str:
        """Redact what the harness wrote of itself, where every absolute path is the author's."""
        return _ANY_FOLDER.sub(self._left_out, self.text(text))

    def value(self, value: T) -> T:
        """A copy with every text in it redacted."""
        return _mapped(value, self.text)

    def summary(self, rollout: Summary) -> Summary:
        names = ["error", "source", "run", "metadata", *(["why"] if rollout.error else [])]
        own = {name: getattr(rollout, name) for name in names}
        fields = list(map(self._field, rollout.fields))
        return self.value(structs.replace(rollout, fields=fields, **_mapped(own, self.own_text)))

    def _field(self, field: Field) -> Field:
        values = {it for it in (field.expected, field.actual) if it}
        if not any(is_secret(field.name, it) for it in values):
            return field
        self.removed.keys |= values
        expected, actual = (it and REMOVED for it in (field.expected, field.actual))
        return structs.replace(field, expected=expected, actual=actual, difference=None)

    def _without_values(self, found: re.Match[str]) -> str:
        name, *values = found.groups()
        if not any(is_secret(name, it) for it in values):
            return found[0]
        self.removed.keys.update(it for it in values if " " not in it)
        return f"{name} {values[0] if ' ' in values[0] else REMOVED}, expected {REMOVED}"

    def _left_out(self, found: re.Match[str]) -> str:
        self.removed.folders.add(found[0])
        return "…"


def _folders_in_errors(store: Store) -> Iterator[str]:
    """The commonest folders that errors name, with their parents.

    A cause's sentence quotes its error, and may cut a path short, so each level counts.
    """
    rows = store.rows(
        f"""SELECT folder FROM (
                SELECT unnest(regexp_extract_all(error, ?, 1)) AS folder
                FROM (SELECT DISTINCT error FROM rollout_data WHERE contains(error, '/')))
            WHERE split_part(folder, '/', 2) NOT IN {_NOT_PERSONAL!r}
            GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MOST_FOLDERS}""",
        [r"""(?:^|[\s"'(=])((?:/[\w.@+-]+)+)/"""],
    )
    for (folder,) in rows:
        yield from map(str, (Path(folder), *Path(folder).parents))


def _mapped(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return clean(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Struct):
        return type(value)(*[_mapped(it, clean) for it in structs.astuple(value)])
    if isinstance(value, list | tuple):
        return type(value)(_mapped(it, clean) for it in value)
    if isinstance(value, dict):
        return {_mapped(key, clean): _mapped(it, clean) for key, it in value.items()}
    return value
