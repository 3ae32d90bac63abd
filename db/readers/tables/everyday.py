"""The names that people's own scripts give to our keys.

Those of `names.py` hold for any record. These are looser, so a column's values must fit them too.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from ..values import as_number
from .names import OTHER_NAMES, folded
from .numbers import is_blank, verdict_of
from .paths import Columns

_WRITER = "(model|llm|agent|assistant|ai|bot|rag|system|actual|generated|predicted|student)"
TRUE = "(true|gold|golden|ideal|reference|ref|expected|correct|target|gt|groundtruth|standard)"
MODEL_FAMILY = (
    r"(?<![a-z])(gpt|claude|sonnet|opus|haiku|gemini|gemma|llama|mi[sx]tral|qwen|deepseek|phi|grok"
    r"|o[134](?![a-z\d])|kimi|glm|olmo)"
)
_TIME = (
    "(total|response|inference|generation|elapsed|wall|execution|run|e2e)?"
    "(latency|latencia|duration|time|elapsed)(taken)?"
)
_EXCERPT = "preview|snippet|snip|excerpt"
_PATTERNS = {
    "task": (
        "(task|example|problem|question|instance|sample|doc|item|case|test|testcase|prompt|query"
        "|q|eval|scenario|data|custom|unique|row)(id|idx|index|no|num|number)",
        "idx|index|uid|uuid|testcase|(test|case|scenario|problem)name|taskinstanceid",
    ),
    "model": ("llm|llm(model|name)|model(path|nameorpath|used)",),
    "prompt": (
        "user(input|query|question|prompt|message)|(question|query|prompt|input|problem)text",
        "(test|input|original|nl)(question|query|prompt|input)|problemstatement",
        "inputs|q|pregunta|pergunta|frage|问题|(question|query|prompt)(preview|snippet)",
        f"(?!sys|judge|eval|grad|is|has|num|{TRUE}|{_WRITER}).+(prompt|question)",
    ),
    "expected": (
        f"{TRUE}(answer|output|response|text|result|value|solution|completion|truth)s?",
        f"{TRUE}s?|answer(gold|gt|key|true)|ytrue|truth",
        f"{TRUE}(label|sql|class|choice|option|letter)s?",
    ),
    "answer": (
        "(predicted|pred|parsed|extracted|model)(answer|label|value|choice|option|letter|class)",
        "(predicted|pred|generated)sql|actual|got|ypred|predict|answer(choice|pred|predicted)",
    ),
    "completion": (
        f"{_WRITER}(output|response|answer|reply|text|completion|generation)|generated",
        f"(raw|full|final){_WRITER}?(output|response|answer|completion|generation)",
        f"(answer|response|output){_WRITER}|(response|output|answer)text|candidate(answer)?|raw",
        "reply|outputs|(generated|model)(code|solution|summary)|respuesta|resposta|antwort|回答",
        f"{_WRITER}?(response|reply|answer|output)({_EXCERPT})",
        "code",
        f"(?!judge|eval|grad|is|has|num|user|human|wrong|sugg|{TRUE}).+(answer|response)",
    ),
    "latency_s": (f"{_TIME}(in)?(s|sec|secs|seconds|ms|millis|milliseconds)|seconds",),
    "cost_usd": ("(total|estimated)?cost(usd|dollars)|usd",),
    "input_tokens": ("tokensin(put)?|(num|n)(input|prompt)tokens",),
    "output_tokens": ("tokensout(put)?|(num|n)?(output|completion|generated|response)tokens",),
}  # fmt: skip
_NAMES = {
    ours: [re.compile(it) for it in ("|".join(map(folded, (ours, *OTHER_NAMES[ours]))), *more)]
    for ours, more in _PATTERNS.items()
}
_MEASURES = ("latency_s", "cost_usd", "input_tokens", "output_tokens")
_OF_THE_TRUTH = re.compile(f"{TRUE}(outputs?)?")
_OF_THE_REPLY = re.compile(f"{_WRITER}?(outputs?|response|result)|prediction")
_OF_THE_TASK = re.compile("inputs?|test|(test)?case|example|sample|item|doc|data|row|vars|problem")
_OF_THE_CALL = re.compile("(token)?usage|metrics|timings?|stats")
_OF_THE_RUN = re.compile("(input|run|completion|generation|model)?(config|params|metadata)|request")
_REPLY = re.compile("answer|output|response|text|content|result")
_MILLISECONDS = re.compile(".*(?<!ite)(ms|millis|milliseconds)")
_FIGURE = re.compile(r"[-$]?[\d.,'’\s]+(e[-+]?\d+)?")
_PAIRED = re.compile(f"{TRUE}(.+)")
_LOOSE_TASK = re.compile(r".*id|name|case|test|scenario|title|file(name|path)?|image(path)?|text")
_NO_TASK = re.compile(r".*(model|run|experiment|session|user|trace|request|job|config|val|pa).*id")


def everyday_names(columns: Columns, known: Collection[str], used: set[str]) -> dict[str, str]:
    """The path for each of our keys that is not yet known. `used` has the paths that are."""
    lacking = _NAMES.keys() - known
    if "messages" in known:
        lacking -= {"prompt", "completion"}
    best: dict[str, tuple[tuple[int, int], str]] = {}
    for path, values in columns.items():
        meaning = None if path in used else _meaning(path)
        is_free = meaning and meaning[0] in lacking and not _are_verdicts(path, columns)
        if meaning and is_free and _fit(meaning[0], values):
            ours, rank = meaning
            if ours not in best or rank < best[ours][0]:
                best[ours] = rank, path
    found = {ours: path for ours, (_, path) in best.items()}
    if "expected" in lacking - found.keys():
        if actual := _actual_beside_predicted(columns):
            found = {ours: path for ours, path in found.items() if path not in actual.values()}
            found |= {ours: path for ours, path in actual.items() if ours not in known}
        else:
            found |= _expected_beside_answer(columns, {*known, *found}, used)
    return found


def prediction_in(columns: Collection[str]) -> str | None:
    """A column that is surely the model's answer, as one named `answer` need not be."""
    return next(
        (it for it in columns if it != "answer" and "." not in it and meaning_of(it) == "answer"),
        None,
    )


def loose_task_in(columns: Columns, rows: int, beside: list[str]) -> str | None:
    """A column that tells the rows apart, with those beside it, and whose name says so."""
    others = [list(map(str, columns[it])) for it in beside if len(columns.get(it, ())) == rows]
    for path, values in columns.items():
        name = folded(path)
        is_likely = "." not in path and _LOOSE_TASK.fullmatch(name) and not _NO_TASK.fullmatch(name)
        is_likely = is_likely and _fit("task", values)
        if is_likely and len(set(zip(values, *others, strict=False))) == rows:
            return path
    return None


def meaning_of(key: str) -> str | None:
    """Our key for one of theirs, by its name alone."""
    return (_meaning(key) or (None,))[0]


def is_in_milliseconds(path: str) -> bool:
    return bool(_MILLISECONDS.fullmatch(folded(path)))


def is_an_excerpt(path: str) -> bool:
    return bool(re.search(f"({_EXCERPT})$", folded(path)))


@lru_cache(maxsize=4096)
def _meaning(path: str) -> tuple[str, tuple[int, int]] | None:
    """Our key for a path, and a rank: the lower, the surer."""
    *parents, name = map(folded, path.split("."))
    named = (
        (ours, rank)
        for ours, patterns in _NAMES.items()
        for rank, pattern in enumerate(patterns)
        if pattern.fullmatch(name)
    )
    ours, rank = next(named, (None, len(_NAMES)))
    if ours == "model" and parents and parents[0] not in ("metadata", "meta"):
        return (ours, (len(parents), rank)) if all(map(_OF_THE_RUN.fullmatch, parents)) else None
    if len(parents) == 1:
        ours = _meaning_within(parents[0], name, ours)
    return (ours, (len(parents), rank)) if ours and len(parents) <= 1 else None


def _meaning_within(parent: str, name: str, ours: str | None) -> str | None:
    """Our key for a name inside an object. Few objects count, as a judge has a prompt too."""
    if _OF_THE_TRUTH.fullmatch(parent):
        return "expected" if ours == "expected" or _REPLY.fullmatch(name) else None
    if _OF_THE_REPLY.fullmatch(parent):
        return "completion" if _REPLY.fullmatch(name) else ours if ours != "model" else None
    if _OF_THE_TASK.fullmatch(parent):
        if name in ("task", "text"):
            return "prompt"
        return "expected" if name == "answer" else ours if ours != "model" else None
    return ours if ours in _MEASURES and _OF_THE_CALL.fullmatch(parent) else None


def _fit(ours: str, values: list[Any]) -> bool:
    if ours in _MEASURES:
        return all(_FIGURE.fullmatch(str(it).strip()) or is_blank(it) for it in values)
    if ours in ("task", "model"):
        return all(type(it) in (str, int, float) for it in values)
    if ours in ("prompt", "completion"):
        return all(isinstance(it, str) or (ours == "prompt" and _is_chat(it)) for it in values)
    return True


def _is_chat(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(it, dict) and "role" in it for it in value)


def _actual_beside_predicted(columns: Columns) -> dict[str, str]:
    """The mapping for `actual_x` beside `predicted_x`, where the actual value is the truth."""
    names = {folded(path): path for path in columns if "." not in path}
    pairs = (
        {"expected": path, "answer": names[predicted]}
        for name, path in names.items()
        if name.startswith("actual")
        for word in ("predicted", "prediction", "pred")
        if (predicted := word + name.removeprefix("actual")) in names
    )
    return next(pairs, {})


def _expected_beside_answer(columns: Columns, has: set[str], used: set[str]) -> dict[str, str]:
    """The mapping for a `label` beside a prediction, or for one `expected_x` and `actual_x`."""
    free = {folded(path): path for path in columns if "." not in path and path not in used}
    if "answer" in has:
        return {"expected": free["label"]} if "label" in free and prediction_in(columns) else {}
    pairs = [
        {"expected": path, "answer": free[given + found[2]]}
        for name, path in free.items()
        if (found := _PAIRED.fullmatch(name))
        for given in ("actual", "predicted", "pred", "generated", "got")
        if given + found[2] in free
    ]
    return pairs[0] if len(pairs) == 1 and "completion" not in has else {}


def _are_verdicts(path: str, columns: Columns) -> bool:
    """Whether a column is `correct` and holds verdicts. It may instead hold the right answer."""
    return folded(path) == "correct" and all(
        verdict_of(it) is not None or as_number(it) in (0, 1) for it in columns[path]
    )
