"""The sentences in which a reply states its answer. Only its opening and its close are read."""

import re
from itertools import pairwise

from .question_text import QuestionText

_REACH = 500
_OPENING_SENTENCES = 4
_LONGEST_ESSAY = 3000
_MOST_LINES = 20
_VERDICT = re.compile(r"answer|therefore|thus|hence|actually|wait", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Za-z]\.)(?<!\b(?:St|Mt|Mr|Dr|Jr|vs)\.)(?<!Mrs\.)(?!(?<=No\.) \d)"
    r"[\"”')*]*+\s++(?![a-z])|[\n。！？]"
)
_CONCLUSION = re.compile(
    r"\b(?:(?:answer|label|verdict|correction)(?: is|\**:| would be| should be| must be)"
    r"|therefore|thus|hence|(?:actually|overall|ultimately|instead|finally),|wait\b"
    r"|in (?:conclusion|summary|short|the end)|i conclude|on (?:second thought|reflection)"
    r"|(?:go|going) with|turn(?:s|ed) out|i (?:was wrong|mean|choose|pick))"
    r"|^so\b(?! far)|, so the|答案|所以|因此"
)
_CONTRAST = re.compile(r"(?:but|however|yet|still|no|sorry|in fact|in reality)\b")
_DELIBERATION = re.compile(
    r"\b(?:let me (?!know)|let['’]s|let us|hmm|maybe|perhaps|candidates|option \w\b|possibility\b"
    r"|step \d|first,|i(?:['’]ll| will| need| thought| tried| checked| searched| looked| ran)"
    r"|we need|at first|initially,|consider\b)"
)
_PREAMBLE = re.compile(r"As an AI\b|(?:Sure|Certainly|Of course|Hello|Good question)\W*$")
_NAMING = re.compile(r"(?:\b(?:is|was|are|were|by)|:)(?: \S+){1,4}$")
_LIST_ITEM = re.compile(r"^ *(?:[-*•]|\d{1,2}[.)]|\(?[A-Ha-h][.)]) ", re.MULTILINE)
_CODE = re.compile(r"^(?:def|class|import|return|SELECT|#|//|\$) |[;{}]$|\w\([\w'\"]*\)| ==? |\w=")


def claims(reply: str, question: QuestionText) -> list[str]:
    """The reply's conclusion, or else the opening sentences that are most to the point."""
    reply = reply.rpartition("</think>")[2].strip()
    pieces = reply.split("```")
    if "<think>" in reply or len(pieces) % 2 == 0:
        return []
    reply = "\n".join(pieces[::2])
    close = _sentences(reply[-_REACH:])[len(reply) > _REACH :]
    if len(close) == 1 and len(reply) <= _REACH:
        chosen = close
    elif _DELIBERATION.search(reply.lower()) or len(reply) > _LONGEST_ESSAY:
        chosen = _conclusion(close) or [it for it in close[-1:] if not _LIST_ITEM.match(it)]
    elif question.wants_several() and len(_LIST_ITEM.findall(reply)) > 1:
        chosen = [_LIST_ITEM.sub("", line) for line in reply.splitlines()[:_MOST_LINES] if line]
    else:
        conclusion = _conclusion(close)
        is_an_afterthought = len(reply) > 2 * _REACH and not _VERDICT.search(" ".join(conclusion))
        is_open = is_an_afterthought or not conclusion
        chosen = conclusion + (_opening(reply, close, question) if is_open else [])
    return [sentence for sentence in chosen if not _CODE.search(sentence)]


def _sentences(text: str) -> list[str]:
    ends = [0, *[end.end() for end in _SENTENCE_END.finditer(text)], len(text)]
    pieces = [text[start:end].strip() for start, end in pairwise(ends)]
    return [piece for piece in pieces if piece]


def _conclusion(sentences: list[str]) -> list[str]:
    for at in reversed(range(len(sentences))):
        if _CONCLUSION.search(sentences[at].lower()):
            later = [one for one in sentences[at + 1 :] if _CONTRAST.match(one.lower())]
            return later[-1:] or sentences[at : at + 1 + sentences[at].rstrip("*").endswith(":")]
    return []


def _opening(reply: str, close: list[str], question: QuestionText) -> list[str]:
    opening = _sentences(reply[:_REACH])[:-1] if len(reply) > _REACH else close
    opening = [sentence for sentence in opening if not _PREAMBLE.match(sentence)]
    if not opening or not close:
        return []
    first, *rest = opening[:_OPENING_SENTENCES]
    if len(_LIST_ITEM.findall(reply)) > 1:
        return [] if _LIST_ITEM.match(reply) else [first]
    if len(close[-1].split()) <= 2 and close[-1][-1] != "!" and "\n" in reply[-40:]:
        return close[-1:]
    taken = len(question.taken_up(first))
    if taken <= len(question.stems) / 2:
        for later in reversed([*rest, close[-1]]):
            lead = len(question.taken_up(later)) - taken
            if lead > 2 * taken or (lead >= 0 and _CONTRAST.match(later.lower())):
                return [later, first] if taken > 1 else [later]
    is_answer = len(first.split()) <= 3 or (
        taken >= 0.8 * len(question.stems) and _NAMING.search(first)
    )
    return [first] if is_answer and first[-1] != ":" else [first, *rest]
