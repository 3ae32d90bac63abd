"""What makes two rollouts the same. docs/storage.md says it in words.

A rollout's `own_key` is a hash of what it did and of the names that its record gives it: no path,
line, score or position. `twin` tells apart those of one file with one key, and `stated` those that
the user named apart. Its `label_key` and `id` are the first release's, on which stored labels,
databases and exports rest, and are made from the same facts for ever.
"""

from collections.abc import Mapping
from hashlib import blake2b
from operator import attrgetter
from typing import Any

from ..jsontext import encode
from ..rollout import Rollout

NAMES = ("env", "model", "mode", "checkpoint", "task")
_names_of = attrgetter(*NAMES)

# An own key's first letter says what it rests on.
TRIAL = "t"
"""The harness's own id for the attempt."""
CONDUCT = "c"
"""What the model wrote, or when and for how long it ran."""
BARE = "b"
"""Little but names, which a rollout of another run may well share."""

HOME = "rtrim(rtrim(source, '0123456789'), ':')"
"""SQL for the file that a rollout was first read from."""
STATES_RUN = """contains(stated, '"run":')"""
"""SQL for whether a rollout's record named its run."""
OTHER_ID = "left(md5(concat_ws(' ', id, run, stated, own_key, twin)), 16)"
"""SQL for the id of a rollout whose first one belongs to another."""
KEYS = ("hash(id)", "hash(label_key, 1)", "hash(coalesce(own_key, id), 2)")
FACTS = ("id", "label_key", "own_key", "twin", "stated", "source", "run", *NAMES)
"""The columns that `with_sameness` needs."""


def names_as_written(rollout: Rollout) -> list[Any]:
    """Its `NAMES` as the first release read them, before `--set` and with none from a path."""
    first, from_path = rollout.first_names, rollout.from_path
    if not (first or from_path):
        return list(_names_of(rollout))
    return [None if it in from_path else first.get(it, getattr(rollout, it)) for it in NAMES]


def keys_of(rollout: Rollout, names: list[Any], number: int) -> tuple[str, str]:
    """The own key and the label key of a rollout as read, which has or gets this repeat number."""
    stated_number = None if "rollout" in rollout.from_path else rollout.rollout
    if rollout.trial_id:
        own_key = TRIAL + _digest(encode([rollout.trial_id, names, stated_number]))
        return own_key, _digest(encode([rollout.trial_id, names[-1], number]))
    written = "".join([message.own_text for message in rollout.messages])
    text = (written or encode([rollout.answer, rollout.latency_s, rollout.error])).encode()
    run = rollout.run if rollout.states_run else None
    is_bare = not (written or rollout.started_at or rollout.latency_s)
    own_key = _digest(encode([names, stated_number, rollout.started_at, run]), text)
    label_key = _digest(encode([names, number, rollout.started_at]), text)
    return (BARE if is_bare else CONDUCT) + own_key, label_key


def id_of(label_key: str, origin: tuple[str, int] | None, names: list[Any]) -> str:
    """A rollout's id. `origin` is the record's place and the rollout's in it; None for a trial."""
    return _digest(encode([label_key, origin, names]))


def stated_by(names: Mapping[str, Any], own_key: str | None) -> str:
    """What the user or the record says of a rollout that sets it apart from one with its key."""
    if not names:
        return ""
    is_trial = own_key and own_key.startswith(TRIAL)
    telling = NAMES if is_trial else (*NAMES, "run")
    stated = {name: names[name] for name in telling if name in names}
    return encode(stated) if stated else ""


def shared_keys(rows: str) -> str:
    """A query for the `KEYS` that several rows have. Only those rows can be one rollout."""
    keys = f"SELECT unnest([{', '.join(KEYS)}]) AS key FROM ({rows})"
    return f"SELECT key FROM ({keys}) GROUP BY 1 HAVING count(*) > 1"


def with_sameness(rows: str) -> str:
    """A query for these rows with a column `same`, equal just for those that are one rollout.

    A row of the first release has no own key. It is the same as one with its id or, as lines may
    have shifted since, with its file, label key and names, unless their runs are stated to differ.
    """
    keyed = f"hash(if(starts_with(own_key, '{TRIAL}'), '', {HOME}), own_key, twin, stated)"
    matches = [
        f"""SELECT old.at, {rank} AS rank, new.by_key FROM facts AS old JOIN facts AS new
            ON old.{column} = new.{column} AND old.own_key IS NULL AND new.own_key IS NOT NULL
            WHERE old.run = new.run OR NOT contains(old.stated || new.stated, '"run":')"""
        for rank, column in enumerate(("id", "likeness"))
    ]
    return f"""
        WITH facts AS MATERIALIZED (
            SELECT *, row_number() OVER () AS "at", {keyed} AS by_key,
                   hash({HOME}, label_key, {", ".join(NAMES)}) AS likeness FROM ({rows})),
        matched AS (SELECT "at", arg_min(by_key, (rank, by_key)) AS by_match
                    FROM ({" UNION ALL ".join(matches)}) GROUP BY 1)
        SELECT * EXCLUDE ("at", by_key, likeness, by_match),
               if(own_key IS NULL, coalesce(by_match, hash(id, stated)), by_key) AS same
        FROM facts LEFT JOIN matched USING ("at")"""


def _digest(facts: str, text: bytes = b"") -> str:
    return blake2b(facts.encode() + text, digest_size=8).hexdigest()
