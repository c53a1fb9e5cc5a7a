"""Compiling a function that is only ever inlined into a kernel.

numba optimises every function and makes machine code for it, and does both again in each caller.
For a learner's loop, which is built from dozens of small functions, that is most of the wait. Here
only the outermost kernel is optimised. Without this, a user's learner takes 3.7 s to compile in
place of 2.5 s, each time that it is edited.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnoptimisedLibrary(JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class InlineOnlyCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        state = self.state
        state.library = _UnoptimisedLibrary(state.targetctx.codegen(), func.__qualname__)
        state.flags.no_compile = True
        compiled = super().compile_extra(func)
        handle = object().__sizeof__  # numba finds compiled code by a unique built-in function.
        state.targetctx.insert_user_function(handle, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=handle)
