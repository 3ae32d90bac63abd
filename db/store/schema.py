"""The tables of a rollscope file, and the public views over them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, get_args, get_origin

from msgspec import Struct

FORMAT = 2

# A transcript is stored as five texts, one for each part that can be searched by itself. Each has
# a slot for every message, so a search scans plain text and meets no JSON key or escape.
PARTS = ("prompt", "assistant", "reasoning", "call", "result")
TEXT_COLUMNS = tuple(f"{part}_text" for part in PARTS)
SEPARATOR = "\x1f"
ESCAPE = "\x1e"

HASH = "[0-9a-f]{8,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
"""The pattern of a task's name that is only a hash or UUID, and tells a reader nothing."""
QUESTION_CHARACTERS = 600


class StoredRow(Struct, gc=False):
    """One row of `rollout_data`. The table has these columns, in this order."""

    id: str
    run: str
    env: str | None
    model: str | None
    mode: str | None
    checkpoint: int | None
    task: str
    category: str | None
    subcategory: str | None
    rollout: int
    score: float | None
    status: str
    cause: str | None
    recovered: bool
    tool_calls: Annotated[int | None, "INTEGER"]
    latency_s: float | None
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    started_at: datetime | None
    error: str | None
    source: str
    metadata: str
    label_key: str
    file: str
    exported: bool
    """Whether it came from an export. Of two rollouts with one id, the original is preferred."""
    run_from_file: bool
    has_transcript: bool
    pass_at: float | None
    subject: str | None
    why: str | None
    key_position: Annotated[int | None, "INTEGER"]
    shape: str
    all_match: bool | None
    answer_key: str | None
    value_key: str | None
    components: Annotated[
        Sequence[Any],
        'STRUCT("name" VARCHAR, score DOUBLE, clauses VARCHAR[], explanation VARCHAR)[]',
    ]
    fields: Annotated[
        Sequence[Any],
        'STRUCT("name" VARCHAR, expected VARCHAR, actual VARCHAR, matches BOOLEAN, '
        "difference VARCHAR)[]",
    ]
    tools: Annotated[Sequence[Any], 'STRUCT("name" VARCHAR, is_error BOOLEAN)[]']
    labels: Annotated[Sequence[Any], 'STRUCT("label" VARCHAR, note VARCHAR, of_task BOOLEAN)[]']
    details: str
    outline: str
    prompt_text: str
    assistant_text: str
    reasoning_text: str
    call_text: str
    result_text: str
    turns: Annotated[int | None, "INTEGER"]
    chars: int | None
    question: str | None
    """How the first user message starts, where the task's name is only a hash."""
    own_key: str | None
    twin: Annotated[int, "INTEGER"]
    stated: str
    other_name: str | None
    asked: int | None
    settings: str | None
    """How the model was run. `namesakes.py` goes by it and the two above; None from an export."""
    quote: str | None
    likeness: str | None
    in_prose: bool
    markers: Annotated[int | None, "TINYINT"]
    obstacle: str | None
    dispute: str | None
    scorers_accept: bool | None
    unseen: Annotated[Sequence[Any], "VARCHAR[]"]
    signals: Annotated[
        Sequence[Any], 'STRUCT("name" VARCHAR, "position" INTEGER, evidence VARCHAR)[]'
    ]
    checksum: int
    """A checksum of what `label_key` leaves out: prompts, tool results and what was expected."""
    judge_answers: str | None
    """The judge's answers that an export carries, as JSON."""


_TYPES = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN", datetime: "TIMESTAMP"}


def _column_type(annotation: Any) -> str:
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    return _TYPES[(get_args(annotation) or [annotation])[0]]


COLUMNS = {name: _column_type(it) for name, it in StoredRow.__annotations__.items()}
FIRST_PUBLIC_COLUMNS = tuple(COLUMNS)[: tuple(COLUMNS).index("metadata") + 1]
PUBLIC_COLUMNS = (*FIRST_PUBLIC_COLUMNS, "why", "subject", "turns", "chars")
"""The columns of the `rollouts` view. Scripts may go by their places, so a new one goes last."""
EXPLANATION_COLUMNS = (
    "cause", "subject", "why", "recovered", "key_position", "quote", "obstacle", "unseen",
)  # fmt: skip
"""The columns that say why a rollout failed."""
COMPARISON_COLUMNS = (
    "fields", "shape", "all_match", "answer_key", "value_key", "likeness", "in_prose", "markers",
)  # fmt: skip
"""The columns that hold a rollout's answer against the expected one."""
COMPONENT_COLUMNS = ("dispute", "scorers_accept")
DERIVED_COLUMNS = (
    *EXPLANATION_COLUMNS, *COMPARISON_COLUMNS, *COMPONENT_COLUMNS, "signals", "tools", "tool_calls",
    "has_transcript", "call_text", "turns", "chars", "question", "other_name", "asked", "settings",
    "checksum",
)  # fmt: skip
"""What follows from the other columns, and so may differ from one version to the next."""
COMPRESSED_COLUMNS = ("details", "outline", *TEXT_COLUMNS)

ABOUT_COLUMNS = {"format": "INTEGER", "findings": "VARCHAR"}
TABLES = {"rollout_data": COLUMNS, "about": ABOUT_COLUMNS}

SIDE_TABLES = {
    "label_data": {"id": "VARCHAR", "label": "VARCHAR", "note": "VARCHAR", "of_task": "BOOLEAN"},
    "answer_data": {
        "id": "VARCHAR",
        "name": "VARCHAR",
        "value": "VARCHAR",
        "verified": "BOOLEAN",
        "is_unverified": "BOOLEAN",
        "cut": "BOOLEAN",
        "own_value": "VARCHAR",  # the user's, where they have checked it
        "recency": "BIGINT",  # of its name
        "whole": "VARCHAR",  # the `Answer`, as JSON
    },
}
"""What is known of rollouts from other files than theirs. These tables are never stored."""


def create_table(like: str, name: str) -> str:
    # Left to itself, DuckDB tries zstd only on strings that average 4 KB.
    columns = [
        f'"{column}" {kind}' + (" USING COMPRESSION zstd" if column in COMPRESSED_COLUMNS else "")
        for column, kind in (TABLES | SIDE_TABLES)[like].items()
    ]
    return f"CREATE TABLE {name} ({', '.join(columns)})"


def slots(column: str) -> str:
    return f"string_split({column}, chr(31))"


def unescaped(text: str) -> str:
    return f"replace(replace({text}, chr(30) || '1', chr(31)), chr(30) || '0', chr(30))"


_PUBLIC = ", ".join(f'"{name}"' for name in PUBLIC_COLUMNS)
ROLES = """from_json(outline, '{"roles": ["VARCHAR"]}').roles"""
CALLS = """from_json(outline, '{"calls": [["VARCHAR"]]}').calls"""

VIEWS = {
    "rollouts": f"""
        SELECT * REPLACE (metadata::JSON AS metadata) FROM (SELECT {_PUBLIC} FROM rollout_data)""",
    "components": """
        SELECT id, part.name, part.score, part.clauses, part.explanation
        FROM (SELECT id, unnest(components) AS part FROM rollout_data)""",
    "fields": """
        SELECT id, field.name, field.expected, field.actual, field.matches
        FROM (SELECT id, unnest(fields) AS field FROM rollout_data)""",
    "signals": """
        SELECT id, signal.name, signal.position, signal.evidence
        FROM (SELECT id, unnest(signals) AS signal FROM rollout_data)""",
    "messages": f"""
        SELECT id, position, role,
               {unescaped("prompt || assistant || result")} AS content,
               nullif({unescaped("reasoning")}, '') AS reasoning
        FROM (SELECT id, unnest(range(len(roles))) AS position, unnest(roles) AS role,
                     unnest({slots("prompt_text")}) AS prompt,
                     unnest({slots("assistant_text")}) AS assistant,
                     unnest({slots("result_text")}) AS result,
                     unnest({slots("reasoning_text")}) AS reasoning
              FROM (SELECT *, {ROLES} AS roles FROM rollout_data))
        WHERE role IS NOT NULL""",
    "tool_calls": f"""
        SELECT id, position, call[2] AS name, call[3] AS arguments,
               {unescaped("result")} AS result, tool.is_error
        FROM (SELECT id, unnest(range(len(calls))) AS position, unnest(calls) AS call,
                     unnest(tools) AS tool,
                     unnest(list_select({slots("result_text")}, list_transform(
                         calls, lambda call: coalesce(call[5]::BIGINT + 1, 0)))) AS result
              FROM (SELECT *, {CALLS} AS calls FROM rollout_data))""",
}
