"""What the name of a tool tells of it. Most result files say nothing more."""

import re

from ..rollout import ExpectedCall, ToolCall

_ONLY_READS = re.compile(
    r"(get|find|list|search|check|can|calculate|think|transfer_to_human|done|grep|kb|run_speed)"
    r"(_|$)",
    re.IGNORECASE,
)
_OVERWRITES = re.compile(r"(update|modify|set|change|edit)_", re.IGNORECASE)


def writes(call: ExpectedCall | ToolCall) -> bool:
    if isinstance(call, ExpectedCall) and call.writes is not None:
        return call.writes
    return _ONLY_READS.match(call.name) is None


def overwrites(tool: str) -> bool:
    """Whether a later call on the same record replaces an earlier one."""
    return _OVERWRITES.match(tool) is not None


def hands_off(tool: str) -> bool:
    return tool.startswith("transfer_to_human")
