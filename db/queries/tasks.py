"""Tasks: their figures over all that is selected, and the questions of those named by a hash."""

import re
from collections.abc import Iterable
from os.path import commonprefix

from msgspec import Struct

from ..filters.syntax import Filter
from ..filters.task_lists import unmatched
from ..store.rows import is_hash
from ..store.store import Store
from ..store.terms import IS_PASSED, PASS_RATE
from .selection import Query, Selection, Slice, natural_order

Questions = dict[str, str]
"""How each task's question starts, by the hash that names the task."""

_SHOWN_CHARACTERS = 200
_SHORTEST_TEMPLATE = 24
_UP_TO_LAST_BREAK = re.compile(r".*(?:[.:?!>]\s|\n)", re.DOTALL)
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


class TaskFigures(Struct):
    env: str | None
    task: str
    category: str | None
    rollouts: int
    passed: int
    pass_rate: float | None
    """The share that passed, of those with a score or a verdict."""
    mean_score: float | None


def task_figures(store: Store, selection: Selection) -> list[TaskFigures]:
    query = Query(store)
    rows = query.rows(
        f"""SELECT env, task, min(category), count(*), count(*) FILTER ({IS_PASSED}),
                   {PASS_RATE}, avg(score)
            {query.source(selection)} GROUP BY env, task"""
    )
    found = [TaskFigures(*row) for row in rows]
    return sorted(found, key=lambda it: natural_order((it.env, it.task)))


def bare_names(tasks: Iterable[TaskFigures]) -> list[str]:
    """Each name once and on one line, as `tasks:FILE` reads them."""
    return list(dict.fromkeys(" ".join(it.task.split()) for it in tasks))


def unknown_tasks(store: Store, filter: Filter) -> dict[str, list[str]]:
    """For each `tasks:FILE` of the filter, the names in it that no task has, if there are any."""
    query = Query(store)
    found = {
        term.text: [name for (name,) in query.rows(unmatched(term.listed, query.bind))]
        for term in filter.terms
        if term.listed
    }
    return {text: names for text, names in found.items() if names}


def questions_of(store: Store, tasks: Iterable[str]) -> Questions:
    """How the questions start, past the instructions with which all of their env's begin."""
    hashes = list(filter(is_hash, set(tasks)))
    if not hashes:
        return {}
    query, templates = Query(store), store.remembered("templates", lambda: _templates(store))
    rows = query.rows(
        f"""SELECT task, env, min(question) FROM rollout_data
            WHERE {query.among("task", hashes)} AND question IS NOT NULL
            GROUP BY ALL ORDER BY 2 DESC"""
    )
    return {
        task: question[templates.get(env, 0) :].lstrip()[:_SHOWN_CHARACTERS]
        for task, env, question in rows
    }


def questions_in(store: Store, slices: Iterable[Slice]) -> Questions:
    return questions_of(store, (task for it in slices if (task := dict(it).get("task"))))


def _templates(store: Store) -> dict[str | None, int]:
    """For each env, how many characters its questions open with alike: whole sentences, or
    whole words where that would leave a long run of the same ones."""
    lengths: dict[str | None, int] = {}
    for env, first, last in store.rows(
        "SELECT env, min(question), max(question) FROM rollout_data GROUP BY env "
        "HAVING min(question) <> max(question)"
    ):
        shared = commonprefix([first, last])
        for ending in (_UP_TO_LAST_BREAK, _UP_TO_LAST_SPACE):
            if (found := ending.match(shared)) and len(shared) >= _SHORTEST_TEMPLATE:
                lengths[env] = found.end()
                if len(shared) - found.end() < _SHORTEST_TEMPLATE:
                    break
    return lengths
