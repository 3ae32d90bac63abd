"""Telling a log by its first events, and reading it with those of the agents that it started."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ... import limits
from ...jsontext import without_surrogates
from ...locations import is_file
from ..neighbours import files_in, per_version, question
from ..source import Scan, Source
from ..subagents import Started, attach
from ..values import as_text, dig
from . import claude_code, codex
from .log import AgentLog, Dialect, events_of

_DIALECTS = (codex.EXEC, codex.SESSION, claude_code.DIALECT)
_EVENTS_TRIED = 50
_SUBAGENTS = "subagents"
_SESSIONS = ("*.jsonl", f"*/{_SUBAGENTS}/**/*.jsonl")


class Opening(Struct, frozen=True):
    dialect: Dialect
    id: str | None
    parent: str | None
    """The session that started it, if it is a subagent's."""


@per_version
def opening_of(path: Path) -> Opening | None:
    """What a log's first events say of it; None where the file is no agent's log."""
    events = events_of(Source(path, Scan(path.parent))) if is_file(path) else ()
    for event in islice(events, _EVENTS_TRIED):
        for dialect in _DIALECTS:
            if dialect.recognises(event):
                parent = dialect.parent_of(event)
                own = event.get("agentId" if parent else "sessionId") or event.get("session_id")
                id = own or event.get("thread_id") or dig(event, "payload", "id")
                return Opening(dialect, as_text(id), parent)
    return None


def read_log(source: Source, path: Path, opening: Opening) -> AgentLog:
    """The log at `path`, with its subagents. Damage is reported to `source`."""
    return _read(source, path, opening, _home_of(path), {path}, 0)


def is_read_with_parent(source: Source, opening: Opening) -> bool:
    if opening.parent is None:
        return False
    home = _home_of(source.path)
    return source.ask([files_in(home, *_SESSIONS)], _is_opened, str(home), opening.parent)


def _read(
    source: Source, path: Path, opening: Opening, home: Path, seen: set[Path], level: int
) -> AgentLog:
    damaged: list[int] = []
    file = source if path == source.path else source.neighbour(source.companion(path))
    log = opening.dialect.read(events_of(file, damaged.append))
    if damaged:
        more = f", and {len(damaged) - 1} more" if damaged[1:] else ""
        name = without_surrogates(path.name)
        source.warn(f"the transcript lacks line {damaged[0]} of {name}{more}: invalid JSON")
    if not (opening.id and path.suffix == ".jsonl" and level < limits.SUBAGENT_LEVELS):
        return log
    started: list[Started] = []
    for child in source.ask([files_in(home, *_SESSIONS)], _children, str(home), opening.id):
        if child not in seen and (its := opening_of(child)):
            seen.add(child)
            own = _read(source, child, its, home, seen, level + 1)
            if not claude_code.is_warm_up(own.messages):
                started.append(Started(own.messages, clues=(its.id, own.alias)))
    attach(log.messages, started)
    return log


def _home_of(path: Path) -> Path:
    """The folder of a session and its subagents. Claude Code's may be in `<id>/subagents`."""
    nearby = islice(path.parents, 3)
    return next((it.parent.parent for it in nearby if it.name == _SUBAGENTS), path.parent)


class _Family(Struct):
    children: dict[str | None, list[Path]]
    opened: set[str | None]


def _family(scan: Scan, folder: str) -> _Family:
    def survey() -> _Family:
        family = _Family(defaultdict(list), set())
        for path in (it for pattern in _SESSIONS for it in scan.looks.listing(folder, pattern)):
            if opening := scan.if_readable(opening_of, path):
                family.children[opening.parent].append(path)
                if path in scan.files and opening.id != opening.parent:
                    family.opened.add(opening.id)
        return family

    return scan.once(("agent sessions", folder), survey)


@question
def _children(scan: Scan, folder: str, session: str) -> list[Path]:
    return _family(scan, folder).children.get(session, [])


@question
def _is_opened(scan: Scan, folder: str, session: str) -> bool:
    return session in _family(scan, folder).opened
