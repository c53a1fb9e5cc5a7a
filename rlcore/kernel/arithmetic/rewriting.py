"""Rewriting a user's method, so that it does Python's arithmetic whichever way it runs.

`a + b` becomes a call of the stand-in for `+`, and so on. This is done to the bytecode, because a
learner that was typed at a prompt has no source. Lines keep their numbers, for error messages.
"""

import math
import operator
import sys
from collections.abc import Iterator, Mapping
from functools import update_wrapper
from types import CodeType, FunctionType, ModuleType
from typing import Any

from bytecode import BinaryOp, Bytecode, Instr
from bytecode.instr import FreeVar

from rlcore.kernel.arithmetic.operators import STAND_INS, check_entry, negative_power

_Step = tuple[Any, ...]  # An instruction's name, and its argument if it has one.

_BINARY = {
    "ADD": "add",
    "SUBTRACT": "sub",
    "MULTIPLY": "mul",
    "TRUE_DIVIDE": "truediv",
    "FLOOR_DIVIDE": "floordiv",
    "REMAINDER": "mod",
    "POWER": "pow",
    "LSHIFT": "lshift",
    "RSHIFT": "rshift",
    "AND": "and",
    "OR": "or",
    "XOR": "xor",
}
_OPERATORS = {BinaryOp[op]: getattr(operator, f"__{name}__") for op, name in _BINARY.items()} | {
    BinaryOp[f"INPLACE_{op}"]: getattr(operator, f"__i{name}__") for op, name in _BINARY.items()
}
_UNARY = {"UNARY_NEGATIVE": operator.neg, "UNARY_INVERT": operator.invert}

_MATH = ModuleType("math")
_REPLACEMENTS = {id(usual): stand_in for usual, stand_in in STAND_INS.items()} | {id(math): _MATH}
vars(_MATH).update({name: _REPLACEMENTS.get(id(each), each) for name, each in vars(math).items()})


def with_python_arithmetic(method: Any) -> Any:
    """A copy of the method that gives Python's own answer, or raises an error."""
    cells = zip(method.__code__.co_freevars, method.__closure__ or (), strict=True)
    outside = method.__builtins__ | method.__globals__
    code = _rewritten(method.__code__, outside, {name: cell.cell_contents for name, cell in cells})
    copy = FunctionType(code, method.__globals__, None, method.__defaults__, method.__closure__)
    copy.__kwdefaults__ = method.__kwdefaults__
    return update_wrapper(copy, method)


def _rewritten(
    code: CodeType, outside: Mapping[str, Any], enclosing: Mapping[str, Any]
) -> CodeType:
    program = Bytecode.from_code(code)
    old, before = list(program), None
    program.clear()
    for each in old:
        if not isinstance(each, Instr):  # It is a label, or the edge of a `try`.
            program.append(each)
            continue
        steps = list(_replacement(each, before, outside, enclosing))
        program.extend([Instr(*step, location=each.location) for step in steps] or [each])
        before = each
    return program.to_code()


def _replacement(
    instruction: Instr,
    before: Instr | None,
    outside: Mapping[str, Any],
    enclosing: Mapping[str, Any],
) -> Iterator[_Step]:
    """What to do in place of an instruction. It yields nothing if the instruction stays."""
    name = instruction.name
    argument: Any = instruction.arg
    if name == "BINARY_OP" and argument in _OPERATORS:
        is_negative_power = argument == BinaryOp.POWER and _gives_a_negative(before)
        yield from _call(
            negative_power if is_negative_power else STAND_INS[_OPERATORS[argument]], 2
        )
    elif name == "COMPARE_OP":
        comparison, cast, _ = argument.name.partition("_CAST")
        yield from _call(STAND_INS[getattr(operator, comparison.lower())], 2)
        if cast:  # From Python 3.13, a comparison before a jump also makes its result a bool.
            yield ("TO_BOOL",)
    elif name in _UNARY:
        yield from _call(STAND_INS[_UNARY[name]], 1)
    elif name == "STORE_SUBSCR":  # The stack holds the value, the table and the index.
        yield from [("COPY", 3), ("COPY", 3), *_call(check_entry, 2), ("POP_TOP",), (name,)]
    elif name == "LOAD_CONST" and isinstance(argument, CodeType):
        yield name, _rewritten(argument, outside, enclosing)
    elif name == "LOAD_GLOBAL":
        is_called, value = argument[0], outside.get(argument[1])
        if id(value) in _REPLACEMENTS and (is_called or value is not int):  # `int` is also a type.
            steps = [("PUSH_NULL",)] * is_called + [("LOAD_CONST", _REPLACEMENTS[id(value)])]
            yield from reversed(steps) if sys.version_info >= (3, 13) else steps
    elif name == "LOAD_DEREF" and isinstance(argument, FreeVar):
        value = enclosing.get(argument.name)
        if id(value) in _REPLACEMENTS and value is not int:
            yield "LOAD_CONST", _REPLACEMENTS[id(value)]


def _gives_a_negative(instruction: Instr | None) -> bool:
    """Whether it is a minus sign, or a negative whole number."""
    if instruction and instruction.name == "LOAD_CONST":
        return isinstance(instruction.arg, int) and instruction.arg < 0
    return instruction is not None and instruction.name == "UNARY_NEGATIVE"


def _call(function: Any, count: int) -> Iterator[_Step]:
    """Call a function on the top `count` values of the stack, with the first in place of `self`."""
    yield "LOAD_CONST", function
    for depth in range(count + 1, 1, -1):  # This moves the function below its arguments.
        yield "SWAP", depth
    if sys.version_info < (3, 12):
        yield "PRECALL", count - 1
    yield "CALL", count - 1
