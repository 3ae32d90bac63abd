"""Keeping keys and passwords out of stored metadata, and out of what is sent to anyone."""

import re
from typing import Any

from ..jsontext import decode_or, encode

REMOVED = "(removed)"

_HINT = re.compile(r"key|secret|passw|pwd|auth|token|cookie|credential|bearer|@", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_SURELY = re.compile(
    r"""(^|_)( (api|access|secret|private|subscription|account|license|master)_?keys?(_id)?
             | (api|access|auth|refresh|session|bearer|id|hf|hub|github|ad|security|secret)_?token
             | (client|api|app)_?secret | passw(or)?d | authorization | cookies? | credentials?
             | connection_string )$""",
    re.VERBOSE,
)
# A game has a secret word, a tokeniser an end token and an exam an answer key.
_IF_IT_LOOKS_SO = re.compile(r"(^|_)(key|token|secret|auth)$")
_KEY_LIKE = re.compile(r"(?:Bearer |Basic )\S+|(?:sk|pk|hf|ghp|gsk|xai)[-_]\S{8,}|AIza\S{20,}")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.-]{20,}")
_IN_TEXT = re.compile(
    r"""(?P<before> ://[^\s/:@]{0,200}+: ) [^\s/@]{1,200}+ (?=@)
      | (?P<name> (?:api[-_]?key|password|access[-_]?token|authorization|_TOKEN|_SECRET)
                  (?:\\*+['"])?\s?[=:]\s?(?:\\*+['"])?(?:Bearer\ |Basic\ )?
                | --(?:password|api-key|token)\ (?!-) | (?:\ -u|--user)\ [\w.@-]{1,100}+: )
        [^\s'"&,;\\]{8,}""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_TRANSCRIPTS = re.compile(
    r"""(?: (?<![\w-]) | (?<=\\n) | (?<=[\d\[]m) )
        (?: (?: (?:sk|pk|rk)[-_] | (?:hf|gh[pousr]|github_pat|gsk|npm|r8|tgp_v1|wandb_v1)_
              | (?:glpat|xai|xox[a-z]|pypi|pplx|nvapi)- )
            (?= [\w-]{0,200}? (?:[\dA-Z]|[a-z]{20}) ) [\w-]{16,}+
          | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{20,} | ya29\.[\w.-]{20,}
          | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+ )
      | -----BEGIN[A-Z\ ]{1,20}PRIVATE\ KEY[A-Z\ ]{0,6}----- (?: [\w\s+/=:,\\] | -(?!----) )*+
      | (?P<name> (?i: \bBearer\ | (?:key|token|secret|passwd) \\?['"]?\ ?[=:]\ ?\\?['"]? ) )
        (?= [\w+/=.-]{0,200}?\d ) (?= [\w+/=.-]{0,200}?[A-Za-z] ) [\w+/=.-]{20,}+""",
    re.VERBOSE | re.ASCII,
)
# Those two are slow, and neither can match a text that lacks these.
_LONG_WORD = re.compile(r"[\w+/=.-]{19}", re.ASCII)
_WORDS_IN_TEXT = ("://", "key", "passw", "token", "authorization", "_secret", "-u")


def masked(text: str) -> tuple[str, list[str]]:
    """Text without the strings that look like keys, and those strings."""
    keys: list[str] = []

    def remove(found: re.Match[str]) -> str:
        lead = found["name"] or found.groupdict().get("before") or ""
        if not (key := found[0][len(lead) :]).startswith(REMOVED):
            keys.append(key)
        return lead + REMOVED

    if _LONG_WORD.search(text) or "PRIVATE KEY" in text:
        text = _IN_TRANSCRIPTS.sub(remove, text)
    lowered = text.lower()
    if any(word in lowered for word in _WORDS_IN_TEXT):
        text = _IN_TEXT.sub(remove, text)
    return text, keys


def _without_value(found: re.Match[str]) -> str:
    return (found["before"] or found["name"]) + REMOVED


def without_secrets(metadata: dict[str, Any]) -> dict[str, Any]:
    return _cleaned(metadata) if metadata and _HINT.search(encode(metadata)) else metadata


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        named = value.get("name", value.get("key"))
        return {
            name: REMOVED if is_secret(named if name == "value" else name, it) else _cleaned(it)
            for name, it in value.items()
        }
    if isinstance(value, list):
        if len(value) == 2 and is_secret(*value):  # a header, as a pair
            return [value[0], REMOVED]
        return [_cleaned(item) for item in value]
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")) and (inner := decode_or(value)):
        return value if (cleaned := _cleaned(inner)) == inner else encode(cleaned)
    return _IN_TEXT.sub(_without_value, value)


def is_secret(name: Any, value: Any) -> bool:
    if not (isinstance(name, str) and value and isinstance(value, str | list | dict)):
        return False
    words = _BETWEEN_WORDS.sub("_", name).strip("_").lower()
    if _SURELY.search(words):
        return True
    if not (isinstance(value, str) and (found := _IF_IT_LOOKS_SO.search(words))):
        return False
    return bool(_KEY_LIKE.fullmatch(value) or (found[2] != "key" and _RANDOM.fullmatch(value)))
