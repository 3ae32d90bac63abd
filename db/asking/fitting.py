"""A transcript as the judge is shown it: with keys masked, and shortened until it fits."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ..ingest.secrets import masked
from ..rollout import Message
from ..transcript import call_text, steps_of

BYTES_A_TOKEN = 3
"""The bytes in a token: about right for JSON or code. Plain English has nearer four."""
GAP = re.compile(r"\[… [\d,]+ (?:bytes|passages) left out …\]")

_LEAST_KEPT = ((240, 500), (60, 200))
"""The bytes kept of a tool result and of any other passage: at first, then as a last resort."""
_FOR_THE_ENDS = 0.6
"""The share of the room that the task and the ending keep, whatever lies between them."""
_FOR_A_GAP = 48
_LONGEST_KEY = 10_000
_LIKE_A_HEADING = re.compile(r"^(?=\[(step \d|system\]|user\]|tool\]))", re.MULTILINE)

PassageKind = Literal["prompt", "own", "result"]


class SentPassage(Struct, gc=False):
    position: int
    """The position of its message."""
    heading: str
    kind: PassageKind
    text: str


class Fitted(Struct):
    passages: list[SentPassage]
    text: str
    is_cut: bool
    masked: int
    """How many strings that look like keys were masked."""


class _Sized(Struct, gc=False):
    passage: SentPassage
    data: bytes
    left_out: int
    is_at_an_end: bool
    most: int
    """The bytes of its text that it may keep."""

    def size_at(self, most: int) -> int:
        most = min(most, self.most)
        kept = len(self.data) if len(self.data) <= most + _FOR_A_GAP else most + _FOR_A_GAP
        return len(self.passage.heading.encode()) + 5 + kept

    @property
    def size(self) -> int:
        return self.size_at(self.most)

    @property
    def is_cut(self) -> bool:
        return len(self.data) > self.most + _FOR_A_GAP


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_A_TOKEN)


def shortened(text: str, room: int) -> str:
    """The text with keys masked, and its middle left out if it is longer than `room` bytes."""
    return fitted([Message("user", text)], room).text.partition("\n")[2]


def fitted(messages: Sequence[Message], room: int) -> Fitted:
    """The transcript in `room` bytes. Tool results give way first, then the turns in the middle."""
    passages = list(_passages(messages))
    own = [it.position for it in passages if it.kind == "own"]
    asked = [it.position for it in passages if it.kind == "prompt"]
    sized, keys = list[_Sized](), 0
    for it in passages:
        is_at_an_end = not own or not own[0] <= it.position < own[-1] or [it.position] == asked[-1:]
        # Masking is slow, so what could never be sent goes first. No key reaches across that cut.
        whole = it.text.encode()
        data = _both_ends(whole, 2 * (room + _LONGEST_KEY), b"\n")
        text, found = masked(data.decode(errors="ignore"))
        safe = _LIKE_A_HEADING.sub(" ", text).encode()
        sized.append(_Sized(it, safe, len(whole) - len(data), is_at_an_end, room))
        it.text, keys = "", keys + len(found)
    ends = [it for it in sized if it.is_at_an_end]
    middle = [it for it in sized if not it.is_at_an_end]
    for of_a_result, of_another in _LEAST_KEPT:
        _shrink([it for it in middle if it.passage.kind == "result"], sized, room, of_a_result)
        _shrink([it for it in ends if it.passage.kind == "result"], sized, room, room // 10)
        _shrink(ends, ends, max(int(room * _FOR_THE_ENDS), room - _size(middle)), 0)
        _shrink(middle, sized, room, of_another)
    kept = _kept(sized, room)
    lines, last = [], -1
    for at in [*kept, len(sized)]:
        lines += [f"[… {at - last - 1:,} passages left out …]"] if at > last + 1 else []
        lines += [_written(it) for it in sized[at : at + 1]]
        last = at
    is_cut = len(kept) < len(sized) or any(it.is_cut for it in sized)
    return Fitted([sized[at].passage for at in kept], "\n\n".join(lines), is_cut, keys)


def _passages(messages: Sequence[Message]) -> Iterator[SentPassage]:
    """The transcript's passages, with steps numbered as the explorer numbers them."""
    for step in steps_of(messages):
        at, message, name = step.position, step.message, f"step {step.number}"
        if step.number is None:
            kind = "result" if message.role == "tool" else "prompt"
            yield SentPassage(at, message.role, kind, message.content)
        else:
            if message.reasoning.strip():
                yield SentPassage(at, f"{name}: assistant's reasoning", "own", message.reasoning)
            if message.content.strip() or not step.exchanges:
                yield SentPassage(at, f"{name}: assistant", "own", message.content)
        for it in step.exchanges:
            yield SentPassage(at, f"{name}: tool call", "own", call_text(it.call))
            if it.answered_at is not None:
                heading = f"{name}: tool {'error' if it.is_error else 'result'}"
                yield SentPassage(it.answered_at, heading, "result", it.result or "")
        for agent in step.subagents:
            text = "\n".join(f"({it.heading}) {it.text}" for it in _passages(agent.messages))
            yield SentPassage(at, f"{name}: a subagent's transcript", "result", text)


def _size(passages: Sequence[_Sized]) -> int:
    return sum(it.size for it in passages)


def _shrink(some: Sequence[_Sized], among: Sequence[_Sized], room: int, least: int) -> None:
    """Take from the longest of some passages, until all fit the room or none can give more."""
    if _size(among) > room:
        theirs = room - _size(among) + _size(some)
        most = bisect_right(range(room), theirs, key=lambda n: sum(it.size_at(n) for it in some))
        for it in some:
            it.most = min(it.most, max(most - 1, least))


def _kept(passages: Sequence[_Sized], room: int) -> list[int]:
    """Which passages fit: the ends, then those nearest them, twice as many before the ending."""
    places = range(len(passages))
    if _size(passages) <= room:
        return list(places)
    kept, room = list[int](), room - 4 * _FOR_A_GAP
    for at in sorted(
        places, key=lambda at: (not passages[at].is_at_an_end, min(2 * at, len(passages) - at))
    ):
        if (room := room - passages[at].size) < 0:
            break
        kept.append(at)
    return sorted(kept)


def _written(it: _Sized) -> str:
    data = it.data
    if it.is_cut:
        gap = f" [… {len(data) + it.left_out - it.most:,} bytes left out …] "
        data = _both_ends(data, it.most, gap.encode())
    it.passage.text = data.decode(errors="ignore")
    return f"[{it.passage.heading}]\n{it.passage.text}"


def _both_ends(data: bytes, most: int, between: bytes) -> bytes:
    half = most // 2
    return data if len(data) <= most else data[:half] + between + data[len(data) - half :]
