"""A public name stays in every later release, so none may come or go unnoticed.

After adding one on purpose, run this file to rewrite public_names.txt.
"""

import ast
import pickle
import pkgutil
from importlib import import_module
from pathlib import Path
from types import FunctionType

import nereid
import pytest
import triton_names

LIST = Path(__file__).with_name("public_names.txt")


def read(file):
    lines = (line.split(":") for line in file.read_text().splitlines())
    return {holder: set(names.split()) for holder, names in lines}


def public_modules():
    found = pkgutil.walk_packages(nereid.__path__, "nereid.")
    return ["nereid", *sorted(module.name for module in found if "._" not in module.name)]


def public_names(module):
    """Its `__all__`, what it defines without an underscore, and the names of Triton's it serves."""
    defined = triton_names.defined_in(ast.parse(Path(module.__file__).read_text()).body)
    of_triton = read(triton_names.LIST).get(module.__name__.replace("nereid", "triton"), ())
    names = {*vars(module).get("__all__", ()), *defined, *of_triton}
    return {name for name in names if not name.startswith("_") and hasattr(module, name)}


def test_the_public_modules_are_those_listed():
    assert public_modules() == list(read(LIST))


@pytest.mark.parametrize("name", public_modules())
def test_the_public_names_are_those_listed(name):
    if name == "nereid.torch":
        pytest.importorskip("torch")
    assert public_names(import_module(name)) == read(LIST)[name]


def test_functions_are_pickled_by_public_names():
    functions = [getattr(nereid, name) for name in nereid.__all__]
    config = nereid.Config({f.__name__: f for f in functions if isinstance(f, FunctionType)})
    stored = pickle.dumps(config)
    assert b"._" not in stored and pickle.loads(stored) == config


@pytest.mark.parametrize(
    "module, name",
    [
        ("_replace", "replace_triton"),
        ("_settings", "configure_cache"),
        ("language._host", "cdiv"),
        ("runtime._arguments", "reinterpret"),
        ("runtime._frameworks", "synchronize"),
        ("runtime._interface", "KernelInterface"),
    ],
)
def test_the_private_modules_that_pickles_of_release_0_1_name(module, name):
    assert pickle.loads(f"cnereid.{module}\n{name}\n.".encode()) is getattr(nereid, name)


if __name__ == "__main__":
    rows = ([f"{name}:", *sorted(public_names(import_module(name)))] for name in public_modules())
    LIST.write_text("".join(" ".join(row) + "\n" for row in rows))
