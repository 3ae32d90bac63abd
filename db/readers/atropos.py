"""The groups that an Atropos environment saves: a line of JSON with lists, one item a rollout."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from ..errors import UnreadableError
from ..rollout import Message, Rollout
from .chat_text import transcript
from .messages import to_messages
from .source import Reader, Source
from .text_turns import model_turn
from .values import as_dict, as_list, as_number, content_name, dig, facets_in

_UNTRAINED = -100


def _recognises(source: Source) -> bool:
    group = source.first
    has_tokens = all(isinstance(dig(group, key, 0), list) for key in ("tokens", "masks"))
    is_marked = has_tokens or group.keys() >= {"messages", "group_overrides"}
    return is_marked and isinstance(group.get("scores"), list)


def _read(source: Source) -> Iterator[Rollout]:
    return source.convert(source.appended_records(), lambda group: _rollouts(group, source.run))


def _rollouts(group: dict[str, Any], run: str) -> list[Rollout]:
    scores = group["scores"]
    if not isinstance(scores, list):
        raise UnreadableError("its scores are not a list")
    for key in ("messages", "tokens"):
        if group.get(key) and len(as_list(group[key])) != len(scores):
            raise UnreadableError(f"its {key} do not pair with its {len(scores)} scores")
    transcripts = [messages_in(dig(group, "messages", at)) for at in range(len(scores))]
    task = task_of(transcripts) or _task_by_tokens(group)
    shared = facets_in(group) | facets_in(group.get("group_overrides"))
    rollouts: list[Rollout] = []
    for at, (score, messages) in enumerate(zip(scores, transcripts, strict=True)):
        mask = as_list(dig(group, "masks", at))
        given = mask.count(_UNTRAINED)
        rollouts.append(
            Rollout(
                task=task,
                model=run,
                score=as_number(score),
                messages=messages,
                input_tokens=given or None,
                output_tokens=len(mask) - given if given else None,
                metadata=shared | facets_in(dig(group, "overrides", at)),
                from_path=("model",),
            )
        )
    return rollouts


def messages_in(written: Any) -> list[Message]:
    """A rollout's messages, from a list or from decoded tokens, perhaps wrapped as one message."""
    text = dig(written, 0, "content") if len(as_list(written)) == 1 else written
    if isinstance(text, str) and (decoded := transcript(text)):
        return decoded
    messages: list[Message] = []
    for item in written if isinstance(written, list) else [written]:
        if as_dict(item).get("role") == "environment":
            item = item | {"role": "tool" if messages and messages[-1].calls else "user"}
        for message in to_messages([item], "assistant"):
            is_text = message.role == "assistant" and not (message.calls or message.reasoning)
            messages.append(model_turn(message.content) if is_text else message)
    return messages


def task_of(transcripts: list[list[Message]]) -> str | None:
    """A name for the start that a group's transcripts share, which may be several turns long."""
    first, *others = transcripts or [[]]
    prompt = len(list(takewhile(lambda it: it.role != "assistant", first)))
    alike = takewhile(lambda it: it.count(it[0]) == len(it), zip(*transcripts, strict=False))
    shared = [it[0] for it in alike] if others else []
    while shared and shared[-1].role == "assistant":
        shared.pop()
    said = [message.content for message in first[: max(prompt, len(shared))]]
    return content_name(said) if said else None


def _task_by_tokens(group: dict[str, Any]) -> str:
    pairs = zip(as_list(dig(group, "tokens", 0)), as_list(dig(group, "masks", 0)), strict=False)
    prompt = [token for token, _ in takewhile(lambda pair: pair[1] == _UNTRAINED, pairs)]
    return content_name(prompt or [group.get("tokens"), group.get("messages")])


READER = Reader("atropos", _recognises, _read)
