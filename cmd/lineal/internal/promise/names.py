"""Print the public names of the package in a folder, one fact to a line.

Each parameter has a line of its own, so that a new optional one changes no other.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from pathlib import Path


def function(name: str, node: ast.FunctionDef) -> Iterator[str]:
    a = node.args
    ordered = a.posonlyargs + a.args
    defaults = [None] * (len(ordered) - len(a.defaults)) + [*a.defaults, *a.kw_defaults]
    parameters = list(zip(ordered + a.kwonlyargs, defaults))
    sort = " ".join([*map(ast.unparse, node.decorator_list), "def"])
    required = ", ".join(p.arg for p, default in parameters if default is None)
    yield f"{name} {sort} needs ({required}) -> {text(node.returns)}"
    for i, (p, default) in enumerate(parameters):
        if p not in a.posonlyargs:
            yield f"{name} keyword {p.arg}: {text(p.annotation)}" + (f" = {text(default)}" if default else "")
        if p in ordered:
            yield f"{name} position {i} {p.arg}"
    if a.vararg:
        yield f"{name} takes *: {text(a.vararg.annotation)}"
    if a.kwarg:
        yield f"{name} takes **: {text(a.kwarg.annotation)}"


def text(node: ast.expr | None) -> str:
    return ast.unparse(node) if node else "untyped"


def definitions(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    """Return what a module or class defines. Of a function's overloads, that is the last."""
    found: dict[str, ast.stmt] = {}
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign):
            found[text(node.target)] = node
        elif isinstance(node, ast.Assign):
            found.update({text(target): node for target in node.targets})
    return found


def describe(name: str, node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef):
        yield from function(name, node)
    elif isinstance(node, ast.ClassDef):
        yield f"{name} class"
        yield from (f"{name} extends {text(base)}" for base in node.bases)
        for member, inner in definitions(node.body).items():
            if not member.startswith("_") or member.endswith("__"):
                yield from describe(f"{name}.{member}", inner)
        for item in ast.walk(node):
            if isinstance(item, ast.Attribute) and isinstance(item.ctx, ast.Store) and text(item.value) == "self":
                if not item.attr.startswith("_"):
                    yield f"{name}.{item.attr} attribute"
    else:
        yield f"{name} attribute"
        if isinstance(node, ast.AnnAssign):
            yield f"{name} attribute: {text(node.annotation)}"


def package(folder: Path) -> Iterator[str]:
    modules = {file.stem: ast.parse(file.read_bytes()).body for file in folder.glob("*.py")}
    top = definitions(modules["__init__"])
    for node in modules["__init__"]:
        if isinstance(node, ast.ImportFrom) and node.level and node.module:
            top.update({item.asname or item.name: definitions(modules[node.module])[item.name] for item in node.names})
    exported = top["__all__"]
    assert isinstance(exported, ast.Assign)
    for name in ast.literal_eval(exported.value):
        yield from describe(f"{folder.name}.{name}", top[name])
    for module, body in modules.items():
        for name, node in definitions(body).items():
            if not module.startswith("_") and not name.startswith("_"):
                yield from describe(f"{folder.name}.{module}.{name}", node)


print("\n".join(package(Path(sys.argv[1]))))
