"""Harbor jobs: a rollout for each trial's `result.json`, with its trajectory and its tests."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..file_notes import Headline
from ..rollout import Component, Rollout
from .harbor_folders import CONFIG, RESULT, inside, is_in_trial, opens_with
from .harbor_job import AD_HOC_ENV, HarborJob, Trial
from .harbor_work import Work
from .neighbours import files_named, question
from .settings import settings_in
from .source import Reader, Scan, Source
from .values import as_dict, as_integer, as_list, as_number, as_text, as_time, dig, total

_JOB_FILES = (CONFIG, "job.log", "lock.json")
_LIMITS = {
    "AgentTimeoutError": "time",
    "ContextWindowExceededError": "token",
    "ContextLengthExceededError": "token",
    "OutputTokenExceededError": "token",
    "OutputLengthExceededError": "token",
}
# The agent's command line may set its API key.
_QUOTED_COMMAND = re.compile(r"\A(Command failed \(exit -?\d+\)): .*?(?=\nstdout: |\Z)", re.DOTALL)


def _is_job(document: dict[str, Any]) -> bool:
    return document.keys() >= {"n_total_trials", "stats"}


@question
def _is_job_result(_: Scan, file: str) -> bool:
    return opens_with(Path(file), "n_total_trials")


def _is_unfinished(source: Source) -> bool:
    if source.path.name != CONFIG or not opens_with(source.path, "trial_name"):
        return False
    return not source.finds(source.path.with_name(RESULT))


def _recognises(source: Source) -> bool:
    first = source.first
    is_trial = first.keys() >= {"task_name", "trial_name"}
    return is_trial or _is_job(first) or _is_unfinished(source)


def _passes_over(source: Source) -> bool:
    path = source.path
    if path.name in _JOB_FILES:
        result = path.with_name(RESULT)
        if source.ask([files_named(path.parent, RESULT)], _is_job_result, str(result)):
            return True
    if path.name == CONFIG and opens_with(path, "jobs_dir"):
        return True
    return is_in_trial(source) and not _is_unfinished(source)


def _read(source: Source) -> Iterator[Rollout]:
    folder = source.path.parent
    if _is_job(source.first):
        yield from _read_job(source, HarborJob(folder, source))
    elif _is_unfinished(source):
        source.warn(f"the trial has no {RESULT} yet, and is left out")
    elif source.path.name == RESULT:
        job = HarborJob(folder.parent, source)
        yield from source.convert([("", source.first)], lambda r: _rollout(source, job, folder, r))
    else:
        yield from source.convert(source.records(), lambda result: _gathered(source, result))


def _gathered(source: Source, result: dict[str, Any]) -> Rollout:
    """A trial's result that was copied out of its folder, or listed in the job's own file."""
    job = HarborJob(source.path.parent, source)
    rollout = _rollout(source, job, inside(job.folder, result.get("trial_name")), result)
    rollout.rollout = None
    return rollout


def _read_job(source: Source, job: HarborJob) -> Iterator[Rollout]:
    """The job's own figures, and any of its trials that no other source yields."""
    summary, trials = source.first, job.trials()
    if source.named:
        for trial in trials:
            if not source.is_opened_with(path := trial.folder / RESULT):
                record = (trial.folder.name, source.companion_json(path))
                yield from source.convert(
                    [record], lambda r, at=trial.folder: _rollout(source, job, at, r)
                )
    names = {trial.name for trial in trials}
    listed = [
        (str(number), result)
        for number, result in enumerate(as_list(summary.get("trial_results")), 1)
        if as_text(dig(result, "trial_name")) not in names
    ]
    yield from source.convert(listed, lambda result: _gathered(source, result))
    found, planned = len(names) + len(listed), as_integer(summary.get("n_total_trials")) or 0
    if found < planned:
        source.doubt(f"{found} of the job's {planned} trials have a result here")
    source.headlines += _headlines(job, as_dict(dig(summary, "stats", "evals")))


def _headlines(job: HarborJob, evals: dict[str, Any]) -> Iterator[Headline]:
    groups = Counter((trial.env, trial.agent, trial.model) for trial in job.trials())
    for (env, agent, model), trials in groups.items():
        dataset = "adhoc" if env == AD_HOC_ENV else env
        figures = evals.get("__".join(filter(None, (agent, model, dataset))))
        means = (as_number(dig(metric, "mean")) for metric in as_list(dig(figures, "metrics")))
        value = next((mean for mean in means if mean is not None), None)
        if value is not None:
            is_short = (as_integer(dig(figures, "n_trials")) or 0) < trials
            method = "older versions count a trial with no reward as 0" if is_short else None
            yield Headline(
                run=job.name, env=env, model=model, mode=agent, name="mean", value=value,
                method=method,
            )  # fmt: skip


def _rollout(source: Source, job: HarborJob, folder: Path, result: dict[str, Any]) -> Rollout:
    trial = Trial.of(folder, result)
    steps = [as_dict(step) for step in as_list(result.get("step_results"))]
    work = Work(source, folder, [as_text(step.get("step_name")) or "" for step in steps])

    def used(own_name: str, recorded: float | None) -> float | None:
        own = as_number(dig(result, "agent_result", own_name))
        if own is None:
            own = total(dig(step, "agent_result", own_name) for step in steps)
        return own or recorded or None

    rewards = as_dict(dig(result, "verifier_result", "rewards"))
    if len(rewards) > 1 and "reward" not in rewards:
        source.warn(f"no score: none of its rewards ({', '.join(rewards)}) is named reward")
    model = trial.model or work.model or job.model_of(trial)
    faults = [fault for part in (result, *steps) if (fault := as_dict(part.get("exception_info")))]
    kinds = [str(fault.get("exception_type")) for fault in faults]
    facets = {
        "trial_name": trial.name,
        "agent_version": as_text(dig(result, "agent_info", "version")),
        "exception_type": kinds[0] if kinds else None,
    }
    rollout = Rollout(
        task=trial.task,
        env=trial.env,
        model=model or job.name,
        mode=trial.agent,
        run=job.name,
        rollout=job.repeat_number(trial),
        score=None if result.get("reward_valid") is False else _score(rewards),
        components=_components(rewards, steps, result.get("reward_valid") is False),
        checks=work.checks,
        messages=work.messages,
        error="\n".join(dict.fromkeys(map(_describe, faults))) or None,
        limit=next((_LIMITS[kind] for kind in kinds if kind in _LIMITS), None),
        latency_s=_seconds(result) or total(map(_seconds, steps)),
        cost_usd=used("cost_usd", work.cost_usd),
        input_tokens=as_integer(used("n_input_tokens", work.input_tokens)),
        output_tokens=as_integer(used("n_output_tokens", work.output_tokens)),
        started_at=trial.started_at,
        metadata={key: value for key, value in facets.items() if value},
        trial_id=as_text(result.get("id")),
        from_path=("rollout",) if model else ("rollout", "model"),
        settings=_settings(as_dict(result.get("config"))),
    )
    work.explain(rollout)
    return rollout


def _settings(config: dict[str, Any]) -> dict[str, str]:
    multiplier = config.get("agent_timeout_multiplier") or config.get("timeout_multiplier")
    limits = {
        "time_limit": dig(config, "agent", "override_timeout_sec"),
        "max_time_limit": dig(config, "agent", "max_timeout_sec"),
        "time_multiplier": None if multiplier == 1 else multiplier,
    }
    return settings_in(dig(config, "agent", "kwargs")) | settings_in(limits)


def _score(rewards: dict[str, Any]) -> float | None:
    """The reward named `reward`, or the only one. Among several others, none is the score."""
    if "reward" in rewards or len(rewards) != 1:
        return as_number(rewards.get("reward"))
    return as_number(*rewards.values())


def _components(
    rewards: dict[str, Any], steps: list[dict[str, Any]], is_void: bool
) -> list[Component]:
    note = "Harbor does not count this reward, because of the error." if is_void else None
    return [
        Component(name, as_number(value), explanation=note)
        for name, value in rewards.items()
        if name != "reward" or is_void
    ] + [
        Component(f"{step.get('step_name')}: {name}", as_number(value))
        for step in steps
        for name, value in as_dict(dig(step, "verifier_result", "rewards")).items()
    ]


def _describe(fault: dict[str, Any]) -> str:
    message = _QUOTED_COMMAND.sub(r"\1", as_text(fault.get("exception_message")) or "")
    return ": ".join(filter(None, (as_text(fault.get("exception_type")), message))) or "error"


def _seconds(part: dict[str, Any]) -> float | None:
    start, end = (as_time(dig(part, "agent_execution", f"{k}_at")) for k in ("started", "finished"))
    return (end - start).total_seconds() if start and end else None


READER = Reader("harbor", _recognises, _read, _passes_over)
