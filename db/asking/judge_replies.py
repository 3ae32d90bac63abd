"""Reading a judge's reply. Only its last line can be the answer, and doubt means no answer."""

import math
import re

from msgspec import Struct

from ..answer import NO, YES, Question
from ..chat.completions import ChatReply

CUT_OFF, UNREADABLE = "the reply was cut off", "the reply did not end as asked"

_LONGEST_REASON, _LONGEST_LINE = 4000, 2000
_ENDING_SHOWN = 80
_MARKED = r"^[ \t>#*_`-]*{}[*_`]*[ \t]*[:：](?:[*_`]+(?=\s|$))?[ \t]*"
_ANSWER = re.compile(_MARKED.format(r"(?:final[ ])?answer") + r"\s*(.+)\Z", re.I | re.M)
_QUOTE = re.compile(_MARKED.format("quote"), re.I | re.M)
_WRAPPING = " \t*_`\"'“”‘’.!"
_YES_OR_NO = re.compile(r"(yes|no)[*_`]*(?:(?:[.,;:!]|\s+[(–—-])(.*))?", re.I)
_NUMBER = re.compile(r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?", re.I)
_NO_QUOTE = re.compile(r"\W*(none|n/?a|no quote|null)?\W*", re.I)


class NoAnswerError(Exception):
    def __init__(self, reason: str, ending: str = "") -> None:
        """`reason` is one of a few, which are counted. `ending` is the reply's last words."""
        super().__init__(reason)
        self.ending = ending


class Said(Struct):
    value: str
    reason: str
    quote: str | None


def said_in(reply: ChatReply, question: Question) -> Said:
    if reply.cut_off:
        raise NoAnswerError(CUT_OFF)
    _, _, text = reply.message.content.rpartition("</think>")
    text = text.strip().removesuffix("```").rstrip()
    ending = _ANSWER.search(text, max(0, len(text) - _LONGEST_LINE))
    value = ending and "<think>" not in text and _value(ending[1].strip(), question)
    if not (ending and value):
        raise NoAnswerError(UNREADABLE, text.rpartition("\n")[2][-_ENDING_SHOWN:])
    reason, quote = text[: ending.start()], None
    if marks := list(_QUOTE.finditer(reason)):
        reason, quote = reason[: marks[-1].start()], reason[marks[-1].end() :].strip()
        quote = None if _NO_QUOTE.fullmatch(quote) else quote[:_LONGEST_LINE]
    return Said(value, reason.strip().removeprefix("```").strip()[-_LONGEST_REASON:], quote)


def _value(written: str, question: Question) -> str | None:
    if question.type == "text":
        is_the_form = written.startswith("<") and written.endswith(">")
        return None if is_the_form else written.strip("* ")
    bare = written.strip("<>").rstrip(_WRAPPING).lstrip(_WRAPPING.replace(".", ""))
    if question.type == "choice":
        by_spelling = {it.casefold(): it for it in question.choices}
        return by_spelling.get(written.casefold()) or by_spelling.get(bare.casefold())
    if question.type == "number":
        bare = bare.replace("−", "-")
        number = float(bare.replace(",", "")) if _NUMBER.fullmatch(bare) else math.nan
        return f"{number + 0:.15g}" if math.isfinite(number) else None
    if found := _YES_OR_NO.fullmatch(bare):
        value = found[1].lower()
        other = NO if value == YES else YES
        return None if re.search(rf"\b{other}\b", found[2] or "", re.I) else value
    return None
