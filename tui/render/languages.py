"""Which language a text is in, by its file's name, its fence or the command around it."""

import re

from ...db.queries.calls import Call

# Only these lexers ever see a transcript, and none is guessed from the text, which is slow.
_NAMES = {
    "python": "py pyi pyx python2 python3",
    "bash": "sh shell zsh console mswea_bash_command",
    "javascript": "js jsx mjs cjs node",
    "typescript": "ts tsx",
    "cpp": "c h cc hpp cxx c++ cu",
    "rust": "rs",
    "go": "golang",
    "java": "",
    "ruby": "rb",
    "sql": "sqlite3 psql mysql",
    "toml": "",
    "yaml": "yml",
    "css": "",
    "json": "jsonl ipynb",
    "diff": "patch",
}
_LANGUAGES = {it: name for name, others in _NAMES.items() for it in (name, *others.split())}
_DIFF = re.compile(r"\s{0,9}(?:diff --git |\*\*\* Begin Patch|--- .{1,300}\n\+\+\+ |@@ -\d)")
_WORD = re.compile(r"[\w./+-]+")
_CHANGE_OF_FOLDER = re.compile(r"\A\s*+(?:cd [^\s;&|]++ *+(?:&&|;|\n)[\s\\]*+)+(?=\S)")
_PRINTERS = ("cat", "head", "tail", "sed", "nl")
_LONGEST_COMMAND = 500


def language_named(name: str) -> str:
    """The language of a fence's tag or a file's name. Empty if it is not one that we colour."""
    return _LANGUAGES.get(name.rpartition(".")[2].lower(), "")


def language_shown(text: str) -> str:
    """`diff` or `json`, if the text starts like one. Python's printed dicts count as JSON."""
    return "diff" if _DIFF.match(text) else "json" if text.startswith(("[{'", "{'")) else ""


def language_fed_by(line: str) -> str:
    """The language of a command's input: that of the file it names, else of its program."""
    words = _WORD.findall(line[:_LONGEST_COMMAND])
    files_first = sorted(words, key=lambda it: "." not in it)
    return next(filter(None, map(language_named, files_first)), "")


def language_printed_by(call: Call) -> str:
    if not call.command_key:
        return "" if call.edited else language_named(call.path)
    command = without_cd(call.command[:_LONGEST_COMMAND]).strip()
    if call.edited or not command.startswith(_PRINTERS) or re.search("&&|\n", command):
        return ""
    return next((language_named(it) for it in _WORD.findall(command) if "." in it), "")


def without_cd(command: str) -> str:
    return _CHANGE_OF_FOLDER.sub("", command)
