"""Puts Nereid in Triton's place. What does the work is loaded only then."""

import sys

from ._core import version

TRITON_VERSION = "3.6.0"


def replace_triton() -> None:
    """Makes `import triton` and its usual submodules give Nereid from now on.

    PyTorch's compiler and Gluon keep the installed Triton. So do modules that have imported it
    already, so call this first.
    """
    from . import _imports

    _imports.route()
    # Programs choose their code by `triton.__version__`.
    vars(sys.modules["nereid"])["__version__"] = f"{TRITON_VERSION}+nereid.{version}"
