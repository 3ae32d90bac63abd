"""From a rollout as read to a rollout as stored: its number, identity, status and cause."""

import unicodedata
import zlib
from collections.abc import Callable
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from ..diagnosis.causes import diagnose
from ..diagnosis.result import Diagnosis
from ..jsontext import decode_or, encode
from ..locations import stored_name
from ..readers.source import Source
from ..readers.values import as_dict, as_text, content_name
from ..rollout import Identity, Rollout
from ..store.identity import NAMES, id_of, keys_of, names_as_written, stated_by
from ..store.rows import Placing, to_row
from ..store.schema import StoredRow
from ..transcript import Exchange, pair_calls
from .counts import REPEATS_KEY, Counts, Earlier, RepeatTally, key_of, key_of_twins
from .request import typed_overrides
from .secrets import without_secrets
from .sources import Numbering
from .weights import Weighing

DEFAULT_PASS_AT = 1.0
_TIDIED = ("env", "model", "mode", "task", "category", "subcategory")
_repeats_key_of = attrgetter(*REPEATS_KEY)
_tidied_of = attrgetter(*_TIDIED)
# Sums such as 0.7 + 0.2 + 0.1 fall just short of what they stand for, and more so in float32.
_ROUNDING, _FLOAT32_ROUNDING = 1e-9, 3e-7


class Draft:
    """A rollout on its way to being a row. Each stage of a `Settler` fills in some of it."""

    __slots__ = ("diagnosis", "exchanges", "identity", "placing", "problems", "rollout", "row")
    identity: Identity
    placing: Placing
    exchanges: list[Exchange]
    diagnosis: Diagnosis
    row: StoredRow

    def __init__(self, rollout: Rollout, problems: int) -> None:
        self.rollout = rollout
        self.problems = problems
        """How many problems its source had reported when it was read."""


Stage = Callable[[Draft], None]


class Settler:
    """Settles the rollouts of one source, in their order."""

    def __init__(self, source: Source, counts: Counts, weighing: Weighing) -> None:
        self.numbering = Numbering()
        self._source = source
        self._overrides = dict(typed_overrides(source.scan.options.overrides))
        self._counts = counts
        self._weighing = weighing
        self._last_place = ""
        self._within_place = 0

    @property
    def stages(self) -> list[Stage]:
        return [self.place, self._judge, _diagnose, _pack]

    def place(self, draft: Draft) -> None:
        """Name and number it. This is all that depends on the rollouts before it."""
        rollout = draft.rollout
        source, overrides = self._source, self._overrides
        placing = Placing(source.file, run_from_file=rollout.run is None and "run" not in overrides)
        if rollout.rollout is None:
            self.numbering.is_counted = True
        else:
            self.numbering.is_stated = True
        set_apart = {name: it for name, it in overrides.items() if getattr(rollout, name) != it}
        if rollout.identity:
            self._name(rollout)
            if rollout.rollout is None:
                rollout.rollout = self._next_repeat(rollout)
            if set_apart:
                stated = as_dict(decode_or(rollout.identity.stated)) | set_apart
                rollout.identity.stated = stated_by(stated, rollout.identity.own_key)
            identity = rollout.identity
        else:
            identity = self._identify(rollout, set_apart)
            placing.other_name, placing.asked = _question_of(rollout)
            placing.settings = _settings_text(rollout.settings)
        draft.identity, draft.placing = identity, placing

    def _judge(self, draft: Draft) -> None:
        rollout, options = draft.rollout, self._source.scan.options
        rollout.metadata = without_secrets(rollout.metadata)
        draft.exchanges = pair_calls(rollout.messages)
        pass_at = options.pass_at
        if options.weights:
            self._weighing.rescore(rollout, options.weights)
            if rollout.pass_at is not None:  # its status was of the former score
                pass_at = rollout.pass_at if pass_at is None else pass_at
                rollout.status = rollout.pass_at = None
        settle_status(rollout, pass_at)

    def _identify(self, rollout: Rollout, set_apart: dict[str, Any]) -> Identity:
        """Name and number a rollout that is read for the first time."""
        _tidy_names(rollout)
        written = names_as_written(rollout)
        first_names = written
        if self._overrides or rollout.from_path:
            given = rollout.first_names | self._overrides
            first_names = [given.get(name, getattr(rollout, name)) for name in NAMES]
        run = self._overrides.get("run") or rollout.run or self._source.run
        number, is_numbered = rollout.rollout, rollout.rollout is not None
        if number is None:
            number = self._counts.next(key_of(run, *first_names))
        own_key, label_key = keys_of(_as_first_read(rollout), written, number)
        stated = ({"run": rollout.run} if rollout.states_run else {}) | set_apart
        self._name(rollout)
        if rollout.rollout is None:
            rollout.rollout = self._next_repeat(rollout)
        self.numbering.is_renamed |= not rollout.first_names.keys().isdisjoint(NAMES)

        self._within_place = self._within_place + 1 if rollout.place == self._last_place else 0
        self._last_place = rollout.place
        place = f":{rollout.place}" if rollout.place else ""
        origin = None if rollout.trial_id else (self._source.file + place, self._within_place)
        # A trial that is listed twice under one number is one rollout.
        twin = 1 if rollout.trial_id and is_numbered else self._counts.next(key_of_twins(own_key))
        id = id_of(label_key, origin, first_names)
        return Identity(
            id, label_key, self._home + place, own_key, twin, stated_by(stated, own_key)
        )

    def _name(self, rollout: Rollout) -> None:
        for name, value in self._overrides.items():
            setattr(rollout, name, value)
        if rollout.run is None:
            rollout.run = self._source.run
        if "task" in self._overrides:
            rollout.other_name = None

    def _next_repeat(self, rollout: Rollout) -> int:
        return self._counts.next(key_of(*_repeats_key_of(rollout), rollout.other_name))

    @cached_property
    def _home(self) -> str:
        """The file that a link leads to, unless that is a blob named only for its content."""
        path = self._source.path
        real = path.resolve()
        return stored_name(real if real.suffix == path.suffix else path)


def _diagnose(draft: Draft) -> None:
    draft.diagnosis = diagnose(draft.rollout, draft.exchanges)


def _pack(it: Draft) -> None:
    it.row = to_row(it.rollout, it.identity, it.exchanges, it.diagnosis, it.placing)


def counted_earlier(earlier: Earlier, numbering: Numbering) -> RepeatTally:
    """What reading a file had counted, as far as its stored rows go."""
    tally = RepeatTally()
    sql = f"SELECT count(*), other_name, asked, {', '.join(REPEATS_KEY)} FROM {{}} GROUP BY ALL"
    for count, other_name, asked, *names in () if numbering.is_stated else earlier(sql):
        is_readers = other_name and asked == _asked(other_name)
        tally.add(key_of(*names, other_name if is_readers else None), count)
        tally.add(key_of(*names), count)
    for (key,) in earlier("SELECT own_key FROM {} WHERE NOT exported"):
        tally.add(key_of_twins(key))
    return tally


def settle_status(rollout: Rollout, pass_at: float | None) -> None:
    status, score = rollout.status, rollout.score
    if score is None:
        if status in (None, "unscored"):
            rollout.status = "error" if rollout.error else "unscored"
    elif status in (None, "error", "unscored") or (pass_at is not None and status != "malformed"):
        rollout.pass_at = threshold = DEFAULT_PASS_AT if pass_at is None else pass_at
        slack = max(_ROUNDING, abs(threshold) * _FLOAT32_ROUNDING)
        rollout.status = "passed" if score >= threshold - slack else "failed"


def _as_first_read(rollout: Rollout) -> Rollout:
    """The rollout without the reply, answer or latency that only a later reader found."""
    if not rollout.first_names:
        return rollout
    return replace(rollout, **{k: it for k, it in rollout.first_names.items() if k not in NAMES})


def _tidy_names(rollout: Rollout) -> None:
    """Trim and normalise its names, so that padding or Unicode form makes no second name."""
    for name, text, tidy in _untidy(_tidied_of(rollout)):
        setattr(rollout, name, tidy)
        if name in NAMES:
            rollout.first_names = {name: text} | rollout.first_names


@lru_cache(maxsize=1024)
def _untidy(texts: tuple[str | None, ...]) -> list[tuple[str, str, str]]:
    tidied = [text and unicodedata.normalize("NFC", text.strip()) for text in texts]
    found = zip(_TIDIED, texts, tidied, strict=True)
    return [(name, text, tidy) for name, text, tidy in found if text and tidy and tidy != text]


def _settings_text(settings: dict[str, str]) -> str:
    return encode(dict(sorted(settings.items()))) if settings else "{}"


def _asked(text: str) -> int:
    return zlib.crc32(text.encode())


def _question_of(rollout: Rollout) -> tuple[str | None, int | None]:
    """Another name for its task, and a hash of what was asked. A task is split where both vary."""
    if rollout.other_name:
        return rollout.other_name, _asked(rollout.other_name)
    asked = [message.content for message in rollout.messages if message.role == "user"]
    # What a user says in a conversation may be simulated, and so differ each time.
    has_prompt = len(asked) == 1 or (asked and rollout.expected is not None)
    prompt = _asked(asked[0]) if has_prompt else None
    if rollout.expected is None:
        return None, prompt
    expected = rollout.expected
    mark = content_name(expected if isinstance(expected, dict) else as_text(expected))
    return f"{rollout.task} {mark[:6]}", prompt
