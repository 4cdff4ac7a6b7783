"""Lets a file that imports tensor descriptors load, so that its other kernels work."""

from typing import NoReturn

from ..errors import InvalidValueError


class TensorDescriptor:
    """Not supported yet."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        self.from_tensor()

    @staticmethod
    def from_tensor(*args: object, **kwargs: object) -> NoReturn:
        raise InvalidValueError("TensorDescriptor isn't supported")
