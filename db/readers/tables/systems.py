"""Rows that hold several systems side by side: `base_answer`, `base_f1`, `tuned_answer`, …."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..values import JsonObject
from .everyday import MODEL_FAMILY, TRUE
from .layout import TableLayout
from .scores import ScoreKind, is_qualified

Words = tuple[str, ...]

_BETWEEN = re.compile(r"[_ ]+|(?<!\d)\.|\.(?!\d)")  # not the dot of gpt-4.1
_REPLY = re.compile("(answer|response|reply|output|pred(iction|icted)?|completion|generation)s?")
_SCORE = re.compile("scores?|correct|pass|passed|success|accuracy|match")
_NO_SYSTEM = re.compile(f"{TRUE}|ground|truth|judge|grader|has|is")
_A_SYSTEM = re.compile(f"(base|baseline|ft|finetuned|tuned|sft|lora|before|after)$|{MODEL_FAMILY}")
_LISTS = re.compile(
    "(by_|per_)model|models|systems|providers|methods|strategies|variants|responses|outputs"
)
_DEPTH = 3
_MOST_SYSTEMS = 40


@dataclass(frozen=True)
class Systems:
    names: dict[Words, str]
    ours: str
    """The key of ours that their names go to."""
    keys: frozenset[str]
    """The row's keys under which they have values."""
    alone: tuple[tuple[str, str], ...]
    """The mapping that reads one of them alone."""

    def rows_in(self, row: JsonObject) -> list[JsonObject]:
        shared = {key: it for key, it in row.items() if key not in self.keys}
        systems = tuple(self.names)
        own: dict[Words, JsonObject] = {}
        for path, value in _leaves({key: it for key, it in row.items() if key in self.keys}):
            if owner := _owner(path, systems):
                own.setdefault(owner[0], {})[owner[1]] = value
            else:
                shared[path] = value
        if "answer" in shared:  # beside the systems' own, it is the data set's
            shared["reference_answer"] = shared.pop("answer")
        rows = [
            shared | own[it] | {self.ours: name} for it, name in self.names.items() if it in own
        ]
        return rows or [row]


def systems_in(layout: TableLayout) -> Systems | None:
    is_a_wrapper = len(layout.rows) == 1 and not layout.has_task
    if is_a_wrapper or layout.has("messages") or "score" in layout.known:
        return None
    paths = list(dict.fromkeys(path for row in layout.rows for path, _ in _leaves(row)))
    judging = [it for it in layout.candidates if it.kind <= ScoreKind.METRIC]
    scores = {it.path for it in judging}
    found = _named_beside(_REPLY, [it for it in paths if it not in scores])
    if not layout.has("completion"):
        found = _listed_in(layout.rows) or found
    if not (found or layout.has_reply):  # beside one reply, such names are those of its judges
        found = tuple(it for it in _named_beside(_SCORE, paths) if _A_SYSTEM.match(it[0].lower()))
    owners = {it.path: owner for it in judging if (owner := _owner(it.path, found))}
    uses = Counter(name for _, name in owners.values())
    # One that failed throughout may have only nulls for scores.
    every = [owner for path in paths if (owner := _owner(path, found))]
    scored = {system for system, name in every if uses[name] > 1}
    # What has an expected value of its own is a part of one answer.
    scored -= {system for system, name in every if name not in uses and re.fullmatch(TRUE, name)}
    systems = tuple(it for it in found if it in scored)
    has_own_verdict = any(
        it.kind <= ScoreKind.VERDICT and not (it.path in owners or is_qualified(it.path))
        for it in judging
    )
    is_chosen = any(_owner(path, systems) for path in layout.mapping.values())
    if not 2 <= len(systems) <= _MOST_SYSTEMS or has_own_verdict or is_chosen:
        return None
    owned = {path: owner for path in paths if (owner := _owner(path, systems))}
    keys = {key for row in layout.rows for key in row}
    names = dict(zip(systems, distinguishing(systems), strict=True))
    score, (system, _) = next(it for it in owners.items() if it[1][0] in systems)
    own = ((path, name) for path, (owner, name) in owned.items() if owner == system)
    replies = (path for path, name in own if _REPLY.fullmatch(name.removeprefix("model_")))
    alone = {"score": score, "completion": next(replies, None)}
    return Systems(
        names,
        key_for(names.values(), layout),
        frozenset(key for key in keys for it in owned if it == key or it.startswith(f"{key}.")),
        tuple((ours, path) for ours, path in alone.items() if path),
    )


def key_for(labels: Iterable[str], layout: TableLayout) -> str:
    """Our key, `model` or `mode`, for labels that name ways of running the same tasks."""
    are_models = all(re.search(MODEL_FAMILY, it.lower()) for it in labels)
    is_model = are_models or layout.has("mode")
    return "model" if is_model and not layout.has("model") else "mode"


def distinguishing(names: Iterable[Words], between: str = "_") -> list[str]:
    """Each name without the words with which all of them start or end."""
    rest = list(names)
    while all(len(it) > 1 for it in rest) and len({it[0] for it in rest}) == 1:
        rest = [it[1:] for it in rest]
    while all(len(it) > 1 for it in rest) and len({it[-1] for it in rest}) == 1:
        rest = [it[:-1] for it in rest]
    return [between.join(it) for it in rest]


def _leaves(row: JsonObject, prefix: str = "", depth: int = _DEPTH) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if depth and isinstance(value, dict) and 0 < len(value) <= _MOST_SYSTEMS:
            yield from _leaves(value, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, value


def _words(path: str) -> Words:
    return tuple(_BETWEEN.split(path))


def _named_beside(word: re.Pattern[str], paths: list[str]) -> tuple[Words, ...]:
    """What stands before such a word in a path, or after it."""
    found: dict[Words, None] = {}
    for words in map(_words, paths):
        if word.fullmatch(words[-1].lower()):
            found[words[:-1]] = None
        elif word.fullmatch(words[0].lower()):
            found[words[1:]] = None
    return tuple(it for it in found if it and not any(_NO_SYSTEM.fullmatch(w.lower()) for w in it))


def _listed_in(rows: list[JsonObject]) -> tuple[Words, ...]:
    """The keys of an object whose own key says that it holds systems."""
    objects = (it for row in rows for it in row.items() if isinstance(it[1], dict))
    listed = ((key, names) for key, names in objects if _LISTS.fullmatch(key.lower()))
    paths = (f"{key}.{it}" for key, of in listed for it in of if isinstance(of[it], dict))
    return tuple(dict.fromkeys(map(_words, paths)))


@lru_cache(maxsize=4096)
def _owner(path: str, systems: tuple[Words, ...]) -> tuple[Words, str] | None:
    """The system that a path is of, and the path's name without it."""
    words = _words(path)
    for system in sorted(systems, key=len, reverse=True):
        for at in range(len(words) - len(system) + 1):
            if words[at : at + len(system)] == system:
                name = "_".join(words[:at] + words[at + len(system) :])
                if _REPLY.fullmatch(name.lower()):
                    name = name.lower().removesuffix("s").replace("answer", "model_answer")
                return (system, "response" if name == "text" else name) if name else None
    return None
