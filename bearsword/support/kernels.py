"""How our Numba functions are compiled.

A `kernel` is called by other kernels. An `entry` is called from Python and is cached on disk. Neither allocates:
state lives in NumPy records, so Numba's reference counting is switched off.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import BuiltinFunctionType, FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from bearsword.support.kernel_cache import KernelCache

Record = Any
"""One element of a structured array. Kernels reach its fields as attributes."""
Array = np.ndarray[Any, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

whole = cast(Callable[[Any], int], np.int64)
"""Widens a small integer in a kernel, where `int` would keep its type."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""For an index, which Numba then does not check for being negative."""

_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def record(**fields: Any) -> np.dtype[Any]:
    """A record type. A field is a dtype, or (dtype, shape) for an array."""
    return np.dtype(list(fields.items()), align=True)


def kernel(function: Function, *, inlined: bool = False) -> Function:
    vars(function)["inlined"] = inlined  # For the cache to see.
    # Unless it is set, `forceinline` is inherited from the caller.
    options = _OPTIONS | {"forceinline": inlined, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


def inline(function: Function) -> Function:
    """A kernel that is small or hot enough to be merged into each caller."""
    return kernel(function, inlined=True)


def entry(function: Function, *, nogil: bool = False, has_pointer: bool = False, boundscheck: bool = False) -> Function:
    """`pointer_to` needs `has_pointer`, which takes time to compile."""
    options = _OPTIONS | {"nogil": nogil, "boundscheck": boundscheck}
    compiled = numba.njit(function, no_cfunc_wrapper=not has_pointer, **options)
    compiled._cache = KernelCache(function, options)
    return cast(Function, compiled)


def bind(
    function: Function, variant: str, *, nogil: bool = False, has_pointer: bool = False, **kernels: Any
) -> Function:
    """An entry made from `function`, in which each given name stands for the given kernel or type."""
    copy = FunctionType(function.__code__, function.__globals__ | kernels, function.__name__)
    copy.__qualname__ = f"{function.__name__}_{variant}".replace("-", "_")
    return cast(Function, entry(copy, nogil=nogil, has_pointer=has_pointer))


def type_of(*values: Any) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, values))


def direct(compiled: Any, types: tuple[Any, ...]) -> Callable[..., Any]:
    """An entry for arguments of exactly these types. It skips Numba's check of them, so the caller must make sure."""
    return cast(Callable[..., Any], compiled.compile(types))


class HoldsEntries:
    """A base for classes that keep `direct` entries in cached properties, which a copy or a pickle looks up afresh."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not isinstance(value, BuiltinFunctionType)}


def pointer_type(like_result: Any, types: tuple[Any, ...]) -> Any:
    return numba.types.FunctionType(numba.typeof(like_result)(*types))


def pointer_to(compiled: Any, kind: Any) -> Any:
    """An entry as an argument of another, which calls it without compiling it again. It cannot raise."""
    compiled.compile(kind.signature)
    return numba.types.CompileResultWAP(compiled.overloads[kind.signature.args])


@contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` once if, within this block, a kernel is not in the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: Any) -> None:
            if not self.told:
                self.told = True
                tell()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
