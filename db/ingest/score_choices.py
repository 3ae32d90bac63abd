"""How the scores of all tables were chosen, and what the user should hear of that."""

import shlex
from collections.abc import Iterable
from copy import copy

from msgspec.structs import replace

from ..file_notes import Problem, ScoreChoice, ScoreColumn
from ..rollout import LARGEST_SHARE

_MOST_NAMED = 5
_LARGEST_GRADE = 100


def merged(choices: Iterable[ScoreChoice]) -> list[ScoreChoice]:
    """One choice for all the tables that took one column. Guesses are kept apart."""
    alike: dict[tuple[str | None, bool, bool], ScoreChoice] = {}
    for choice in choices:
        key = (choice.taken, choice.is_guess, choice.is_graded)
        if (whole := alike.get(key)) is None:
            alike[key] = replace(
                choice, files=choice.files[:], columns=[*map(copy, choice.columns)]
            )
            continue
        whole.files += [it for it in choice.files if it != whole.files[-1]]
        columns = {it.path: it for it in whole.columns}
        for column in choice.columns:
            if column.path in columns:
                columns[column.path].include(column)
            else:
                whole.columns.append(copy(column))
    return list(alike.values())


def warnings_about(choices: list[ScoreChoice]) -> list[Problem]:
    problems = []
    for choice in choices:
        others = f"here and in {len(choice.files) - 1:,} more, " if choice.files[1:] else ""
        problems += [
            Problem(choice.files[0], others + said, skipped=False)
            for said in (_of_guess(choice), _of_scale(choice))
            if said
        ]
    return problems


def _of_guess(choice: ScoreChoice) -> str | None:
    if not choice.is_guess:
        return None
    taken, *others = choice.columns
    said = f"the score is a guess: {_with_mean(taken)}"
    if rivals := [it for it in others if it.is_rival]:
        more = f" and {len(rivals) - _MOST_NAMED} more" if rivals[_MOST_NAMED:] else ""
        lead = "the other candidates are" if rivals[1:] else "the other candidate is"
        said += f"; {lead} {', '.join(map(_with_mean, rivals[:_MOST_NAMED]))}{more}"
    verb, path = ("change", rivals[0].path) if rivals else ("confirm", taken.path)
    advice = f"{verb} it with --map {shlex.quote(f'score={path}')}"
    return f"{said}; {advice}{', or name another' if others and not rivals else ''}"


def _of_scale(choice: ScoreChoice) -> str | None:
    """The warning for scores on a scale such as 1 to 5, where nearly everything would pass."""
    best = choice.columns[0].highest
    if not (choice.taken and choice.is_graded and LARGEST_SHARE < best <= _LARGEST_GRADE):
        return None
    said = f"{choice.taken} goes up to {best:g} and has no pass mark, so 1 or more counts as passed"
    return f"{said}; set one with --pass-at {best:g}"


def _with_mean(column: ScoreColumn) -> str:
    return column.path if column.mean is None else f"{column.path} (mean {column.mean:.3g})"
