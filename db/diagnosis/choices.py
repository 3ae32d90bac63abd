"""Multiple choice: the option that an answer picks, by its letter or by its own text."""

import re
from collections.abc import Callable
from functools import lru_cache

from .likeness import Match

_QUESTION = 6000
_LETTERS = "ABCDEFGHIJ"
_OPTION = re.compile(r"(?:^[ \t]*\(?|[ \t]\(|(?<=[ \t])(?=[A-J]\)))([A-J])[).:][ \t]*", re.M)
_DRESS = re.compile(r"\\(?:text|math)(?:bf|rm|it)?\b|\\(?:bf|rm|q?quad)\b|\\[()\[\] ]|[{}$*`\"]")
_BARE = re.compile(r"(?:(?i:option|choice|letter)\s+)?[(\[]?([A-Ja-j])[)\].:]*")
_LEADING = re.compile(
    r"""(?i:option|choice)\s+\(?([A-J])\b\)? | \(([A-J])\)
      | ([A-J])(?:[):]|\.(?!\w)|\ [-–—]\ |\n|,?\ (?:because|since)\b)""",
    re.VERBOSE,
)
_NAMED = re.compile(
    r"""(?:\b(?i:option|choice)\s+\(?|(?<![\w)])\(|\b(?:is|be|choose|select|pick|with):?\s+\(?)
        ([A-J])(?=[).,:;]|\s*$|\s(?:is|as|because|since|which)\b)""",
    re.VERBOSE,
)
_ANOTHER = re.compile(r"(?:\b(?:or|and|nor)\s|[,/&\n])\s*(?i:option\s+)?\(?[B-HJ]\b|\bor\s\(?A\b")
_JOINED = re.compile(
    r"\b([A-J])\)?(?:,? (?:and|or|nor)|[,/&]) ?(?i:option )?\(?(?!\1)[A-J](?! \w)\b"
)
_DOUBT = re.compile(
    r"\b(?:not|\w+n't|incorrect|wrong|false|n?either|except|eliminat\w+|rul\w+ out|exclud\w+)\b"
)
_CONNECTIVE = re.compile(r"\A(?:So|Thus|Therefore|Hence), (?=option|choice|[A-J] is)")
_ITEM = re.compile(r"^[ \t*-]*+(?:(?i:option|choice) \(?([A-J])\b|\(?([A-J])[).:])", re.MULTILINE)
_VERDICT = re.compile(r"\b(?:so|thus|therefore|hence|correct|best|answer|closest)\b", re.IGNORECASE)
_SEPARATOR = r"""["'`*]*+(?:\s?[,/|]\s?(?:or\s)?|\sor\s|\n\s*+[-*]\s)["'`*]*+"""
_LISTED_BETWEEN = rf"(?:{_SEPARATOR}[\w-]++(?:\ (?!or\b)[\w-]++)?){{0,20}}?{_SEPARATOR}"

Compare = Callable[[str, str], Match]
"""A function that compares what is expected with what is given, in that order."""


def letter_of(text: str) -> str | None:
    """The letter that a text is, however it is dressed."""
    found = len(text) < 40 and _BARE.fullmatch(_DRESS.sub("", text).strip())
    return found[1].upper() if found else None


def compare(target: str, statement: str, question: str, by_meaning: Compare) -> Match | None:
    """Compare the options picked. None where this is no choice, or nothing shows which was made."""
    wanted = letter_of(target)
    if wanted and not (wanted in target or wanted in options_in(question)):
        return None  # a variable, say
    letter = letter_of(statement)
    picked = letter or _letter_within(statement)
    if not (wanted or picked):
        return None
    options, note = options_in(question), None
    if wanted is None:
        wanted, note = _option_that_is(target, options, by_meaning), "by its letter"
    if picked is None:
        picked, note = _option_that_is(statement, options, by_meaning), "by its text"
    if wanted is None or picked is None:
        return None
    if picked != wanted:
        return Match("different", statement)
    return Match("equal" if letter or _LEADING.match(statement) else "likely", statement, note)


@lru_cache(maxsize=64)
def options_in(question: str) -> dict[str, str]:
    """The last run of options from A on, as earlier ones are those of worked examples."""
    question = question[-_QUESTION:]
    found = list(_OPTION.finditer(question))
    options: dict[str, str] = {}
    for label, after in zip(found, [*found[1:], None], strict=False):
        if label[0].strip() == "A:" and not (after and after[1] == "B"):
            continue  # the cue for the answer, after `Q:`
        options = {} if label[1] == "A" else options
        if _LETTERS.index(label[1]) == len(options):
            text = question[label.end() : after.start() if after else None]
            options[label[1]] = text.partition("\n")[0].strip()
    return options if len(options) > 1 else {}


def names_several(statement: str) -> bool:
    return _JOINED.search(_DRESS.sub("", statement[:_QUESTION])) is not None


def ends_in_review(reply: str, closing: str) -> bool:
    """Whether a reply goes through the options in turn, and stops at the last with no verdict."""
    items = list(_ITEM.finditer(ending := reply[-_QUESTION:]))[-2:]
    if len(items) < 2 or _VERDICT.search(closing):
        return False
    before, last = ("".join(it.groups("")) for it in items)
    is_introduced = ending[: items[1].start()].rstrip().endswith(":")
    is_alone = letter_of(closing) is not None
    return before < last and not (is_introduced or is_alone or "\n\n" in ending[items[1].end() :])


def opening_choice(reply: str) -> str | None:
    """A first line that picks an option, where the rest only explains it."""
    line, _, rest = reply[:_QUESTION].partition("\n")
    if not (letter_of(line) or _LEADING.match(_DRESS.sub("", line))) or _DOUBT.search(line):
        return None
    return None if _ITEM.search(rest) or _NAMED.search(rest) else line


def _letter_within(statement: str) -> str | None:
    text = _CONNECTIVE.sub("", _DRESS.sub("", statement[:_QUESTION]).strip())
    if _ANOTHER.search(text) or _JOINED.search(text):
        return None
    if leading := _LEADING.match(text):
        is_denied = leading[1] and _DOUBT.search(text[: leading.end() + 20])
        return None if is_denied else "".join(leading.groups(""))
    named = set(_NAMED.findall(text))
    return named.pop() if len(named) == 1 and not _DOUBT.search(text) else None


def _option_that_is(text: str, options: dict[str, str], by_meaning: Compare) -> str | None:
    found = {letter: by_meaning(option, text).likeness for letter, option in options.items()}
    for likeness in ("equal", "likely"):
        if letters := [letter for letter in found if found[letter] == likeness]:
            return None if letters[1:] else letters[0]
    return None


def are_alternatives(one: str, other: str, question: str) -> bool:
    """Whether the question offers both to choose from, as in `positive, neutral or negative`."""
    one, other, question = one.casefold(), other.casefold(), question[-_QUESTION:].casefold()
    if one in other or other in one or one not in question or other not in question:
        return False
    first, second = (re.escape(it) for it in (one, other))
    pairs = rf"\b(?:{first}{_LISTED_BETWEEN}{second}|{second}{_LISTED_BETWEEN}{first})\b"
    return re.search(pairs, question) is not None
