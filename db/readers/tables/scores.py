"""Which columns could be the score, by their values and by the words in their names."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

from ..values import as_number
from .numbers import fraction_in, is_blank, verdict_of
from .paths import Columns, words_in


class ScoreKind(IntEnum):
    """What a column's name says that it holds, the likeliest score first."""

    OVERALL = 0
    VERDICT = 1
    JUDGEMENT = 2
    METRIC = 3
    FLAG = 4
    """True or false, under a name that says nothing."""
    OTHER = 5
    """A number that says nothing, or one for which less is better. It is never taken unasked."""


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


_VERDICT = _any_of(
    r"correct correctness correctly correct[oa] pass passed passes passing resolved solved verdict "
    r"success successful succeeded 正确 是否正确 通过"
)
_JUDGEMENT = _any_of(
    "score reward judge judged judgement judgment grade graded rating accuracy acc accurate em "
    "match matched matches equivalent equal ok right hit result outcome won win contains found "
    "得分 分数 puntuacion puntaje nota evaluacion"
)
_METRIC = _any_of(
    r"f1 bleu\d? rouge\w? meteor chrf bertscore similarity cosine faithful\w* relevan\w+ precision "
    r"recall ndcg mrr rr grounded\w* coheren\w+ fluency helpful\w* completeness quality coverage "
    r"valid validation agree agreement overlap consisten\w+ factual\w* completed iou scores "
    r"adherence truthful\w* informative\w* clarity empathy safety"
)
_OF_A_JUDGE = _any_of(r"judge\w* llm gpt\d? grade[rd]? eval\w* answer rating human")
_OF_THE_WHOLE = _any_of(
    "overall global both all final total composite weighted aggregate combined average avg"
)
_ASIDE = _any_of(
    r"retriev\w+ sources? citations? tools? format\w* rout\w+ rerank\w* contexts? baseline base "
    r"keywords? syntax parsed? api http docs? chunks? pages? top before json schema any "
    r"compiled? meta\w* hit mrr rr ndcg"
)
_MECHANICAL = _any_of(r"pars(e|ed|ing) api http json gen generation call request diagnostics?")
_OF_RUNNING = _any_of("exec execution run retry")
_BY_LETTERS = _any_of(r"bleu\d? rouge\w? meteor chrf overlap")
_MEASURE = _any_of(
    "id idx index count num n len length tokens? time timestamp ms latenc(y|e|ia) duration "
    "seconds? secs? elapsed cost usd threshold max min weight temperature seed steps? epoch "
    "version size chars words year turns calls number attempts? possible rank "
    "truncated skipped cached usage"
)
_GIVEN = _any_of("expected expect expects should gold true gt ground reference target")
_LESS_IS_BETTER = _any_of(
    r"errors? err fail\w* hallucinat\w+ toxic\w* refus\w+ timeout timed incorrect wrong mismatch "
    r"loss wer cer ter perplexity ppl violations? leak\w* distance "
    r"penalty confidence difficulty risk bias miss missed missing invalid not unsupported prob "
    r"logprobs?"
)
_PLAIN = _any_of("is was scores? value metrics? eval evaluation results? report outputs? feedback")
_REASON = _any_of("reasons? reasoning explanation rationale justification comments? feedback")
_OF_AN_ANSWER = _any_of("label answer output response prediction choice")
_OF_MEANING = _any_of(r"exact semantic\w* execution ex fuzzy strict rewards grades task test")
_NUMBER = re.compile(r"[-+−]?[\d.,]+ ?%?")
_READABLE_SHARE = 0.6
_FEW_ROWS = 5
_LONGEST_VERDICT = 200


@dataclass(frozen=True)
class ScoreCandidate:
    path: str
    kind: ScoreKind
    is_verdict: bool
    """Whether its values are true and false, or 1 and 0."""
    values: tuple[float, ...]
    rank: tuple[float, ...]

    @property
    def varies(self) -> bool:
        return len(set(self.values)) > 1

    @property
    def is_whole(self) -> bool:
        """Whether the columns beside it may be its parts."""
        is_verdict = self.kind == ScoreKind.VERDICT and not is_qualified(self.path)
        return is_verdict or self.kind == ScoreKind.OVERALL


def candidates_in(columns: Columns, rows: int) -> list[ScoreCandidate]:
    """The columns that could be the score, the likeliest first.

    Names set the order, so that the files of one script get one score.
    """
    found = (_candidate(path, values, rows) for path, values in columns.items())
    return sorted(filter(None, found), key=lambda it: it.rank)


def likeliest(candidates: list[ScoreCandidate]) -> ScoreCandidate | None:
    usable = (
        it
        for it in candidates
        if it.kind < ScoreKind.FLAG or (it.kind == ScoreKind.FLAG and it.varies)
    )
    return next(usable, None)


def is_a_judges(candidate: ScoreCandidate) -> bool:
    """Whether it weighs the whole answer by its meaning, as an exact match does not."""
    words = words_in(candidate.path)
    return (
        candidate.rank[0] <= ScoreKind.JUDGEMENT
        and not _has(_ASIDE, words)
        and "exact" not in words
    )


def is_a_reason(key: str) -> bool:
    return bool(_REASON.fullmatch(key.casefold()))


def reason_beside(path: str, columns: Columns) -> str | None:
    """The column that explains a score: `judge_reasoning` for `judge_score`."""
    words = words_in(path)
    for other, values in columns.items():
        *stem, last = words_in(other) or ("",)
        is_kin = stem and tuple(stem) in (words, words[:-1])
        if is_kin and _REASON.fullmatch(last) and isinstance(values[0], str):
            return other
    return None


def reply_beside(path: str, columns: Columns) -> str | None:
    """The reply that a score is of, where a row has several: `rag_answer` for `rag_f1`."""
    stem = words_in(path)[:-1]
    replies = {(*stem, last) for last in ("answer", "output", "response")} if stem else ()
    found = (it for it in columns if words_in(it) in replies and isinstance(columns[it][0], str))
    return next(found, None)


def _candidate(path: str, values: list[Any], rows: int) -> ScoreCandidate | None:
    if isinstance(values[0], dict | list):
        return None
    values = [it for it in values if not is_blank(it)]
    read = [number for it in values if (number := _roughly(it)) is not None]
    is_a_summarys = len(values) == 1 and rows > _FEW_ROWS and any(0 < it < 1 for it in read)
    if not read or len(read) < _READABLE_SHARE * len(values) or is_a_summarys:
        return None
    is_truth = all(verdict_of(it) is not None or _roughly(it) is None for it in values)
    is_verdict = set(read) <= {0, 1}
    kind, is_aside = _by_name(path, is_truth)
    if kind is None:
        return None
    is_a_count = not is_verdict and all(it.is_integer() for it in read)
    if not is_truth and _OF_AN_ANSWER.fullmatch(words_in(path)[-1]):
        return None
    if (kind == ScoreKind.FLAG and not is_verdict) or (is_a_count and _counts(path)):
        kind = ScoreKind.OTHER
    elif kind == ScoreKind.FLAG and any(_is_a_grade(it) for it in values):
        kind = ScoreKind.JUDGEMENT
    is_sparse = 2 * len(values) < rows
    words = words_in(path)
    is_judges = _has(_OF_A_JUDGE, words) and (kind != ScoreKind.METRIC or words[0] != "answer")
    doubt = (1.5 if is_aside else 0.0) + (1.5 if is_sparse else 0.0)
    if _has(_BY_LETTERS, words):
        doubt += 0.25
    if kind == ScoreKind.VERDICT and "correctness" in words:  # as often a degree as a verdict
        doubt += 1
    if kind in (ScoreKind.VERDICT, ScoreKind.JUDGEMENT) and not is_judges and is_qualified(path):
        doubt += 0.25 if kind == ScoreKind.VERDICT else 1.1
    place = min(kind + doubt, max(kind, ScoreKind.METRIC + 0.5))
    rank = (place, not is_judges, path.count("."), not is_truth)
    return ScoreCandidate(path, kind, is_verdict, tuple(read), rank)


def is_qualified(path: str) -> bool:
    """Whether a name is of one aspect, as `style_score` and `exec_ok` do and `match` does not."""
    known = (_VERDICT, _JUDGEMENT, _PLAIN, _OF_AN_ANSWER, _OF_THE_WHOLE, _OF_MEANING)
    return not all(any(it.fullmatch(word) for it in known) for word in words_in(path))


def _roughly(value: Any) -> float | None:
    """A value as a number, well enough to judge its column by. `Numbers` does the real reading."""
    if isinstance(value, str):
        if len(value) > _LONGEST_VERDICT:
            return None
        if (verdict := verdict_of(value)) is not None:
            return float(verdict)
        if "/" in value:
            return fraction_in(value)
        if _NUMBER.fullmatch(value.strip()):
            return as_number(value.replace(",", ".").replace("−", "-").strip(" %"))
    return as_number(value)


def _is_a_grade(value: Any) -> bool:
    return isinstance(value, str) and value.casefold().startswith(("pass", "fail", "correct"))


@lru_cache(maxsize=4096)
def _counts(path: str) -> bool:
    """Whether whole numbers under this name are a tally or an answer, as in `tests_passed`."""
    words = words_in(path)
    return not any(
        _METRIC.fullmatch(it) or it.startswith(("correctness", "score", "reward", "rating", "acc"))
        or it.startswith(("grade", "judge", "得分", "分数", "punt", "nota"))
        for it in words
    )  # fmt: skip


@lru_cache(maxsize=4096)
def _by_name(path: str, is_truth: bool) -> tuple[ScoreKind | None, bool]:
    """A column's kind, and whether it is about a side of the answer such as its sources."""
    words = words_in(path)
    own = words_in(path.rpartition(".")[2])
    if all(map(_PLAIN.fullmatch, own)):  # in `faithfulness.score`, the object has the name
        own = words_in(".".join(path.split(".")[-2:]))
    is_aside = _has(_ASIDE, words)
    is_judging = is_truth and (_has(_VERDICT, own) or _has(_JUDGEMENT, own))
    if not own or (_has(_MEASURE, own) and not is_judging):
        return None, is_aside
    is_given = _GIVEN.fullmatch(words[0]) or _GIVEN.fullmatch(own[0])
    if _has(_LESS_IS_BETTER, words) or (is_given and own[-1] not in ("match", "found", "hit")):
        return ScoreKind.OTHER, is_aside
    if own[-1] in ("ok", "success", "successful", "valid"):
        if _has(_MECHANICAL, words):
            return ScoreKind.FLAG, True
        is_aside |= _has(_OF_RUNNING, words)
    telling = [it for it in own if not _PLAIN.fullmatch(it)]
    is_whole = "score" in own and all(map(_OF_THE_WHOLE.fullmatch, telling))
    is_nested_score = "." in path and (own == ("reward",) or (own[-1] == "score" and not telling))
    is_overall = telling[:1] == ["overall"] and set(telling[1:]) <= {"quality", "rating", "grade"}
    if (is_whole and telling) or is_overall or is_nested_score:
        return ScoreKind.OVERALL, is_aside
    if _has(_VERDICT, own):
        return ScoreKind.VERDICT, is_aside
    if _has(_METRIC, telling):
        return ScoreKind.METRIC, is_aside
    if _has(_JUDGEMENT, own):
        return ScoreKind.JUDGEMENT, is_aside
    is_among_scores = _has(_JUDGEMENT, words[:1]) and words[0] != "result"
    return ScoreKind.METRIC if is_among_scores or _has(_METRIC, words) else ScoreKind.FLAG, is_aside


def _has(pattern: re.Pattern[str], words: tuple[str, ...] | list[str]) -> bool:
    return any(map(pattern.fullmatch, words))
