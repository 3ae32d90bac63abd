"""Providers' own shapes, rewritten as those that the core of `messages.py` reads.

Each function returns its very argument, or None, where it has nothing to change. The items given
are never altered, as the core reads them too.
"""

from collections import defaultdict, deque
from functools import cached_property
from itertools import groupby
from typing import Any

from ..jsontext import decode_or
from .values import as_dict, as_list, as_text, dig

Item = dict[str, Any]

_END_OF_TURN = None
_TELLING_KEYS = frozenset({
    "type", "parts", "reasoning_details", "refusal", "audio", "additional_kwargs",
    "invalid_tool_calls",
})  # fmt: skip
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking", "thinking_blocks")
_ASSISTANT = ("assistant", "agent", "ai", "gpt", "model")
_TOOL = ("tool", "function", "ipython", "observation")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function")
_PROVIDERS_PARTS = ("server_tool_use", "mcp_tool_use")
_PROVIDERS_CALLS = (
    "web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call",
    "mcp_call",
)  # fmt: skip
_OUTCOME_KEYS = ("output", "outputs", "result", "results", "error")
_NOT_ARGUMENTS = {"type", "id", "call_id", "status", *_OUTCOME_KEYS}
_CODE_TOOL = "code_execution"


def rewrite(items: list[Any], default_role: str) -> list[Any] | None:
    """The items in the core's shapes; None where they are so already."""
    for item in items:
        if isinstance(item, dict) and not _is_plain(item):
            return _Rewriter(items, default_role).run()
    return None


def _is_plain(item: Item) -> bool:
    content = item.get("content")
    if not (type(content) is str or (content is None and "role" in item)):
        return False
    if not _TELLING_KEYS.isdisjoint(item) and any(map(item.get, _TELLING_KEYS)):
        return False
    calls = item.get("tool_calls")
    return not calls or not any(map(_is_custom, as_list(calls)))


class _Rewriter:
    """One pass over a list, with what its later items need to know of the earlier ones."""

    def __init__(self, items: list[Any], default_role: str) -> None:
        self._items = items
        self._default_role = default_role
        self._done: list[Any] = []
        self._call_ids: dict[str, str] = {}
        """The id that a call is paired by, under each id that it has."""
        self._open: defaultdict[str, deque[str]] = defaultdict(deque)
        """The ids of Gemini's unanswered calls, by the tool's name."""
        self._commentary_ends: int | None = None

    def run(self) -> list[Any] | None:
        is_changed = False
        for item in self._items:
            new = self._item(item) if isinstance(item, dict) and not _is_plain(item) else None
            is_changed |= self._set_answer_apart(item) or new is not None
            self._done += [item] if new is None else new
            if dig(item, "phase") == "commentary":
                self._commentary_ends = len(self._done)
        return self._done if is_changed else None

    def _set_answer_apart(self, item: Any) -> bool:
        """End the turn between commentary and a final answer; say whether that was needed."""
        if self._commentary_ends is None or dig(item, "phase") != "final_answer":
            return False
        at = len(self._done)
        while at > self._commentary_ends and dig(self._done[at - 1], "type") == "reasoning":
            at -= 1
        self._done.insert(at, _END_OF_TURN)
        self._commentary_ends = None
        return True

    def _item(self, item: Item) -> list[Any] | None:
        kind = str(item.get("type"))
        if "role" in item and "type" not in item:
            return self._chat(item)
        if ("source" in item and ("step_id" in item or "message" in item)) or "tick_id" in item:
            return None
        if item.get("object") == "response" or isinstance(item.get("choices"), list):
            reply = item.get("output") or dig(item, "choices", 0, "message")
            new = rewrite(reply if isinstance(reply, list) else [reply], "assistant")
            return new and [{"object": "response", "output": new}]
        if isinstance(item.get("message"), dict):
            new = self._chat(item["message"])
            return new and [{"message": message} for message in new]
        if kind.endswith("_call_output") or kind == "tool_search_output":
            return self._output(item, kind)
        if kind.endswith("_call"):
            return self._call(item, kind)
        if kind == "mcp_list_tools":
            names = ", ".join(str(dig(tool, "name")) for tool in as_list(item.get("tools")))
            listed = f"[tools of {item.get('server_label')}] {item.get('error') or names}"
            return [{"role": "system", "content": listed}]
        if kind == "compaction":
            return [{"role": "system", "content": "[earlier turns were compacted]"}]
        if inner := _enclosed(item, self._default_role):
            return self._chat(inner) or [inner]
        is_message = kind == "message" or "role" in item or "from" in item
        return self._chat(item) if is_message or kind in (*_LANGCHAIN_TYPES, *_ASSISTANT) else None

    # Responses items

    def _call(self, item: Item, kind: str) -> list[Any] | None:
        call_id = as_text(item.get("call_id") or item.get("id"))
        if call_id:
            self._call_ids[call_id] = self._call_ids[as_text(item.get("id")) or call_id] = call_id
        has_outcome = item.get("output") is not None or bool(item.get("error"))
        if "name" in item:
            if has_outcome or kind not in _PROVIDERS_CALLS:
                return None
            call = item
        else:
            arguments = {key: value for key, value in item.items() if key not in _NOT_ARGUMENTS}
            call = {"type": kind, "name": kind, "arguments": arguments, "call_id": call_id}
        if not has_outcome and (kind not in _PROVIDERS_CALLS or call_id in self._answered):
            return [call]
        outcome = next((item[key] for key in _OUTCOME_KEYS[:-1] if item.get(key) is not None), None)
        status = item.get("status")
        if not (outcome or has_outcome or status in ("completed", "failed")):
            return [call, _END_OF_TURN]
        if outcome and kind == "image_generation_call":
            outcome = {"type": "image"}
        error = item.get("error") or (True if status == "failed" else None)
        return [call, _tool_message(call_id, _readable(outcome), error)]

    @cached_property
    def _answered(self) -> set[str]:
        outputs = (item for item in self._items if str(dig(item, "type")).endswith("_call_output"))
        return {key for item in outputs if (key := as_text(item.get("call_id") or item.get("id")))}

    def _output(self, item: Item, kind: str) -> list[Any] | None:
        given = item.get("output", item.get("tools"))
        call_id = item.get("call_id") or self._call_ids.get(as_text(item.get("id")) or "")
        failed = _has_failed(given)
        if item.get("status") == "failed":
            failed = True
        elif kind == "apply_patch_call_output" and item.get("status") == "completed":
            failed = False
        content = _readable(given)
        is_same = content is item.get("output") and call_id == item.get("call_id")
        if is_same and failed is None and kind.endswith("_call_output"):
            return None
        return [_tool_message(call_id, content, item.get("error") or failed)]

    # Chat messages and their parts

    def _chat(self, item: Item) -> list[Item] | None:
        role = str(item.get("role") or item.get("from") or item.get("type")).lower()
        new = _with_side_fields(item) if role in _ASSISTANT else item
        given = new.get("content") or new.get("parts")
        if isinstance(given, dict):
            given = [given]
        if not isinstance(given, list):
            return None if new is item else [new]
        if role in _ASSISTANT:
            self._open.clear()
        parts = [self._part(part) for part in given]
        if role in _ASSISTANT:
            parts = _joined_texts(parts, is_gemini=not new.get("content"))
            if turns := _turns(new, parts):
                return turns
            new = _without_repeated_calls(new, parts)
        elif role in _TOOL and any(_is_result(part) for part in parts) and parts != given:
            return [{"role": "user", "content": parts}]
        is_unread = not new.get("content") and (role in _TOOL or new.get("content") is not None)
        if is_unread or parts != given:
            new = new | {"content": parts}
        return None if new is item else [new]

    def _part(self, part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        kind = part.get("type")
        if kind is None:
            return self._gemini_part(part)
        if kind in ("tool_call", "function_call", "custom_tool_call"):
            return part | {"type": "tool_use"}
        if kind == "server_tool_call":
            return part | {"type": "server_tool_use"}
        if kind == "server_tool_result":
            return part | {"content": _readable(part.get("output", part.get("content")))}
        if _is_result(part):
            given = part.get("content")
            content, failed = _readable(given), _has_failed(given)
            if content is not given or failed is not None:
                return part | {"content": content, "is_error": part.get("is_error") or failed}
        return part

    def _gemini_part(self, part: Item) -> Item:
        if call := _either(part, "functionCall", "function_call"):
            return self._gemini_call(call, call.get("name"), call.get("args") or {})
        if call := _either(part, "toolCall", "tool_call"):
            return self._gemini_call(call, _tool_type(call), call.get("args") or {})
        if code := _either(part, "executableCode", "executable_code"):
            written = {key: code[key] for key in ("language", "code") if code.get(key)}
            return self._gemini_call(code, _CODE_TOOL, written)
        if ran := _either(part, "codeExecutionResult", "code_execution_result"):
            outcome = str(ran.get("outcome"))
            failed = True if outcome.endswith(("_FAILED", "_EXCEEDED")) else None
            failed = False if outcome.endswith("_OK") else failed
            content = ran.get("output") or (outcome if failed else "")
            return self._gemini_result(ran, _CODE_TOOL, content, failed)
        if reply := _either(
            part, "functionResponse", "function_response", "toolResponse", "tool_response"
        ):
            response = reply.get("response")
            failed = True if dig(response, "error") or dig(response, "isError") else None
            media = [self._gemini_part(as_dict(it)) for it in as_list(reply.get("parts"))]
            name = reply.get("name") or _tool_type(reply)
            return self._gemini_result(reply, name, [as_text(response), *media], failed)
        if file := _either(part, "fileData", "file_data"):
            medium = str(file.get("mimeType") or file.get("mime_type")).partition("/")[0]
            kind = medium if medium in ("image", "audio", "video") else "file"
            return {"type": kind, "url": file.get("fileUri") or file.get("file_uri")}
        if "text" in part and (inline := _either(part, "inlineData", "inline_data")):
            return {"inlineData": inline}
        if part.get("thought") is True:
            return {"type": "thinking", "thinking": part.get("text")}
        if "text" not in part and part.keys() & {"thoughtSignature", "thought_signature"}:
            return part if _either(part, "inlineData", "inline_data") else {"text": ""}
        return {"text": part["text"]} if "type" in part and part.get("text") else part

    def _gemini_call(self, call: Item, name: Any, arguments: Any) -> Item:
        """A Gemini call as a `tool_use` part. With no id, its name pairs it with its result."""
        call_id = as_text(call.get("id")) or str(name)
        self._open[str(name)].append(call_id)
        return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}

    def _gemini_result(self, result: Item, name: Any, content: Any, failed: bool | None) -> Item:
        call_id, waiting = as_text(result.get("id")), self._open[str(name)]
        if waiting and call_id in waiting:
            waiting.remove(str(call_id))
        elif waiting:
            call_id = waiting.popleft()
        return {"type": "tool_result", "id": call_id, "content": content, "is_error": failed}


def _either(part: Item, *keys: str) -> Item:
    return next((value for key in keys if (value := as_dict(part.get(key)))), {})


def _tool_type(call: Item) -> Any:
    return call.get("toolType") or call.get("tool_type")


def _enclosed(item: Item, default_role: str) -> Item | None:
    """The message inside LangChain's stored forms, or inside a Gemini response or event."""
    if item.get("type") in _LANGCHAIN_TYPES and "content" in as_dict(item.get("data")):
        return _as_chat(item["data"], item["type"])
    if item.get("type") == "constructor" and "content" in as_dict(item.get("kwargs")):
        name = str(dig(item, "id", -1)).removesuffix("Chunk").removesuffix("Message").lower()
        return _as_chat(item["kwargs"], name) if name in _LANGCHAIN_TYPES else None
    if dig(reply := dig(item, "candidates", 0, "content"), "parts"):
        return _as_chat(reply, "model")
    for content in (item.get("content"), item):
        if as_list(dig(content, "parts")) and not (item.get("role") or item.get("type")):
            return _as_chat(as_dict(content), dig(content, "role") or default_role)
    return None


def _as_chat(message: Item, role: Any) -> Item:
    return {key: value for key, value in message.items() if key != "type"} | {"role": role}


def _with_side_fields(item: Item) -> Item:
    """An assistant's message, with the text, reasoning and calls that lie in other fields."""
    more: Item = {}
    extra, content = as_dict(item.get("additional_kwargs")), item.get("content")
    said = item.get("refusal") or extra.get("refusal") or dig(item, "audio", "transcript")
    if isinstance(said, str) and said and said != content:
        parts = content if isinstance(content, list) else [content] if content else []
        is_read = content is None and any(map(item.get, ("value", "text", "parts", "refusal")))
        if not is_read and said not in [dig(part, "refusal") for part in parts]:
            more["content"] = [*parts, said]
    if not any(map(item.get, _REASONING_KEYS)):
        details = item.get("reasoning_details") or extra.get("reasoning_details")
        if thought := extra.get("reasoning_content") or _reasoning_details(as_list(details)):
            more["reasoning_content"] = thought
    listed = as_list(item.get("tool_calls"))
    calls = [*listed, *as_list(item.get("invalid_tool_calls"))] or as_list(extra.get("tool_calls"))
    if len(calls) > len(listed) or any(map(_is_custom, calls)):
        more["tool_calls"] = [call | call["custom"] if _is_custom(call) else call for call in calls]
    return item | more if more else item


def _is_custom(call: Any) -> bool:
    return isinstance(call, dict) and isinstance(call.get("custom"), dict)


def _reasoning_details(details: list[Any]) -> str:
    texts = (as_text(dig(it, "text") or dig(it, "summary")) for it in details)
    is_hidden = any(dig(it, "type") == "reasoning.encrypted" for it in details)
    return "\n".join(filter(None, texts)) or ("[encrypted reasoning]" if is_hidden else "")


def _is_text(part: Any) -> bool:
    return isinstance(dig(part, "text"), str) and part.get("type", "text") == "text"


def _is_result(part: Any) -> bool:
    return str(dig(part, "type")).endswith("tool_result")


def _is_call(part: Any) -> bool:
    return dig(part, "type") in ("tool_use", *_PROVIDERS_PARTS)


def _joined_texts(parts: list[Any], *, is_gemini: bool) -> list[Any]:
    """The parts, with a text joined up again where citations or Gemini cut it in mid-sentence."""
    joined: list[Any] = []
    for is_text, group in groupby(parts, _is_text):
        run = list(group)
        is_cut = is_gemini or any(isinstance(dig(part, "citations"), list) for part in run)
        if is_text and is_cut and len(run) > 1:
            run = [{"type": "text", "text": "".join(part["text"] for part in run)}]
        joined += run
    return joined


def _turns(item: Item, parts: list[Any]) -> list[Item] | None:
    """The message as several turns, if the model goes on after a tool that the provider ran."""
    turns: list[list[Any]] = [[]]
    has_run = False
    for part in parts:
        if _is_result(part) or dig(part, "type") in _PROVIDERS_PARTS:
            has_run = True
        elif _is_call(part):
            has_run = has_run or "result" in part or bool(part.get("error"))
        elif has_run and not (_is_text(part) and not part["text"].strip()):
            turns.append([])
            has_run = False
        turns[-1].append(part)
    if len(turns) == 1:
        return None
    item = _without_repeated_calls(item, parts)
    calls = {key: item[key] for key in ("tool_calls", "function_call") if key in item}
    first = {key: value for key, value in item.items() if key not in calls}
    later: list[Item] = [{"role": "assistant", "content": turn} for turn in turns[1:]]
    later[-1] |= calls
    return [first | {"content": turns[0]}, *later]


def _without_repeated_calls(item: Item, parts: list[Any]) -> Item:
    """The message without the `tool_calls` that LangChain also lists among its parts."""
    listed = as_list(item.get("tool_calls"))
    ids = {as_text(part.get("call_id") or part.get("id")) for part in parts if _is_call(part)}
    kept = [call for call in listed if (as_text(dig(call, "id")) or "") not in ids]
    return item if len(kept) == len(listed) else item | {"tool_calls": kept}


# What a tool gave back


def _tool_message(call_id: Any, content: Any, error: Any) -> Item:
    return {"role": "tool", "tool_call_id": call_id, "content": content, "error": error}


def _has_failed(output: Any) -> bool | None:
    """Whether a tool failed, by an error block or exit codes; None where there are neither."""
    if isinstance(output, str):
        is_shells = output.startswith("{") and '"exit_code"' in output
        code = dig(decode_or(output), "metadata", "exit_code") if is_shells else None
        return code != 0 if isinstance(code, int) else None
    blocks = output if isinstance(output, list) else [output]
    if any(_is_error(block) or dig(block, "outcome", "type") == "timeout" for block in blocks):
        return True
    codes = [code for block in blocks if (code := _exit_code(block)) is not None]
    return any(codes) if codes else None


def _is_error(block: Any) -> bool:
    return str(dig(block, "type")).endswith("tool_result_error")


def _exit_code(block: Any) -> int | None:
    codes = (dig(block, "outcome", "exit_code"), dig(block, "return_code"))
    return next((code for code in codes if isinstance(code, int)), None)


def _readable(output: Any) -> Any:
    """A result with text in place of its envelopes, and without encoded bytes."""
    if isinstance(output, list):
        blocks = [_readable_block(block) for block in output]
        return output if blocks == output else blocks
    return _readable_block(output)


def _readable_block(block: Any) -> Any:
    if not isinstance(block, dict):
        return block
    kind = block.get("type")
    if _is_error(block):
        return _lines(block.get("error_code") or kind, block.get("error_message"))
    is_late = dig(block, "outcome", "type") == "timeout"
    if "stdout" in block and ((code := _exit_code(block)) is not None or is_late):
        ending = "[timed out]" if is_late else f"[exit code {code}]" if code else ""
        return _lines(block["stdout"], block.get("stderr"), ending)
    if kind == "web_search_result":
        return _lines(block.get("title"), block.get("url"))
    if kind == "web_fetch_result":
        source = as_dict(dig(block, "content", "source"))
        page = source.get("data") if source.get("type") == "text" else "[document]"
        return _lines(block.get("url"), page)
    if kind == "logs":
        return _lines(block.get("logs"))
    if kind == "computer_screenshot":
        return {"type": "image", "url": block.get("image_url")}
    return block


def _lines(*values: Any) -> str:
    return "\n".join(text.rstrip("\n") for value in values if (text := as_text(value)))
