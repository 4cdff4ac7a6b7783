"""Types are one thing on the host and in kernels, and that is what they are in Triton."""

import inspect
import itertools
import pickle
from enum import Enum

import nereid
import nereid.language as tl
import numpy as np
import pytest

# Each is evaluated with Nereid's `tl`, and with Triton's.
SPELLINGS = [
    *(f"tl.{name}" for name in tl.core.__all__ if type(getattr(tl, name)) is tl.dtype),
    "tl.pi32_t",
    "tl.pointer_type(tl.float8e5)",
    "tl.pointer_type(tl.int32, const=True)",
    "tl.pointer_type(tl.int32, 3)",
    "tl.pointer_type(tl.pi32_t)",
    "tl.pointer_type(tl.void)",
    "tl.pointer_type(tl.block_type(tl.float16, [8, 2]))",
    "tl.block_type(tl.float8e4nv, [16])",
    "tl.block_type(tl.int32, [16, 4])",
    "tl.block_type(tl.int32, [4, 16])",
    "tl.block_type(tl.pi32_t, [16, 4])",
]
TYPES = {spelling: eval(spelling) for spelling in SPELLINGS}
NAMES = sorted({name for kind in TYPES.values() for name in dir(kind) if name[0] != "_"})


def arguments_of(name, language):
    return {"is_dtype": ("fp8e5",), "with_element_ty": (language.int8,)}.get(name, ())


def answers(kind, names=NAMES, language=tl):
    """Each attribute that it has, or the result if that is a method which gives one."""
    for name in names:
        try:
            value = getattr(kind, name)
            is_method = inspect.isroutine(value)
            yield name, is_method, value(*arguments_of(name, language)) if is_method else value
        except (AssertionError, AttributeError, RuntimeError):
            continue


@nereid.jit
def agree(KIND: tl.constexpr, ANSWERS: tl.constexpr, PRESENT: tl.constexpr, TEXTS: tl.constexpr):
    for name, is_method, arguments, expected in ANSWERS:
        found: tl.constexpr = getattr(KIND, name)
        tl.static_assert((found(*arguments) if is_method else found) == expected, name)
    for name, is_present in PRESENT:
        tl.static_assert(hasattr(KIND, name) == is_present, name)
    tl.static_assert((f"{KIND}", f"{KIND!r}", repr(KIND)) == TEXTS)


@pytest.mark.parametrize("spelling", TYPES)
def test_a_kernel_gets_the_answers_of_the_host(spelling):
    kind = TYPES[spelling]
    given = [(name, call, arguments_of(name, tl), value) for name, call, value in answers(kind)]
    present = [(name, name in dir(kind)) for name in NAMES]
    assert len(given) > 40
    agree[(1,)](kind, given, present, (str(kind), repr(kind), repr(kind)))
    with pytest.raises(nereid.CompilationError, match="static assertion failed: name"):
        agree[(1,)](kind, [("name", False, (), "other")], (), ())


def plain(value):
    if isinstance(value, Enum):
        return str(value), value.value
    if isinstance(value, type):
        return [plain(member) for member in value]
    return (
        [str(item) for item in value] if type(value).__name__ in ("list", "tuple") else repr(value)
    )


@pytest.mark.parametrize("spelling", TYPES)
def test_the_host_gets_the_answers_of_triton(spelling):
    language = pytest.importorskip("triton.language")
    ours, theirs = TYPES[spelling], eval(spelling, {"tl": language})
    names = [name for name in dir(theirs) if name[0] != "_" and name != "to_ir"]
    assert names == [name for name in dir(ours) if name[0] != "_"]
    expected = {name: plain(value) for name, _, value in answers(theirs, names, language)}
    assert {name: plain(value) for name, _, value in answers(ours, expected)} == expected
    assert (str(ours), repr(ours)) == (str(theirs), repr(theirs))
    for other in TYPES:
        assert (ours == TYPES[other]) is bool(theirs == eval(other, {"tl": language})), other


def test_a_type_equals_itself_alone():
    @nereid.jit
    def kernel(KINDS: tl.constexpr):
        for i, first in enumerate(KINDS):
            tl.static_assert(isinstance(first, tl.dtype))
            tl.static_assert(isinstance(first, tl.pointer_type) == first.is_ptr())
            for j, second in enumerate(KINDS):
                tl.static_assert((first == second) == (i == j))

    kernel[(1,)](tuple(TYPES.values()))
    for first, second in itertools.product(TYPES, repeat=2):
        assert (eval(first) == tl.constexpr(TYPES[second])) is (first == second)
    assert len({*TYPES.values(), *map(eval, SPELLINGS)}) == len(TYPES)


def test_the_types_of_tensors():
    constant = tl.pointer_type(tl.float32, const=True)

    @nereid.jit
    def kernel(out, x: tl.const, y: tl.const | None, BITS: tl.constexpr):
        pointers = x + tl.arange(0, 4)
        tl.static_assert(pointers.dtype == y.dtype == constant and not out.dtype.is_const())
        tl.static_assert(pointers.type == tl.block_type(constant, [4]))
        tl.static_assert(pointers.dtype.is_ptr() and not pointers.type.is_ptr())
        tl.static_assert(out.to(constant).dtype == constant)
        values = tl.load(pointers)
        tl.static_assert(values.dtype.kind() == tl.dtype.KIND.FLOATING)
        # Pointers that differ only in being const can meet.
        either = x if tl.load(x) > 9 else out
        tl.store(either.to(BITS), 0x3F800000)

    out = np.zeros(1, "f4")
    kernel[(1,)](out, np.ones(4, "f4"), out, tl.pi32_t)
    assert out[0] == 1


@pytest.mark.parametrize(
    "kind, cause",
    [
        (tl.float8e4b15, "tl.float8e4b15 isn't supported"),
        (tl.pointer_type(tl.void), "tl.void isn't supported"),
        (tl.pointer_type(tl.pi32_t), "pointers to pointers"),
    ],
)
def test_no_tensor_has_these_types(kind, cause):
    @nereid.jit
    def kernel(x, KIND: tl.constexpr):
        x.to(KIND)

    with pytest.raises(nereid.CompilationError, match=cause):
        kernel[(1,)](np.zeros(1), kind)


def test_only_a_type_can_be_pointed_to():
    with pytest.raises(TypeError, match="element_ty"):
        tl.pointer_type("fp32")


def test_the_language_is_pickled_by_public_names():
    values = [*TYPES.values(), tl.constexpr(4), tl.PropagateNan.ALL, tl.sigmoid, tl.int8.kind()]
    stored = pickle.dumps(values)
    assert b"._" not in stored and pickle.loads(stored) == values


def test_the_pickles_of_release_0_1_open():
    stored = (
        b"\x80\x02]q\x00(cnereid.language._types\npointer_type\nq\x01)\x81q\x02}q\x03X\n\x00\x00\x00"
        b"element_tyq\x04cnereid.language\ndtype\nq\x05X\x04\x00\x00\x00int8q\x06\x85q\x07Rq\x08sb"
        b"cnereid.language._types\nblock_type\nq\t)\x81q\n}q\x0b(h\x04h\x08X\x05\x00\x00\x00shape"
        b"q\x0cK\x02\x85q\rubcnereid.language._types\nconstexpr\nq\x0e)\x81q\x0f}q\x10X\x05\x00\x00"
        b"\x00valueq\x11K\x03sbcnereid.language._types\nPropagateNan\nq\x12M\xff\xff\x85q\x13Rq\x14e."
    )
    expected = [tl.pointer_type(tl.int8), tl.block_type(tl.int8, [2]), 3, tl.PropagateNan.ALL]
    assert pickle.loads(stored) == expected
    assert pickle.loads(b"cnereid.language._elementwise\nsigmoid\n.") is tl.sigmoid
