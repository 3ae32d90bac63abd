import pytest

from rollscope.db.diagnosis.causes import diagnose
from rollscope.db.rollout import Message, Rollout
from rollscope.db.transcript import pair_calls


@pytest.fixture(scope="session")
def diagnosed():
    """Diagnoses a rollout from its turns: text is a reply, and a list is several messages."""

    def run(expected, *turns, status="failed", **facts):
        messages = [Message("user", "Go.")]
        for turn in turns:
            messages += [Message("assistant", turn)] if isinstance(turn, str) else turn
        rollout = Rollout(task="1", expected=expected, messages=messages, status=status, **facts)
        return diagnose(rollout, pair_calls(messages))

    return run
