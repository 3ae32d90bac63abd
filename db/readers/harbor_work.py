"""What a Harbor trial's folder shows of the agent's work, over all the trial's steps."""

from pathlib import Path

from ..jsontext import encode
from ..rollout import Check, Message, Rollout
from .agent_logs.claude_code import ending_of
from .agent_logs.in_trial import log_in, refusal_in
from .agent_logs.log import AgentLog, has_worked, notice
from .atif import Trajectory
from .harbor_folders import inside
from .harbor_job import trajectory_in
from .harbor_tests import Verifier
from .messages import keep_first_text
from .source import Source
from .values import as_dict, total


class Work:
    def __init__(self, source: Source, folder: Path, steps: list[str]) -> None:
        self.messages: list[Message] = []
        self.checks: list[Check] = []
        self._source = source
        self._as_written: list[Trajectory] = []
        self._own: list[Trajectory] = []
        self._logs: list[AgentLog] = []
        for step in (None, *steps):
            self._add(folder if step is None else inside(folder / "steps", step), step)
        self.model = next(filter(None, (it.model for it in self._as_written)), None)
        self.cost_usd = self._total("cost_usd", "cost_usd")
        self.input_tokens = self._total("prompt_tokens", "input_tokens")
        self.output_tokens = self._total("completion_tokens", "output_tokens")

    def explain(self, rollout: Rollout) -> None:
        """Add what only the logs tell of why it ended as it did. The score stays Harbor's."""
        messages, recorded = rollout.messages, rollout.error
        score = rollout.score
        if score is not None and score <= 0 and not (rollout.checks or rollout.components):
            rollout.checks = self._verifier.last_words(score)
        log = self._logs[-1] if self._logs else None
        if not (log or has_worked(messages) or rollout.output_tokens or score):
            log = refusal_in(self._source, self._place / "agent")
        error = log and log.error(messages)
        if log and error:
            rollout.error = f"{error}\n{recorded}" if recorded else error
            if messages[-1:] != [last := notice(log.fault or log.retrying or "")]:
                messages.append(last)
        if log:
            # Time that ran out while the provider refused every request is not the agent's doing.
            is_kept = has_worked(messages) or not error
            rollout.limit = (rollout.limit if is_kept else None) or log.limit
        if log or [it.steps for it in self._own] != [it.steps for it in self._as_written]:
            self._keep_keys(rollout, recorded)

    def _add(self, place: Path, step: str | None) -> None:
        source, path = self._source, trajectory_in(place, self._source)
        messages: list[Message] = []
        if document := as_dict(source.companion_json(path)):
            self._as_written.append(whole := Trajectory(source, path, document))
            self._own.append(whole.without_copies() if self._own else whole)
            messages = self._own[-1].messages
        log = log_in(source, place / "agent", has_trajectory=bool(document))
        if log := log or (ending_of(self._own[-1].steps) if document else None):
            self._logs.append(log)
            messages += log.messages
        if step and (document or messages):
            self.messages.append(Message("system", f"[Step: {step}]"))
        self.messages += messages
        self._place, self._verifier = place, Verifier(source, place / "verifier")
        self.checks += self._verifier.tests(f"{step}: " if step else "")

    def _total(self, in_trajectory: str, in_log: str) -> float | None:
        stored = [trajectory.total(in_trajectory) for trajectory in self._own]
        return total([*stored, *(getattr(log, in_log) for log in self._logs)])

    def _keep_keys(self, rollout: Rollout, recorded: str | None) -> None:
        """Keep the first release's keys, made of the trajectories as written or of the error."""
        text = "".join(trajectory.first_text for trajectory in self._as_written)
        if not text and rollout.error != recorded:
            text = encode([rollout.answer, rollout.latency_s, recorded])
        keep_first_text(rollout.messages, text)
