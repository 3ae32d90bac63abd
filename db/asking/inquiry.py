"""One question, put to the judge about many rollouts. Nothing is paid for twice, or lost."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from queue import SimpleQueue
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..annotations.answers import AnswerFile, Target
from ..answer import YES, Answer, Question
from ..chat.endpoint import MOST_ERRORS_IN_A_ROW, RequestError
from ..errors import RollscopeError
from ..queries.answers import answers_named
from ..queries.selection import Query
from ..rollout import Rollout
from ..store.rows import WHOLE_ROLLOUT, from_row
from ..store.store import Store
from ..store.texts import in_two
from .fitting import tokens_in
from .judge import AskingProgress, Judge, Plan
from .judge_replies import NoAnswerError, said_in
from .prompts import JudgePrompt, expected_of, prompt_about
from .questions import READY_MADE, SAME_ANSWER
from .quotes import located

if TYPE_CHECKING:
    from ..chat.client import Client
    from ..chat.completions import ChatReply

_FAILED = "the request failed"
_NOTHING_TO_READ, _NOTHING_EXPECTED = "no transcript", "no expected answer"
_BATCH = 200


class _Item(Struct, gc=False):
    id: str
    target: Target
    prompt: JudgePrompt


class Inquiry:
    def __init__(
        self, file: AnswerFile, judge: Judge, name: str, question: Question, ids: Sequence[str]
    ) -> None:
        self.judge, self.name, self.question, self.ids = judge, name, question, ids
        self.answers: dict[str, Answer] = {}
        self._file = file
        self._unsaved: list[tuple[Target | None, Answer]] = []
        self._waiting: dict[str, list[tuple[str, Target]]] = {}
        """For each text to send, its rollouts."""
        self._passed_over: Counter[str] = Counter()

    def plan(self, store: Store) -> Plan:
        self._file.load_into(store)
        known, shown = self._file.paid_for(store), answers_named(store, self.name)
        self.answers, self._unsaved, self._waiting, self._passed_over = {}, [], {}, Counter()
        plan = Plan(len(self.ids))
        for it in self._items(store, self.ids, self._passed_over):
            sent = self.judge.hash_of(it.prompt.text)
            if sent in known:
                answer = self.answers[it.id] = self._as_ours(it.id, known[sent])
                self._unsaved += [] if shown.get(it.id) == answer else [(it.target, answer)]
            elif sent not in self._waiting:
                self._waiting[sent] = [(it.id, it.target)]
                plan.tokens += tokens_in(it.prompt.text)
                plan.cut += it.prompt.is_cut
                plan.masked += it.prompt.masked
            else:
                self._waiting[sent].append((it.id, it.target))
        plan.requests = len(self._waiting)
        plan.cached = len(self.answers) + sum(len(it) - 1 for it in self._waiting.values())
        plan.sends_expected = bool(self._waiting) and self.question.sees != "transcript"
        ours = (self.question, self.judge.endpoint.model)
        plan.replaces = any((it.question, it.judge) != ours for it in shown.values())
        return plan

    def run(self, store: Store, progress: AskingProgress) -> None:
        """Send the planned requests, and save each answer before looking at the next."""
        client = self.judge.connect() if self._waiting else None
        if self._waiting or self._unsaved:
            self._file.save(self._unsaved)  # which also shows that answers can be saved
        progress.done, progress.total = 0, len(self._waiting)
        progress.unanswered += self._passed_over
        progress.on_change(progress)
        errors_in_a_row = 0
        for sent, outcome, tokens in self._asked(store, client, progress.stop) if client else ():
            rollouts = self._waiting[sent]
            if isinstance(outcome, Answer):
                self.answers |= {id: self._as_ours(id, outcome) for id, _ in rollouts}
                self._file.save([(target, self.answers[id]) for id, target in rollouts])
            else:
                reason = _FAILED if isinstance(outcome, RequestError) else str(outcome)
                if isinstance(outcome, NoAnswerError) and outcome.ending:
                    progress.last_ending = outcome.ending
                progress.unanswered = progress.unanswered + Counter({reason: len(rollouts)})
            errors_in_a_row = errors_in_a_row + 1 if isinstance(outcome, RequestError) else 0
            if errors_in_a_row:
                progress.last_error = _with_advice(str(outcome))
            progress.done, progress.asked = progress.done + 1, progress.asked + 1
            progress.input_tokens += tokens
            progress.on_change(progress)
            is_hopeless = errors_in_a_row == progress.total and not self.answers
            if is_hopeless or errors_in_a_row == MOST_ERRORS_IN_A_ROW:
                raise RollscopeError(f"stopped, as requests keep failing: {progress.last_error}")

    def prompt_for(self, rollout: Rollout, why: str | None) -> JudgePrompt:
        """The prompt about a rollout. Raises NoAnswerError where the question does not apply."""
        if self.question == READY_MADE[SAME_ANSWER] and not expected_of(rollout):
            raise NoAnswerError(_NOTHING_EXPECTED)
        if prompt := prompt_about(rollout, why, self.question, self.judge.context_tokens):
            return prompt
        raise NoAnswerError(_NOTHING_TO_READ)

    def _as_ours(self, id: str, answer: Answer) -> Answer:
        return replace(answer, name=self.name, question=self.question)

    def _items(
        self, store: Store, ids: Sequence[str], passed_over: Counter[str]
    ) -> Iterator[_Item]:
        query = Query(store)
        light, texts = in_two(("id", "label_key", "checksum", "why", *WHOLE_ROLLOUT))
        rows = query.with_texts(light, texts, query.with_ids(ids)) if ids else ()
        for id, key, checksum, why, *row in rows:
            try:
                yield _Item(id, Target(key, checksum), self.prompt_for(from_row(tuple(row)), why))
            except NoAnswerError as reason:
                passed_over[str(reason)] += 1

    def _to_send(self, store: Store) -> Iterator[tuple[str, JudgePrompt]]:
        """Each planned prompt with its hash, unless its rollout has changed since the plan.

        They come in the order of the ids, so that what an interrupted run has is a fair sample.
        """
        planned = {rollouts[0][0]: sent for sent, rollouts in self._waiting.items()}
        ids = [id for id in self.ids if id in planned and id not in self.answers]
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            prompts = {it.id: it.prompt for it in self._items(store, batch, Counter())}
            for id in batch:
                if id in prompts and self.judge.hash_of(prompts[id].text) == planned[id]:
                    yield planned[id], prompts[id]

    def _asked(
        self, store: Store, client: "Client", stop: threading.Event
    ) -> Iterator[tuple[str, Answer | Exception, int]]:
        """Send the requests, and yield each one's hash, outcome and input tokens as it arrives.

        The threads are daemons, so that Ctrl+C does not wait for their requests.
        """
        arrived: SimpleQueue[tuple[str, Answer | Exception, int]] = SimpleQueue()

        def ask(sent: str, prompt: JudgePrompt) -> None:
            tokens = 0
            try:
                reply = self.judge.reply_to(client, prompt.text)
                tokens = reply.input_tokens or tokens_in(prompt.text)
                arrived.put((sent, self._answer_in(reply, prompt, sent), tokens))
            except Exception as error:
                arrived.put((sent, error, tokens))

        def next_outcome() -> tuple[str, Answer | Exception, int]:
            found = arrived.get()
            if not isinstance(found[1], Answer | RequestError | NoAnswerError):
                raise found[1]
            return found

        in_flight = 0
        for request in self._to_send(store):
            if in_flight == self.judge.concurrency:
                in_flight -= 1
                yield next_outcome()
            if stop.is_set():
                break
            threading.Thread(target=ask, args=request, daemon=True).start()
            in_flight += 1
        for _ in range(in_flight):
            yield next_outcome()

    def _answer_in(self, reply: "ChatReply", prompt: JudgePrompt, sent: str) -> Answer:
        said = said_in(reply, self.question)
        found = located(said.quote, prompt.passages) if said.quote else None
        position, quote = found or (None, said.quote)
        needs_quote = self.question.type == "yes-no" and said.value == YES
        if self.question.type == "yes-no" and not (needs_quote or found):
            quote = None  # a no rests on no words
        return Answer(
            self.name,
            self.question,
            self.judge.endpoint.model,
            said.value,
            said.reason,
            quote,
            position,
            bool(found) if quote or needs_quote else None,
            prompt.is_cut,
            sent,
        )


def _with_advice(error: str) -> str:
    is_too_long = any(it in error.lower() for it in ("context", "too long", "too many tokens"))
    return f"{error} Give the judge's window as --context-tokens." if is_too_long else error
