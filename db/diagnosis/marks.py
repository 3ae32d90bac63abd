"""Where a reply gives its answer: in a box or tag, after words such as `Answer:`, or at its end."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from .result import Marker

_ENDING = 1500
_LONGEST = 1000
_AFTERWORD = 300
_BOX = re.compile(r"\\(?:boxed|fbox)(?:\s?\{| (?P<bare>[^$\s{}]{1,40})(?=\$))")
_BRACES = re.compile(r"\\.|[{}]", re.DOTALL)
_BETWEEN_BOXES = re.compile(r"(?:[\s$,;*]|\\[()\[\], ]|\\q?quad|\\text\b|[{}]|and|or){0,30}+")
_MOST_BOXES = 12
_TAG = re.compile(r"<(answer|guess|final_answer)>((?:(?!<\1>).){1,1000}?)</\1>", re.I | re.S)
_BRACKETED = re.compile(r"\A\[([^\W\d]+)\]\Z")
_HASHES = re.compile(r"(?<!#)####[ \t]*([^\n#]{0,3}[0-9][^\n]{0,80})$", re.MULTILINE)
_BARE_HASHES = re.compile(r"#### -?[0-9]")
_HEADING = re.compile(r"[0-9]+[.):]\s+\W*\w")
_LEAD = re.compile(
    r"""answer(?<!\wanswer)
        (?: \*{0,2}\ ?[:：] | (?P<is>(?:\ to\ [^.:\n]{1,60}?)?\ (?:is|would\ be|should\ be)\b:?)
          | (?<=final\ answer)\*{0,2}[ \t]*$ )
        [\s*:]*+""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_DISPLAY = re.compile(r"\\\[.*?\\\]|\$\$.*?\$\$", re.DOTALL)
_SENTENCE_END = re.compile(
    r"""(?:(?<=[^A-Z\s][.!?])|(?<=[0-9A-Z]{2}\.))(?<!\b(?:St|Mt|Dr|Mr|Ms)\.)(?<!\bMrs\.)\s+(?=[A-Z])
      | \s*\n\s*""",
    re.VERBOSE,
)
_SUPPOSED = re.compile(
    r"""\b(?:if|whether|unless|suppose|assum(?:e|ing)|doubt
          |(?:not|\w+n['’]t)\ (?:think|believe|sure)|(?:might|may|could)\ (?:think|say|guess))
        (?:\ that)?\ the\ (?:\w+\ )?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_TAKEN_BACK = re.compile(
    r"""\b(?:(?:[Tt]hat|[Tt]his)(?:\ answer)?(?:\ is|\ was|['’]s)
            \ (?:wrong|incorrect|not\ (?:right|correct))(?=[.,:;!])
          |I\ (?:made\ an?\ (?:mistake|error)|was\ wrong|missed|misread|miscounted)
          |I\ (?:cannot|can['’]t)\ (?:provide|give)\ (?:an|the)\ answer)""",
    re.VERBOSE,
)
_NEXT_QUESTION = re.compile(r"\n\s*(?:Q|Question|Problem):")
_COURTESY = re.compile(r"(?:I hope|Hope |Let me know|Please let|If you (?:have|need)|Feel free)")
_TRIMMINGS = ' \t\r\n*`"'


class Mark(Struct, gc=False):
    value: str
    """The answer, as it stands in the reply."""
    marker: Marker
    is_last_word: bool = True
    """False where the reply goes on at length, and may have thought again."""
    retraction: str = ""
    """The rest of the reply, from where it takes this answer back."""


def markers_in(text: str) -> Marker:
    """Every way in which a text marks an answer."""
    found = Marker(0)
    if "\\boxed" in text or "\\fbox" in text:
        found |= Marker.BOX
    if "####" in text and _BARE_HASHES.search(text):
        found |= Marker.HASHES
    if "</" in text and _TAG.search(text[-_ENDING:]):
        found |= Marker.TAG
    if "answer" in (ending := text[-_ENDING:]).lower():
        for lead in _LEAD.finditer(ending):
            found |= Marker.PHRASE if lead["is"] else Marker.LINE
    return found


def own_part(text: str) -> str:
    """The reply up to where a base model makes up the next question, and answers that."""
    found = ":" in text and _NEXT_QUESTION.search(text)
    return text[: found.start()] if found and markers_in(text[: found.start()]) else text


def marks_in(text: str) -> list[Mark]:
    """The marked answers in a text: the last of each kind, the latest first."""
    found = sorted([*_boxed(text), *_near_the_end(text[-_ENDING:])], key=lambda it: it[0])
    return [_placed(mark, text, distance) for distance, mark in found if mark.value]


def closing_sentence(text: str) -> str:
    """The closing formula, or the last sentence that says something, after any `<<sum>>` in it."""
    ending = text[-_ENDING:].rstrip()
    displays = list(_DISPLAY.finditer(ending))
    if displays and not ending[displays[-1].end() :].strip(_TRIMMINGS + "."):
        return displays[-1][0]
    for sentence in reversed(_SENTENCE_END.split(ending)):
        if any(map(str.isalnum, sentence)) and not _COURTESY.match(sentence):
            return sentence.rpartition(">>")[2] if "<<" in sentence else sentence
    return ""


def opening_sentence(text: str) -> str:
    return _SENTENCE_END.split(text[:_ENDING], 1)[0]


def trimmed(value: str) -> str:
    for opening, closing in ("\\[", "\\]"), ("\\(", "\\)"):
        value = value if opening in value else value.rstrip().removesuffix(closing)
    return value.strip(_TRIMMINGS).removesuffix(".").strip(_TRIMMINGS)


def _placed(mark: Mark, text: str, distance: int) -> Mark:
    following = distance - len(mark.value)
    taken_back = _TAKEN_BACK.search(text, len(text) - min(following, _ENDING))
    retraction = text[taken_back.start() :] if taken_back else ""
    # Boxes in a row hold themselves.
    has_inner = len("answer:") < len(mark.value) and not _is_row(mark)
    inner = marks_in(mark.value) if has_inner else []
    return replace(
        inner[0] if inner else mark, is_last_word=following < _AFTERWORD, retraction=retraction
    )


def _is_row(mark: Mark) -> bool:
    return (
        mark.marker == Marker.BOX and mark.value.count("\\boxed") + mark.value.count("\\fbox") > 1
    )


def _boxed(text: str) -> Iterator[tuple[int, Mark]]:
    """The last boxed answer, with its distance from the end. Boxes in a row are one answer."""
    start = end = len(text)
    values: list[str] = []
    for _ in range(_MOST_BOXES):
        at = max(text.rfind("\\boxed", 0, start), text.rfind("\\fbox", 0, start))
        box = _BOX.match(text, at) if at >= 0 else None
        if box and box["bare"]:
            close, value = box.end() - 1, box["bare"]
        elif box and (close := _closing_brace(text, box.end())) is not None:
            value = text[box.end() : close].strip()
        else:
            break
        if not (value or values):
            start = at
            continue
        if values and (value in values or not _BETWEEN_BOXES.fullmatch(text, close + 1, start)):
            break
        start, end = at, end if values else close + 1
        values.append(value)
    if values:
        yield len(text) - start, Mark(text[start:end] if values[1:] else values[0], Marker.BOX)


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for sign in _BRACES.finditer(text, start, start + _LONGEST):
        depth += (sign[0] == "{") - (sign[0] == "}")
        if not depth:
            return sign.start()
    return None


def _near_the_end(ending: str) -> Iterator[tuple[int, Mark]]:
    if "</" in ending:
        for tag in list(_TAG.finditer(ending))[-1:]:
            yield len(ending) - tag.start(), Mark(_BRACKETED.sub(r"\1", tag[2].strip()), Marker.TAG)
    if "####" in ending:
        for line in [it for it in _HASHES.finditer(ending) if not _HEADING.match(it[1])][-1:]:
            yield len(ending) - line.start(), Mark(trimmed(line[1]), Marker.HASHES)
    if "answer" in ending.lower():
        leads = reversed(list(_LEAD.finditer(ending)))
        stated = (it for it in leads if not _SUPPOSED.search(ending[: it.start()][-50:]))
        if lead := next(stated, None):
            rest = ending[lead.end() :]
            display = _DISPLAY.match(rest)
            value = display[0] if display else _SENTENCE_END.split(rest, 1)[0]
            marker = Marker.PHRASE if lead["is"] else Marker.LINE
            yield len(ending) - lead.start(), Mark(trimmed(value), marker)
