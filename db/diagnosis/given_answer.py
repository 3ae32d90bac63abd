"""The answer that a rollout gave, and the JSON object in it."""

import json
import re
from collections.abc import Collection
from string import ascii_letters, digits
from typing import Any

from msgspec import Struct

from ..errors import UnreadableError
from ..rollout import Message
from .equality import parse
from .result import Shape
from .substrings import found_in

_THINK_START = re.compile(r"\s*<think(?:ing)?>")
_THOUGHTS = re.compile(r"(?:\s*+<think(?:ing)?>.*?</think(?:ing)?>)++", re.DOTALL)
# Not one that is quoted or spoken of, as inside a JSON string.
_LONE_THINK_END = re.compile(r'</think(?:ing)?>(?=\r?\n|\{"|\Z|[A-Z*]|\\boxed| ?<answer>)')
_OBJECT_START = re.compile(r"""\{\s*+(?:["'}]|\w++\s*+:|\Z)""")
_FENCE_START = re.compile(r"(?:`{3,9}|~{3,9})[ \t]?[\w+-]{0,20}\Z")
_FENCE_END = re.compile(r"`{3,9}|~{3,9}")
_WORD_CHARACTERS = f"{ascii_letters}{digits}_-/."
_UNFINISHED = re.compile(r"\s*+[\w.+-]*+\s*+\Z")
_SUBMITS = re.compile(r"(?:submit|final)(?:_?answer)?|answer", re.IGNORECASE)
_scan = json.JSONDecoder().raw_decode
# Each broken object may cost a pass over the text, so a bound on them keeps the search linear.
_MOST_BROKEN = 50


class Reply(Struct, gc=False):
    """The last assistant text."""

    text: str = ""
    position: int | None = None
    is_final: bool = False
    """False where the rollout went on to call a tool, or to an empty turn."""


class Extracted(Struct, gc=False):
    shape: Shape
    value: dict[str, Any] | None = None
    flaw: str | None = None
    """What keeps it from being a bare object, as the start of a sentence."""


def last_reply(messages: list[Message]) -> Reply:
    is_last = True
    for position in range(len(messages) - 1, -1, -1):
        message = messages[position]
        if message.role == "assistant":
            if message.content and not message.content.isspace():
                return Reply(message.content, position, is_last and not message.calls)
            is_last = False
    return Reply()


def last_turn(messages: list[Message]) -> int | None:
    turns = (at for at in range(len(messages) - 1, -1, -1) if messages[at].role == "assistant")
    return next(turns, None)


def submitted(message: Message, keys: Collection[str]) -> Any:
    """The answer that a turn hands to a tool such as `submit`, if it does."""
    if not message.calls or not _SUBMITS.fullmatch(message.calls[-1].name):
        return None
    arguments = object_in(message.calls[-1].arguments)
    if not arguments or any(key in arguments for key in keys):
        return arguments or None
    return next(iter(arguments.values())) if len(arguments) == 1 else None


def object_in(text: str) -> dict[str, Any] | None:
    """The object that the whole of a text is, if it is one."""
    if not text.lstrip().startswith("{"):
        return None
    try:
        return parse(text)
    except UnreadableError:
        return None


def without_thinking(text: str) -> str:
    """What follows a `<think>` block. Some chat templates write the opening tag themselves."""
    if "<think" not in text and "</think" not in text:
        return text
    end = _THOUGHTS.match(text) if _THINK_START.match(text) else _LONE_THINK_END.search(text)
    rest = text[end.end() :] if end else text
    return "" if _THINK_START.match(rest) else rest


def extract_object(text: str, keys: Collection[str]) -> Extracted:
    """The object that a text gives as its answer: the last with the most of the expected keys."""
    if (whole := object_in(text)) is not None:
        return Extracted("object", whole)
    visible = without_thinking(text)
    has_thought = len(visible) < len(text)
    if not (visible := visible.strip()):
        return Extracted("none")
    if visible[0] in '["' and (flaw := _other_json(visible)):
        return Extracted("invalid", flaw=flaw)

    best: tuple[int, int, int] | None = None
    flaw, at, broken = None, 0, 0
    while broken < _MOST_BROKEN and (found := _OBJECT_START.search(visible, at)):
        start = found.start()
        try:
            value, at = _scan(visible, start)
        except json.JSONDecodeError as error:
            broken, at = broken + 1, max(error.pos, start + 1)
            shared = len(found_in(visible[start : at + 80], keys))
            # A broken last word is not made good by an earlier draft.
            if best is None or shared >= max(best[0], 1):
                best, flaw = None, flaw or _syntax_flaw(error, start)
        except (ValueError, RecursionError):
            return Extracted("invalid", flaw="the JSON is too deep, or a number in it too long")
        else:
            shared = sum(key in keys for key in value)
            if shared >= (best[0] if best else 1 if flaw else 0):
                best = (shared, start, at)
    if best is None:
        return Extracted("invalid", flaw=flaw or "the reply holds no JSON object")
    shared, start, end = best
    wrapped = _wrapped(visible[:start].rstrip(), visible[end:].lstrip(), has_thought)
    if not shared and wrapped.shape == "surrounded" and end - start < len(visible) // 2:
        return Extracted("invalid", flaw="the reply holds no JSON object with an expected field")
    wrapped.value = object_in(visible[start:end])
    return wrapped if wrapped.value is not None else Extracted("invalid", flaw="invalid JSON")


def _other_json(text: str) -> str | None:
    try:
        kind = "list" if isinstance(parse(text), list) else "string"
    except UnreadableError:
        return None
    return f"the JSON is a {kind}, not an object"


def _syntax_flaw(error: json.JSONDecodeError, start: int) -> str:
    text, at = error.doc, error.pos
    if error.msg.startswith("Unterminated") or _UNFINISHED.match(text, at):
        return "the JSON is cut off"
    # From the start of a word, since the rest of a key or a path could not be told for one.
    first = max(start, at - 15)
    before = text[max(start, first - 200) : first]
    first -= len(before) - len(before.rstrip(_WORD_CHARACTERS))
    near = " ".join(text[first : at + 15].split())
    return f"the JSON breaks near {near}"


def _wrapped(before: str, after: str, has_thought: bool) -> Extracted:
    opening = _FENCE_START.search(before, max(0, len(before) - 40))
    closing = _FENCE_END.match(after)
    if opening and (closing or not after):
        has_text = opening.start() > 0 or (closing is not None and closing.end() < len(after))
        flaw = "a code fence and text" if has_text else "a code fence"
        return Extracted("fenced", flaw=f"{flaw} around the JSON")
    if before and after:
        return Extracted("surrounded", flaw="text before and after the JSON")
    if before or after or not has_thought:
        return Extracted("surrounded", flaw=f"text {'after' if after else 'before'} the JSON")
    return Extracted("surrounded", flaw="a <think> block before the JSON")
