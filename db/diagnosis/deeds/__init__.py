"""Causes that lie in what an agent did: its calls, and the checks that were run on its work."""

from .call_causes import tool_error, tool_loop
from .check_causes import failed_check
from .check_rows import check_fields
from .unseen import unseen_values

__all__ = ["check_fields", "failed_check", "tool_error", "tool_loop", "unseen_values"]
