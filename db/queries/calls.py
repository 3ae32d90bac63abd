"""What a tool call does: runs a command, changes a file, or neither.

Harnesses name their tools and arguments freely, so a call is known by its shape.
"""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..diagnosis.signals.writes import writes_of
from ..rollout import ToolCall
from .nesting import shallow_value

_COMMAND_KEYS = ("command", "cmd", "commands", "keystrokes", "script")
_SHELL_TOOL = re.compile("bash|shell|terminal|exec|command|cmd|^(?:z?sh|run)$", re.IGNORECASE)
_PATH_KEY = re.compile("(?:target_?|notebook_?)?(?:file_?(?:path|name)?|path)", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?!/dev/)(?=.*[A-Za-z])[\w./~$@+ {}*-]+")

_HEREDOC = re.compile(r"(?<!<)<<-? ?\\?(['\"]?)([A-Za-z_]\w{0,40})\1")
_MOST_HEREDOCS = 50


class Call(Struct):
    written: ToolCall
    arguments: dict[str, Any] | None
    """None where they are not a JSON object."""
    command_key: str | None = None
    """The argument that holds a shell's command."""
    command: str = ""
    path: str = ""
    """The file that its arguments name."""

    @property
    def edited(self) -> list[str]:
        """The files that it sets out to change. A program that it runs may change more."""
        if self.arguments and "code" in self.arguments and not self.path:
            return []
        paths = (it.path for it in writes_of(self.written))
        return [it for it in paths if it == self.path or _FILE_NAME.fullmatch(it[:300])]


class CommandText(Struct):
    """A stretch of a command: the shell's own words, or the body of a here-document."""

    text: str
    opener: str | None = None
    """For a body, the line that announced it."""


def read_call(call: ToolCall) -> Call:
    arguments = shallow_value(call.arguments)
    if not isinstance(arguments, dict):
        return Call(call, None)
    for key in _COMMAND_KEYS if _SHELL_TOOL.search(call.name) else ():
        if command := _command_in(arguments.get(key)):
            return Call(call, arguments, key, command)
    paths = (it for key, it in arguments.items() if _PATH_KEY.fullmatch(key))
    return Call(call, arguments, path=next((it for it in paths if isinstance(it, str)), ""))


def scripts_of(command: str) -> Iterator[CommandText]:
    """A command cut into shell text and here-documents. Joined by newlines, they give it back."""
    start = 0
    for _ in range(_MOST_HEREDOCS):
        found = _HEREDOC.search(command, start)
        body = command.find("\n", found.end()) + 1 if found else 0
        end = found and body and re.compile(rf"\n\t*+{found[2]}(?=\n|\Z)").search(command, body)
        if not (found and end):
            break
        yield CommandText(command[start : body - 1])
        opener = command[command.rfind("\n", 0, found.start()) + 1 : body - 1]
        yield CommandText(command[body : end.start()], opener)
        start = end.start() + 1
    yield CommandText(command[start:])


def _command_in(value: Any) -> str:
    """An argument as a command. A list is a program and its arguments, or several commands."""
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        if len(value) == 3 and value[1] in ("-c", "-lc"):
            return value[2]
        return ("\n" if value and " " in value[0] else " ").join(value)
    return value if isinstance(value, str) else ""
