"""What the agent's own logs add to a Harbor trial: its transcript, and how the agent ended."""

import re
from pathlib import Path

from ...errors import UnreadableError
from ...jsontext import without_surrogates
from ...locations import size_of
from ..source import Source, explain
from ..streams import raise_if_passing
from .log import AgentLog, events_in
from .log_files import Opening, opening_of, read_log

_PRINTED = "*.txt"
_ELSEWHERE = ("*.jsonl", "command-*/stdout.txt")
_SESSIONS = "sessions/**/*.jsonl"
_ENDING_BYTES = 64 * 1024
_LAST_LINES = 3
_LONGEST_LINE = 400
_ERROR_LINE = re.compile(r"[\W\dTZ]*(?:[\w.]*(?:error|exception)|fatal|api error)\b", re.IGNORECASE)
_PROVIDERS_REFUSAL = re.compile(
    r"""quota\ exceeded | exceeded\ your\ current\ quota | insufficient[_\ ](?:quota|credits)
      | credit\ balance\ is\ too\ low | RESOURCE_EXHAUSTED | (?:invalid|incorrect)[_\ ]api[_\ ]key
      | api\ key\ not\ valid | \b(?:RateLimit|Authentication)Error\b""",
    re.IGNORECASE | re.VERBOSE,
)


def log_in(source: Source, folder: Path, *, has_trajectory: bool) -> AgentLog | None:
    """The agent's log. Where it has a trajectory, only how it ended is read, and no messages."""
    try:
        return _ending(source, folder) if has_trajectory else _whole(source, folder)
    except (UnreadableError, OSError) as error:
        raise_if_passing(error)
        source.warn(f"the agent's log could not be read: {explain(error)}")
        return None


def refusal_in(source: Source, folder: Path) -> AgentLog | None:
    """A log with the provider's refusal, where that ends what an unknown agent printed."""
    for path in source.listing(folder, _PRINTED):
        lines = filter(str.strip, source.companion_end(path, _ENDING_BYTES).splitlines())
        for line in reversed([line[:_LONGEST_LINE].strip() for line in lines][-_LAST_LINES:]):
            is_refusal = _ERROR_LINE.match(line) and _PROVIDERS_REFUSAL.search(line)
            if is_refusal and "retry" not in line.lower():
                return AgentLog(agent=without_surrogates(path.stem), fault=line)
    return None


def _logs(source: Source, folder: Path, *patterns: str) -> list[tuple[Path, Opening]]:
    paths = [path for pattern in patterns for path in source.listing(folder, pattern)]
    openings = ((path, opening_of(source.companion(path))) for path in paths)
    return [(path, opening) for path, opening in openings if opening and not opening.parent]


def _ending(source: Source, folder: Path) -> AgentLog | None:
    for path, opening in _logs(source, folder, _PRINTED)[:1]:
        lines = source.companion_end(path, _ENDING_BYTES).encode().split(b"\n")
        try:
            log = opening.dialect.read(events_in(lines))
        except UnreadableError:
            return None
        return AgentLog(agent=log.agent, fault=log.fault, retrying=log.retrying, limit=log.limit)
    return None


def _whole(source: Source, folder: Path) -> AgentLog | None:
    """The printed log, which has the ending, with the session's messages, which have the prompt."""
    printed = _logs(source, folder, _PRINTED) or _logs(source, folder, *_ELSEWHERE)
    sessions = _logs(source, folder, _SESSIONS)
    if not printed:
        longest = max(sessions, key=lambda it: size_of(it[0]), default=None)
        return longest and read_log(source, *longest)
    log = read_log(source, *printed[0])
    for path, opening in sessions:
        if opening.id == log.session:
            session = read_log(source, path, opening)
            if _calls_in(session) >= _calls_in(log):
                log.messages = session.messages
            break
    return log


def _calls_in(log: AgentLog) -> int:
    return sum(len(message.calls) for message in log.messages)
