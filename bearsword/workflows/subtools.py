"""Tools that live under paths, such as /sys/bandit_list, so that they cost the prompt nothing until they are wanted."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema
from pydantic_core import from_json

from bearsword.support.errors import UserError, suggest
from bearsword.tools import Tool, Toolbox, ToolError


def _decoded(arguments: Any) -> Any:
    return from_json(arguments or "{}", allow_inf_nan=False) if isinstance(arguments, str) else arguments or {}


# Offered as text, because Gemini refuses an object with no listed properties. An object is accepted too.
JsonObject = Annotated[dict[str, Any], BeforeValidator(_decoded), WithJsonSchema({"type": "string"})]
Arguments = Annotated[JsonObject, "The arguments, as a JSON object"]


def tools_of(owner: object, *, hidden: bool = False) -> list[Tool]:
    """A tool for each public method, in the order written."""
    names = [name for name, value in vars(type(owner)).items() if inspect.isfunction(value) and name[0] != "_"]
    return [Tool.of(getattr(owner, name), hidden=hidden) for name in names]


class SubTools:
    """A mounted tool is also a hidden tool of the agent, so a step can force it under its own name and schema."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._names: dict[str, str] = {}
        self._open: list[str] = []

    def mount(self, folder: str, tools: Iterable[Tool | Callable[..., Any]], *, open_to_model: bool = True) -> None:
        """A tool that the agent already offers stays offered, and only gains a path and a manual."""
        for tool in Toolbox(tools).values():
            if tool.name in self._names.values():
                raise UserError(f"Two sub-tools are called {tool.name!r}. Rename one.")
            path = _path(f"{folder.rstrip('/')}/{tool.name}")
            if self._toolbox.get(tool.name) is not tool:
                self._toolbox.add(replace(tool, hidden=True))
            self._names[path] = tool.name
            if open_to_model:
                self._open.append(path)
        folders = ", ".join(dict.fromkeys(path.rsplit("/", 1)[0] or "/" for path in self._open))
        show = f"Show the manual of a sub-tool, or of a folder of them. Folders: {folders}."
        needless = not any(self._tool(path).hidden for path in self._present())
        self._toolbox.add(
            Tool.of(self.subtool_show, description=show, hidden=needless), Tool.of(self.subtool_do, hidden=needless)
        )

    def find(self, written: str) -> Tool | None:
        """The tool with this name or path, in any letter case."""
        name = self._names.get(_path(written), written)
        return self._toolbox.get(name) or self._toolbox.get(name.casefold())

    def known(self) -> list[str]:
        return [*self._names, *self._toolbox]

    def subtool_show(self, path: str = "/") -> str:
        wanted = _path(path)
        paths = [each for each in self._present() if wanted in (each, "/") or each.startswith(f"{wanted}/")]
        if not paths:
            raise ToolError(self._unknown(path))
        if wanted == "/":
            return "\n".join(f"{each}: {self._tool(each).description.splitlines()[0]}" for each in paths)
        return "\n\n".join(manual(each, self._tool(each)) for each in paths)

    def subtool_do(self, path: str, args: Arguments = {}) -> Any:  # noqa: B006 (pydantic copies the default)
        """Run a sub-tool. subtool_show gives its arguments."""
        if _path(path) not in self._present():
            raise ToolError(self._unknown(path))
        return self._tool(_path(path)).call(args)

    def _present(self) -> list[str]:
        return [path for path in self._open if self._names[path] in self._toolbox]

    def _tool(self, path: str) -> Tool:
        return self._toolbox[self._names[path]]

    def _unknown(self, path: str) -> str:
        return f"There is no sub-tool at {path[:80]!r}. {suggest(path, self._present())}"


def manual(path: str, tool: Tool) -> str:
    """A tool's signature, description and arguments."""
    arguments = tool.parameters["properties"]
    signature = ", ".join(_signature(name, schema) for name, schema in arguments.items())
    meanings = [f"  {name}: {schema['description']}" for name, schema in arguments.items() if "description" in schema]
    return "\n".join([f"{path}({signature})", tool.description, *meanings])


def _signature(name: str, schema: Mapping[str, Any]) -> str:
    default = f" = {json.dumps(schema['default'], ensure_ascii=False)}" if "default" in schema else ""
    return f"{name}: {_type(schema)}{default}"


def _type(schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    return " | ".join(map(_type, schema["anyOf"])) if "anyOf" in schema else str(schema.get("type", "any"))


def _path(written: str) -> str:
    return "/" + written.strip().strip("/").casefold()
