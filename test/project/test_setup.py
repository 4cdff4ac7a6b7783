"""What ./dev and CMake do on systems other than Debian 12."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def put_program(folder, name, body):
    (folder / name).write_text(f"#!/bin/sh\n{body}\n")
    (folder / name).chmod(0o755)


def test_dev_points_to_conda_where_apt_lacks_llvm(tmp_path):
    put_program(tmp_path, "dpkg-query", "exit 1")
    put_program(tmp_path, "sudo", 'exec "$@"')
    put_program(tmp_path, "apt-get", f'echo "$@" >>{tmp_path}/calls; [ "$1" = update ]')
    settings = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CXX": "no-clang", "CONDA_PREFIX": ""}
    result = subprocess.run(
        [ROOT / "dev", "build"], env=os.environ | settings, capture_output=True, text=True
    )
    assert result.returncode == 1 and "conda env create -f environment.yml" in result.stderr
    assert " -y " not in (tmp_path / "calls").read_text()


@pytest.mark.parametrize("names", ["CC CXX", "CXX", "CC"])
def test_cmake_takes_compilers_from_the_environment(tmp_path, names):
    compilers = {"CC": "clang-22", "CXX": "clang++-22"}
    settings = {name: value for name, value in os.environ.items() if name not in compilers}
    settings |= {name: compilers[name] for name in names.split()}
    libdevice = f"-DNEREID_LIBDEVICE={os.environ['NEREID_LIBDEVICE']}"
    subprocess.check_call(["cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, libdevice], env=settings)
    assert "clang++-22" in (tmp_path / "compile_commands.json").read_text()
