"""`rollscope gym`. What is slow to load is imported where it is used, since `--help` loads this."""

import math
import os
import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from typer import Option

from ...db.errors import RollscopeError

if TYPE_CHECKING:
    from ...db.outputs.journal import Journal
    from ...db.rollout import Rollout

_USUAL_KEY = "OPENAI_API_KEY"
_MOST_ERRORS_IN_A_ROW = 8


def gym(
    model: Annotated[str, Option(metavar="NAME", help="The model, as the server names it.")],
    base_url: Annotated[str, Option(metavar="URL", help="The endpoint, usually ending in /v1.")],
    out: Annotated[
        Path, Option(metavar="FILE", readable=False, help="The .jsonl file to write or resume.")
    ],
    key_env: Annotated[
        str | None,
        Option(metavar="NAME", show_default=_USUAL_KEY, help="The variable that holds the key."),
    ] = None,
    tasks: Annotated[
        int | None,
        Option(min=1, metavar="N", show_default="all", help="Play N tasks, evenly spread."),
    ] = None,
    rollouts: Annotated[int, Option(min=1, max=1000, metavar="N", help="Rollouts a task.")] = 3,
    concurrency: Annotated[int, Option(min=1, max=256, metavar="N", help="Rollouts at once.")] = 4,
    checkpoint: Annotated[
        int | None, Option(min=0, max=10**15, metavar="N", help="The training step to record.")
    ] = None,
    temperature: Annotated[
        float | None, Option(min=0, metavar="X", help="Left to the server unless given.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(min=1, max=10**9, metavar="N", help="The most tokens in one turn.")
    ] = None,
    max_turns: Annotated[int, Option(min=1, max=1000, metavar="N", help="Turns a rollout.")] = 10,
    retries: Annotated[int, Option(min=0, metavar="N", help="Retries of a failed request.")] = 4,
    timeout: Annotated[
        float, Option(min=0.1, max=86400, metavar="SECONDS", help="The wait for one reply.")
    ] = 300,
    input_price: Annotated[
        float | None, Option(min=0, metavar="USD", help="For a million input tokens.")
    ] = None,
    output_price: Annotated[
        float | None, Option(min=0, metavar="USD", help="For a million output tokens.")
    ] = None,
) -> None:
    """Run the payroll gym against an OpenAI-compatible endpoint."""
    _check_url(base_url)
    if not (model.strip() and model.isprintable()):
        raise RollscopeError("--model needs a name")
    if (input_price is None) != (output_price is None):
        raise RollscopeError("give both --input-price and --output-price, or neither")
    if not all(math.isfinite(x or 0) for x in (temperature, timeout, input_price, output_price)):
        raise RollscopeError("--temperature, --timeout and the prices need finite numbers")
    key = _key_in(key_env)

    from datetime import UTC, datetime
    from multiprocessing.pool import ThreadPool

    from ...db.outputs.journal import Attempt, Series, open_journal
    from ...sample_runs.episode import ENV, RULEBOOK, Prices, play
    from ...sample_runs.tasks import make_tasks, spread
    from .output import tell

    try:
        from ...sample_runs.endpoint import EndpointPolicy
    except ImportError as error:
        raise RollscopeError(
            f"gym needs the openai package ({error}): pip install openai"
        ) from None

    every_task = make_tasks()
    if tasks and tasks > len(every_task):
        raise RollscopeError(f"--tasks: the gym has {len(every_task)}")
    chosen = {str(task.number): task for task in spread(every_task, tasks or len(every_task))}
    wanted = [(task, repeat) for repeat in range(1, rollouts + 1) for task in chosen]
    sampling = {"temperature": temperature, "max_completion_tokens": max_tokens}
    sampling = {name: value for name, value in sampling.items() if value is not None}
    series = Series(ENV, model, checkpoint, sampling | {"max_turns": max_turns})
    prices = None if input_price is None else Prices(input_price, output_price or 0)
    policy = EndpointPolicy(
        model,
        base_url,
        key,
        temperature=temperature,
        max_tokens=max_tokens,
        retries=retries,
        timeout_s=timeout,
    )

    def attempt(which: Attempt) -> "Rollout":
        started_at = datetime.now(UTC).replace(tzinfo=None)
        rollout = play(chosen[which[0]], policy, prices, max_turns)
        rollout.rollout, rollout.started_at = which[1], started_at
        return rollout

    # Unlike an executor's threads, a ThreadPool's do not keep Ctrl+C waiting for their requests.
    with open_journal(out, series, wanted, RULEBOOK) as journal, ThreadPool(concurrency) as pool:
        if journal.was_torn:
            tell(f"warning: {out} ended in an unfinished row, which is dropped")
        if done := len(wanted) - len(journal.pending):
            tell(f"{done:,} of {len(wanted):,} rollouts are already in {out}")
        _record(pool.imap_unordered(attempt, journal.pending), journal)
    tell(f"explore them with: rollscope {shlex.quote(str(out))}")


def _record(played: Iterable["Rollout"], journal: "Journal") -> None:
    """Write each rollout as it ends, and give up on an endpoint that only fails."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ..render.text import inert
    from .output import tell

    total = len(journal.pending)
    statuses: Counter[str | None] = Counter()
    errors_in_a_row, last_error, tally = 0, None, ""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    is_terminal = sys.stderr.isatty()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not is_terminal
    ) as bar:
        row = bar.add_task("Playing", total=total)
        for done, rollout in enumerate(played, 1):
            journal.append(rollout)
            statuses[rollout.status] += 1
            tally = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
            bar.update(row, completed=done, description=tally)
            if not is_terminal:
                tell(f"{done}/{total} task {rollout.task} #{rollout.rollout} {rollout.status}")
            errors_in_a_row = errors_in_a_row + 1 if rollout.error else 0
            last_error = rollout.error or last_error
            if errors_in_a_row == min(_MOST_ERRORS_IN_A_ROW, total):
                raise RollscopeError(
                    f"stopped, as requests keep failing ({tally}); the same command resumes. "
                    f"The last error: {inert(last_error or '')}"
                )
    if tally:
        tell(f"played {total:,}: {tally}")
    if last_error:
        tell(f"the same command plays the errors again. The last: {last_error}")


def _check_url(base_url: str) -> None:
    try:
        parts = urlsplit(base_url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not base_url.isprintable() or " " in base_url:
        raise RollscopeError("--base-url needs a URL such as http://localhost:8000/v1")


def _key_in(variable: str | None) -> str:
    """The messages leave out the variable's name, in case the key itself was given for it."""
    key = os.environ.get(variable or _USUAL_KEY, "").strip()
    if variable and not key:
        raise RollscopeError("--key-env needs the name of an environment variable that is set")
    if not (key.isascii() and key.isprintable()):
        raise RollscopeError("the key in the environment has characters that cannot be sent")
    return key
