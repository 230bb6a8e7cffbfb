"""A user's own class, named as `module:Class` and looked for in the working folder first."""

import ast
import hashlib
import importlib
import inspect
import sys
from collections.abc import Iterable, Iterator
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
    facts = [(code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)]) for code in methods]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _digest(files: dict[str, Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files.values())).hexdigest()[:16]


def _own_files(name: str) -> dict[str, Path]:
    first = Path(getattr(sys.modules[name], "__file__", None) or "").resolve()
    if first.suffix != ".py" or not first.is_file():
        return {}
    root = first.parents[name.count(".") + (first.stem == "__init__")]
    files, waiting = {name: first}, [name] * (root.name != "site-packages")
    for importer in waiting:
        for imported in _imports(importer, files[importer]):
            place = root.joinpath(*imported.split("."))
            for path in (place / "__init__.py", place.with_suffix(".py")):
                if imported not in files and imported.partition(".")[0] != "bearsword" and path.is_file():
                    files[imported] = path
                    waiting.append(imported)
    return files


def _imports(name: str, path: Path) -> Iterator[str]:
    """Every name in a module's import statements that could be a module."""
    package = name.split(".") + ["__init__"] * (path.stem == "__init__")
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package[: -node.level] * (node.level > 0) + [node.module or ""]
            for child in ("", *(alias.name for alias in node.names)):
                if imported := ".".join(filter(None, [*parent, child])):
                    yield imported
