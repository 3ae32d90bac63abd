"""How the rows of the comparison that are about an agent's calls are written."""

from .result import Field

ARGUMENT = ": "
"""What stands between the name of an expected call's row and the path of an argument."""
EXTRA = "+ "
"""What stands before the name of a change that nothing called for."""

NEVER_CALLED, REJECTED, DIFFERS = "never called", "rejected", "differs"
NOT_CALLED_FOR, OVERWRITTEN = "not called for", "overwritten"
_DIFFERENCES = (NEVER_CALLED, REJECTED, DIFFERS, NOT_CALLED_FOR, OVERWRITTEN)


def is_call(field: Field) -> bool:
    """Whether the row holds a whole call, expected or extra."""
    tool = field.name.removeprefix(EXTRA).partition(" ")[0]
    has_verdict = field.matches is True or field.difference in _DIFFERENCES
    return has_verdict and (field.expected or field.actual or "").startswith(f"{tool}(")
