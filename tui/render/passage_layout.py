"""A passage set out for reading: code apart from prose, JSON indented, an edit as a diff.

Only quoting and white space change. Every word and value of the passage is still there.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from msgspec.structs import replace

from ...db.jsontext import encode
from ...db.queries.calls import Call, read_call, scripts_of
from ...db.queries.outcomes import unwrapped
from .json_layout import SHORT, json_passages
from .languages import language_fed_by, language_named, language_printed_by, language_shown
from .passages import Passage

_FENCE = re.compile(r"^ {0,8}(`{3,9})([\w+#-]{0,30})[^`\n]{0,200}$", re.MULTILINE)
_INLINE_PROGRAM = re.compile(r"""\b(python[\d.]{0,5}|node) -[ce] (["'])(?=\n)""")
_PATCH_LINE = re.compile("^diff --git ", re.MULTILINE)
_OLD_AND_NEW = {"old": "new", "search": "replace"}
_MOST_PIECES = 400
_MOST_ARGUMENTS = 50
_MOST_COMPARED_LINES = 200
_LONGEST_OPENING = 200


def laid_out(passage: Passage) -> list[Passage]:
    call = read_call(passage.exchange.call) if passage.exchange else None
    body = replace(passage, title="")
    if call and passage.part == "call":
        pieces = list(_call(body, call))
    elif passage.part == "reasoning":
        pieces = [body]
    elif call:
        pieces = list(_result(body, call))
    else:
        pieces = json_passages(body) or list(_prose(body))
    return [replace(pieces[0], title=passage.title), *pieces[1:]]


def file_laid_out(passage: Passage, name: str) -> list[Passage]:
    language = language_named(name) or language_shown(passage.text)
    pieces = json_passages(passage) if name.endswith(".json") else []
    return pieces or [replace(passage, language=language)]


def _prose(passage: Passage) -> Iterator[Passage]:
    text, start = passage.text, 0
    if "```" not in text:
        patch = _PATCH_LINE.search(text, 0, _LONGEST_OPENING)
        yield replace(passage, language="diff" if patch else language_shown(text))
        return
    opening: re.Match[str] | None = None
    for _, fence in zip(range(_MOST_PIECES), _FENCE.finditer(text), strict=False):
        if opening is None:
            opening = fence
        elif len(fence[1]) >= len(opening[1]) and not fence[2]:
            code = text[opening.end() + 1 : fence.start()]
            if language := language_named(opening[2]) or language_shown(code):
                yield replace(passage, text=text[start : opening.end()])
                yield replace(passage, text=code, language=language)
                start = fence.start()
            opening = None
    yield replace(passage, text=text[start:])


def _result(passage: Passage, call: Call) -> Iterator[Passage]:
    opening, output, closing = unwrapped(passage.text)
    if opening:
        yield replace(passage, text=" ".join(opening.split()), style="quiet")
    printed = language_printed_by(call)
    body = replace(passage, text=output, language=language_shown(output))
    for piece in json_passages(body) or [body]:
        yield replace(piece, language=piece.language or printed)
    if closing:
        yield replace(passage, text=closing, style="quiet")


def _call(passage: Passage, call: Call) -> Iterator[Passage]:
    if call.arguments is None and "\n" in passage.text:
        text = call.written.arguments
        yield replace(passage, text=call.written.name)
        yield replace(passage, text=text, style="", language=language_shown(text))
    elif (
        call.arguments
        and len(call.arguments) <= _MOST_ARGUMENTS
        and (call.command_key or call.edited or not _is_short(passage.text))
    ):
        yield from _arguments(passage, call, call.written.name, call.arguments)
    else:
        yield passage


def _arguments(
    passage: Passage, call: Call, name: str, arguments: dict[str, Any]
) -> Iterator[Passage]:
    """A call's arguments: the short ones beside its name, and each other under its key."""
    change = _change_in(arguments)
    written = {
        key: f'"{it}"' if isinstance(it, str) else encode(it)
        for key, it in arguments.items()
        if key not in change
    }
    short = [key for key, it in written.items() if _is_short(it) and key != call.command_key]
    yield replace(passage, text="  ".join([name, *(f"{key}={written[key]}" for key in short)]))
    body = replace(passage, style="", indent=passage.indent + 2)
    for key in (it for it in written if it not in short):
        value = arguments[key]
        if key == "command" == call.command_key and isinstance(value, str):
            yield from _command(replace(passage, text=value, style=""))
        elif _are_changes(value) and arguments is call.arguments:
            for item in value:
                yield from _arguments(passage, call, key, item)
        else:
            yield replace(passage, text=f"{key}=")
            text = value if isinstance(value, str) else written[key]
            yield from _value(replace(body, text=text), call, key)
    if change:
        yield replace(passage, text=" → ".join(change))
        yield replace(body, text=_diff(*(arguments[key] for key in change)), language="diff")


def _value(passage: Passage, call: Call, key: str) -> list[Passage]:
    if key == call.command_key and passage.text == call.command:
        return list(_command(passage))
    language = language_shown(passage.text) or language_named(call.path)
    if key == "code":
        is_script = re.search(r"^\s{0,9}(?:const|let) \w+ =", passage.text[:5000], re.MULTILINE)
        language = (
            language
            or language_named(call.written.name)
            or ("javascript" if is_script else "python")
        )
    return ([] if language else json_passages(passage)) or [replace(passage, language=language)]


def _command(passage: Passage) -> Iterator[Passage]:
    for script in scripts_of(f"$ {passage.text}"):
        text = script.text
        if script.opener is not None:
            language = language_shown(text) or language_fed_by(script.opener)
            yield replace(passage, text=f"{text}\n", language=language)
            continue
        if program := _INLINE_PROGRAM.search(text):
            end = text.find(f"\n{program[2]}", program.end())
            if end > program.end():
                yield replace(passage, text=text[: program.end()], language="bash")
                language = "javascript" if program[1] == "node" else "python"
                yield replace(passage, text=text[program.end() + 1 : end + 1], language=language)
                yield replace(passage, text=text[end + 1 :])
                continue
        yield replace(passage, text=text, language="bash")


def _change_in(arguments: dict[str, Any]) -> tuple[str, ...]:
    """The keys of a text and its replacement, as `old_string` and `new_string` are."""
    for key, value in arguments.items():
        for old, new in _OLD_AND_NEW.items():
            other = new + key.removeprefix(old)
            are_texts = isinstance(value, str) and isinstance(arguments.get(other), str)
            if are_texts and key.startswith(old):
                return key, other
    return ()


def _are_changes(value: Any) -> bool:
    is_list = isinstance(value, list) and 0 < len(value) <= _MOST_ARGUMENTS
    return is_list and all(isinstance(it, dict) and _change_in(it) for it in value)


def _diff(old: str, new: str) -> str:
    """A diff that keeps every line of both texts."""
    before, after = (text.split("\n") if text else [] for text in (old, new))
    changes = [("replace", 0, len(before), 0, len(after))]
    if max(len(before), len(after)) <= _MOST_COMPARED_LINES:
        changes = SequenceMatcher(None, before, after).get_opcodes()
    lines: list[str] = []
    for kind, start, end, new_start, new_end in changes:
        lines += [(" " if kind == "equal" else "-") + it for it in before[start:end]]
        lines += [f"+{it}" for it in after[new_start:new_end] if kind != "equal"]
    return "\n".join(lines)


def _is_short(text: str) -> bool:
    return len(text) <= SHORT and "\n" not in text
