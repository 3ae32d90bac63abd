"""Evidence put in few enough words for one line."""

import re

from .equality import brief, number_in
from .result import Field

_QUOTED = 140
_NAMED = 3
_READ = 2000
_MESSAGE = re.compile(r"""["'](?:message|error)["']: ?(?:"([^"]++)"|'([^']++)')""")
_REPR = re.compile(r"""(\w+)\((["'])(.*)\2\)""", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n")
_FEWEST_WORDS = 5


def describe(field: Field) -> str:
    name, expected = brief(field.name), brief(field.expected or "") or "nothing"
    if field.actual is None:
        return f"{name} is missing, expected {expected}"
    gap = f" ({field.difference})" if field.difference else ""
    return f"{name} {brief(field.actual) or 'is empty'}, expected {expected}{gap}"


def describe_all(wrong: list[Field]) -> str:
    """The first wrong field in full, and the others by name or number."""
    first, *others = wrong
    if not others:
        return describe(first)
    if len(others) > _NAMED:
        return f"{describe(first)}; {len(others)} more fields differ"
    names = ", ".join(brief(field.name) for field in others)
    if all(_follows(field, first) for field in others):
        return f"{describe(first)}; {names} {'follows' if len(others) == 1 else 'follow'}"
    return f"{describe(first)}; also wrong: {names}"


def _follows(field: Field, first: Field) -> bool:
    """Whether a number is off by just as much as the first, as a total that carries it would be."""
    gap, first_gap = number_in(field.difference), number_in(first.difference)
    return gap is not None and first_gap is not None and abs(gap) == abs(first_gap)


def as_clause(sentence: str) -> str:
    """Another's sentence in the manner of ours: no capital, unless for a name, and no full stop."""
    line = brief(sentence, _QUOTED).removesuffix(".")
    return line[0].lower() + line[1:] if line.startswith(("The ", "Expected ", "An ")) else line


def gist_of_error(text: str) -> str:
    """An error without the traceback, `repr`, JSON or program output that came with it."""
    text = text.strip()
    if text.startswith("Traceback"):
        text = text.rpartition("\n")[2]
    text = text[:_READ]
    if found := _REPR.fullmatch(text):
        text = f"{found[1]}: {found[3]}".replace("\\'", "'")
    if (found := _MESSAGE.search(text)) and (start := text.find("{", 0, found.start())) >= 0:
        text = text[:start] + (found[1] or found[2])
    if len((heading := text.partition("\n")[0]).split()) >= _FEWEST_WORDS:
        text = heading
    return brief(text, _QUOTED)


def gist_of_explanation(text: str, reply: str) -> str:
    """A scorer's explanation in short, or nothing if it only echoes the reply.

    Of a long one the last full sentence is kept, as a judge gives its conclusion last.
    """
    text = text.strip()
    if text == reply.strip():
        return ""
    if len(text) > _QUOTED:
        sentences = reversed(_SENTENCE_END.split(text[-_READ:]))
        text = next((it for it in sentences if len(it.split()) >= _FEWEST_WORDS), text)
    return brief(text, _QUOTED)
