"""Compiling a user's method, so that any failure names its line and any loop can be stopped."""

import re
from typing import Any

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import IRProcessing

from rlcore.kernel.lanes import LINE, inlined_method, stop_if_asked

BAD_ACTION = "`act` must return an available action, as an `int` from 0 to `n_actions` − 1"
NOT_WHOLE = "`self.{}` is an `int`, so it would lose a fraction; declare it as a `float`"


class CompileError(Exception):
    """A method cannot be compiled. The arguments are the file, the line and the problem."""


def traced_method(method: Any) -> Any:
    """Compile a method with bounds checks. It keeps its lanes' `line` up to date as it runs."""
    return inlined_method(method, checked=True, pipeline_class=_UsersCompiler)


@register_pass(mutates_CFG=False, analysis_only=False)
class _NoteLines(FunctionPass):
    """Sets `LINE` before each line, because compiled code keeps no traceback."""

    _name = "gridlab_note_lines"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            body: list[Any] = []
            line, run = None, block.scope.get(state.func_ir.arg_names[0])
            for statement in block.body:
                place, value = statement.loc, getattr(statement, "value", None)
                may_fail = isinstance(value, ir.Expr) or isinstance(
                    statement, ir.SetItem | ir.Raise
                )
                if may_fail and place.line != line:
                    line, number = place.line, block.scope.make_temp(place)
                    body.append(ir.Assign(ir.Const(line, place), number, place))
                    body.append(ir.SetAttr(run, LINE, number, place))
                body.append(statement)
            block.body = body
        return True


@register_pass(mutates_CFG=False, analysis_only=False)
class _AllowStopping(FunctionPass):
    """Calls `stop_if_asked` in each call of the method, and in each turn of each of its loops."""

    _name = "gridlab_allow_stopping"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        graph = compute_cfg_from_blocks(blocks)
        jumps_back = {source for source, _ in graph._back_edges}
        for block in (blocks[label] for label in jumps_back | {graph.entry_point()}):
            place, run = block.loc, block.scope.get(state.func_ir.arg_names[0])
            function, nothing = block.scope.make_temp(place), block.scope.make_temp(place)
            block.body[-1:-1] = [
                ir.Assign(ir.Global("stop_if_asked", stop_if_asked, place), function, place),
                ir.Assign(ir.Expr.call(function, [run], (), place), nothing, place),
            ]
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _CheckWholeNumbers(FunctionPass):
    """An action must be a whole number, and so must what is stored in an `int` variable."""

    _name = "gridlab_check_whole_numbers"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code, returned = state.func_id.code, state.return_type
        if code.co_name == "act" and not isinstance(returned, types.Integer):
            may_be_none = isinstance(returned, types.Optional | types.NoneType)
            wrong = "can end without a `return`" if may_be_none else f"returns {returned}"
            problem = f"{BAD_ACTION}, but it {wrong}"
            raise CompileError(code.co_filename, code.co_firstlineno, problem)
        fields = state.args[0].fields
        for block in state.func_ir.blocks.values():
            for store in block.find_insts(ir.SetAttr):
                is_float = isinstance(state.typemap[store.value.name], types.Float)
                if is_float and getattr(fields.get(store.attr), "refuses_floats", False):
                    problem = NOT_WHOLE.format(store.attr)
                    raise CompileError(code.co_filename, store.loc.line, problem)
        return False


class _UsersCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_AllowStopping, IRProcessing)
        pipeline.add_pass_after(_NoteLines, IRProcessing)
        pipeline.add_pass_after(_CheckWholeNumbers, NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        code = function.__code__
        try:
            return super().compile_extra(function)
        except CompileError:
            raise  # It comes from a method that this one calls.
        except Exception as error:
            text = re.sub(r"\x1b\[\d+m", "", str(error))
            line = getattr(getattr(error, "loc", None), "line", None) or code.co_firstlineno
            raise CompileError(code.co_filename, line, _compile_problem(text)) from None


def _compile_problem(text: str) -> str:
    if found := re.search(
        r"(?:Unknown|Cannot resolve setattr|attribute) .*?'(\w+)' of type Lane", text
    ):
        return f"`self.{found[1]}` does not exist; check its spelling, or declare it in the class"
    if found := re.search(r"Cannot resolve setattr: \(Lane.*?\)\.(\w+)", text):
        return (
            f"`self.{found[1]}` cannot be set; declare it in the class, as in `{found[1]}: float`"
        )
    if found := re.search(r"name '(\w+)' is not defined", text):
        return f"the name `{found[1]}` is not defined"
    if found := re.search(r"Untyped global name '(\w+)'", text):
        return f"compiled code cannot use `{found[1]}`; use numbers, numpy, `math` and your methods"
    if "setitem(readonly array" in text:
        return "this table is kept by gridlab, so you can only read it"
    if re.search(r">>> [gs]etitem\(array\(.*?\), (float|(Uni)?Tuple\([^)]*float)", text):
        return "an index must be a whole number; use `//` in place of `/`, or use `int()`"
    if "compiler re-entrant" in text:
        return "a method cannot call itself; use a loop"
    reasons = [line for line in text.splitlines() if line.strip() and "nopython mode" not in line]
    reason = reasons[0].strip(" :.") if reasons else "unknown"
    if found := re.search(r">>> (.*)", text):
        reason = f"it has no {found[1]}"
    reason = re.sub(r"Lane\d\[\w+\]", "self", reason)
    return f"numba cannot compile this line ({reason})"
