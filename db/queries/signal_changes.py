"""The signals that one side of a comparison shows more often than chance allows."""

from msgspec import Struct

from ..diagnosis.result import SIGNALS
from .changes import MEANS, change_sql, changes_of
from .selection import Query, Slice


class SignalChange(Struct):
    name: str
    base: float
    head: float
    """Like `base`, a share of the rollouts in which the model took a turn."""

    @property
    def slice(self) -> Slice:
        return (("signal", self.name),)


class SignalChanges(Struct):
    base_transcripts: int
    head_transcripts: int
    seen: int = 0
    """How many signals occur, and so were tested."""
    tasks: int = 0
    """The tasks that the test rests on, on the side with fewer."""
    changed: list[SignalChange] = []
    """The signals that clearly changed, the largest change first."""


def signal_changes(query: Query, transcripts: str, paired: bool) -> SignalChanges:
    """Test each signal. `transcripts` is SQL for rows with `task_key`, `in_base` and `in_head`."""
    query.rows(
        f"""CREATE OR REPLACE TEMP TABLE signalled AS
            SELECT task_key, in_base, in_head, list_transform(signals, lambda it: it.name) AS names
            FROM {transcripts}"""
    )
    counts = query.rows(
        """SELECT names, count(*) FILTER (in_base), count(*) FILTER (in_head)
           FROM signalled GROUP BY 1"""
    )
    base, head = (sum(row[side] for row in counts) for side in (1, 2))
    if not (base and head):
        return SignalChanges(base, head)
    shares: dict[str | None, SignalChange] = {}
    for name in SIGNALS:
        if having := [row[1:] for row in counts if name in (row[0] or ())]:
            of_base, of_head = map(sum, zip(*having, strict=True))
            shares[name] = SignalChange(name, of_base / base, of_head / head)
    rows = query.rows(
        f"""SELECT {change_sql(paired)}
            FROM (SELECT part, {MEANS}
                  FROM (SELECT *, (list_contains(names, part) IS true)::DOUBLE AS score
                        FROM signalled,
                             (SELECT unnest({query.bind(list(shares))}::VARCHAR[]) AS part))
                  GROUP BY part, task_key)
            GROUP BY part"""
    )
    tested = changes_of(rows, paired)
    # Where tasks have unlike numbers of repeats, the shares may move against the tasks' means.
    changed = [
        found
        for it in tested
        if it.verdict != "unclear"
        and ((found := shares[it.name]).head - found.base) * it.difference.mean > 0
    ]
    changed.sort(key=lambda it: -abs(it.head - it.base))
    tasks = min((it.fewest_tasks for it in tested), default=0)
    return SignalChanges(base, head, len(shares), tasks, changed)
