"""Telling the model's failures from the script's, which a row's `error` and reply may mix up."""

import re

from ...rollout import Check, Rollout
from .numbers import is_blank

_OF_THE_ANSWER = re.compile(
    r"(Assertion|Syntax|Indentation|Name|Recursion|UnboundLocal)Error"
    r"|no such (column|table)|Undefined(Column|Table)|(?i:wrong answer|tests? failed)"
)
_OF_ANY_PROGRAM = re.compile(r"(Type|Value|Key|Index|Attribute|ZeroDivision)Error")
_CODE = re.compile(r"^\s*(def|return) ", re.MULTILINE)
_CAUGHT = re.compile(r"\[?(API[ _])?(ERROR|Error|EXCEPTION|Exception)(\]|:| code:)")
_LONGEST_CAUGHT = 1000


def place_blame(rollout: Rollout) -> None:
    """Move a caught exception from the reply to the error, and a wrong answer's error to a check.

    Keys rest on the error as it was first read.
    """
    error, reply = rollout.error, rollout.answer
    if rollout.messages and rollout.messages[-1].role == "assistant":
        reply = rollout.messages[-1].content
    reply = reply if isinstance(reply, str) else ""
    if not error:
        if not rollout.score and _CAUGHT.match(reply) and len(reply) <= _LONGEST_CAUGHT:
            rollout.error = reply
    elif is_blank(error):
        rollout.error = None
    elif rollout.score == 0 and not rollout.checks and (check := _failed_run(error, reply)):
        rollout.checks, rollout.metadata["error"], rollout.error = [check], error, None
    if rollout.error is not error:
        rollout.first_names = {"error": error}


def _failed_run(error: str, reply: str) -> Check | None:
    """A failed check, if the error is one that the model's own code raised."""
    last = error.strip().rpartition("\n")[2]
    found = _OF_THE_ANSWER.search(error) or (_CODE.search(reply) and _OF_ANY_PROGRAM.search(last))
    if not found:
        return None
    line = next(it for it in reversed(error.split("\n")) if found[0] in it)
    return Check("running it", matches=False, subject=found[0], reason=line.strip())
