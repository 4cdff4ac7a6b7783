"""Names that Nereid doesn't implement yet. A kernel that reaches one is refused by name."""

from typing import Any

from ._types import builtin


@builtin
def dot(input: Any, other: Any, acc: Any = None, **options: Any) -> Any:
    """Not supported yet: the matrix product."""


@builtin
def dot_scaled(*operands: Any, **options: Any) -> Any:
    """Not supported yet: the matrix product of scaled blocks."""


@builtin
def inline_asm_elementwise(*operands: Any, **options: Any) -> Any:
    """Not supported yet: inline assembly."""


@builtin
def make_tensor_descriptor(*operands: Any, **options: Any) -> Any:
    """Not supported yet: tensor descriptors."""


@builtin
def load_tensor_descriptor(*operands: Any, **options: Any) -> Any:
    """Not supported yet: tensor descriptors."""


@builtin
def store_tensor_descriptor(*operands: Any, **options: Any) -> Any:
    """Not supported yet: tensor descriptors."""


class tensor_descriptor:
    """Not supported yet, but an annotation may name it."""


@builtin
def map_elementwise(*operands: Any, **options: Any) -> Any:
    """Not supported yet: a scalar function, applied to each element."""
