"""Runs each fenced example of README.md and docs/*.md, in a folder like the repository's root.

Words after the language change that: `fragment` isn't run, and `torch` or `gpu` is skipped where
that is missing. `file=NAME` isn't run: the page's later examples find it under that name.
"""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pages import FENCE, PAGES, ROOT

BUILD = Path(os.environ.get("NEREID_BUILD", ROOT / "build"))
LISTINGS = {"text", "mlir"}
LINK_AND_RUN = "-Iinclude -o example -Lbuild/lib -lnereid -Wl,-rpath,build/lib && ./example"
COMMANDS = {
    "sh": "bash -e -o pipefail example.sh",
    "python": "python example.python",
    "c": f"gcc -std=c99 -pedantic -Wall -Wextra -Werror example.c {LINK_AND_RUN}",
    "cpp": f"g++ -std=c++20 -Wall -Werror example.cpp {LINK_AND_RUN}",
}


def examples():
    for page in PAGES:
        text = page.read_text()
        fences = list(FENCE.finditer(text))
        assert 2 * len(fences) == text.count("```"), f"{page} has a malformed fence"
        files = {}
        for fence in fences:
            indent, words, code = fence.groups()
            language, *marks = words.split() or [""]
            code = re.sub(f"(?m)^{indent}", "", code)
            if name := re.search(r" file=(\S+)", words):
                files = files | {name[1]: code}  # A copy, so earlier examples don't see it.
            elif language not in LISTINGS and "fragment" not in marks:
                line = text.count("\n", 0, fence.start()) + 1
                yield pytest.param(language, marks, code, files, id=f"{page.name}:{line}")


def has(need):
    if need == "gpu":
        return "cuda:0" in subprocess.check_output([BUILD / "bin/nereid", "info"], text=True)
    assert need == "torch", f"unknown mark '{need}'"
    return importlib.util.find_spec("torch") is not None


@pytest.mark.parametrize("language, needs, code, files", list(examples()))
def test_example(language, needs, code, files, tmp_path, request):
    assert language in COMMANDS, f"can't run '{language}': mark the example as a fragment"
    if missing := [need for need in needs if not has(need)]:
        pytest.skip(f"{request.node.callspec.id} needs {' and '.join(missing)}")

    for name in ("examples", "include", "kernels"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(BUILD)
    for name, text in (files | {f"example.{language}": code}).items():
        (tmp_path / name).write_text(text)
    environment = os.environ | {
        "PATH": f"{BUILD}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{BUILD}/python",
        "NEREID_CACHE_DIR": f"{tmp_path}/cache",
    }
    command = COMMANDS[language]
    if subprocess.call(command, shell=True, cwd=tmp_path, env=environment, timeout=600):
        pytest.fail(f"`{command}` failed on:\n\n{code}", pytrace=False)
