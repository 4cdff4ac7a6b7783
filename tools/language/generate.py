"""usage: generate.py NEREID_LANGUAGE [--check]

Writes the Python package's declarations of the language from the front end's table of built-ins,
which the program NEREID_LANGUAGE prints, and from its prelude. `--check` shows what would change.
"""

import ast
import difflib
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "python/nereid/language"
NOTICE = "# `./dev generate` writes this file from lib/Frontend/Builtins."

Row = dict[str, str]
Members = dict[str, Row]


def members_of(table: Members, module: str) -> Members:
    parts = {path: path.rpartition(".") for path in table}
    return {name: table[path] for path, (prefix, _, name) in parts.items() if prefix == module}


def prelude_functions() -> Members:
    tree = ast.parse((ROOT / "lib/Frontend/Builtins/prelude.py").read_text())
    return {
        function.name: {
            "name": f"tl.{function.name}",
            "signature": f"({ast.unparse(function.args)})",
            "docstring": ast.get_docstring(function) or "",
        }
        for function in tree.body
        if isinstance(function, ast.FunctionDef)
        and (not function.name.startswith("_") or function.name == "_log2")
    }


def names_on_host(listing: str) -> list[str]:
    """One list of those that _types.py defines by hand."""
    tree = ast.parse((PACKAGE / "_types.py").read_text())
    assignments = {
        ast.unparse(s.targets[0]): s.value for s in tree.body if isinstance(s, ast.Assign)
    }
    return list(ast.literal_eval(assignments[listing]))


def declare(name: str, row: Row) -> str:
    if not row["docstring"]:
        sys.exit(f"{row['name']} needs a docstring, or a definition in {PACKAGE}/_types.py")
    (function,) = ast.parse(f"def {name}{row['signature']} -> Any: ...").body
    assert isinstance(function, ast.FunctionDef)
    for parameter in ast.walk(function.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = ast.Name("Any")
    function.body = [ast.Expr(ast.Constant(row["docstring"]))]
    return f"@builtin\n{ast.unparse(function)}"


def export(names: list[str]) -> str:
    return f"__all__ = {sorted(name for name in names if not name.startswith('_'))}"


def core(table: Members) -> list[str]:
    members, on_host = prelude_functions() | members_of(table, "tl"), names_on_host("__all__")
    imports = ["from typing import Any", "from .._types import BY_NAME"]
    imports += ["from ._declare import builtin", f"from ._types import {', '.join(on_host)}"]
    for name in names_on_host("_OF_CORE"):
        imports.append(f"from ._types import {name} as {name}")
        del members[name]
    constants, functions = [], []
    for name, row in sorted(members.items()):
        if name in on_host:
            continue
        if "repr" in row:
            is_type = row["repr"] == f"triton.language.{name}"
            constants.append(f"{name} = {f'BY_NAME[{name!r}]' if is_type else row['repr']}")
        elif row["name"] == name:
            imports.append(f"from builtins import {name}")
        else:
            functions.append(declare(name, row))
    return [*imports, export(list({*members, *on_host})), *constants, *functions]


def math(table: Members) -> list[str]:
    names = list(members_of(table, "tl.math"))
    return [f"from .core import {', '.join(names)}", export(names)]


def cuda(table: Members) -> list[str]:
    members = members_of(table, "tl.extra")
    imports = [
        "from typing import Any",
        "from ..._declare import builtin",
        "from . import libdevice",
    ]
    functions = [declare(name, row) for name, row in sorted(members.items())]
    return [*imports, export([*members, "libdevice"]), *functions]


def libdevice(table: Members) -> list[str]:
    names = sorted(members_of(table, "libdevice"))
    functions = [f"{name} = _declare.libdevice_function({name!r})" for name in names]
    return ["from .. import _declare", *functions]


MODULES = {
    "core.py": (core, "Every name of the language. Its functions work only in kernels."),
    "math.py": (math, "Functions of each element."),
    "extra/cuda/__init__.py": (cuda, "What Triton has for NVIDIA's GPUs alone."),
    "extra/libdevice.py": (libdevice, "NVIDIA's math library. On the CPU the system's stands in."),
}


def formatted(text: str, path: Path) -> str:
    for action in ["check", "--select=I", "--fix-only"], ["format"]:
        command = [sys.executable, "-m", "ruff", *action, "--quiet", f"--stdin-filename={path}"]
        text = subprocess.check_output(command, input=text, text=True, cwd=ROOT)
    return text


def main(program: str, *flags: str) -> None:
    table = json.loads(subprocess.check_output([program]))
    changes: list[str] = []
    for name, (statements, summary) in MODULES.items():
        path = PACKAGE / name
        text = formatted("\n".join([f'"""{summary}"""', "", NOTICE, "", *statements(table)]), path)
        if "--check" in flags:
            old, new = path.read_text().splitlines(True), text.splitlines(True)
            changes += difflib.unified_diff(old, new, str(path), "generated")
        else:
            path.write_text(text)
    if changes:
        sys.exit("".join(changes) + "Run ./dev generate.")


if __name__ == "__main__":
    main(*sys.argv[1:])
