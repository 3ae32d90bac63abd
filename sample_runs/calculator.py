"""The `calculate` tool. A model writes its input, so that is parsed and walked, never run."""

import ast
import decimal
import re
from decimal import Decimal

MOST_LINES = 60
LONGEST_LINE = 400
MOST_PLACES = 12

_FAULTS = [decimal.Overflow, decimal.Underflow, decimal.InvalidOperation, decimal.DivisionByZero]
_EXACT = decimal.Context(100, Emin=-100, Emax=100, traps=[*_FAULTS, decimal.Inexact])
_ROUNDED = decimal.Context(100, decimal.ROUND_HALF_UP, Emin=-100, Emax=100, traps=_FAULTS)
_QUOTIENT = decimal.Context(28, decimal.ROUND_HALF_UP, Emin=-100, Emax=100, traps=_FAULTS)
_OPERATORS = {
    ast.Add: _EXACT.add,
    ast.Sub: _EXACT.subtract,
    ast.Mult: _EXACT.multiply,
    ast.Div: _QUOTIENT.divide,
}
# Keeps from Python's parser all that is not ours: strings, other scripts, and 1e9, 0x1f or 1_0.
_FOREIGN = re.compile(r"[^\w \t.,+\-*/()=]|\b\d+\.?[A-Za-z_]\w*", re.ASCII)


class ToolError(Exception):
    """A mistake in a call. The message goes back to the model."""


def calculate(program: str) -> dict[str, str]:
    """The value of each `name = expression` line, at its natural scale."""
    lines = program.splitlines()
    if len(lines) > MOST_LINES:
        raise ToolError(f"a program has at most {MOST_LINES} lines")
    values: dict[str, Decimal] = {}
    for number, line in enumerate(lines, 1):
        try:
            if line := line.partition("#")[0].strip():
                name, expression = _parse(line)
                values[name] = _value(expression, line, values)
        except ToolError as error:
            raise ToolError(f"line {number}: {error}") from None
        except decimal.DecimalException:
            raise ToolError(f"line {number}: a number has too many digits") from None
    if not values:
        raise ToolError("the program is empty; write lines of name = expression")
    return {name: f"{value if value else value.copy_abs():f}" for name, value in values.items()}


def _parse(line: str) -> tuple[str, ast.expr]:
    if len(line) > LONGEST_LINE:
        raise ToolError(f"longer than {LONGEST_LINE} characters")
    if foreign := _FOREIGN.search(line):
        raise ToolError(f"unexpected {foreign[0]!r}")
    try:
        statements = ast.parse(line).body
    except (SyntaxError, MemoryError):  # the parser's own stack overflows as a MemoryError
        statements = []
    match statements:
        case [ast.Assign(targets=[ast.Name(id=name)], value=expression)]:
            return name, expression
    raise ToolError("expected name = expression")


def _value(node: ast.expr, line: str, values: dict[str, Decimal]) -> Decimal:
    match node:
        case ast.Constant(value=number) if type(number) in (int, float):
            # Read from the text, since the parser's float has lost the scale and some digits.
            return _EXACT.create_decimal(line[node.col_offset : node.end_col_offset])
        case ast.Name(id=name):
            if name not in values:
                raise ToolError(f"{name} is not defined")
            return values[name]
        case ast.BinOp(op=operator) if type(operator) in _OPERATORS:
            left, right = _value(node.left, line, values), _value(node.right, line, values)
            if isinstance(operator, ast.Div) and not right:
                raise ToolError("division by zero")
            return _OPERATORS[type(operator)](left, right)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
            value = _value(node.operand, line, values)
            return value.copy_negate() if isinstance(sign, ast.USub) else value
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return _apply(name, [_value(argument, line, values) for argument in node.args])
    raise ToolError("only numbers, names, + - * /, min, max and round are allowed")


def _apply(function: str, arguments: list[Decimal]) -> Decimal:
    match function, arguments:
        case "min", [_, _, *_]:
            return min(arguments)
        case "max", [_, _, *_]:
            return max(arguments)
        case "round", [value, places] if places in range(MOST_PLACES + 1):
            return _ROUNDED.quantize(value, Decimal(1).scaleb(-int(places)))
        case "round", _:
            raise ToolError(f"write round(x, places), with 0 to {MOST_PLACES} places")
        case "min" | "max", _:
            raise ToolError(f"{function} takes two or more values")
    raise ToolError(f"unknown function {function}; there are min, max and round")
