"""ATIF trajectories: on their own, with no task and no score, and as Harbor's transcripts."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import UnreadableError
from ..jsontext import without_surrogates
from ..locations import is_file
from ..rollout import Message, Rollout
from .harbor_folders import is_in_trial, opens_with
from .messages import keep_first_text, to_messages
from .neighbours import files_in, per_version, question
from .source import Reader, Scan, Source, read_document
from .subagents import UNNAMED, Started, attach
from .values import (
    as_dict,
    as_integer,
    as_list,
    as_number,
    as_text,
    as_time,
    dig,
    seconds_spanned,
    total,
)

UNKNOWN_MODEL = "unknown"
_CONTINUATION = "continued_trajectory_ref"
_EMBEDDED = "subagent_trajectories"
_REFERENCES = "subagent_trajectory_ref"
_SUBAGENT_NAMES = ("subagent_name", "agent_path", "agent_nickname")


class Trajectory:
    """One ATIF document, together with the files that continue it."""

    def __init__(self, source: Source, path: Path, document: dict[str, Any]) -> None:
        self._source, self._path = source, path
        self.agent = as_dict(document.get("agent"))
        self.steps = [as_dict(step) for step in as_list(document.get("steps"))]
        self._embedded = list(as_list(document.get(_EMBEDDED)))
        seen = {path}
        while (following := _beside(path, document.get(_CONTINUATION))) and following not in seen:
            seen.add(following)
            document = as_dict(source.companion_json(following))
            if not is_file(following):
                source.warn(f"the transcript goes on in {following.name}, which is missing")
            steps = map(as_dict, as_list(document.get("steps")))
            self.steps += [step for step in steps if not step.get("is_copied_context")]
            self._embedded += as_list(document.get(_EMBEDDED))
        self._totals = as_dict(document.get("final_metrics"))

    @property
    def model(self) -> str | None:
        names = (as_text(part.get("model_name")) for part in (self.agent, *self.steps))
        return next(filter(None, names), None)

    @property
    def messages(self) -> list[Message]:
        messages = self._messages({self._path}, 0)
        if any(map(_sidechain_of, self.steps)):
            keep_first_text(messages, self.first_text)
        return messages

    @property
    def first_text(self) -> str:
        """The text that keys are made of: all that the steps say, whichever agent took them."""
        return "".join(message.own_text for message in _messages_of(self.steps))

    def without_copies(self) -> "Trajectory":
        """The trajectory without the steps that it took over from an earlier one."""
        own = copy(self)
        own.steps = [step for step in self.steps if not step.get("is_copied_context")]
        return own

    def total(self, metric: str) -> float | None:
        """The stored total of prompt_tokens, completion_tokens or cost_usd, else the steps' sum."""
        stored = as_number(self._totals.get(f"total_{metric}"))
        if stored is not None:
            return stored
        return total(dig(step, "metrics", metric) for step in self.steps)

    def _messages(self, seen: set[Path], level: int) -> list[Message]:
        embedded = {
            as_text(document.get("trajectory_id")) or number: document
            for number, document in enumerate(map(as_dict, self._embedded))
        }
        messages: list[Message] = []
        sidechains: dict[str, Started] = {}
        is_mixed = not all(map(_sidechain_of, self.steps))
        for step in self.steps:
            if is_mixed and (agent := _sidechain_of(step)):
                begun = Started([], after=max(0, len(messages) - 1))
                sidechains.setdefault(agent, begun).messages += _messages_of([step])
                continue
            started: list[Started] = []
            results = [dict(as_dict(it)) for it in as_list(dig(step, "observation", "results"))]
            for result in results:
                references = as_list(result.get(_REFERENCES))
                found = [self._referred_to(it, embedded, seen, level) for it in references]
                for subagent in filter(None, found):
                    subagent.clues = (as_text(result.get("source_call_id")),)
                    started.append(subagent)
                result[_REFERENCES] = [r for r, it in zip(references, found, strict=True) if not it]
            own = _messages_of([step | {"observation": {"results": results}} if started else step])
            attach(own, started)
            messages += own
        unclaimed = (self._subagent(self._path, it, seen, level) for it in embedded.values())
        attach(messages, [*sidechains.values(), *filter(None, unclaimed)])
        return messages

    def _referred_to(
        self, reference: Any, embedded: dict[str | int, Any], seen: set[Path], level: int
    ) -> Started | None:
        """The subagent that a reference names. Each is read once, however often it is named."""
        if document := embedded.pop(as_text(dig(reference, "trajectory_id")) or "", None):
            return self._subagent(self._path, document, seen, level)
        written = dig(reference, "trajectory_path")
        path = _beside(self._path, written)
        if path and not (written.startswith("/") or ".." in written):
            below = self._path.parent / written
            path = below if written.isprintable() and self._source.finds(below) else path
        if path is None or path in seen:
            return None
        seen.add(path)
        return self._subagent(path, as_dict(self._source.companion_json(path)), seen, level)

    def _subagent(
        self, path: Path, document: dict[str, Any], seen: set[Path], level: int
    ) -> Started | None:
        if level >= limits.SUBAGENT_LEVELS:
            return None
        own = Trajectory(self._source, path, document).without_copies()
        names = (dig(own.agent, "extra", key) for key in _SUBAGENT_NAMES)
        name = as_text(next(filter(None, names), own.agent.get("name")))
        messages = own._messages(seen, level + 1)
        return Started(messages, name) if messages else None


def _messages_of(steps: list[dict[str, Any]]) -> list[Message]:
    return to_messages([{"source": None, "message": None} | step for step in steps])


def _sidechain_of(step: dict[str, Any]) -> str | None:
    """The subagent that took a step, if any. Harbor lists Claude Code's among the agent's own."""
    extra = as_dict(step.get("extra"))
    return (as_text(extra.get("agent_id")) or UNNAMED) if extra.get("is_sidechain") else None


def is_trajectory(document: Any) -> bool:
    version = dig(document, "schema_version")
    return str(version).startswith("ATIF-v") and isinstance(document.get("steps"), list)


def _recognises(source: Source) -> bool:
    return is_trajectory(source.first)


def _read(source: Source) -> Iterator[Rollout]:
    if is_in_trial(source) or _is_part_of_another(source):
        return
    is_alone = source.document is source.first
    yield from source.convert(source.records(), lambda one: _rollout(source, one, is_alone))


def _rollout(source: Source, document: dict[str, Any], is_alone: bool) -> Rollout:
    if not is_trajectory(document):
        raise UnreadableError("not an ATIF trajectory")
    trajectory = Trajectory(source, source.path, document)
    session = as_text(document.get("session_id"))
    times = [time for step in trajectory.steps if (time := as_time(step.get("timestamp")))]
    facets = {"session_id": session, "agent_version": as_text(trajectory.agent.get("version"))}
    own_name = None if is_alone else session
    return Rollout(
        task=own_name or task_in_path(source),
        env="atif",
        model=trajectory.model or UNKNOWN_MODEL,
        mode=as_text(trajectory.agent.get("name")),
        messages=trajectory.messages,
        latency_s=seconds_spanned(times),
        cost_usd=trajectory.total("cost_usd") or None,
        input_tokens=as_integer(trajectory.total("prompt_tokens")),
        output_tokens=as_integer(trajectory.total("completion_tokens")),
        started_at=min(times, default=None),
        metadata={key: value for key, value in facets.items() if value},
        from_path=() if own_name else ("task",),
    )


def task_in_path(source: Source, *stock_names: str) -> str:
    """The nearest name on its path that is not one that every trial has."""
    stock_names += ("trajectory", "agent", "artifacts")
    names = (source.stem, *reversed(source.path.parent.parts))
    telling = (name for name in names if name not in stock_names)
    return without_surrogates(next(telling, source.stem)).removesuffix(".trajectory")


def _beside(path: Path, reference: Any) -> Path | None:
    """The file that a reference names, which is always in the trajectory's own folder."""
    name = reference.rpartition("/")[2] if isinstance(reference, str) else ""
    return path.with_name(name) if name.endswith(".json") and name.isprintable() else None


def _is_part_of_another(source: Source) -> bool:
    """Whether it continues, or is a subagent of, another trajectory that is being read."""
    return source.ask([files_in(source.path.parent, "*.json")], _is_part, str(source.path))


@question
def _is_part(scan: Scan, file: str) -> bool:
    path = Path(file)
    return path in scan.once(("atif parts", path.parent), lambda: _parts_in(path.parent, scan))


def _parts_in(folder: Path, scan: Scan) -> set[Path]:
    """The files that a trajectory refers to, directly or not."""
    files = [path for path in scan.looks.listing(folder, "*.json") if path in scan.files]
    references = {
        path: scan.if_readable(_references, path) or set() for path in files if len(files) > 1
    }
    referred_to = set().union(*references.values())
    parts: set[Path] = set()
    waiting = [part for main in references.keys() - referred_to for part in references[main]]
    while waiting:
        if (part := waiting.pop()) not in parts:
            parts.add(part)
            waiting += references.get(part, ())
    return parts


@per_version
def _references(path: Path) -> set[Path]:
    document = read_document(path) if opens_with(path, "schema_version") else None
    names, waiting = [dig(document, _CONTINUATION)], [document]
    while waiting:
        document = waiting.pop()
        waiting += as_list(dig(document, _EMBEDDED))
        names += [
            dig(subagent, "trajectory_path")
            for step in as_list(dig(document, "steps"))
            for result in as_list(dig(step, "observation", "results"))
            for subagent in as_list(dig(result, _REFERENCES))
        ]
    return {other for name in names if (other := _beside(path, name))} - {path}


READER = Reader("atif", _recognises, _read)
