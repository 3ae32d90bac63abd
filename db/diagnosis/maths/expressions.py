"""A tidy expression as a function of its variables."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction

from . import arithmetic
from .arithmetic import FUNCTIONS, Number, add, divide, multiply, power, subtract

Assignment = Callable[[str], Number]
"""The value of each variable."""
Formula = Callable[[Assignment], Number]

_TOKEN = re.compile(
    r"\d*\.\d*(?:\\(?:overline|bar) ?(?:\{\d+\}|\d)|\(\d+\))"
    r"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?|\\?[A-Za-z]+|\S"
)
_MIXED = re.compile(
    r"(?<![\d.^_/])(\d+)(?:\s*\\frac\s*\{(\d+)\}\s*\{(\d+)\}|\s+(\d+)/(\d+))(?![\d.^])"
)
_SHORT_WORDS = frozenset(["or", "is", "to", "of", "in", "if", "no", "on", "it", "and", "for"])
_CONSTANTS = {"π": math.pi, "e": math.e, "i": 1j, "∞": math.inf}
_BRACKETS = {"(": ")", "{": "}", "[": "]", "|": "|", "⌊": "⌋", "⌈": "⌉"}
_BRACKET_FUNCTIONS = {"|": "abs", "⌊": "floor", "⌈": "ceil"}
_OF_TWO = {"frac": divide, "binom": arithmetic.binomial}
_ACCENTS = ("vec", "hat", "bar")
_DEEPEST = 24
_MOST_TOKENS = 200


def is_word(letters: str) -> bool:
    """Whether letters are a word, and not a product such as `xy`, `abc`, `mgh` or `nRT`."""
    if len(letters) <= 2 or letters in _SHORT_WORDS:
        return letters.lower() in _SHORT_WORDS and letters[-1].islower()
    has_vowel = any(letter in "aeiou" for letter in letters[1:])
    return len(letters) > 4 or (has_vowel and letters[1:].islower())


def number_of(numeral: str) -> Number:
    """The exact value of `12`, `1.5e3`, `0.1\\overline{6}` or `0.1(6)`."""
    if numeral.isdigit():
        return int(numeral)
    if found := re.fullmatch(r"(\d*\.(\d*))[\\(]\D*(\d+)\D?", numeral):
        scale = 10 ** len(found[2]) * (10 ** len(found[3]) - 1)
        return add(Fraction(f"0{found[1]}"), Fraction(int(found[3]), scale))
    return multiply(Fraction(numeral), 1)


def _constant(number: Number) -> Formula:
    return lambda _: number


def applied(function: Callable[..., Number], *arguments: Formula) -> Formula:
    return lambda point: function(*[argument(point) for argument in arguments])


def _mixed_as_sum(found: re.Match[str]) -> str:
    above, below = found[2] or found[4], found[3] or found[5]
    return f"({found[1]}+{above}/{below})" if int(above) < int(below) else found[0]


def _tokens(text: str) -> list[str]:
    tokens = []
    for token in _TOKEN.findall(_MIXED.sub(_mixed_as_sum, text)):
        name = token.lstrip("\\")
        if name in FUNCTIONS or name in _OF_TWO or name in _ACCENTS:
            tokens.append(name)
        elif not name.isalpha():
            tokens.append(token)
        elif name[:-1] in FUNCTIONS and name[-1] in "xyzt":
            tokens += [name[:-1], name[-1]]
        elif name != token or is_word(name):
            raise ValueError(token)
        else:
            tokens += name
    if len(tokens) > _MOST_TOKENS:
        raise OverflowError
    return tokens


def _is_numeral(token: str) -> bool:
    return token[:1].isdigit() or (token[:1] == "." and len(token) > 1)


class Expression:
    """An expression, parsed by recursive descent. Other text raises one of `FAILURES`."""

    def __init__(self, text: str) -> None:
        self.variables: set[str] = set()
        self.is_ambiguous = False
        """Whether it has another fair reading, as `1/2x`, `log 5` and `[n/2]` have."""
        self._left = ["", *reversed(_tokens(text))]
        self._open: list[str] = []
        self._depth = 0
        self.formula = self._sum()
        if self._left != [""]:
            raise ValueError(text)

    def _take(self, *tokens: str) -> str:
        return self._left.pop() if self._left[-1] in tokens else ""

    def _next(self) -> str:
        if not self._left[-1]:
            raise ValueError("unfinished")
        return self._left.pop()

    def _sum(self) -> Formula:
        total = self._product()
        while sign := self._take("+", "-"):
            total = applied(add if sign == "+" else subtract, total, self._product())
        return total

    def _product(self) -> Formula:
        product = self._run()
        while sign := self._take("*", "/"):
            if sign == "*":
                product = applied(multiply, product, self._run())
                continue
            product = applied(divide, product, self._signed())
            if self._starts_factor():
                self.is_ambiguous = True
                product = applied(multiply, product, self._run())
        return product

    def _run(self, is_argument: bool = False) -> Formula:
        """Factors side by side. In `sin 2x cos x`, an argument ends at the next function."""
        product = self._signed()
        while self._starts_factor() and not (is_argument and self._left[-1] in FUNCTIONS):
            product = applied(multiply, product, self._power())
        return product

    def _starts_factor(self) -> bool:
        token = self._left[-1]
        if token == "|":
            return self._open[-1:] != ["|"]
        if _is_numeral(token):
            return self._left[-2] in ("^", "!")
        return token.isalpha() or token in _BRACKETS or token == "√"

    def _signed(self) -> Formula:
        if self._take("+", "-") == "-":
            return applied(operator.neg, self._power())
        return self._power()

    def _power(self) -> Formula:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise OverflowError
        base = self._atom()
        if self._take("!"):
            base = applied(arithmetic.factorial, base)
        if self._take("^"):
            base = applied(power, base, self._signed())
        if self._take("°"):
            base = applied(math.radians, base)
        self._depth -= 1
        return base

    def _atom(self) -> Formula:
        token = self._next()
        if _is_numeral(token):
            return _constant(number_of(token))
        if token in _BRACKETS:
            (inner,) = self._enclosed(token)
            self.is_ambiguous |= token == "["
            name = _BRACKET_FUNCTIONS.get(token)
            return applied(FUNCTIONS[name], inner) if name else inner
        if token in _OF_TWO:
            return applied(_OF_TWO[token], self._atom(), self._atom())
        if token == "√":
            index = self._enclosed("[")[0] if self._take("[") else _constant(2)
            return applied(arithmetic.root, index, self._atom())
        if token in FUNCTIONS:
            return self._call(token)
        if token in _ACCENTS:
            return self._variable(f"{self._label()}_{token}")
        if token in _CONSTANTS and self._left[-1] != "_":
            return _constant(_CONSTANTS[token])
        if not token.isalpha() or token > "ω":
            raise ValueError(token)
        return self._variable(f"{token}_{self._label()}" if self._take("_") else token)

    def _variable(self, name: str) -> Formula:
        self.variables.add(name)
        return lambda point: point(name)

    def _enclosed(self, opener: str) -> list[Formula]:
        self._open.append(opener)
        items = [self._sum()]
        while self._take(","):
            items.append(self._sum())
        if self._next() != _BRACKETS[self._open.pop()]:
            raise ValueError(opener)
        return items

    def _label(self) -> str:
        return "".join(iter(self._next, "}")) if self._take("{") else self._next()

    def _call(self, name: str) -> Formula:
        base = self._atom() if name == "log" and self._take("_") else None
        self.is_ambiguous |= name == "log" and base is None
        exponent = None
        if self._take("^"):
            if self._left[-4:] == ["}", "1", "-", "{"] and f"arc{name}" in FUNCTIONS:
                del self._left[-4:]
                name = f"arc{name}"
            else:
                exponent = self._atom()
        opener = self._take("(", "{")
        arguments = self._enclosed(opener) if opener else [self._run(is_argument=True)]
        if base:
            call = applied(arithmetic.logarithm, base, *arguments)
        else:
            call = applied(FUNCTIONS[name], *arguments)
        return applied(power, call, exponent) if exponent else call
