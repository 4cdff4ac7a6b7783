"""What the generated modules declare their functions with. The front end implements them."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

from ..errors import InvalidValueError

_F = TypeVar("_F", bound=Callable[..., Any])


def _refusing(name: str) -> Callable[..., Any]:
    def on_host(*args: object, **kwargs: object) -> NoReturn:
        raise InvalidValueError(f"{name}() works only inside a @jit function")

    return on_host


def builtin(declaration: _F) -> _F:
    """On a program's own function, it makes one that runs at compile time, as in Triton."""
    function = wraps(declaration)(_refusing(declaration.__name__))
    vars(function)["__triton_builtin__"] = True
    return cast(_F, function)


def libdevice_function(name: str) -> Callable[..., Any]:
    function = _refusing(name)
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = f"{__package__}.extra.libdevice", f"NVIDIA's {name}."
    return function
