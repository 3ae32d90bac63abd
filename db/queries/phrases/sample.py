"""A sample of what a model wrote, small enough to count every run of words in it."""

from collections.abc import Sequence

from msgspec import Struct

from ...filters.syntax import OWN_PARTS
from ...readers.text_turns import THINK
from ...store.store import Store
from ...store.terms import REPEATS_KEY, TASK_KEY
from ..selection import Query, Selection

_MOST_REPLIES = 2000
_MOST_OF_A_PART = 400
_FEWEST_REPLIES = 1200
_MOST_CHARACTERS = 4_000_000
_PROMPT_CHARACTERS = 4000


class SampledReply(Struct, gc=False):
    task: int
    text: str
    """All that the model wrote or, if that is long, its start, its end and a part between."""
    chars: int
    """The length of all that the model wrote."""
    prompt: str
    advantage: float


def sample_of(store: Store, parts: Sequence[Selection]) -> list[list[SampledReply]]:
    """As many replies from each part, the same ones wherever the files lie."""
    query = Query(store)
    part = " ".join(f"WHEN {query.where(it)} THEN {at}" for at, it in enumerate(parts))
    most = min(_MOST_REPLIES // len(parts), _MOST_OF_A_PART)
    chosen = query.rows(
        f"""WITH chosen AS MATERIALIZED (
                SELECT part, unnest(arg_min(reply, place, {most}), recursive := true)
                FROM (SELECT CASE {part} END AS part, (hash(label_key), id) AS place,
                             {{'id': id, 'draw': hash(label_key), 'task_key': {TASK_KEY},
                               'repeats': {REPEATS_KEY}, 'chars': chars, 'score': score}} AS reply
                      FROM rollout_data WHERE chars > 0)
                WHERE part IS NOT NULL GROUP BY part)
            SELECT id, part, task_key, chars, score - mean FROM chosen JOIN (
                SELECT {REPEATS_KEY} AS repeats, avg(score) AS mean FROM rollout_data
                WHERE repeats IN (SELECT repeats FROM chosen) GROUP BY 1) USING (repeats)
            ORDER BY draw, id"""
    )
    replies: list[list[SampledReply]] = [[] for _ in parts]
    if not chosen:
        return replies
    mean = sum(row[3] for row in chosen) / len(chosen)
    count = max(_FEWEST_REPLIES, int(_MOST_CHARACTERS / mean))
    by_part = [[row for row in chosen if row[1] == at] for at in range(len(parts))]
    chosen = [row for rows in by_part for row in rows[: count // len(parts)]]
    texts = _texts(query, [row[0] for row in chosen], 2 * _MOST_CHARACTERS // len(chosen))
    for id, at, task, chars, advantage in chosen:
        text, prompt = texts.get(id, ("", ""))
        text = text.replace(THINK, "")  # kept only in reasoning that was cut off
        replies[at].append(SampledReply(task, text, chars, prompt, advantage or 0))
    return replies


def _texts(query: Query, ids: list[str], longest: int) -> dict[str, tuple[str, str]]:
    """Each rollout's own text and the end of its prompts."""
    own = ", ".join(f"{part}_text" for part in reversed(OWN_PARTS))
    start, middle = longest // 8, longest // 2
    # The middle lies elsewhere in each reply, and wraps round, so that every place is read in some.
    body = f"text[{start + 1}:{-3 * start - 1}]"
    offset = f"1 + (hash(label_key, 0) % (length(text) - {4 * start}))::BIGINT"
    between = f"substring(repeat({body} || chr(10), 2), {offset}, {middle})"
    pieces = f"left(text, {start}), {between}, right(text, {3 * start})"
    cut = f"if(length(text) > {longest}, concat_ws(chr(10), {pieces}), text)"
    text = f"list_transform([concat_ws(chr(10), {own})], lambda text: {cut})[1]"
    texts = [f"replace({text}, chr(31), chr(10))", f"right(prompt_text, {_PROMPT_CHARACTERS})"]
    # Streaming would lift the memory limit. A store's cluster, though, is used only for a stream.
    is_few = not query.store.light_tables
    rows = query.with_texts(["id"], texts, query.among("id", ids), is_few=is_few)
    return {id: (text, prompt) for id, text, prompt in rows}
