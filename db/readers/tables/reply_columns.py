"""Which column holds what the model wrote, and whether the script cut that short."""

from .everyday import is_an_excerpt
from .layout import TableLayout
from .names import at_path
from .scores import reply_beside

_LONGEST_ANSWER = 40
_ROUND = 50
_DOTS = len("...")


def reply_without_a_name(layout: TableLayout) -> dict[str, str]:
    """The mapping for the reply, where no column is named like one."""
    if layout.is_native or layout.is_export or layout.has("completion", "messages"):
        return {}
    if not (answer := layout.names.get("answer")):
        reply = reply_beside(layout.guess, layout.columns) if layout.guess else None
        return {"completion": reply} if reply else {}
    values = layout.columns.get(answer, [])
    if not (layout.has_reply and all(isinstance(it, str) for it in values)):
        return {}
    # A short answer is shown beside the expected one, and any other would be shown nowhere.
    is_short = layout.has("expected") and max(map(len, values), default=0) <= _LONGEST_ANSWER
    is_data = any(it.startswith(("{", "[")) for it in values)
    return {} if is_short or is_data else {"answer": answer, "completion": answer}


def length_cut_to(layout: TableLayout, path: str | None) -> int | None:
    """The length to which a script cut its replies, if several end at one round length."""
    if not path or layout.is_native or layout.is_export:
        return None
    if is_an_excerpt(path):
        return 0
    lengths = [len(it) for row in layout.rows if isinstance(it := at_path(row, path), str)]
    longest = max(lengths, default=0)
    is_round = longest >= _ROUND and longest % _ROUND in (0, _DOTS)
    return longest if is_round and lengths.count(longest) > 1 else None
