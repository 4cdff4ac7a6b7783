"""Dependencies point one way, between the layers and between the Python package's modules."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def documented_layers():
    """What docs/architecture.md lets each layer use, directly or through another."""
    rows = re.findall(
        r"(?m)^\| `(\w+)` \|.*\|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text()
    )
    allowed = {}
    for layer, below in rows:
        allowed[layer] = {layer, "Support"}.union(*(allowed[n] for n in re.findall(r"\w+", below)))
    return allowed


@pytest.mark.parametrize("layer", sorted(p.name for p in (ROOT / "lib").iterdir() if p.is_dir()))
def test_a_layer_includes_only_those_below_it(layer):
    allowed = documented_layers()[layer]
    files = [*(ROOT / "lib" / layer).rglob("*.*"), *(ROOT / "include/nereid" / layer).glob("*")]
    for file in files:
        used = re.findall(r'include "(?:nereid|\.\.)/([^"]*?)/', file.read_text())
        assert set(used) <= allowed, file


def test_the_c_api_includes_only_public_headers():
    for file in (ROOT / "lib/CApi").glob("*.*"):
        assert not re.findall(r'include ["<](?:nereid/\w+|llvm|mlir|\.\.)/', file.read_text()), file


def imports_of(file, modules):
    """Those in functions and under TYPE_CHECKING count too."""
    package = file.relative_to(ROOT / "python").parts[:-1]
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            parts = package[: len(package) + 1 - node.level] if node.level else ()
            parts += tuple(node.module.split(".")) if node.module else ()
            targets = [(*parts, alias.name) for alias in node.names]
            targets = [target if target in modules else parts for target in targets]
        elif isinstance(node, ast.Import):
            targets = [tuple(alias.name.split(".")) for alias in node.names]
        else:
            continue
        for target in targets:
            yield target
            # Importing a module of another package first runs that package.
            yield from (target[:n] for n in range(len(target)) if target[:n] != package[:n])


def test_the_python_package_has_no_circle_of_imports():
    modules = {}
    for file in (ROOT / "python/nereid").rglob("*.py*"):
        if file.suffix in (".py", ".pyi"):
            parts = file.relative_to(ROOT / "python").with_suffix("").parts
            modules[tuple(part for part in parts if part != "__init__")] = file
    graph = {name: set(imports_of(file, modules)) & set(modules) for name, file in modules.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index(("nereid", "runtime", "jit")) < order.index(("nereid",))
