"""The files that a tool call writes, as far as its words show."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

from msgspec import Struct

from ...jsontext import decode_or
from ...rollout import ToolCall

Action = Literal["add", "write", "edit", "remove"]
"""`add` makes a new file and `edit` changes an old one; `write` may do either."""

_MOST_READ = 50_000
_PATH_KEYS = ("path", "file_path", "filePath", "file", "filename", "file_name", "target_file")
_SCRIPT_KEYS = ("command", "cmd", "keystrokes", "script", "code", "input", "patch", "diff")
_VERBS: tuple[tuple[Action, re.Pattern[str]], ...] = (
    ("add", re.compile(r"\Aadd\Z")),
    ("write", re.compile("write|create|append|save")),
    ("remove", re.compile("delete|remove")),
    ("edit", re.compile("edit|replace|insert|update|patch|modify")),
)
_HEREDOC = re.compile(r"""<<-? ?['"]?(\w++)['"]?([^\n]*+).*?(?:^\t*+\1$|\Z)""", re.S | re.M)
_TOKEN = re.compile(r"""(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|<>'"\\])++|>>?|[;&|\n]""", re.S)
_PATCHED = re.compile(
    r"^(?:\*\*\* (Add|Update|Delete) File: |--- (/dev/null\n\+\+\+ b/|a/))(\S+)", re.MULTILINE
)
_OPENED = re.compile(
    r"""\bopen\(([^,()\n]{1,200}), ?(?:mode=)?['"](?:[wa]|r\+)"""
    r"""|(?:\bPath\(([^()\n]{1,200})\)|\b(\w{1,40}))\.write_text\("""
)
_ASSIGNED = re.compile(r"""\b(\w{1,40}) ?= ?(?:(?:pathlib\.)?Path\()?['"]([\w./-]{1,200})['"]""")
_IN_PLACE = re.compile(r"-[a-zA-Z0]{0,3}i|--in-place")
_SHELL = re.compile(r"(?<![a-z])(?:ba|z)?sh(?![a-z])|shell|terminal", re.IGNORECASE)
_SHELL_CELL = re.compile(r"\s*(?:%%|#![^\n]{0,30}\b)(?:ba|z)?sh\b")
_SHELL_ESCAPE = re.compile(r"^[ \t]*+!([^\n]*)", re.MULTILINE)


class Write(Struct, gc=False):
    action: Action
    path: str


def writes_of(call: ToolCall) -> Iterator[Write]:
    arguments = decode_or(call.arguments)
    if not isinstance(arguments, dict):
        yield from _by_script(call.arguments)
        return
    changes = arguments.get("changes")
    for change in changes if isinstance(changes, list) else [arguments]:
        if isinstance(change, dict):
            yield from _by_editor(call.name, change)
    for key in _SCRIPT_KEYS:
        script = arguments.get(key)
        if isinstance(script, list):
            script = " ".join(map(str, script))
        if isinstance(script, str):
            runner = f"{call.name} {arguments.get('language') or arguments.get('lang')}"
            yield from _by_script(script, is_shell=key != "code" or bool(_SHELL.search(runner)))


def _by_editor(tool: str, arguments: dict[str, Any]) -> Iterator[Write]:
    path = next((it for it in map(arguments.get, _PATH_KEYS) if isinstance(it, str)), None)
    verb = str(arguments.get("command") or arguments.get("kind") or tool)[:40].lower()
    action: Action | None = next((action for action, words in _VERBS if words.search(verb)), None)
    if path and action:
        yield Write(action, path)


def _by_script(script: str, is_shell: bool = True) -> Iterator[Write]:
    """The files that a script writes.

    In another language `>` is no redirect, and only a notebook's `!` lines are commands.
    """
    script = script[:_MOST_READ]
    is_shell = is_shell or _SHELL_CELL.match(script) is not None
    for words in _commands(script if is_shell else "\n".join(_SHELL_ESCAPE.findall(script))):
        yield from _by_command(words)
    for verb, old, path in _PATCHED.findall(script):
        yield Write("add" if verb == "Add" or "null" in old else "edit", path)
    if opened := _OPENED.findall(script):
        names = dict(_ASSIGNED.findall(script))
        for target in map("".join, opened):
            yield Write("write", names.get(target) or target.strip("'\"\\"))


def _commands(script: str) -> Iterator[list[str]]:
    """Each simple command's words, unquoted, with what `bash -c` wraps taken out of it."""
    if wrapped := re.match(r"""\S{0,20}sh -l?c (['"]?)(.*)\1\s*\Z""", script, re.DOTALL):
        script = wrapped[2].replace('\\"', '"')
    words: list[str] = []
    for token in _TOKEN.findall(_HEREDOC.sub(r"\2", script) + "\n"):
        if token not in ";&|\n":
            words.append(token.strip("'\""))
        elif words:
            yield words
            words = []


def _by_command(words: list[str]) -> Iterator[Write]:
    for word, target in pairwise(words):
        if word in (">", ">>"):
            yield Write("write", target)
    program, *rest = words[1:] if words[0] in ("sudo", "git") and words[1:] else words
    paths = [word for word in rest if not word.startswith("-")]
    if program in ("sed", "perl") and any(map(_IN_PLACE.match, rest)):
        yield from (Write("edit", path) for path in paths[1:])
    elif program == "rm":
        yield from (Write("remove", path) for path in paths)
    elif program in ("tee", "touch", "create"):
        yield from (Write("write" if program == "tee" else "add", path) for path in paths)
    elif program in ("mv", "cp") and len(paths) == 2:
        yield Write("write", paths[1])
        if program == "mv":
            yield Write("remove", paths[0])
    elif program == "str_replace_editor" and len(paths) >= 2:
        yield from _by_editor(program, {"command": paths[0], "path": paths[1]})
