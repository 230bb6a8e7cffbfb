"""Compiled kernels on disk, each in a file named after everything that went into it.

Numba's own cache misses a change in a function that is called from another file. Here the name is a hash of the
loaded code itself: the entry, and every function, constant and table that it reaches.
"""

import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

KEPT_VERSIONS = 4
KEPT_DAYS = 30

_OURS = re.compile(r"([\w.]+-)?[0-9a-f]{16,32}(\.\w+)?")


def _named_folder() -> Path:
    return Path(os.environ.get("BEARSWORD_CACHE") or platformdirs.user_cache_path("bearsword"))


@cache
def cache_folder() -> Path:
    """Where compiled kernels and references are kept. With no writable home, they last for this process."""
    try:
        (folder := _named_folder()).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="bearsword-"))
    return folder


def read_cached(path: Path) -> bytes | None:
    """From `cache_folder` or, failing that, from a cache that can only be read, as one in a container's image."""
    with suppress(OSError):
        os.utime(path)  # What is in use is never pruned.
    for place in (path, _named_folder() / path.parent.name / path.name):
        with suppress(OSError):
            return place.read_bytes()
    return None


def write_cached(path: Path, content: bytes) -> None:
    """Keep `content`, and drop what has long gone unused beside it. A cache that cannot be written is done without."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(content)
        draft.replace(path)
        for old in path.parent.iterdir():
            if _OURS.fullmatch(old.name) and time.time() - old.stat().st_mtime > KEPT_DAYS * 86_400:
                shutil.rmtree(old) if old.is_dir() else old.unlink()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = read_cached(self._file(signature, context.codegen())) or b""
        # Machine code that a power cut has damaged would crash the process.
        if content[:32] != hashlib.sha256(content[32:]).digest():
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # They are addresses in this process.
            return
        path, content = self._file(signature, result.codegen), serialize.dumps(result._reduce())
        write_cached(path, hashlib.sha256(content).digest() + content)
        with suppress(OSError):
            versions = path.parent.glob(f"{path.name.partition('-')[0]}-*.kernel")
            for old in sorted(versions, key=lambda version: -version.stat().st_mtime)[KEPT_VERSIONS:]:
                old.unlink()

    def _file(self, signature: Any, codegen: Any) -> Path:
        function, arguments = self._function, tuple(getattr(signature, "args", signature))
        machine = _digest([sys.version, numba.__version__, np.__version__, codegen.magic_tuple()])
        code = _digest([self._options, *_inputs(function, set()), *_inputs(arguments, set())])
        name = re.sub(r"\W", "_", function.__qualname__)
        return cache_folder() / "kernels" / f"{function.__module__}.{name}.{machine[:8]}-{code}.kernel"


def _digest(inputs: list[Any]) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]


def _inputs(value: Any, seen: set[Any], names: tuple[str, ...] = ()) -> Iterator[Any]:
    """All that the compiler can learn from a value. `names` are those by which a function may reach into a module."""
    value = getattr(value, "__wrapped__", value)  # An entry, or an intrinsic.
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__, getattr(value, "inlined", None)
        if value not in seen and not value.__module__.startswith(("numpy", "numba")):
            seen.add(value)
            cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
            yield from _inputs((value.__defaults__, cells), seen)
            yield from _code_inputs(value.__code__, value.__globals__, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        for name in names if value.__name__.partition(".")[0] == __name__.partition(".")[0] else ():
            yield from _inputs(vars(value).get(name), seen, tuple(other for other in names if other != name))
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, [value[name].tolist() for name in value.dtype.names or ()]
        yield None if value.dtype.names else value.tobytes()
    elif isinstance(value, type) and issubclass(value, Enum):
        yield value.__module__, list(value)
    elif isinstance(value, tuple | numba.types.BaseTuple):
        kind = getattr(value, "instance_class", type(value))
        yield kind.__module__, kind.__qualname__, getattr(kind, "_fields", None), len(value)
        for item in value:
            yield from _inputs(item, seen)
    else:
        yield str(value) if isinstance(value, numba.types.Type) else value, getattr(value, "_fields", None)


def _code_inputs(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        yield from _code_inputs(constant, scope, seen) if isinstance(constant, CodeType) else [constant]
    for name in code.co_names:
        yield from _inputs(scope.get(name), seen, code.co_names)
