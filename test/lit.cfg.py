"""lit runs the .mlir, .py and .s files in the folders named after the compiler's layers."""
# ruff: noqa: F821 (lit supplies `config`)

import os
from pathlib import Path

import lit.formats

here, build = Path(__file__).parent, Path(config.nereid_build)

config.name = "Nereid"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py", ".s"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "test")
config.excludes = ["Inputs", *(p.name for p in here.iterdir() if not p.name[0].isupper())]
config.substitutions.append(("%kernels", str(here.parent / "kernels")))
config.substitutions.append(("%examples", str(here.parent / "examples" / "kernels")))
config.substitutions.append(("%run-threads", str(build / "test" / "run-threads")))
config.substitutions.append(("%link-object", str(build / "test" / "link-object")))
config.environment["NEREID_CACHE_DIR"] = str(build / "test" / "cache")
# conda-forge keeps FileCheck in libexec.
llvm = Path(config.llvm_tools)
folders = [build / "bin", llvm, llvm.parent / "libexec" / "llvm", build / "cuda" / "bin"]
config.environment["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
