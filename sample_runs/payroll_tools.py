"""The four tools: what a model is told of them, and what a call returns."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from ..db.rollout import Message, ToolCall
from .calculator import ToolError, calculate
from .case import HALVES, Case


class Tool(Struct):
    description: str
    parameters: tuple[str, ...]
    """The names of its parameters, which are all required and all strings."""
    run: Callable[..., Any]


def answer_call(case: Case, call: ToolCall) -> Message:
    """The tool's reply. A mistaken call gets an error to read, and the episode goes on."""
    try:
        if call.name not in TOOLS:
            raise ToolError(f"unknown tool; there are {', '.join(TOOLS)}")
        tool = TOOLS[call.name]
        result = tool.run(case, **_arguments(call, tool))
    except ToolError as error:
        return Message("tool", json.dumps({"error": str(error)}), call_id=call.id, is_error=True)
    return Message("tool", to_json(result), call_id=call.id)


def to_json(value: Any, indent: int = 0) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()


def _arguments(call: ToolCall, tool: Tool) -> dict[str, str]:
    try:
        arguments = msgspec.json.decode(call.arguments.strip() or "{}", type=dict[str, str])
    except ValueError:
        raise ToolError("the arguments must be a JSON object of strings") from None
    if arguments.keys() != set(tool.parameters):
        raise ToolError(f"{call.name} takes {', '.join(tool.parameters) or 'no arguments'}")
    return arguments


def _documents(case: Case) -> dict[str, Any]:
    by_kind = {"payroll": case.record, "amendment": case.amendment}
    return {
        f"{case.id}-{kind}": {"kind": kind, "record": record}
        for kind, record in by_kind.items()
        if record is not None
    }


def _list_documents(case: Case) -> Any:
    return [{"id": name, "kind": document["kind"]} for name, document in _documents(case).items()]


def _read_document(case: Case, document_id: str) -> Any:
    if document := _documents(case).get(document_id):
        return document
    raise ToolError("no document has that id; list_documents gives the ids")


def _lookup_reference(case: Case, reference: str) -> Any:
    if reference not in case.rows:
        raise ToolError(f"no such reference; there are {' and '.join(HALVES)}")
    return {"reference": reference, "months": HALVES[reference], **asdict(case.rows[reference])}


# Repeats of a task mostly send the same program.
_calculate = lru_cache(maxsize=1024)(calculate)

TOOLS = {
    "list_documents": Tool("List the id and kind of this case's documents.", (), _list_documents),
    "read_document": Tool("Read one document by its id.", ("document_id",), _read_document),
    "lookup_reference": Tool(
        "Get the months, rates and thresholds of the row first-half or second-half.",
        ("reference",),
        _lookup_reference,
    ),
    "calculate": Tool(
        "Work out lines of `name = expression` in exact decimals. An expression has numbers, "
        "earlier names, + - * /, min, max and round(x, places), which rounds half up.",
        ("program",),
        lambda _, program: {"results": _calculate(program)},
    ),
}
