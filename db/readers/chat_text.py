"""Messages from the text that a chat template made of them, which is all that trainers log.

With the special tokens stripped, each role is left as a bare word.
"""

import re
from functools import lru_cache

from ..rollout import Message, Role
from .text_turns import THINK, model_turn, results_in

ChatPiece = tuple[Role, str]

_ROLES: dict[str, Role] = {
    "system": "system", "developer": "system", "user": "user", "assistant": "assistant",
    "model": "assistant", "tool": "tool", "ipython": "tool", "observation": "tool",
}  # fmt: skip
_NAME = "|".join(_ROLES)
_ROLE_TOKEN = re.compile(
    rf"<(?:\|im_start\|>|start_of_turn>|\|start_header_id\|>|[|｜])((?i:{_NAME}))"
    r"(?:[|｜]>|<\|end_header_id\|>|<\|im_sep\|>|\n|\Z)"
)
_OTHER_TOKEN = re.compile(
    r"<\|(?:im_end|eo[tm]_id|end|endoftext|(?:begin|end)_of_text)\|>|<(?:bos|eos|end_of_turn)>"
    r"|<｜(?:begin|end)▁of▁sentence｜>"
)
_ROLE_WORDS = (
    re.compile(r"^(system|user|assistant|(?<=</tool_call>\n)tool)(?:\n|\Z)", re.MULTILINE),
    re.compile(r"(?<! )(system|user|assistant|ipython)\n\n"),  # Llama's follow the text at once
    re.compile(r"^(user|model)(?:\n|\Z)", re.MULTILINE),
)
_OPENS_WITH_ROLE = re.compile(r"\s*(?:system|user|assistant)\n")
_NEXT_TURN = re.compile(r"(?<=[\n>])assistant(?:\n|\Z)")
# An agent loop adds no line break after the model's last token.
_RESULTS = re.compile(r"(?:user|tool)\n\s{0,4}(?=<tool_response>)|(?<=</tool_call>)\n?(?=tool\n)")
_USER = re.compile(r"(?<![^\W\d])(?<![ \t_/-])user\n")
_BARE_RESULTS = re.compile(r"(?<=</tool_call>)\s{0,4}(?=<tool_response>)")
_LONGEST_FENCE = 20_000


def conversation(prompt: str, output: str) -> list[Message]:
    """The messages of a prompt and its output. A turn that the prompt begins joins the output."""
    pieces, begun = _opening(prompt)
    messages = _messages(pieces)
    if begun:
        before, tag, after = begun.rpartition(THINK)
        output = f"{tag}{before}{after}{output}" if tag and not after.strip() else begun + output
    if "assistant\n" not in output and "<tool_response>" not in output:
        return [*messages, model_turn(output)]
    has_roles = not (pieces and pieces[0][1] == prompt)
    return messages + _messages(_turns(output) if has_roles else _bare_turns(output))


def transcript(text: str) -> list[Message] | None:
    """The messages of a whole conversation with special tokens; None where it has none."""
    pieces = _marked(text)
    while len(pieces) > 1 and pieces[-1][0] == pieces[-2][0] and not pieces[-1][1].strip():
        pieces.pop()
    return _messages(pieces) or None


@lru_cache(maxsize=256)
def _opening(prompt: str) -> tuple[list[ChatPiece], str]:
    """The prompt's whole turns, and what it has of the model's next."""
    pieces = _marked(prompt)
    for roles in _ROLE_WORDS if _OPENS_WITH_ROLE.match(prompt) else ():
        if pieces and pieces[-1][0] == "assistant":
            break
        before, *parts = roles.split(prompt)
        pieces = [] if before.strip() else _paired(parts)
    if pieces and pieces[-1][0] == "assistant":
        return [it for it in pieces[:-1] if it[1].strip()], pieces[-1][1].lstrip()
    is_thinking = prompt.rstrip().endswith(THINK)
    return [("user", prompt)] if prompt else [], f"{THINK}\n" if is_thinking else ""


def _marked(text: str) -> list[ChatPiece]:
    before, *parts = _ROLE_TOKEN.split(text)
    if not parts:
        return []
    before = _OTHER_TOKEN.sub("", before)
    pieces = _paired([_OTHER_TOKEN.sub("", part) for part in parts])
    return [("system", before), *pieces] if before.strip() else pieces


def _paired(parts: list[str]) -> list[ChatPiece]:
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [(_ROLES[role.lower()], text) for role, text in pairs]


def _turns(output: str) -> list[ChatPiece]:
    """The turns of an output. A role's word starts one only where its neighbours bear that out."""
    pieces: list[ChatPiece] = []
    start = searched = 0
    for turn in _NEXT_TURN.finditer(output):
        found = _RESULTS.search(output, searched, turn.start())
        users = () if found else _USER.finditer(output, searched, turn.start())
        found = found or max(users, key=_is_on_its_own_line, default=None)
        searched = turn.end()
        if not found:
            continue
        said = output[found.end() : turn.start()]
        if found.re is _RESULTS or not ("<tool_call>" in said or _is_fenced(output, start, found)):
            other: ChatPiece = ("tool", said[5:]) if said.startswith("tool\n") else ("user", said)
            pieces += [("assistant", output[start : found.start()].rstrip()), other]
            start = searched
    found = _RESULTS.search(output, searched)
    if found and output.startswith("<tool_response>", found.end()):
        last = output[start : found.start()].rstrip()
        return [*pieces, ("assistant", last), ("tool", output[found.end() :])]
    return [*pieces, ("assistant", output[start:])]


def _is_fenced(output: str, start: int, word: re.Match[str]) -> bool:
    return output.count("```", max(start, word.start() - _LONGEST_FENCE), word.start()) % 2 == 1


def _is_on_its_own_line(word: re.Match[str]) -> bool:
    return word.string[word.start() - 1] == "\n"


def _bare_turns(output: str) -> list[ChatPiece]:
    """The turns of an output with no role words, in which a result is known by following a call."""
    first, *rest = _BARE_RESULTS.split(output)
    pieces: list[ChatPiece] = [("assistant", first)]
    for part in rest:
        results, end, said = part.rpartition("</tool_response>")
        pieces.append(("tool", results + end if end else part))
        if end:
            pieces.append(("assistant", said))
    return pieces if pieces[-1][1].strip() or not rest else pieces[:-1]


def _messages(pieces: list[ChatPiece]) -> list[Message]:
    messages: list[Message] = []
    for at, (role, text) in enumerate(pieces):
        if role == "assistant":
            is_answered = at + 1 < len(pieces) and _is_results(pieces[at + 1])
            messages.append(model_turn(text.strip(), is_answered=is_answered))
        elif _is_results((role, text)):
            messages += results_in(text)
        else:
            messages.append(Message(role, text.strip()))
    return messages


def _is_results(piece: ChatPiece) -> bool:
    role, text = piece
    return role == "tool" or (role == "user" and text.lstrip().startswith("<tool_response>"))
