"""Numbers as people type them and spreadsheets save them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from ..values import as_number

_BLANKS = {
    "", "-", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "\\n",
    "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity",
}  # fmt: skip
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "correct"), True),
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect"), False),
}
_VERDICT = re.compile(
    r"(?P<passed>[✅✓✔]|right$|pass(ed)? ?[:(✅✓])|[❌✗✘]|fail(ed)? ?[:(❌✗]"
    r"|(wrong([ _]answer)?|time[d _]*out|(syntax|runtime|compile|compilation)[ _]error)$",
    re.IGNORECASE,
)
_OUTCOMES = {
    **dict.fromkeys(
        ("success", "succeeded", "exito", "éxito", "correcto", "correcta", "正确"), True
    ),
    **dict.fromkeys(("failure", "fallo", "incorrecto", "incorrecta", "错误"), False),
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
"""A number such as 1,234 or 1.234, whose mark may be for thousands or for decimals."""
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_FRACTION = re.compile(r"(\d{1,6}(?:\.\d+)?) ?/ ?([1-9]\d{0,5})")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+%?")


class OddValueError(Exception):
    """A value that cannot serve for its key. The message completes "the value …"."""


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().casefold() in _BLANKS)


def truth_of(value: Any) -> bool | None:
    if isinstance(value, str):
        return _TRUTHS.get(value.strip().casefold())
    return value if isinstance(value, bool) else None


def verdict_of(value: Any) -> bool | None:
    """Like `truth_of`, and also a mark or a verdict with its reason: `✅`, `failed: too long`."""
    truth = truth_of(value)
    if truth is not None or not isinstance(value, str):
        return truth
    if found := _VERDICT.match(value.strip()):
        return found["passed"] is not None
    return _OUTCOMES.get(value.strip().casefold())


def fraction_in(text: str) -> float | None:
    """The value of a text such as `9/10`."""
    found = _FRACTION.fullmatch(text.strip())
    return float(found[1]) / int(found[2]) if found and float(found[1]) <= int(found[2]) else None


class Numbers:
    """Reads the numbers of one file, whose other numbers may settle what `1,234` means."""

    def __init__(self, others: Callable[[], Iterable[Any]], *, semicolons: bool) -> None:
        self._others = others
        self._semicolons = semicolons

    def score(self, value: Any) -> float | None:
        if isinstance(value, str):
            if (truth := verdict_of(value)) is not None:
                return float(truth)
            if value.rstrip().endswith("%"):
                number = self.number(value.rstrip()[:-1])
                return None if number is None else round(number / 100, 14)
            if (share := fraction_in(value)) is not None:
                return share
        return self.number(value)

    def number(self, value: Any) -> float | None:
        if is_blank(value):
            return None
        number = as_number(self._plain(value) if isinstance(value, str) else value)
        if number is None:
            raise OddValueError("is not a number")
        return number

    def whole(self, value: Any) -> int | None:
        if isinstance(value, str) and _EITHER.fullmatch(value.strip()):
            if value.strip().endswith(".000") and not self._semicolons:
                return self.whole(float(value))
            value = re.sub("[.,]", "", value)
        number = self.number(value)
        if number is not None and (not number.is_integer() or abs(number) > 2**53):
            raise OddValueError("is not a whole number")
        return None if number is None else int(number)

    def _plain(self, text: str) -> str:
        text = text.replace("−", "-").replace("$", "").strip()
        if either := _EITHER.fullmatch(text):
            return self._settled(text, either[1])
        if grouped := _GROUPED.fullmatch(text):
            return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
        return text.replace(",", ".")

    def _settled(self, text: str, mark: str) -> str:
        if mark == ".":
            if not self._semicolons or self._decimal_marks != {","}:
                return text
        elif self._decimal_marks == {","} or (self._semicolons and not self._decimal_marks):
            return text.replace(",", ".")
        elif self._decimal_marks == {"."} and not self._semicolons:
            return text.replace(",", "")
        raise OddValueError(
            f"is ambiguous, as {mark!r} may mark decimals or thousands "
            "(save numbers with a decimal point and no grouping)"
        )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        texts = (value.strip() for value in self._others() if isinstance(value, str))
        return {
            found[1]
            for text in texts
            if (found := _DECIMAL.fullmatch(text)) and not _EITHER.fullmatch(text.rstrip("%"))
        }
