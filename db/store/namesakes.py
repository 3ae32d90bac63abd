"""One name for two things: different questions under one task, different settings under one mode.

Which names collide depends on what is open together, so it is found by query and never stored.
"""

from collections.abc import Callable
from hashlib import blake2b

from msgspec import Struct
from msgspec.json import decode

from ..engine import literal
from .rows import RunSql
from .terms import TASK_KEY

_SERIES = "hash(env, model, mode, checkpoint)"
_ANSWERS_DIFFER = "min(other_name) <> max(other_name)"
_PROMPTS_DIFFER = "min(asked) <> max(asked)"
_LONGEST_SETTINGS = 60


class Namesakes(Struct):
    renamings: dict[str, str] = {}
    """SQL for the columns that must change."""
    remarks: list[str] = []
    """What was told apart, and what looks mixed but could not be."""

    def applied_to(self, query: str) -> str:
        changed = ", ".join(f"{sql} AS {name}" for name, sql in self.renamings.items())
        return f"SELECT * REPLACE ({changed}) FROM ({query})" if changed else query


def namesakes_in(run: RunSql, rows: str, keep: Callable[[str], str] = lambda sql: sql) -> Namesakes:
    """Find the tasks and modes whose one name stands for several things.

    `rows` names a table or view. `keep` may put a query's result in a table, and read that.
    """
    found = Namesakes()
    [(has_settings, has_questions)] = run(
        f"SELECT min(settings) <> max(settings), count(asked) + count(other_name) FROM {rows}"
    )
    if has_questions:
        _tell_tasks_apart(found, run, rows, keep)
    if has_settings:
        _tell_settings_apart(found, run, rows, keep)
    return found


def _tell_tasks_apart(found: Namesakes, run: RunSql, rows: str, keep: Callable[[str], str]) -> None:
    both = f"{_ANSWERS_DIFFER} AND {_PROMPTS_DIFFER}"
    suspects = f"""SELECT {TASK_KEY} AS key, ({both}) IS true AS is_split,
                          count(other_name) AS answers
                   FROM {rows} GROUP BY 1
                   HAVING {_ANSWERS_DIFFER} OR (count(other_name) = 0 AND {_PROMPTS_DIFFER})"""
    if not run(f"{suspects} LIMIT 1"):
        return
    # Prompts may differ between models or runs by design, but hardly among one run's repeats.
    kinds = f"""SELECT is_split, answers > 0, count(DISTINCT key), min(task) FROM (
                    SELECT key, is_split, answers, min(task) AS task
                    FROM {rows} JOIN ({suspects}) ON key = {TASK_KEY}
                    GROUP BY key, is_split, answers, {_SERIES}, run
                    HAVING answers > 0 OR {_PROMPTS_DIFFER})
                GROUP BY ALL ORDER BY ALL DESC"""
    for is_split, has_answers, count, example in run(kinds):
        tasks = f"task {example[:60]}" + (f" and {count - 1:,} more" if count > 1 else "")
        if is_split:
            split = keep(f"SELECT key FROM ({suspects}) WHERE is_split")
            found.renamings["task"] = (
                f"if({TASK_KEY} IN ({split}), coalesce(other_name, task), task)"
            )
            remark = "one name stood for different questions, so each is now named by its content"
        elif has_answers:
            remark = "the expected answer differs among its rollouts, which count as one task"
        else:
            remark = "the prompt differs among its repeats, which may be different questions"
        found.remarks.append(f"{tasks}: {remark}")


def _tell_settings_apart(
    found: Namesakes, run: RunSql, rows: str, keep: Callable[[str], str]
) -> None:
    mixed = f"""SELECT DISTINCT {_SERIES} FROM {rows} GROUP BY {_SERIES}, task
                HAVING min(settings) <> max(settings)"""
    lists = run(
        f"""SELECT DISTINCT list(DISTINCT settings ORDER BY settings) FROM {rows}
            WHERE settings IS NOT NULL AND {_SERIES} IN ({mixed}) GROUP BY {_SERIES}"""
    )
    settings = {text: decode(text, type=dict[str, str]) for (texts,) in lists for text in texts}
    differing = sorted(
        {
            name
            for (texts,) in lists
            for text in texts
            for name in settings[text]
            if len({settings[other].get(name) for other in texts}) > 1
        }
    )
    if not differing:
        return
    cases = " ".join(
        f"WHEN {literal(text)} THEN {literal(_written(values, differing))}"
        for text, values in settings.items()
    )
    longer = f"nullif(trim(concat_ws(' ', mode, CASE settings {cases} END)), '')"
    found.renamings["mode"] = f"if({_SERIES} IN ({keep(mixed)}), {longer}, mode)"
    found.remarks.append(
        f"runs of one model differ in {', '.join(differing)[:200]}, so they are no repeats; "
        "their mode says which is which"
    )


def _written(settings: dict[str, str], names: list[str]) -> str:
    text = " ".join(f"{name}={settings[name]}" for name in names if name in settings)
    if len(text) > _LONGEST_SETTINGS or not text.isprintable():
        start = "".join(filter(str.isprintable, text[: _LONGEST_SETTINGS - 7]))
        return f"{start}…{blake2b(text.encode(), digest_size=3).hexdigest()}"
    return text
