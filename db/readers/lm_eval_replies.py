"""What the model gave for one lm-evaluation-harness document: a text, or a choice."""

import math
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ..jsontext import decode_or
from ..rollout import Check, Message, Rollout
from .messages import turns_in
from .values import as_dict, as_list, as_number, as_text, dig

_NOTHING_EXTRACTED = "[invalid]"
_FINAL_ANSWER = "\n#### "
_LONGEST_EXTRACT = 200


@dataclass
class ModelOutput:
    prompt: list[Message]
    target: Any

    def fill(self, rollout: Rollout, metric: str, score: float | None) -> None:
        """Give the rollout its transcript, and the answer that the metric judged."""
        raise NotImplementedError

    def explanation(self, metric: str) -> str | None:
        return None


@dataclass
class Generation(ModelOutput):
    texts: list[str]
    extracted: str

    def fill(self, rollout: Rollout, metric: str, score: float | None) -> None:
        rollout.messages = self.prompt + [Message("assistant", text) for text in self.texts]
        rollout.expected = target = as_text(self.target)
        if target and _FINAL_ANSWER in target:
            rollout.expected = target.rpartition(_FINAL_ANSWER)[2].strip()
            rollout.metadata["worked_solution"] = target
        if self.texts[-1:] != [self.extracted]:
            rollout.answer = "" if self.extracted == _NOTHING_EXTRACTED else self.extracted

    def explanation(self, metric: str) -> str | None:
        if self.extracted == _NOTHING_EXTRACTED:
            return "The filter extracted no answer."
        if self.extracted in self.texts or len(self.extracted) > _LONGEST_EXTRACT:
            return None
        return f"Extracted: {self.extracted}"


@dataclass
class _Continuation(ModelOutput):
    """One given text, which passes if the model would have written it."""

    likelihood: float
    is_greedy: bool

    def fill(self, rollout: Rollout, metric: str, score: float | None) -> None:
        found = f"{'' if self.is_greedy else 'not '}the likeliest continuation"
        measured = f"[log-likelihood {self.likelihood:g}]"
        rollout.messages = [*self.prompt, Message("assistant", measured)]
        rollout.checks = [Check("continuation", as_text(self.target), found, self.is_greedy)]


@dataclass
class ChosenOutput(ModelOutput):
    choices: list[str]
    likelihoods: list[float]

    def fill(self, rollout: Rollout, metric: str, score: float | None) -> None:
        picked = self.picked(metric)
        rollout.messages = [*self.prompt, Message("assistant", picked)]
        readings = self._target_readings()
        if metric in ("acc", "acc_norm", "exact_match") and score is not None:
            if score not in (0, 1):
                return  # a share of probability, over several right choices
            if not readings and (score or len(self.choices) == 2):
                readings = [[choice] for choice in self.choices]
            readings.sort(key=lambda right: (picked in right) != bool(score))
        if readings:
            rollout.expected = readings[0] if len(readings[0]) > 1 else readings[0][0]

    def explanation(self, metric: str) -> str | None:
        if metric == "acc_norm":
            return f"Likeliest for its length: {self.picked(metric)}"
        if metric != "acc":
            return None
        pairs = zip(self.likelihoods, self.choices, strict=True)
        return "Log-likelihoods:\n" + "\n".join(f"{value:g}  {text}" for value, text in pairs)

    def picked(self, metric: str) -> str:
        def merit(at: int) -> float:
            length = len(self.choices[at]) if metric == "acc_norm" else 1
            return self.likelihoods[at] / length if length else -math.inf

        return self.choices[max(range(len(self.choices)), key=merit)]

    def _target_readings(self) -> list[list[str]]:
        """The right choices, if the target is their index and if it is the text itself."""
        value = decode_or(self.target, self.target)
        indexes = value if isinstance(value, list) else [value]
        readings = []
        if indexes and all(type(at) is int and 0 <= at < len(self.choices) for at in indexes):
            readings.append([self.choices[at] for at in indexes])
        text = (as_text(self.target) or "").strip()
        return readings + [[choice] for choice in self.choices if choice.strip() == text][:1]


def reply_in(line: dict[str, Any]) -> ModelOutput:
    written, target = line.get("arguments"), line.get("target")
    requests = [
        list(request.values()) if isinstance(request, dict) else as_list(request)
        for request in as_list(written) or as_dict(written).values()
    ]
    contexts = [_only(dig(request, 0)) for request in requests]
    prompt = turns_in(dig(contexts, 0), "user")
    results = as_list(line["filtered_resps"])
    if not (results and len(results) == len(requests) and all(map(_is_likelihood, results))):
        texts = [as_text(text) or "" for text in as_list(dig(line, "resps", 0))]
        return Generation(prompt, target, texts, _only(results[0] if results else None))
    likelihoods = [_likelihood(result[0]) for result in results]
    if len(results) == 1:
        return _Continuation(prompt, target, likelihoods[0], str(results[0][1]) == "True")
    # acc_mutual_info asks about each choice a second time, with no context.
    count = len(contexts) - (contexts.count("") if contexts[0] else 0)
    choices = [_only(dig(request, 1)).removeprefix(" ") for request in requests[:count]]
    if len(set(choices)) == 1 and len(set(contexts[:count])) > 1:
        # The choices differ in their context, and share the continuation.
        lines = zip(*(text.split("\n") for text in contexts[:count]), strict=False)
        shared = "\n".join(same[0] for same in takewhile(lambda it: len(set(it)) == 1, lines))
        prompt = turns_in(shared.rstrip(), "user")
        choices = [f"{text[len(shared) :].lstrip()} {choices[0]}" for text in contexts[:count]]
    return ChosenOutput(prompt, target, choices, likelihoods[:count])


def _only(value: Any) -> str:
    return as_text(value[0] if isinstance(value, list) and len(value) == 1 else value) or ""


def _is_likelihood(result: Any) -> bool:
    return isinstance(result, list) and len(result) == 2 and str(result[1]) in ("True", "False")


def _likelihood(written: Any) -> float:
    number = as_number(written)
    return -math.inf if number is None else number
