"""Gathering what was found in each source into the findings of the whole."""

from pathlib import Path

from ..findings import Findings, Problem, Rulebook
from ..jsontext import without_surrogates
from .manifest import Manifest
from .request import RULES_FILE, read_rules


def gather_findings(manifest: Manifest) -> Findings:
    findings = Findings()
    findings.problems += [
        Problem(without_surrogates(path), reason) for path, reason in manifest.unreadable.items()
    ]
    envs_by_rules: dict[str, set[str | None]] = {}
    for file, state in manifest.sources.items():
        findings.problems += state.problems
        findings.headlines += state.headlines
        if state.unfinished_line:
            findings.problems.append(state.unfinished_line)
        if state.unknown:
            findings.unknown.append(Problem(without_surrogates(file), state.unknown))
        for env, text in state.rules:
            envs_by_rules.setdefault(text, set()).add(env)
    # A rules file covers the results in and below its folder. The nearest comes last, and wins.
    for book in sorted((file for file in manifest.sources if _is_rules(file)), key=len):
        folder = book.removesuffix(RULES_FILE)
        below = [state for file, state in manifest.sources.items() if file.startswith(folder)]
        try:
            envs = envs_by_rules.setdefault(read_rules(Path(book)), set())
            envs.update(env for state in below for env in state.envs)
        except OSError as error:
            findings.problems.append(Problem(without_surrogates(book), str(error.strerror)))
    findings.rulebooks = [
        Rulebook(text, tuple(sorted(envs, key=str))) for text, envs in envs_by_rules.items()
    ]
    return findings


def _is_rules(file: str) -> bool:
    return file.endswith(f"/{RULES_FILE}")
