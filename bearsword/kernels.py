"""How our Numba functions are compiled and cached.

A `kernel` is called by other kernels. An `entry` is called from Python and is cached on disk. Neither allocates:
state lives in NumPy records, so Numba's reference counting is switched off.

Numba's own cache misses a change in a function that is called from another file. Each entry is therefore cached
in a folder named after the source of its module and of all the modules that it imports.
"""

import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import cgutils, event
from numba.extending import intrinsic, register_jitable

Record = Any
"""One element of a structured array. Kernels reach its fields as attributes."""
Array = np.ndarray[Any, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

whole = cast(Callable[[Any], int], np.int64)
"""Widens a small integer in a kernel, where `int` would keep its type."""

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_IMPORT = re.compile(rb"^from (bearsword[\w.]*) import \(?\s*([\w, ]+)", re.MULTILINE)
_ROOT = Path(__file__).parent.parent
_cache_setting = threading.Lock()


def record(**fields: Any) -> np.dtype[Any]:
    """A record type. A field is a dtype, or (dtype, shape) for an array."""
    return np.dtype(list(fields.items()), align=True)


def kernel(function: Function) -> Function:
    # Unless it is set, `forceinline` is inherited from the caller.
    return cast(Function, register_jitable(forceinline=False, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A kernel that is small or hot enough to be merged into each caller."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def entry(function: Function) -> Function:
    return _cached(function, [function], nogil=False)


def bind(function: Function, variant: str, *, nogil: bool = False, **kernels: Any) -> Function:
    """An entry made from `function`, in which each given name calls the given kernel.

    Each variant takes one set of argument types. Numba's cache can mix up the compiled forms of one function when
    two processes add to them at once.
    """
    copy = FunctionType(function.__code__, function.__globals__ | kernels, function.__name__)
    copy.__qualname__ = f"{function.__name__}_{variant}".replace("-", "_")
    return cast(Function, _cached(copy, [function, *kernels.values()], nogil=nogil))


@intrinsic  # type: ignore[untyped-decorator]
def copy_bytes(_: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    """`target[to : to + count] = source[start : start + count]`. A loop would move one byte at a time."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        ends = [
            builder.gep(context.make_array(signature.args[at])(context, builder, values[at]).data, [values[at + 1]])
            for at in (0, 2)
        ]
        cgutils.raw_memcpy(builder, *ends, values[4], 1)

    return numba.void(target, numba.int64, source, numba.int64, numba.int64), generate


def type_of(*values: Any) -> tuple[Any, ...]:
    return tuple(map(numba.typeof, values))


def direct(compiled: Any, types: tuple[Any, ...]) -> Callable[..., Any]:
    """An entry for arguments of exactly these types. It skips Numba's check of them, so the caller must make sure."""
    return cast(Callable[..., Any], compiled.compile(types))


class HoldsEntries:
    """A base for classes that keep `direct` entries in cached properties, which a copy or a pickle looks up afresh."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not isinstance(value, BuiltinFunctionType)}


def pointer_to(compiled: Any, types: tuple[Any, ...]) -> Any:
    """An entry as an argument of another, which calls it without compiling it again. It cannot raise."""
    compiled.compile(types)
    return numba.types.CompileResultWAP(compiled.overloads[types])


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


@cache
def cache_folder() -> Path:
    """Where compiled kernels and references are kept. With no writable home, they last for this process."""
    folder = Path(os.environ.get("BEARSWORD_CACHE") or platformdirs.user_cache_path("bearsword"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="bearsword-"))
    return folder


@cache
def source_digest(*modules: str) -> str:
    """A hash of these modules and of every module of ours that they import at the top level."""
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            waiting += _read_module(module)[1]
    return _digest(_read_module(module)[0] for module in sorted(found))


@cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    path = _ROOT / f"{module.replace('.', '/')}.py"
    source = path.read_bytes() if path.is_file() else b""
    imported = []
    for parent, names in _IMPORT.findall(source):
        imported += [parent.decode(), *(f"{parent.decode()}.{name.strip()}" for name in names.decode().split(","))]
    return source, imported


def _cached(function: Function, sources: list[Callable[..., Any]], *, nogil: bool) -> Function:
    folder = cache_folder() / "kernels" / source_digest(*sorted({source.__module__ for source in sources}))
    # Numba reads this global setting once, as it decorates. Other users of Numba keep their own.
    with _cache_setting:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return cast(Function, numba.njit(function, cache=True, nogil=nogil, **_OPTIONS))
        finally:
            numba.config.CACHE_DIR = previous


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
