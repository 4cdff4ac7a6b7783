"""usage: licence_expression.py DIST_INFO

The wheel's metadata names the licence of each text that the wheel carries, and no other.
"""

import sys
from importlib.metadata import Distribution
from pathlib import Path

from packaging.licenses import canonicalize_license_expression

TERMS = {
    "LICENSE": {"Apache-2.0"},
    "NOTICE.md": set(),
    "licenses/llvm-exceptions.txt": {"Apache-2.0 WITH LLVM-exception"},
    "licenses/nanobind.txt": {"BSD-3-Clause"},
    "licenses/nvidia-cuda.txt": {"LicenseRef-NVIDIA-CUDA-Toolkit-EULA"},
    "licenses/regex.txt": {"Spencer-94", "BSD-3-Clause", "ISC"},
    "licenses/robin-map.txt": {"MIT"},
    "licenses/unicode.txt": {"Unicode-DFS-2015"},
    "licenses/xxhash.txt": {"BSD-2-Clause"},
    "licenses/zstd.txt": {"BSD-3-Clause"},
}

folder = Path(sys.argv[1])
metadata = Distribution.at(folder).metadata
files = metadata.get_all("License-File")
assert sorted(files) == sorted(TERMS), files
expression = canonicalize_license_expression(metadata["License-Expression"])
assert set(expression.split(" AND ")) == set().union(*TERMS.values()), expression
notice = (folder / "licenses/NOTICE.md").read_text()
assert all(f"({file})" in notice for file in files if file != "NOTICE.md")
