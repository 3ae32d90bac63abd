"""Whether a sentence stands by some of its words, or denies, doubts or merely lists them."""

import re

from .question_text import QuestionText

_WORDS_OF_A_DESCRIPTION = 12
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|\([^()]*\)")
_CLAUSE_END = re.compile(
    r"[;:—]|\bbut\b|\bhowever\b|, (?:and|it|he|she|they|which|who|the answer)\b|而是"
)
_DENIAL = re.compile(
    r"\b(?:not(?! only)|no(?![,.]| \d)|never|neither|nor|cannot|unable|unlike|than|except"
    r"|without|alongside"
    r"|instead of|rul\w+ out|exclud\w+|eliminat\w+|reject\w*|unlikely|doubt|fail(?:s|ed)? to"
    r"|whether|if|suppose|might|maybe|perhaps|possibly|(?:could|may)(?: also)? be|tempting|either"
    r"|unsure|unclear|mistakenly|wrongly|incorrectly|at (?:least|most)|far from"
    r"|(?:often|commonly|sometimes|widely|once|many|some|people) (?:\w+ )?"
    r"(?:thought|think|believed?|assumed?|mistaken?|confused?|say|guess))\b ?\w*"
    r"|n['’]t\b ?\w*|不|没|并非|可能"
)
_GUESSES = re.compile(
    r"\b(?:misconception|myth that|candidates|possibilities|possible answers|guesses|options)\b"
    r"|^\W*(?:although|though|while|whereas|despite)\b[^,]*$"
    r"|, (?:although|though|while|whereas|which is (?:near|close|\w+ of)) "
)
_RETRACTION = re.compile(
    r"\W{0,3}(?:\w+ )?(?:(?:is|was|are|were|does|did|would|can|could|has) ?(?:not|n['’]t|never)\b"
    r"|(?:is|was|would be) (?:\w+ ){0,2}(?:wrong|incorrect|false|unlikely|ruled out|misconception)"
    r"|(?:is|was) (?:often|commonly|sometimes) (?:thought|believed|assumed|mistaken|confused)"
    r"|(?:might|may|could) (?:be|seem))|[^?]*\?\W*$|不是|ではな"
    r"|.*\b(?:but|however)\b(?:.{0,40}\b(?:actual|really|in fact|not?\b|correct|answer|think|true)"
    r"|,? (?:[\w'’]+ ){1,4}(?:is|was)\b|,? it['’]s\b)"
)
_OR_AFTER = re.compile(
    r"(?:[^,.;:()]{0,20}+,){0,8}(?: ?[\w\"”'*]{1,20}+)? ?\(?(?:\bor\b|或|还是)|[\"'*]* ?[/|] ?\w"
)
_OR_BEFORE = re.compile(r"(?:\bor|或者?|还是|\w ?[/|]) ?(?:\w+ )?[\"“'*]*$")


def is_asserted(sentence: str, start: int, end: int, question: QuestionText) -> bool:
    before, after = sentence[:start].lower(), sentence[end:].lower()
    if before.count('"') % 2 == 0:
        after = _QUOTED.sub("_", after)
    before = _QUOTED.sub("_", before)
    clause = _CLAUSE_END.split(before)[-1]
    cues = _DENIAL.findall(clause) + _GUESSES.findall(before.rpartition(" but ")[2])
    if any(cue not in question.asking for cue in cues):
        return False
    retraction = _RETRACTION.match(after)
    if retraction and not (retraction[0].endswith(" not") and retraction[0] in question.asking):
        return False
    if sentence[start:end].islower() and sentence.count(" ") >= _WORDS_OF_A_DESCRIPTION:
        return True  # `or` then joins two words for one thing
    has_or = any(sign in before or sign in after for sign in ("or ", "/", "|", "或", "还是"))
    return not (has_or and (_OR_AFTER.match(after) or _OR_BEFORE.search(clause[-40:])))
