"""A user's own class, named as `module:Class` and looked for in the working folder first."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from bearsword.support.errors import UserError, suggest
from bearsword.support.sources import behaviour_digest, imported_files

_digests: dict[str, str] = {}


def names_a_class(name: str) -> bool:
    return ":" in name


def class_name(entry: Any) -> Any:
    """From Python, a class may stand for its name."""
    return f"{entry.__module__}:{entry.__qualname__}" if isinstance(entry, type) else entry


def load_class(name: str) -> Any:
    module_name, _, attribute = name.partition(":")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = _import_as_it_is_now(module_name)
    except Exception as error:
        raise UserError(f"cannot import {module_name!r} from {folder}: {type(error).__name__}: {error}") from error
    found = getattr(module, attribute, None)
    if found is None:
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise UserError(f"{module_name!r} has no class {attribute!r}. {suggest(attribute, classes)}")
    return found


def check_methods(name: str, found: Any, methods: Mapping[str, tuple[str, ...]]) -> None:
    """Make sure that the class has these methods, and that each takes the arguments that are named for it."""
    for method, arguments in methods.items():
        wanted = f"{method}({', '.join(['self', *arguments])})"
        if not callable(function := getattr(found, method, None)):
            raise UserError(f"{name} lacks the method {method}(). It should be {wanted}.")
        if inspect.iscoroutinefunction(function):
            raise UserError(f"{name}.{method}() is async, and must be a plain method.")
        if inspect.isfunction(inspect.getattr_static(found, method)):
            try:
                inspect.signature(function, follow_wrapped=False).bind(found, *arguments)
            except TypeError:
                raise UserError(f"{name}.{method}{inspect.signature(function)} should be {wanted}.") from None


def check_settings(name: str, found: Any, *arguments: Any, **settings: Any) -> None:
    """Make sure, without building one, that the class takes these arguments."""
    signature = inspect.signature(found)
    try:
        signature.bind(*arguments, **settings)
    except TypeError as error:
        unknown = [key for key in settings if key not in signature.parameters]
        advice = suggest(unknown[0], list(signature.parameters)[len(arguments) :]) if unknown else ""
        raise UserError(f"{name}.__init__{signature}: {error}. {advice}".strip()) from None


def _import_as_it_is_now(name: str) -> ModuleType:
    """In a notebook, code edited since the last sweep is loaded again, so that results match their `code_digest`."""
    module = importlib.import_module(name)
    digest = _digest(_own_files(name))
    if name != "__main__" and _digests.setdefault(name, digest) != digest:
        for edited in reversed(own_modules(name)):
            importlib.reload(edited)
        _digests[name] = digest
    return module


def own_modules(name: str) -> list[ModuleType]:
    """A module, and the loaded modules beside or below it that it imports, however indirectly."""
    return [sys.modules[own] for own in _own_files(name) if own in sys.modules]


def code_digest(found: Any) -> str:
    """Changes when the class's code is edited."""
    if files := _own_files(found.__module__):
        return _digest(files)
    # It was typed into a notebook, and has no file.
    methods = [method.__code__ for _, method in inspect.getmembers(found, inspect.isfunction)]
    parts = [(code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)]) for code in methods]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _digest(files: dict[str, Path]) -> str:
    return behaviour_digest(files.values(), docstrings=True, errors=False)  # A user's docstring may be a prompt.


def _own_files(name: str) -> dict[str, Path]:
    first = Path(getattr(sys.modules.get(name), "__file__", None) or "").resolve()
    if first.suffix != ".py" or not first.is_file():
        return {}
    root = first.parents[name.count(".") + (first.stem == "__init__")]
    own = [name if name != "__main__" else first.stem] * (root.name != "site-packages")
    return {name: first} | {other: path for other, path in imported_files(root, own).items() if path != first}
