"""How our Numba functions are compiled.

A `kernel` is called by other kernels. An `entry` is called from Python and is cached on disk. Neither allocates:
state lives in NumPy records, so Numba's reference counting is switched off.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from types import FunctionType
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
_TYPING = Lock()


def record(**fields: Any) -> np.dtype[Any]:
    """A record type. A field is a dtype, or (dtype, shape) for an array."""
    return np.dtype(list(fields.items()), align=True)


def kernel(function: Function, *, inlined: bool = False) -> Function:
    vars(function)["inlined"] = inlined  # For the cache to see.
    # Unless it is set, `forceinline` is inherited from the caller.
    return cast(Function, register_jitable(**_OPTIONS, forceinline=inlined)(function))


def inline(function: Function) -> Function:
    """A kernel that is small or hot enough to be merged into each caller."""
    return kernel(function, inlined=True)


def entry(function: Function, *, nogil: bool = False, boundscheck: bool = False) -> Function:
    options = _OPTIONS | {"nogil": nogil, "boundscheck": boundscheck}
    compiled = numba.njit(function, **options)
    compiled._cache = KernelCache(function, options)
    return cast(Function, compiled)


def bind(function: Function, variant: str, *, nogil: bool = False, **kernels: Any) -> Function:
    """An entry made from `function`, in which each given name stands for the given kernel or type."""
    copy = FunctionType(function.__code__, function.__globals__ | kernels, function.__name__)
    copy.__qualname__ = f"{function.__name__}_{variant}".replace("-", "_")
    return cast(Function, entry(copy, nogil=nogil))


def type_of(*values: Any) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, values))


def read_only(array: Array) -> Array:
    """An example for `type_of`, of an argument that need not be writeable."""
    return np.frombuffer(array.tobytes(), array.dtype)


def typed(compiled: Any, signature: Any) -> Callable[..., Any]:
    """Compile an entry now, for this signature alone. Other arguments are converted to it, or raise a TypeError."""
    with _TYPING:
        if not compiled.signatures:
            compiled.compile(signature)
            compiled.disable_compile()
    return cast(Callable[..., Any], compiled)


def function_type(like_result: Any, types: tuple[Any, ...]) -> Any:
    """The type of an entry as an argument of another, which calls it without compiling it again."""
    return numba.types.FunctionType(numba.typeof(like_result)(*types))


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
