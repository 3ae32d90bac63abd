"""An agent's log outside a Harbor trial: one rollout, with no task of its own and no score."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...rollout import Rollout
from ..atif import UNKNOWN_MODEL, task_in_path
from ..harbor_folders import is_in_trial
from ..source import JSON_SUFFIXES, Reader, Source
from ..values import seconds_spanned
from .claude_code import is_warm_up
from .log_files import is_read_with_parent, opening_of, read_log

_SUFFIXES = (*JSON_SUFFIXES, ".txt", ".log", ".out")
_MARK = re.compile(
    rb'"(?:thread\.started|session_meta|session_id|sessionId|parentUuid|leafUuid|subtype'
    rb'|file-history-snapshot)"'
)
_STREAMS = ("codex.txt", "claude-code.txt")
_HARBORS = re.compile(
    r"(?P<folder>.*/agent)/(?:(?P<stream>codex|claude-code)\.txt"
    r"|command-\d+/stdout\.txt|sessions/.*\.jsonl)"
)


def _recognises(source: Source) -> bool:
    may_be = (source.named or source.suffix in _SUFFIXES) and _MARK.search(source.head)
    return bool(may_be and opening_of(source.path))


def _read(source: Source) -> Iterator[Rollout]:
    opening = opening_of(source.path)
    if not opening or is_in_trial(source) or is_read_with_parent(source, opening):
        return
    if _has_better_copy(source):
        return
    log = read_log(source, source.path, opening)
    if opening.parent and is_warm_up(log.messages):
        return
    error = log.error(log.messages)
    if not (log.messages or error):
        source.warn("the log holds no messages yet")
        return
    facets = {"session_id": log.session, "agent_version": log.version}
    yield Rollout(
        task=task_in_path(source, "codex", "claude-code", "stdout"),
        env="agent-log",
        model=log.model or UNKNOWN_MODEL,
        mode=log.agent,
        messages=log.messages,
        error=error,
        limit=log.limit,
        latency_s=seconds_spanned(log.times),
        cost_usd=log.cost_usd,
        input_tokens=log.input_tokens,
        output_tokens=log.output_tokens,
        started_at=min(log.times, default=None),
        metadata={key: value for key, value in facets.items() if value},
        from_path=("task",),
    )


def _has_better_copy(source: Source) -> bool:
    """Whether another opened file has this session, which Harbor keeps in several forms."""
    if not (found := _HARBORS.fullmatch(source.path.as_posix())):
        return False
    better = ("trajectory.json", *(() if found["stream"] else _STREAMS))
    return any(source.is_opened_with(Path(found["folder"], name)) for name in better)


READER = Reader("agent-log", _recognises, _read)
