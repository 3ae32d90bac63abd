"""The judge, what is about to be sent to it, and how far that has got."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from ..answer import Answer
from ..chat.endpoint import Endpoint, RequestError
from ..ingest.secrets import masked
from ..jsontext import encode
from ..limits import JUDGE_CONCURRENCY, JUDGE_CONTEXT_TOKENS

if TYPE_CHECKING:
    from ..chat.client import Client
    from ..chat.completions import ChatReply
    from ..store.store import Store

_RETRIES, _TIMEOUT_S = 2, 600


@dataclass(frozen=True)
class Judge:
    endpoint: Endpoint
    concurrency: int = JUDGE_CONCURRENCY
    context_tokens: int = JUDGE_CONTEXT_TOKENS

    @property
    def address(self) -> str:
        """The endpoint's URL, with any key in it masked."""
        return masked(self.endpoint.base_url)[0]

    def connect(self) -> "Client":
        """A client that follows no redirect, as the user has agreed to one address."""
        return self.endpoint.connect(
            "ask", retries=_RETRIES, timeout_s=_TIMEOUT_S, follows_redirects=False
        )

    def reply_to(self, client: "Client", text: str) -> "ChatReply":
        """The judge's reply. Only a model and a message are sent, as servers differ on all else."""
        reply = client.complete([{"role": "user", "content": text}])
        if reply.trouble:
            raise RequestError(reply.trouble)
        return reply

    def hash_of(self, text: str) -> str:
        return blake2b(encode([self.endpoint.model, text]).encode(), digest_size=16).hexdigest()


class Plan(Struct):
    """What asking would send."""

    rollouts: int
    requests: int = 0
    cached: int = 0
    """Rollouts that need no request of their own."""
    tokens: int = 0
    cut: int = 0
    masked: int = 0
    sends_expected: bool = False
    replaces: bool = False
    """Whether the name now stands for another question, or another judge."""
    follow_ups: int = 0
    """At most so many short requests come after these."""

    @property
    def sends(self) -> bool:
        return bool(self.requests or self.follow_ups)


@dataclass
class AskingProgress:
    """How far a run has got. Its fields are only ever replaced, so another thread may read them."""

    doing: str = "Asking"
    done: int = 0
    total: int = 0
    asked: int = 0
    input_tokens: int = 0
    """The tokens sent, as the server counts them, or else by our guess."""
    unanswered: Counter[str] = field(default_factory=Counter)
    """How many rollouts got no answer, for each reason."""
    last_error: str | None = None
    last_ending: str = ""
    """The last words of the latest reply that could not be read."""
    stop: threading.Event = field(default_factory=threading.Event)
    """Once set, no further request is sent."""
    on_change: Callable[["AskingProgress"], None] = lambda _: None


class Errand(Protocol):
    """Work for the judge. `plan` looks at the rollouts and sends nothing; `run` then does it."""

    judge: Judge
    name: str
    answers: dict[str, Answer]
    """The answers by rollout id: those that were known, and those that have come since."""

    def plan(self, store: "Store") -> Plan: ...
    def run(self, store: "Store", progress: AskingProgress) -> None: ...
