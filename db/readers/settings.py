"""How a model was run, as `Rollout.settings`: what bears on results, and never a secret."""

import re
from collections.abc import Iterator
from typing import Any

from ..jsontext import encode
from .values import as_dict, as_name, as_number, content_name

_LONGEST = 40
_DEEPEST = 12
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
# These match a name's words, joined by underscores.
_IRRELEVANT = re.compile(
    r"(^|_)(seeds?|retry|retries|concurren[a-z]+|connections|workers|threads|parallel(?!_tool)|gpus?"
    r"|parallelize|device|batch|cache|caching|stream|timeouts?|logs?|logging|verbose|debug|trust"
    r"|urls?|uri|host|port|endpoint|proxy|region|paths?|dir|folder|file|ids?|uuid|epochs"
    r"|headers?|cookies?|secrets?|passw[a-z]*|auth|authorization|credentials?|apikey)(_|$)"
    r"|^(n|env|user|metadata|organization|project|drop_params)$|(^|_)api_(base|version)$"
    r"|^(num|n|max)_([a-z]+_)?(examples|samples|rollouts|trials|tasks)$"
)
_SECRET_NAME = re.compile(r"(^|_)(keys?|pat|pwd|bearer)(_|$)|(token|key)$|api_tokens")
_ADDRESS_OR_KEY = re.compile(r"[a-z][a-z0-9+.-]*://\S+|[~.]{0,2}/\S+|(sk-|hf_|Bearer )\S{8,}")
_MAY_QUOTE_A_SECRET = re.compile(r"key|secret|passw|token|auth|://|sk-", re.IGNORECASE)
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def settings_in(values: Any, prefix: str = "", without: tuple[str, ...] = ()) -> dict[str, str]:
    """A configuration as flat names and short texts."""
    given = {name: value for name, value in as_dict(values).items() if name not in without}
    return dict(_flat(as_dict(_kept(given, _DEEPEST)), f"{prefix}." if prefix else ""))


def _kept(value: Any, depth: int) -> Any:
    """The part of a value that tells runs apart, in one spelling; None where there is none."""
    if isinstance(value, dict | list) and not depth:
        return None
    if isinstance(value, dict):
        parts = ((name, _kept(value[name], depth - 1)) for name in sorted(value))
        return {name: it for name, it in parts if it is not None and _tells(name, it)} or None
    if isinstance(value, list):
        return [it for item in value if (it := _kept(item, depth - 1)) is not None] or None
    if isinstance(value, str):
        return _meaning(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float | None) else str(value)


def _meaning(text: str) -> Any:
    """What a text stands for: a flag, nothing worth keeping, or itself."""
    if text in ("", "None") or _ADDRESS_OR_KEY.fullmatch(text):
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return _MEMORY_ADDRESS.sub("", text)


def _tells(name: str, value: Any) -> bool:
    words = "_".join(_WORD.findall(name)).lower()
    if _IRRELEVANT.search(words):
        return False
    return isinstance(value, bool) or not _SECRET_NAME.search(words)


def _flat(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _short(value)


def _short(value: Any) -> str:
    number = as_number(value) if isinstance(value, str) else None
    text = as_name(value if number is None else number) or encode(value)
    is_plain = len(text) <= _LONGEST and text.isprintable() and not _MAY_QUOTE_A_SECRET.search(text)
    return text if is_plain else content_name(value)
