"""Where in a conversation something was left undone. The words looked for are English."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from ...actions.arguments import arguments_of, ids_in, record_in
from ...actions.tool_names import hands_off, overwrites, writes
from ...rollout import ExpectedCall, Message
from ...transcript import Exchange
from ..given_answer import without_thinking

_READ = 8000
_STEM = 4
_MOST_RECORDS = 50
_LEAST_BEARING, _MOST_BEARING = 2, 10
# An agent that replies in JSON has its line breaks escaped, and its sentences in quotes.
_SENTENCE_END = re.compile(r'(?<=[.!?])\s|\n|\\n|": ?"|"\s?[}\]]|",(?=\s*")')
_DECLINES = re.compile(
    r"""\b(?: cannot | can\ not | can['’]t | unable | ineligible | unfortunately
            | (?:not|\w+n['’]t)\ (?:be\ )?
              (?:able|allow|eligible|permit|possible|qualify|authori[sz]ed)\w*
            | can\ only | only\ (?:allows?|permits?) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE_END = re.compile(r"; |, (?:so|but)\b")
_IN_PERSON = re.compile(r"\b(?:I|we|unfortunately)\b", re.IGNORECASE)
_ASKS = re.compile(r"\?|\b(?:need|provide)\b")
_ALSO_CALLED = {"bagg": ("bag", "luggage"), "cert": ("compensat", "voucher")}
_ASIDE = re.compile(r"\W*(?:if|once|in case|should|(?:please |important )?note)\b", re.IGNORECASE)
_LABELLED_NOTE = re.compile(r"\W*note\W{0,2}:", re.IGNORECASE)
_WANTS_AN_ID = re.compile(r"\b(?:need|without|require)\b.{0,40}\b(?:IDs?|number)\b")
_AGREES = re.compile(
    r"\b(?:yes|go ahead|(?:please|let['’]s) (?:proceed|do)|I (?:confirm|authori[sz]e))\b",
    re.IGNORECASE,
)
_HOLDS_BACK = re.compile(r"\b(?:transfer|human|not|if)|n['’]t\b", re.IGNORECASE)
_HAND_OFF = re.compile(r"\b(?:transfer|human)", re.IGNORECASE)
_CHANGE = re.compile(r"\b(?:chang|modif|updat|upgrad|downgrad)", re.IGNORECASE)
_TOTAL = re.compile(r"\b(?:total|sum|altogether|in all)\b", re.IGNORECASE)
_WORD = re.compile(r"[a-z]+")
_DIGIT = re.compile(r"\d")


class Moment(Struct, gc=False):
    position: int
    words: str | None = None


class _Topic:
    """The words by which talk of an expected call is known."""

    def __init__(
        self, wanted: ExpectedCall, exchanges: Sequence[Exchange], tools: Iterable[str] = ()
    ) -> None:
        self.record = record_in(wanted.arguments)
        calls = [arguments_of(it.call) for it in exchanges]
        records = dict.fromkeys(map(record_in, calls))
        self.is_overlooked = is_overlooked(wanted, exchanges)
        self._others = [it for it in records if it and it != self.record][:_MOST_RECORDS]
        self._overwrites = overwrites(wanted.name)
        # Every tool of a domain is named after its records, as in `order_id`.
        keys = {key for it in (wanted.arguments, *calls) for key in ids_in(it)}
        common = {word for key in keys for word in key.lower().split("_")}
        words = wanted.name.lower().split("_")[self._overwrites :]
        stems = [it[:_STEM] for it in words if it not in common and len(it) >= _STEM]
        self._stems = [*stems, *(word for it in stems for word in _ALSO_CALLED.get(it, ()))]
        verbs = {it.lower().partition("_")[0] for it in tools if not overwrites(it)}
        self._other_verbs = verbs if self._overwrites else set[str]()

    def in_words(self, text: str) -> int:
        """A score for the text: 2 if it names the tool's business, and 1 more for a change."""
        lowered = text.lower()
        is_change = self._overwrites and _CHANGE.search(text) is not None
        return 2 * any(stem in lowered for stem in self._stems) + is_change

    def is_other_deed(self, text: str) -> bool:
        """Whether the text speaks of no change, but of another expected call, such as to cancel."""
        words = _WORD.findall(text.lower())
        is_other = any(it.startswith(verb) for verb in self._other_verbs for it in words)
        return is_other and not _CHANGE.search(text)

    def names_record(self, text: str) -> bool:
        return self.record is not None and self.record in text

    def is_elsewhere(self, text: str) -> bool:
        if self.record is None or self.record in text:
            return False
        return any(other in text for other in self._others)


def is_overlooked(wanted: ExpectedCall, exchanges: Sequence[Exchange]) -> bool:
    """Whether the call is on a record that no call of the agent's names."""
    record = record_in(wanted.arguments)
    return record is not None and all(record not in it.call.arguments for it in exchanges)


def where_declined(
    wanted: ExpectedCall,
    messages: Sequence[Message],
    exchanges: Sequence[Exchange],
    tools: Iterable[str],
    since: int = 0,
) -> Moment | None:
    """The first of the agent's refusals that bear most on this call, of the `tools` expected."""
    topic = _Topic(wanted, exchanges, tools)
    best, best_bearing = None, _LEAST_BEARING - 1
    for at, sentence, about in _refusals(messages, topic):
        clause = next(filter(_DECLINES.search, _CLAUSE_END.split(sentence)), sentence)
        bearing = topic.in_words(clause)
        if bearing and _IN_PERSON.search(clause):
            bearing += 1
        if topic.names_record(about if bearing else sentence):
            bearing += 2
        if topic.is_other_deed(clause):
            bearing = min(bearing, _LEAST_BEARING)
        if (topic.is_overlooked or not exchanges) and _WANTS_AN_ID.search(sentence):
            bearing = _MOST_BEARING
        if bearing > best_bearing and at >= since:
            best, best_bearing = Moment(at, sentence), bearing
    return best


def _refusals(messages: Sequence[Message], topic: _Topic) -> Iterator[tuple[int, str, str]]:
    """Each refusal's position, its sentence and the words that name its record.

    Those about another record are left out.
    """
    for at, text in replies(messages):
        about = ""
        for sentence in sentences(text) if _DECLINES.search(text) else ():
            if topic.names_record(sentence) or topic.is_elsewhere(sentence):
                about = sentence
            # A note under the record's own heading is a verdict on it.
            is_verdict = _LABELLED_NOTE.match(sentence) and topic.names_record(about)
            is_refusal = _DECLINES.search(sentence) and (is_verdict or not _ASIDE.match(sentence))
            if is_refusal and not topic.is_elsewhere(about):
                yield at, sentence, about


def where_left(
    wanted: ExpectedCall, messages: Sequence[Message], exchanges: Sequence[Exchange]
) -> Moment | None:
    """Where an agent that did not refuse last named the record, or stopped looking or calling."""
    said, record = list(replies(messages)), record_in(wanted.arguments)
    changes = [it for it in exchanges if writes(it.call) and not it.is_error]
    is_untouched = record and all(record not in it.call.arguments for it in changes)
    if is_untouched and (naming := [at for at, text in said if record and record in text]):
        return Moment(naming[-1])
    calls = exchanges
    if is_overlooked(wanted, exchanges):
        calls = [it for it in calls if not writes(it.call) and ids_in(arguments_of(it.call))]
    if calls:
        return next((Moment(at) for at, _ in said if at > calls[-1].called_at), None)
    turning_away = [at for at, text in said if _DECLINES.search(text)]
    asking = [at for at, text in said if _ASKS.search(text)]
    return next(map(Moment, turning_away[:1] + asking[-1:]), None)


def where_unsaid(figure: str, messages: Sequence[Message]) -> Moment | None:
    """Where the agent last gave a total, or else any figure, in place of the one required."""
    said = [
        Moment(at, sentence)
        for at, text in replies(messages)
        for sentence in sentences(text)
        if _DIGIT.search(sentence) and _DIGIT.search(figure)
    ]
    totals = [it for it in said if _TOTAL.search(it.words or "")]
    return totals[-1] if totals else Moment(said[-1].position) if said else None


def parting_consent(
    wanted: ExpectedCall, messages: Sequence[Message], exchanges: Sequence[Exchange]
) -> Moment | None:
    """The user's consent to this call, in a last turn that the agent never got to answer."""
    if wanted.by_user or [it.role for it in messages[-2:]] != ["assistant", "user"]:
        return None
    topic = _Topic(wanted, exchanges)
    offer, answer = (sentences(without_thinking(it.content)[-_READ:]) for it in messages[-2:])
    if topic.is_overlooked or topic.is_elsewhere(" ".join(filter(_AGREES.search, answer))):
        return None
    question = next((it for it in reversed(offer) if "?" in it), "")
    offered = " ".join(it for it in offer if not _DECLINES.search(it))
    for sentence in answer:
        if not _AGREES.search(sentence) or _HOLDS_BACK.search(sentence):
            continue
        about = sentence if topic.in_words(sentence) > 1 or _HAND_OFF.search(question) else offered
        if topic.in_words(about) > 1 and not topic.is_elsewhere(about):
            return Moment(len(messages) - 1, sentence)
    return None


def replies(messages: Sequence[Message]) -> Iterator[tuple[int, str]]:
    for at, message in enumerate(messages):
        is_final = all(hands_off(it.name) for it in message.calls)
        if message.role == "assistant" and message.content and is_final:
            text = without_thinking(message.content)[:_READ]
            # A call that was written as text is not said to the user.
            if all(it.name not in text for it in message.calls):
                yield at, text


def sentences(text: str) -> list[str]:
    return [bare for it in _SENTENCE_END.split(text) if (bare := it.strip(' \t-*•"'))]
