"""Whether a text stops short. The lack of a full stop is never enough to say so."""

import re

from ...rollout import REST_UNSAVED

_TAIL = 1500
_LONG_REPLY = 800
_CLOSED = re.compile(r"""(?:[.!?…。！？][)"'”’*_`]*|[>$`]|\\[\])])\Z""")
_OPENING_FENCE = re.compile(r"```[A-Za-z][\w+#-]{0,20}[ \t]*\n")
_DANGLING = re.compile(
    r"""(?: [a-z0-9,)$%]\ (?: and|or|but|the|an|of|because|which|whose|than|into|its|their|your
                          |our|my|if|whether|although|unless|including|such\ as|and\ so|we|they
                          |is\ that )
          | \w, | (?:[a-z0-9)}]|\w\w)\ (?:[-+*/=×÷]|\\times|\\cdot) )\Z""",
    re.VERBOSE,
)
_LIKELY_DANGLING = re.compile(
    r"[a-z,] (?:(?<!is )a|to|in|on|at|by|for|with|from|as|that"
    r"|is|are|was|were|be|can|will|would|should)\Z"
)
_HALF_A_MARKER = re.compile(
    r"\bThe (?:final |correct )?answer(?: is?)?\Z|[ $]\\(?:b|bo|box|boxe|boxed)?\Z"
)
_PROSE = re.compile(r"(?:\b[^\W\d_]+[,;]? ){3}")
_STATES_ANSWER = re.compile(
    r"answer|option|choice|\\boxed|####|https?:|\A\W*(?:therefore|thus|so|hence)\b|\A[\w *]{1,30}:",
    re.IGNORECASE,
)
_FIRST_SENTENCE = re.compile(
    r"The(?: an?| answ?e?)?"
    r"|[A-Z][a-z]*,?(?: [a-z]+,?)+ (?:is|are|was|were|has|have)(?: [a-z]+,?){2,}"
)
"""The start of a sentence. It needs a verb, as a short answer may be a phrase with no stop."""
_SENTENCE_BREAK = re.compile(r"(?<=[a-z0-9)][.!?]) +(?=[A-Z])")
_BULLET = re.compile(r"\A\s*(?:[-*•]|\d{1,3}[.)]) ")
_CODE = re.compile(r"\A(?:\s{4}|\t|\s*(?:#|//|\||>|(?:return|import|from|def|print|assert)\b))")


def stops_short(text: str, thought: str = "") -> bool:
    """Whether the text is cut off. `thought`, the reasoning before it, adds to its length."""
    text = text.strip()
    if text.endswith(REST_UNSAVED):
        return False
    if text.startswith("<think"):
        thought, closed, said = text.rpartition("</think>")
        if not closed and "</thinking>" not in text:
            return not _states_answer_at_end(text)
        text = said.lstrip() or text
    if "```" in text and _is_in_fence(text):
        return not _is_balanced_data(text.rpartition("```")[2])
    if text.endswith(("}", "]", ")")) or _CLOSED.search(text[-6:]):
        return False
    if text.startswith(('{"', "{\n", "[{")):
        return _unclosed(text) > 0
    before, _, line = text[-_TAIL:].rpartition("\n")
    if _CODE.match(line):
        return False
    if _leaves_open(line) or _HALF_A_MARKER.search(line[-40:]):
        return True
    if len(thought) >= _LONG_REPLY and not before and _FIRST_SENTENCE.fullmatch(line):
        return not _STATES_ANSWER.search(line)
    return _ends_mid_sentence(line, before.rstrip(), len(thought) + len(text))


def _states_answer_at_end(text: str) -> bool:
    """Whether a model that forgot to close its thinking still finished."""
    return text.endswith("</answer>") or ("\\boxed{" in text[-80:] and _unclosed(text[-80:]) <= 0)


def _is_in_fence(text: str) -> bool:
    """Whether the text ends inside a code fence.

    A bare fence may close one that the prompt opened, so it must be introduced to count.
    """
    at = text.rfind("```")
    if at and text[at - 1] not in "\n ":
        return False
    if _OPENING_FENCE.match(text, at):
        return True
    is_introduced = text[max(0, at - 20) : at].rstrip().endswith(":")
    return is_introduced and text.startswith("```\n", at) and text.count("```") % 2 == 1


def _is_balanced_data(body: str) -> bool:
    return body.endswith(("}", "]")) and _unclosed(body) == 0


def _unclosed(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def _leaves_open(line: str) -> bool:
    """Whether the line opens a box, formula or bracket that it does not close."""
    is_marked = "\\boxed{" in line or len(line) > 25 or line.lstrip().startswith(("\\[", "\\("))
    return is_marked and _unclosed(line[-200:].replace(":(", "")) > 0


def _ends_mid_sentence(line: str, before: str, length: int) -> bool:
    *earlier, sentence = _SENTENCE_BREAK.split(_BULLET.sub("", line))
    is_prose = _PROSE.search(sentence) is not None
    # A writer who ends other sentences with a stop would have ended this one so.
    uses_stops = bool(earlier) or before.endswith((".", "!", "?"))
    if _DANGLING.search(line[-20:]):
        return is_prose or uses_stops or length >= _LONG_REPLY
    is_item = _BULLET.match(line) is not None
    if is_item and not earlier:
        uses_stops = uses_stops and _BULLET.match(before.rpartition("\n")[2]) is not None
    if not uses_stops or _STATES_ANSWER.search(sentence.replace(":", "") if is_item else sentence):
        return False
    if _LIKELY_DANGLING.search(line[-20:]):
        return True
    word = sentence.rpartition(" ")[2]
    is_in_flow = bool(earlier) or (is_item and is_prose)
    return length >= _LONG_REPLY and is_in_flow and word.isalpha() and word.islower()
