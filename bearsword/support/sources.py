"""The files that a module's behaviour rests on, and a hash of what they do."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# These read, check and store things, and word errors. They decide no result.
_PLUMBING = {
    f"bearsword.support.{name}"
    for name in ("errors", "files", "kernel_cache", "phrases", "plugins", "sources", "yamlfile")
}


@cache
def code_version(*modules: str, prompting: bool = False) -> str:
    """Changes with what these modules of ours do, and with what they import. Every string counts, with two exceptions.

    Docstrings and the wording of a raised error count only where the code is `prompting` a model, which is shown those
    of its tools.
    """
    files = imported_files(_ROOT, modules, ours=True)
    return behaviour_digest(files.values(), docstrings=prompting, errors=prompting)


def imported_files(root: Path, modules: Iterable[str], *, ours: bool = False) -> dict[str, Path]:
    """The modules below `root`, and those that they import, however indirectly: either ours, or all but ours."""
    files: dict[str, Path] = {}
    waiting = list(modules)
    for name in waiting:
        place = root.joinpath(*name.split("."))
        is_ours = name.partition(".")[0] == "bearsword"
        if name in files or is_ours != ours or name in ("bearsword", "bearsword.version") or name in _PLUMBING:
            continue
        for path in (place / "__init__.py", place.with_suffix(".py")):
            if name not in files and path.is_file():
                files[name] = path
                tree = _parsed(path.read_bytes())
                # We import late only what most runs do without, and a run that uses it names it.
                waiting += _imports(name, path, tree.body if ours else ast.walk(tree))
    return files


def behaviour_digest(files: Iterable[Path], *, docstrings: bool, errors: bool) -> str:
    """The keywords say whether docstrings, and the wording of raised errors, count."""
    digests = sorted(_file_digest(path.read_bytes(), docstrings, errors) for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


_parsed = lru_cache(256)(ast.parse)


@lru_cache(1024)
def _file_digest(source: bytes, docstrings: bool, errors: bool) -> bytes:
    parts: list[object] = []

    def visit(node: ast.AST, place: str, prose_counts: bool) -> None:
        if not prose_counts and _is_prose(node):
            return
        if not docstrings and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.Raise):
            prose_counts = errors
        parts.extend([place, type(node).__name__])
        for field, value in ast.iter_fields(node):
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, ast.AST):
                    visit(item, field, prose_counts)
                elif item is not None:
                    parts.append(item)
        parts.append(None)

    visit(_parsed(source), "", True)
    return hashlib.sha256(repr(parts).encode()).digest()


def _is_prose(node: ast.AST) -> bool:
    if isinstance(node, ast.JoinedStr):
        return any(map(_is_prose, node.values))
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value


def _imports(name: str, path: Path, nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Every name in these import statements that could be a module."""
    package = name.split(".") + ["__init__"] * (path.stem == "__init__")
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = package[: -node.level] * (node.level > 0) + [node.module or ""]
            for child in ("", *(alias.name for alias in node.names)):
                if imported := ".".join(filter(None, [*parent, child])):
                    yield imported
