"""The reasoning, calls and results that open models write between tags."""

import re

from ..jsontext import decode_or, encode
from ..rollout import Message, ToolCall
from .values import as_dict, as_text

THINK = "<think>"
_THINK_END = "</think>"
# A closing tag with no opening one, but not one that is quoted or spoken of.
_LONE_THINK_END = re.compile(r"</think>(?=\r?\n|\Z|[A-Z*]|\\boxed| ?<(?:answer|tool_call)>)")
_FUNCTION = re.compile(r"<function=([^<>\n]+)>|([\w.-]+)\s*(?=<arg_key>|\Z)")
_PARAMETER = re.compile(r"<parameter=([^<>\n]+)>|<arg_key>([^<>]+)</arg_key>\s*<arg_value>")
_PARAMETER_END = re.compile(r"</(?:parameter|arg_value|function)>")


def model_turn(text: str, *, is_answered: bool = False) -> Message:
    """An assistant's message, with the reasoning and calls taken out of its text.

    Thinking that never ends keeps its opening tag, which shows that it was cut off.
    """
    if "<" not in text:
        return Message("assistant", text)
    thought, said = _thought_and_said(text)
    calls: list[ToolCall] = []
    if is_answered:  # the loop runs a call wherever it stands
        thought = _without_calls(thought, calls).removeprefix(THINK).strip()
    return Message("assistant", _without_calls(said, calls), thought, tuple(calls))


def results_in(text: str) -> list[Message]:
    before, *results = text.split("<tool_response>")
    texts = [before, *(it.replace("</tool_response>", "", 1) for it in results)]
    has_lead = before.strip() or not results
    return [Message("tool", it.strip()) for it in (texts if has_lead else texts[1:])]


def _thought_and_said(text: str) -> tuple[str, str]:
    opened = text.lstrip()
    if opened.startswith(THINK):
        thought, end, said = opened.partition(_THINK_END)
        if not end:
            thought, end, said = opened.rpartition("<answer>")
            if not (end and said.rstrip().endswith("</answer>")):
                return opened, ""
            said = end + said
        return thought.removeprefix(THINK).strip(), said.lstrip()
    end = _LONE_THINK_END.search(text) if _THINK_END in text else None
    if end and THINK not in text[: end.start()]:
        return text[: end.start()].strip(), text[end.end() :].lstrip()
    return "", text


def _without_calls(text: str, calls: list[ToolCall]) -> str:
    """The text less its calls, which are added to `calls`. One that cannot be parsed stays."""
    if "<tool_call>" not in text:
        return text
    first, *parts = text.split("<tool_call>")
    kept = [first]
    for part in parts:
        body, end, after = part.partition("</tool_call>")
        if end and (call := _call(body.strip())):
            calls.append(call)
            kept.append(after if after.strip() else "")
        else:
            kept.append(f"<tool_call>{part}")
    return "".join(kept).strip()


def _call(body: str) -> ToolCall | None:
    if body.startswith("{"):
        call = as_dict(decode_or(body))
        name, arguments = call.get("name"), call.get("arguments", call.get("parameters"))
        return ToolCall(name, as_text(arguments) or "") if name and isinstance(name, str) else None
    if not (function := _FUNCTION.match(body)):
        return None
    _, *parts = _PARAMETER.split(body)
    arguments = {
        (key or other).strip(): _PARAMETER_END.split(value, 1)[0].strip("\n")
        for key, other, value in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }
    return ToolCall(function[1] or function[2], encode(arguments))
