"""The binary interface: what the libraries export, and that the header suits each language."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("NEREID_BUILD", ROOT / "build"))
HEADER = re.sub(r"//.*", "", (ROOT / "include/nereid/c_api.h").read_text())
SYMBOLS = (HERE / "symbols.txt").read_text().split()
LIBRARIES = sorted({BUILD / "lib/libnereid.so", *BUILD.glob("lib/libnereid*.so")})
STRICT = f"-pedantic-errors -Wall -Wextra -Werror -fsyntax-only -I{ROOT}/include".split()
LANGUAGES = ["gcc -xc -std=c99", "gcc -xc -std=c17", "g++ -xc++ -std=c++11", "g++ -xc++ -std=c++20"]


def output_of(*command):
    return subprocess.check_output(command, text=True)


def complaints(compiler, source, *flags):
    command = [*compiler.split(), *STRICT, *flags, "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True)
    return result.returncode and result.stderr


def test_the_header_declares_the_listed_symbols():
    assert sorted(re.findall(r"(?m)^NEREID_C_API[^(]*?(\w+)\(", HEADER)) == SYMBOLS


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_a_library_exports_them_and_nothing_foreign(library):
    lines = output_of("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
    exported = [line.split(maxsplit=2)[2] for line in lines]
    of_c = [name for name in exported if name.startswith("nereid_")]
    assert sorted(of_c) == sorted(f"{name}@@NEREID_C_1" for name in SYMBOLS)
    ours = r"((typeinfo|typeinfo name|vtable) for )?nereid::.*@@NEREID_\d+\.\d+"
    assert [name for name in exported if name not in of_c and not re.fullmatch(ours, name)] == []
    assert f"soname: [{library.name}.1]" in output_of("readelf", "--dynamic", library)


def test_the_tests_call_every_function():
    calls = "".join(file.read_text() for file in HERE.glob("*.c"))
    assert [name for name in SYMBOLS if f"{name}(" not in calls] == []


def test_the_layout_names_every_number_and_field():
    layout = (HERE / "layout.c").read_text()
    wanted = [f"NUMBER({name}," for name in re.findall(r"(NEREID_\w+) = \d", HEADER)]
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", HEADER, re.DOTALL):
        wanted.append(f"SIZE({name},")
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body)
        wanted += [f"FIELD({name}, {field}," for field in re.findall(r"(\w+)[,;]", body)]
    assert len(wanted) > 100 and [check for check in wanted if check not in layout] == []


@pytest.mark.parametrize("compiler", LANGUAGES)
def test_the_header_stands_alone_and_has_no_padding(compiler):
    assert re.findall(r"#include (.*)", HEADER) == ["<stddef.h>", "<stdint.h>"]
    assert not complaints(compiler, "#include <nereid/c_api.h>\n", "-Wpadded")


def find_dlpack():
    torch = importlib.util.find_spec("torch")
    if torch is None:
        pytest.skip("needs the dlpack.h that PyTorch has")
    return Path(torch.origin).parent / "include/ATen"


@pytest.mark.parametrize("compiler", LANGUAGES)
@pytest.mark.parametrize("headers", ["dlpack.h nereid/c_api.h", "nereid/c_api.h dlpack.h"])
def test_tensors_are_dlpacks(compiler, headers):
    flags = ["-isystem", find_dlpack()]
    includes = "".join(f"#include <{header}>\n" for header in headers.split())
    assert not complaints(compiler, includes + (HERE / "dlpack_checks.h").read_text(), *flags)
    wrong = "const nereid_tensor *f(DLManagedTensor *t) { return NEREID_FROM_DLPACK(t); }\n"
    assert complaints(compiler, includes + wrong, *flags)
