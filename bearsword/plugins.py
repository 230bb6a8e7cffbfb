"""A user's own class, named as `module:Class` and looked for in the working folder first."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from bearsword.errors import UserError, suggest

_digests: dict[str, str] = {}


def names_a_class(name: str) -> bool:
    return ":" in name


def load_class(name: str, methods: Iterable[str]) -> Any:
    module_name, _, class_name = name.partition(":")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        module = _import_as_it_is_now(module_name)
    except Exception as error:
        raise UserError(f"cannot import {module_name!r} from {folder}: {type(error).__name__}: {error}") from error
    found = getattr(module, class_name, None)
    if found is None:
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise UserError(f"{module_name!r} has no class {class_name!r}. {suggest(class_name, classes)}")
    if missing := [method for method in methods if not callable(getattr(found, method, None))]:
        raise UserError(f"{name} lacks the method {missing[0]}().")
    return found


def check_settings(name: str, found: Any, *arguments: Any, **settings: Any) -> None:
    """Make sure, without building one, that the class takes these arguments."""
    signature = inspect.signature(found)
    try:
        signature.bind(*arguments, **settings)
    except TypeError as error:
        unknown = [key for key in settings if key not in signature.parameters]
        advice = suggest(unknown[0], list(signature.parameters)[len(arguments) :]) if unknown else ""
        raise UserError(f"{name}{signature}: {error}. {advice}".strip()) from None


def _import_as_it_is_now(name: str) -> ModuleType:
    """In a notebook, code edited since the last sweep is loaded again, so that results match their `code_digest`."""
    module = importlib.import_module(name)
    modules = own_modules(name)
    if name != "__main__" and _digests.setdefault(name, _digest(modules)) != _digest(modules):
        for edited in reversed(modules):
            importlib.reload(edited)
        _digests[name] = _digest(own_modules(name))
    return module


def own_modules(name: str) -> list[ModuleType]:
    """A module, and the modules beside or below it that it uses, however indirectly."""
    first = sys.modules[name]
    if not _is_source(first):
        return []
    root = _file(first).parents[name.count(".") + hasattr(first, "__path__")]
    modules = [first]
    for module in modules:
        for value in list(vars(module).values()):
            used = value if inspect.ismodule(value) else sys.modules.get(str(getattr(value, "__module__", "")))
            if used is not None and used not in modules and _lies_in(used, root):
                modules.append(used)
    return modules


def code_digest(found: Any) -> str:
    """Changes when the class's code is edited."""
    if modules := own_modules(found.__module__):
        return _digest(modules)
    # It was typed into a notebook, and has no file.
    methods = [method.__code__ for _, method in inspect.getmembers(found, inspect.isfunction)]
    facts = [(code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)]) for code in methods]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _digest(modules: list[ModuleType]) -> str:
    return hashlib.sha256(b"\0".join(_file(module).read_bytes() for module in modules)).hexdigest()[:16]


def _is_source(module: ModuleType) -> bool:
    return str(getattr(module, "__file__", "")).endswith(".py") and _file(module).is_file()


def _file(module: ModuleType) -> Path:
    return Path(str(module.__file__)).resolve()


def _lies_in(module: ModuleType, root: Path) -> bool:
    name = module.__name__.partition(".")[0]
    if not _is_source(module) or name == "bearsword" or root.name == "site-packages":
        return False
    return _file(module).is_relative_to(root / name) or _file(module) == root / f"{name}.py"
