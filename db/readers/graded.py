"""What benchmark harnesses have in common: metrics by name, IFEval's verdicts, and code tasks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..rollout import Check, Component, Rollout
from .source import Source
from .values import as_dict, as_list, as_name, as_number, dig

BY_INSTRUCTION = ("inst_level_strict_acc", "inst_level_loose_acc")
_BY_PROMPT = "prompt_level_strict_acc"
_PREFERRED = (_BY_PROMPT, "acc", "extractive_match", "exact_match", "em")
_TESTS = re.compile(r"^[ \t]*(assert\b|def check\()", re.MULTILINE)


def main_metric(names: Iterable[str]) -> str | None:
    names = list(names)
    return next((name for name in (*_PREFERRED, *names) if name in names), None)


def components_in(metrics: Any) -> list[Component]:
    """A component for each metric with a number. Corpus metrics give a sample none."""
    numbers = ((name, as_number(value)) for name, value in as_dict(metrics).items())
    return [Component(name, number) for name, number in numbers if number is not None]


def instructions_in(document: Any) -> list[Any]:
    return as_list(dig(document, "instruction_id_list") or dig(document, "instructions_id_list"))


def verdicts_in(metrics: Any, name: str) -> list[bool]:
    verdicts = [as_number(verdict) for verdict in as_list(dig(metrics, name))]
    return [bool(verdict) for verdict in verdicts] if set(verdicts) <= {0, 1} else []


def add_instructions(rollout: Rollout, document: Any, metrics: Any) -> None:
    """Give an IFEval rollout a check for each instruction, in place of an expected answer."""
    if not instructions_in(document):
        return
    rollout.expected, rollout.checks = None, instruction_checks(document, metrics)
    for metric in BY_INSTRUCTION:
        if verdicts := verdicts_in(metrics, metric):
            share = Component(f"{metric} per prompt", sum(verdicts) / len(verdicts))
            share.explanation = f"{sum(verdicts)} of {len(verdicts)} instructions followed."
            rollout.components = [*rollout.components, share]


def tell_of_instructions(source: Source, samples: list[Any]) -> None:
    """Report IFEval's share of instructions followed, which no mean over prompts gives."""
    figures: list[str] = []
    for metric in BY_INSTRUCTION:
        if verdicts := [it for metrics in samples for it in verdicts_in(metrics, metric)]:
            followed, count = sum(verdicts), len(verdicts)
            figures.append(f"{metric} is {followed / count:.1%} ({followed:,} of {count:,})")
    if figures:
        source.warn(f"the score counts prompts; counting instructions, {' and '.join(figures)}")


def instruction_checks(document: Any, metrics: Any) -> list[Check]:
    kinds = list(map(str, instructions_in(document)))
    strict, loose = (verdicts_in(metrics, metric) for metric in BY_INSTRUCTION)
    if len(strict) != len(kinds):
        return []
    checks: list[Check] = []
    for at, name in enumerate(numbered(kinds)):
        terms = _terms(dig(document, "kwargs", at))
        outcome = "followed only loosely" if dig(loose, at) else "not followed"
        check = Check(name, terms or "followed", "followed", strict[at], kinds[at])
        if not strict[at]:
            check.actual = outcome
            check.reason = f"{name} was {outcome}" + (f" ({terms})" if terms else "")
        checks.append(check)
    missed = [check for check in checks if not check.matches]
    if len(missed) > 1:
        missed[0].reason = f"{missed[0].reason}, nor {', '.join(it.name for it in missed[1:])}"
    return checks


def numbered(names: Iterable[str]) -> Iterator[str]:
    """The names, made distinct: a second `tone` becomes `tone #2`."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name + (f" #{seen[name]}" if seen[name] > 1 else "")


def _terms(arguments: Any) -> str:
    given = as_dict(arguments).items()
    return ", ".join(f"{name} {as_name(value)}" for name, value in given if value is not None)


def is_tests(target: Any) -> bool:
    return isinstance(target, str) and _TESTS.search(target) is not None


def judge_by_tests(rollout: Rollout) -> None:
    """Give a code task's rollout one check for its tests, in place of an expected answer."""
    rollout.expected = None
    if rollout.score is not None:
        has_passed = rollout.score >= 1
        check = Check("tests", "passed", "passed" if has_passed else "failed", has_passed)
        check.reason = None if has_passed else "tests failed; the harness does not record which"
        rollout.checks = [check]
