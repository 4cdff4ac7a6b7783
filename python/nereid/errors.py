"""What Nereid raises. Each class is also the built-in that Triton or PyTorch raises there."""

from ._absent import lacks


class Error(Exception):
    """The base of all of Nereid's errors."""


@lacks("error_message message node source_line_count_max_in_message src")
class CompilationError(Error):
    """A mistake in a kernel, or something unsupported. The message shows the line."""


class CompileTimeAssertionFailure(CompilationError):
    """A `static_assert` failed."""


class ArgumentError(Error, TypeError):
    """An argument is missing, extra or of the wrong type."""


class InvalidValueError(Error, ValueError):
    """An argument has the right type, and a value that can't be used."""


class OperandTypeError(ArgumentError, NotImplementedError):
    """An operator of `nereid.torch` doesn't take this dtype or object."""


class OperandValueError(InvalidValueError, RuntimeError, AssertionError):
    """An operator of `nereid.torch` doesn't take these shapes, devices, layouts or options."""


class OutOfRangeError(Error, IndexError):
    """An id, a dimension or a checked access is out of range."""


@lacks("limit name required")
class OutOfResources(Error, RuntimeError):
    """A mapping needs more than the device has, or an allocation failed."""


class DeviceAssertionError(Error, RuntimeError):
    """A `device_assert` failed."""


class DeviceError(Error, RuntimeError):
    """The driver or the GPU is missing or unsuitable, or reported a failure."""


class FileError(Error, OSError):
    """A file can't be read or written."""


class InternalError(Error, RuntimeError):
    """A fault in Nereid itself."""


TritonError = Error
