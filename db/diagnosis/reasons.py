"""Why a rollout failed, in the words of its own row."""

import re
from functools import lru_cache

from ..rollout import SCORE_FROM, Component, Rollout
from .equality import brief
from .given_answer import last_reply
from .sentences import gist_of_error, gist_of_explanation

# A bare `reasoning` is the model's own, and a bare `explanation` often the data set's.
_KEYS = (
    re.compile(r"(fail|failure|failed)?(reason|reasons)"),
    re.compile(
        r"(llm)?(judge|grader|grading|grade|eval|evaluation|evaluator|llm|score|verdict)"
        r"(reason|reasoning|explanation|rationale|justification|feedback|comment)|feedback"
        r"|evalresultfeedback|comments?|critique|rationale|justification"
    ),
    re.compile(r"result|failure(s|mode|type)?|(validation)?(errors|issues?)|err(or)?type"),
    re.compile(r"(exec|execution|run|test)error|traceback|stderr"),
)
_VERDICT = re.compile(r"(failed|fail|false|incorrect|wrong)\b[\s:.-]*", re.IGNORECASE)
_EMPTY = ("", "none", "null", "nan", "n/a", "unset", "unknown", "ok", "true", "pass", "passed")


def deciding_components(rollout: Rollout) -> list[Component]:
    name = rollout.metadata.get(SCORE_FROM)
    return [it for it in rollout.components if name in (None, it.name)]


def own_reason(rollout: Rollout) -> str:
    said = [(key, rollout.metadata[key]) for key in _keys_among(tuple(rollout.metadata))]
    if SCORE_FROM in rollout.metadata:
        said[:0] = [(it.name, it.explanation) for it in deciding_components(rollout)]
    for key, value in said:
        if isinstance(value, list) and all(isinstance(it, str) for it in value):
            value = "; ".join(value)
        if not isinstance(value, str):
            continue
        text = value.strip()
        if (verdict := _VERDICT.match(text)) and (":" in verdict[0] or verdict[0] == text):
            text = text[verdict.end() :]
        if text.casefold() in _EMPTY or not any(map(str.isalpha, text)):
            continue
        if text.startswith("Traceback"):
            return gist_of_error(text)
        if gist := gist_of_explanation(text, last_reply(rollout.messages).text):
            return gist if " " in gist or not gist.isascii() else f"{brief(key)}: {gist}"
    return ""


@lru_cache(maxsize=256)
def _keys_among(keys: tuple[str, ...]) -> list[str]:
    names = {key: re.sub(r"[\W_]", "", key).casefold() for key in keys}
    return [key for pattern in _KEYS for key, name in names.items() if pattern.fullmatch(name)]
