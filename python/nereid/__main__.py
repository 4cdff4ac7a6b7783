"""Runs a Python program in which `import triton` gives Nereid.

usage: python -m nereid SCRIPT [ARGUMENT...]
       python -m nereid -m MODULE [ARGUMENT...]
"""

import os
import runpy
import sys

from . import replace_triton


def main(words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        return 0
    is_module = words[:1] == ["-m"] and len(words) > 1
    if not is_module and (not words or words[0].startswith("-")):
        print(__doc__, end="", file=sys.stderr)
        return 2
    if not is_module and not os.path.exists(words[0]):
        print(f"python -m nereid: there is no file {words[0]}", file=sys.stderr)
        return 1

    replace_triton()
    sys.argv = words[1:] if is_module else words
    if is_module:
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
        return 0
    # As for `python SCRIPT`, imports look beside the script instead of in the current folder.
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(os.path.realpath(words[0]))
    runpy.run_path(words[0], run_name="__main__")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
