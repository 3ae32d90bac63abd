"""`write_inspect_log.py ROWS LOG`: has Inspect itself write the rollouts as one `.eval` log."""
# This runs in another interpreter, the one that has Inspect.
# pyright: reportMissingImports=false

import json
import sys
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalLog, write_eval_log

MODEL = "simulated/sim-0"


def message_of(given: dict[str, Any]) -> dict[str, Any]:
    if given["role"] != "assistant":
        return given
    parts = [
        {"type": "reasoning", "reasoning": given["reasoning_content"]},
        {"type": "text", "text": given["content"]},
    ]
    calls = [
        {
            "id": call["id"],
            "function": call["function"]["name"],
            "arguments": json.loads(call["function"]["arguments"]),
        }
        for call in given.get("tool_calls", ())
    ]
    return {"role": "assistant", "content": parts, "tool_calls": calls or None}


def sample_of(number: int, row: dict[str, Any]) -> dict[str, Any]:
    """As in a real log, each model call is an event that repeats the conversation so far."""
    messages = [message_of(it) | {"id": f"{number}-{n}"} for n, it in enumerate(row["messages"])]
    events = [
        {
            "event": "model",
            "model": MODEL,
            "input": messages[:at],
            "tools": [],
            "tool_choice": "auto",
            "config": {},
            "output": {"model": MODEL, "choices": [{"message": message}]},
        }
        for at, message in enumerate(messages)
        if message["role"] == "assistant"
    ]
    return {
        "id": number,
        "epoch": 1,
        "input": messages[0]["content"],
        "target": json.dumps(row["expected"]),
        "messages": messages,
        "events": events,
        "output": events[-1]["output"],
        "scores": {"quote": {"value": row["score"]}},
        "metadata": {"category": row["category"]},
    }


def main(rows: str, log: str) -> None:
    with Path(rows).open("rb") as lines:
        samples = [sample_of(number, json.loads(line)) for number, line in enumerate(lines, 1)]
    spec = {
        "created": "2026-01-01T00:00:00+00:00",
        "task": "freight",
        "dataset": {"samples": len(samples)},
        "model": MODEL,
        "config": {},
    }
    write_eval_log(
        EvalLog.model_validate({"status": "success", "eval": spec, "samples": samples}), log
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
