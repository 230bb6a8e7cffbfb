"""A user's own class, named as `module:Class` and looked for in the working folder first."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from bearsword.support.errors import UserError, suggest
from bearsword.support.sources import behaviour_digest, imported_files

_digests: dict[str, str] = {}


def names_a_class(name: str) -> bool:
    return ":" in name


def class_name(entry: Any) -> Any:
    """From Python, a class or a function may stand for its name."""
    if not callable(entry):
        return entry
    named = entry if hasattr(entry, "__qualname__") else type(entry)
    return f"{named.__module__}:{named.__qualname__}"


def load_module(name: str) -> ModuleType:
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        return _import_as_it_is_now(name)
    except Exception as error:
        raise UserError(f"cannot import {name!r} from {folder}: {type(error).__name__}: {error}") from error


def load_class(name: str, sort: Literal["class", "function"] = "class") -> Any:
    module_name, _, attribute = name.partition(":")
    module = load_module(module_name)
    found = getattr(module, attribute, None)
    if found is None:
        others = dict(inspect.getmembers(module, inspect.isclass if sort == "class" else inspect.isfunction))
        raise UserError(f"{module_name!r} has no {sort} {attribute!r}. {suggest(attribute, others)}")
    return found


def is_from_a_library(found: Any) -> bool:
    """Whether a class or function is Python's own, or an installed package's."""
    module = str(getattr(found, "__module__", None) or "builtins")
    folders = Path(getattr(sys.modules.get(module), "__file__", None) or "").parts
    is_known = module.partition(".")[0] in {*sys.stdlib_module_names, "bearsword"}
    return is_known or bool({"site-packages", "dist-packages"} & set(folders))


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
    """Changes when the code of a class, a function or a module is edited."""
    if isinstance(found, partial):
        return hashlib.sha256(repr([code_digest(found.func), found.args, found.keywords]).encode()).hexdigest()[:16]
    if files := _own_files(found.__name__ if inspect.ismodule(found) else found.__module__):
        return _digest(files)
    # It was typed into a notebook, and has no file.
    methods = [method.__code__ for _, method in inspect.getmembers(found, inspect.isfunction)]
    methods += [found.__code__] if inspect.isfunction(found) else []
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
