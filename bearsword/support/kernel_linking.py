"""Compiling a kernel only as far as its callers need.

Numba optimises each function together with all that it calls and makes machine code of them, and then does so again in
each caller. A kernel is never called from Python, so here it stays LLVM code, and only an entry is made machine code.
"""

from typing import Any

from numba.core import codegen, compiler


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _stand_in(library: Any, *_: Any) -> Any:
    """Numba files each compiled function under a built-in callable of its own. This one is never called."""
    library.finalize()
    return [library].copy


_compiled: dict[Any, Any] = {}


class ForLinking(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        # Numba asks again whenever a caller has other options, though they make no difference here.
        key = function, tuple(state.args), state.flags.copy()
        if key not in _compiled:
            state.library = _Unfinished(state.targetctx.codegen(), function.__qualname__)
            state.targetctx = state.targetctx.subtarget(get_executable=_stand_in)
            _compiled[key] = super().compile_extra(function)
        return _compiled[key]._replace(metadata=None)  # Its timings may be noted only once.
