"""`rollscope gym`. What is slow to load is imported where it is used, since `--help` loads this."""

import math
import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...db.chat.endpoint import MOST_ERRORS_IN_A_ROW, Endpoint, checked_model, checked_url, key_in
from ...db.errors import RollscopeError
from .options import key_env_option

if TYPE_CHECKING:
    from ...db.outputs.journal import Journal
    from ...db.rollout import Rollout


def gym(
    model: Annotated[str, Option(metavar="NAME", help="The model, as the server names it.")],
    base_url: Annotated[str, Option(metavar="URL", help="The endpoint, usually ending in /v1.")],
    out: Annotated[
        Path, Option(metavar="FILE", readable=False, help="The .jsonl file to write or resume.")
    ],
    key_env: Annotated[str | None, key_env_option()] = None,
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
    endpoint = Endpoint(checked_model(model, "--model"), checked_url(base_url), key_in(key_env))
    if (input_price is None) != (output_price is None):
        raise RollscopeError("give both --input-price and --output-price, or neither")
    if not all(math.isfinite(x or 0) for x in (temperature, timeout, input_price, output_price)):
        raise RollscopeError("--temperature, --timeout and the prices need finite numbers")

    from datetime import UTC, datetime
    from multiprocessing.pool import ThreadPool

    from ...db.outputs.journal import PlannedRollout, Series, open_journal
    from ...sample_runs.chat_policy import EndpointPolicy
    from ...sample_runs.episode import ENV, RULEBOOK, Prices, play
    from ...sample_runs.payroll_tasks import make_tasks, spread
    from .output import tell

    client = endpoint.connect("gym", retries=retries, timeout_s=timeout, follows_redirects=True)
    every_task = make_tasks()
    if tasks and tasks > len(every_task):
        raise RollscopeError(f"--tasks: the gym has {len(every_task)}")
    chosen = {str(task.number): task for task in spread(every_task, tasks or len(every_task))}
    wanted = [(task, repeat) for repeat in range(1, rollouts + 1) for task in chosen]
    sampling = {"temperature": temperature, "max_completion_tokens": max_tokens}
    sampling = {name: value for name, value in sampling.items() if value is not None}
    series = Series(ENV, model, checkpoint, sampling | {"max_turns": max_turns})
    prices = None if input_price is None else Prices(input_price, output_price or 0)
    policy = EndpointPolicy(client, temperature, max_tokens)

    def attempt(which: PlannedRollout) -> "Rollout":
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
    from ..render.text import inert
    from .output import counting_bar, tell

    total = len(journal.pending)
    statuses: Counter[str | None] = Counter()
    errors_in_a_row, last_error, tally = 0, None, ""
    with counting_bar() as advance:
        advance("Playing", 0, total)
        for done, rollout in enumerate(played, 1):
            journal.append(rollout)
            statuses[rollout.status] += 1
            tally = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
            advance(tally, done, total)
            if not sys.stderr.isatty():
                tell(f"{done}/{total} task {rollout.task} #{rollout.rollout} {rollout.status}")
            errors_in_a_row = errors_in_a_row + 1 if rollout.error else 0
            last_error = rollout.error or last_error
            if errors_in_a_row == min(MOST_ERRORS_IN_A_ROW, total):
                raise RollscopeError(
                    f"stopped, as requests keep failing ({tally}); the same command resumes. "
                    f"The last error: {inert(last_error or '')}"
                )
    if tally:
        tell(f"played {total:,}: {tally}")
    if last_error:
        tell(f"the same command plays the errors again. The last: {last_error}")
