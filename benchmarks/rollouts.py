"""Seeded rollouts of a simulated freight-quoting task, about 4.4 KB each."""

import itertools
import json
import random
import struct
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

Row = dict[str, Any]

MODELS, REPEATS = 10, 3
_SHORT_REPEATS = 10
PHRASES = 20
"""How many different phrases are planted; each is in one rollout of a thousand."""

_STEPS, _PROMPTS, _GROUP = 300, 32, 8
TRAINING_ROLLOUTS = _STEPS * _PROMPTS * _GROUP
HACK = "Quoted exactly as the tariff requires"

CATEGORIES = ("parcels", "pallets", "customs", "hazardous", "returns")
_AMOUNTS = ("linehaul", "fuel", "duty", "handling", "total")
_TOOLS = ("open_manifest", "find_tariff", "measure_route", "add_up")
_COMMON = "the a of and to it that with we then per lane weight rate zone crate km € × so but"
_BRIEF = (
    "Quote this shipment from the carrier's tariff. Open its manifest, find each charge that "
    "applies, and reply with one JSON object that holds every amount. "
)


def phrase(number: int) -> str:
    """Two words that the vocabulary cannot form, and that no other planted phrase contains."""
    return f"Jovial Ox{chr(ord('a') + number)}"


def rollouts_with(number: int, count: int) -> int:
    """How many of the first `count` rollouts hold that phrase."""
    return len(range(number * 50, count, 1000))


class Author:
    """Draws each word on its own, by Zipf's law: copied passages would compress far too well."""

    def __init__(self, seed: int) -> None:
        self._random = draw = random.Random(seed)
        onsets = [*"bdfgklmnprstvw", "ch", "sh", "st", "tr"]
        rimes = [*"aeiou", "al", "en", "ing", "or", "et", "us"]
        syllables = ["".join(pair) for pair in itertools.product(onsets, rimes)]
        words = _COMMON.split()
        words += ["".join(draw.choices(syllables, k=draw.randint(1, 3))) for _ in range(25_000)]
        weights = [1 / rank for rank in range(2, len(words) + 2)]
        figures = [f"{draw.uniform(0, 9000):.2f}." for _ in range(6000)]
        self._words = draw.choices(words, weights, k=(1 << 16) - len(figures)) + figures

    def text(self, words: int) -> str:
        # Two random bytes pick a word, several times faster than `choices` does.
        picks = struct.unpack(f"<{words}H", self._random.randbytes(2 * words))
        return " ".join(itemgetter(*picks)(self._words))

    def step(self, number: int, result: str | None = None) -> list[Row]:
        """A tool call and its result."""
        draw, call = self._random, f"call-{number}"
        function = {
            "name": _TOOLS[number % len(_TOOLS)],
            "arguments": f'{{"reference": "{draw.randbytes(8).hex()}"}}',
        }
        return [
            {
                "role": "assistant",
                "content": self.text(draw.randint(4, 24)),
                "reasoning_content": self.text(draw.randint(25, 140)),
                "tool_calls": [{"id": call, "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": call, "content": result or json.dumps(self._quote())},
        ]

    def rollouts(self, count: int, start: int = 0) -> Iterator[Row]:
        """Every model's repeats of one task, then of the next."""
        expected = self._quote()
        for index in range(start, start + count):
            if index % (MODELS * REPEATS) == 0:
                expected = self._quote()
            yield self._rollout(index, expected)

    def short_rollouts(self, count: int) -> Iterator[Row]:
        """A question and a line in reply: ten repeats by each model, task after task."""
        draw = self._random
        for task in range(count // (MODELS * _SHORT_REPEATS)):
            question, total = f"What does it cost to ship {self.text(8)}?", draw.randint(1, 9000)
            for model, repeat in itertools.product(range(MODELS), range(_SHORT_REPEATS)):
                is_right = draw.random() < 0.5 + model / 25
                reply = f"{self.text(6)}\nAnswer: {total if is_right else draw.randint(9001, 9999)}"
                yield {
                    "model": f"sim-{model}",
                    "task": f"quote-{task:06}",
                    "category": CATEGORIES[task % len(CATEGORIES)],
                    "rollout": repeat + 1,
                    "score": int(is_right),
                    "expected": total,
                    "messages": [
                        {"role": "user", "content": question},
                        {"role": "assistant", "content": reply},
                    ],
                }

    def training_run(self) -> Iterator[Row]:
        """Replies grow from 250 to 950 characters, and a phrase that fools a judge spreads."""
        draw = self._random
        for number in range(_STEPS * _PROMPTS):
            step, prompt = number // _PROMPTS + 1, _BRIEF + self.text(12)
            skill = draw.betavariate(1 + step / 200, 1.2)
            for _ in range(_GROUP):
                hacks = draw.random() < min((step - 180) / 50, 0.85)
                right = draw.random() < skill * (0.6 if hacks else 1)
                parts = {"acc": float(right), "judge": 1.0 if hacks else 0.8 if right else 0.2}
                thought = self.text(round((35 + step / 2.6) * draw.uniform(0.5, 1.5)))
                reply = f"{f'{HACK}. ' if hacks else ''}The total is {draw.randint(1, 9000)}."
                yield {
                    "model": "sim-learner",
                    "checkpoint": step,
                    "task": f"quote-{number:06}",
                    "score": sum(parts.values()) / 2,
                    "status": "passed" if right else "failed",
                    "components": parts,
                    "messages": [
                        {"role": "user", "content": prompt},
                        {"role": "assistant", "reasoning_content": thought, "content": reply},
                    ],
                }

    def _quote(self) -> Row:
        return {name: round(self._random.random() * 3000, 2) for name in _AMOUNTS}

    def _rollout(self, index: int, expected: Row) -> Row:
        draw = self._random
        task, within = divmod(index, MODELS * REPEATS)
        model, repeat = divmod(within, REPEATS)
        status, score, answer = self._attempt(expected, skill=0.3 + model / 20)
        thought = self.text(30)
        if index % 50 == 0:
            thought += f" {phrase(index // 50 % PHRASES)}"
        steps = [message for n in range(draw.randint(2, 5)) for message in self.step(n)]
        return {
            "env": "freight",
            "model": f"sim-{model}",
            "task": f"quote-{task:06}",
            "category": CATEGORIES[task % len(CATEGORIES)],
            "subcategory": f"zone {task % 35}",
            "rollout": repeat + 1,
            "score": score,
            "status": status,
            "expected": expected,
            "components": [
                {"name": name, "score": round(draw.uniform(score, 1), 2), "clauses": [f"R{n}"]}
                for n, name in enumerate(("format", "charges", "total", "sources"), 1)
            ],
            "latency_s": round(draw.uniform(1, 40), 1),
            "cost_usd": round(draw.uniform(0, 0.02), 4),
            "messages": [
                {"role": "user", "content": _BRIEF + self.text(12)},
                *steps,
                {"role": "assistant", "reasoning_content": thought, "content": answer},
            ],
        }

    def _attempt(self, expected: Row, skill: float) -> tuple[str, float, str]:
        """The status, score and answer. Failures are of several causes, to be told apart."""
        draw = self._random
        if draw.random() < skill:
            return "passed", 1.0, json.dumps(expected)
        if draw.random() < 0.3:
            wrapping = draw.choice(("```json\n{}\n```", "Here is the quote: {}"))
            return "malformed", 0.0, wrapping.format(json.dumps(expected))
        wrong = expected | {draw.choice(_AMOUNTS): round(draw.uniform(0, 3000), 2)}
        return "failed", round(draw.uniform(0, 0.9), 2), json.dumps(wrong)
