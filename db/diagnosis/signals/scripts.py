"""Words in a script that nothing in the conversation called for."""

import re
from itertools import islice

from ...rollout import Message
from .excerpts import sentence_around

_SCRIPTS = {
    "chinese": "\u3041-\u30fa\u4e00-\u9fff",
    "korean": "\uac00-\ud7a3",
    "cyrillic": "\u0400-\u04ff",
    "hebrew": "\u05d0-\u05ea",
    "arabic": "\u0621-\u064a",
    "devanagari": "\u0900-\u097f",
    "thai": "\u0e01-\u0e4e",
    "indic": "\u0980-\u0dff",
    "armenian": "\u0531-\u0587",
    "georgian": "\u10d0-\u10fa",
    "greek": "\u0386-\u03ce",
}
_RUNS = {
    "chinese": "[{0}]+",
    "korean": "[{0}]+",
    # Mathematics has these letters too, but not their accents.
    "greek": "[{0}]{{1,20}}[άέήίόύώ][{0}]*|[άέήίόύώ][{0}]+",
}
_WORD = re.compile(
    "|".join(
        f"(?P<{name}>{_RUNS.get(name, '[{0}]{{2,}}').format(letters)})"
        for name, letters in _SCRIPTS.items()
    )
)
_FIRST_BYTES = {*range(0xCE, 0xDA), 0xE0, 0xE1, *range(0xE3, 0xEE)}
"""What those letters begin with in UTF-8."""
_OTHER_BYTES = bytes(set(range(256)) - _FIRST_BYTES)
_ON_LANGUAGE = re.compile(
    r"translat|translit|multiling|locali[sz]|unicode|utf-?8|cjk|chinese|mandarin|cantonese|japanese"
    r"|kanji|[kg]ana\b|korean|hangul|cyrillic|russian|ukrainian|bulgarian|serbian|hebrew|yiddish"
    r"|arabic|persian|farsi|urdu|hindi\b|sanskrit|marathi|nepali|\bthai\b|languages\b"
    r"|greek|bengali|bangla|tamil|telugu|punjabi|gujarati|malayalam|kannada|armenian|georgian"
)
_CITED = re.compile(r"""[(\["“‘«「『《（*`][^()\[\]"“”«»*`\n]{0,40}\Z|\s'\Z""")
_MOST_WORDS = 50
_MOST_READ = 100_000


def holds_other_script(text: str) -> bool:
    """Whether the text has a word in one of these scripts. Its bytes are tried first, for speed."""
    may = text.encode("utf-8", "ignore").translate(None, _OTHER_BYTES)
    return bool(may and _WORD.search(text, 0, _MOST_READ))


def slip_in(text: str, given: list[Message]) -> str | None:
    """The sentence with the first uncalled-for word that is not cited, as in brackets or quotes."""
    asked = " ".join(it.content[:_MOST_READ] for it in given if it.role == "user").lower()
    told = " ".join(it.content[:_MOST_READ] for it in given if it.role == "system").lower()
    if not asked or _ON_LANGUAGE.search(asked) or _ON_LANGUAGE.search(told):
        return None
    shown = [it.content for it in given if not it.content.isascii()]
    is_shown: dict[str, bool] = {}
    for word in islice(_WORD.finditer(text, 0, _MOST_READ), _MOST_WORDS):
        script, at = word.lastgroup or "", word.start()
        if script not in is_shown:
            is_shown[script] = any(re.search(f"[{_SCRIPTS[script]}]", it) for it in shown)
        near = text[max(0, at - 200) : word.end() + 100].lower()
        is_cited = _CITED.search(text, max(0, at - 42), at) or _ON_LANGUAGE.search(near)
        if not (is_shown[script] or is_cited):
            return sentence_around(text, at, at + 1)
    return None
