"""Named tuples, aggregates, dataclasses, enums and PyTorch's dtypes in kernels."""

import collections
import dataclasses
import enum
from typing import Any, NamedTuple

import nereid
import nereid.language as tl
import numpy as np
import pytest
from nereid.language.core import _aggregate as aggregate


class Strided(NamedTuple):
    base: Any
    stride: Any = 1

    @nereid.jit
    def load(self, i):
        return tl.load(self.base + i * self.stride)


class Job(NamedTuple):
    source: Strided
    out: Any
    block: tl.constexpr
    mode: str = "copy"


Moments = collections.namedtuple("Moments", "total count", defaults=[0])


@nereid.jit
def run(job):
    i = tl.arange(0, job.block)
    values = job.source.load(i)
    tl.store(job.out + i, -values if job.mode == "negate" else values)


def test_a_named_tuple_holds_tensors_numbers_and_constexprs(device):
    if device == "cpu":
        x, out = np.arange(64.0), np.zeros(8)
    else:
        torch = pytest.importorskip("torch")
        x, out = torch.arange(64.0, device=device), torch.zeros(8, device=device)
    run[(1,)](Job(Strided(x, 3), out, 8))
    assert out.tolist() == list(range(0, 24, 3))
    compiles = nereid.counters().compiles
    run[(1,)](Job(Strided(x, 5), out, 8))
    assert out.tolist() == list(range(0, 40, 5)) and nereid.counters().compiles == compiles
    run[(1,)](Job(Strided(x), out, tl.constexpr(4), mode="negate"))
    assert out.tolist() == [0, -1, -2, -3, 20, 25, 30, 35]


@pytest.mark.parametrize("as_constexpr", [False, True])
def test_classes_with_one_name_and_other_fields_differ(launch, as_constexpr):
    @nereid.jit
    def difference(out, pair, constant: tl.constexpr):
        chosen: tl.constexpr = pair if constant is None else constant
        tl.store(out, chosen.a - chosen.b)

    out = np.zeros(1, np.int32)
    for fields, expected in ("a b", 5), ("b a", -5):
        pair = collections.namedtuple("Pair", fields)(7, 2)
        launch(difference, 1, out, *((None, pair) if as_constexpr else (pair, None)))
        assert out[0] == expected
    with pytest.raises(nereid.errors.Error, match="a tuple of length 2 has no attribute 'a'"):
        launch(difference, 1, out, *((None, (7, 2)) if as_constexpr else ((7, 2), None)))


def test_a_kernel_makes_chooses_carries_and_returns_named_tuples(launch):
    @nereid.jit
    def add(moments, values):
        return Moments(count=moments.count + 1, total=moments[0] + values)

    @nereid.jit
    def even_rows(x, out, rows):
        i = tl.arange(0, 4)
        moments = Moments(tl.zeros([4], tl.int32))
        for row in range(rows):
            if row % 2 == 0:
                moments = add(moments, Strided(x + row * 4).load(i))
        total, count = moments._replace(count=moments.count * 100)
        tl.static_assert(isinstance(moments, Moments) and not isinstance(moments, Strided))
        tl.static_assert(len(moments) == 2 and moments._fields == ("total", "count"))
        tl.store(out + i, total + count)

    x, out = np.arange(20, dtype=np.int32).reshape(5, 4), np.zeros(4, np.int32)
    launch(even_rows, 1, x, out, 5)
    np.testing.assert_array_equal(out, x[::2].sum(0) + 300)


@nereid.jit
def make_span(values):
    return Span(values, values)


@aggregate
class Span:
    low: tl.tensor
    high: tl.tensor
    width: tl.constexpr

    @nereid.constexpr_function
    def __init__(self, low, high):
        self.low, self.high = low, high
        self.width = tl.constexpr(low.shape[0])

    @staticmethod
    @nereid.jit
    def of_row(x, row, width: tl.constexpr):
        return make_span(tl.load(x + row * width + tl.arange(0, width)))

    @nereid.jit
    def __or__(self, other):
        return Span(tl.minimum(self.low, other.low), tl.maximum(self.high, other.high))

    @nereid.constexpr_function
    def half(self):
        return self.width // 2

    @nereid.jit
    def store(self, out):
        tl.store(out + tl.arange(0, self.half()), (self.high - self.low)[: self.half()])


def test_an_aggregate_has_fields_methods_and_operators(launch):
    @nereid.jit
    def spans(x, out, rows):
        span = make_span(tl.load(x + tl.arange(0, 16)))
        for row in range(1, rows):
            span = span | Span.of_row(x, row, span.width) if row != 2 else span
        span.store(out)

    x, out = np.random.default_rng(0).integers(0, 99, (5, 16)), np.zeros(8, np.int64)
    launch(spans, 1, x, out, 5)
    np.testing.assert_array_equal(out, np.ptp(x[[0, 1, 3, 4], :8], axis=0))


def test_an_aggregate_may_have_a_jit_init_or_none(launch):
    @aggregate
    class Sorted:
        low: tl.tensor
        high: tl.tensor

        @nereid.jit
        def __init__(self, a, b):
            self.low, self.high = a, b
            if a > b:
                self.low, self.high = b, a

    @aggregate
    class Scaled:
        value: tl.tensor
        factor: tl.constexpr = 10

    @nereid.jit
    def kernel(out):
        pair = Sorted(tl.program_id(0), 2)
        scaled = Scaled(pair.low)
        tl.store(out + tl.program_id(0), scaled.value * scaled.factor + pair.high)

    out = np.zeros(4, np.int32)
    launch(kernel, 4, out)
    assert out.tolist() == [2, 12, 22, 23]


def test_an_aggregate_may_have_plain_methods(launch):
    @aggregate
    class Ramp:
        values: tl.tensor

        def __init__(self, size, _semantic=None):
            self.values = tl.arange(0, size, _semantic=_semantic)

        @staticmethod
        def short():
            return Ramp(4)

        @tl.core.builtin
        def __getitem__(self, index, _semantic=None):
            return self.values * index

    @nereid.jit
    def kernel(out):
        tl.store(out + tl.arange(0, 4), Ramp.short()[3])

    out = np.zeros(4, np.int32)
    launch(kernel, 1, out)
    assert out.tolist() == [0, 3, 6, 9]


class Mode(enum.Enum):
    ADD = 1
    SUBTRACT = 2


@dataclasses.dataclass
class Settings:
    block: int
    mode: Mode = Mode.ADD
    dtype: Any = tl.int32
    unusable: object = object()

    @property
    def last(self):
        return self.block - 1

    def scaled(self, factor):
        return self.block * factor


@nereid.jit
def configured(out, settings: tl.constexpr):
    i = tl.arange(0, settings.block).to(settings.dtype)
    offset: tl.constexpr = settings.scaled(10) + settings.last
    tl.store(out + i, i + offset if settings.mode.name == "ADD" else i - offset)


def test_a_dataclass_is_a_constexpr_whose_changes_count(launch, monkeypatch):
    out, settings = np.zeros(4, np.int32), Settings(4)
    launch(configured, 1, out, settings)
    assert out.tolist() == [43, 44, 45, 46]
    compiles = nereid.counters().compiles
    launch(configured, 1, out, Settings(4))
    assert nereid.counters().compiles == compiles
    settings.block, settings.mode = 2, Mode.SUBTRACT
    launch(configured, 1, out, settings)
    assert out.tolist() == [-21, -20, 45, 46]
    monkeypatch.setattr(Settings, "scaled", lambda self, factor: factor)
    launch(configured, 1, out, settings)
    assert out.tolist() == [-11, -10, 45, 46]


def test_an_instance_may_come_to_hide_an_attribute_of_its_class(launch):
    @dataclasses.dataclass
    class Limits:
        most = 5

    @nereid.jit
    def kernel(out, limits: tl.constexpr):
        tl.store(out, limits.most)

    out, limits = np.zeros(1, np.int32), Limits()
    for holder, most in (Limits, 6), (Limits, 7), (limits, 8):
        holder.most = most
        launch(kernel, 1, out, limits)
        assert out[0] == most


def test_a_captured_dataclass_is_watched(launch):
    settings = Settings(4)

    @nereid.jit
    def kernel(out):
        configured(out, settings)

    out = np.zeros(4, np.int32)
    launch(kernel, 1, out)
    settings.block = 2
    launch(kernel, 1, out)
    assert out.tolist() == [21, 22, 45, 46]


def test_a_field_that_no_kernel_can_use_is_named():
    with pytest.raises(nereid.errors.Error, match="can't use 'dtype', which is a Python object"):
        configured[(1,)](np.zeros(4, np.int32), Settings(4, dtype=object()))


def test_instances_with_such_a_field_are_not_compared():
    @nereid.jit
    def kernel(a: tl.constexpr, b: tl.constexpr):
        tl.static_assert(a != b)

    with pytest.raises(nereid.errors.Error, match="can't use 'unusable'"):
        kernel[(1,)](Settings(4), Settings(4))


def test_a_dtype_of_pytorch_is_a_constexpr(launch):
    torch = pytest.importorskip("torch")

    @nereid.constexpr_function
    def code_of(dtype):
        return {torch.float16: 1, torch.bfloat16: 2, torch.int64: 3}[dtype]

    @nereid.jit
    def describe(out, dtype: tl.constexpr):
        facts: tl.constexpr = (
            dtype == torch.float16,
            dtype is not torch.int64,
            dtype.is_floating_point,
            dtype.itemsize,
            code_of(dtype),
            f"{dtype}" == "torch.bfloat16",
            (torch.finfo if dtype.is_floating_point else torch.iinfo)(dtype).max > 70000,
        )
        for k in tl.static_range(len(facts)):
            tl.store(out + k, facts[k])

    out = np.zeros(7, np.int32)
    for dtype, expected in [
        (torch.float16, [1, 1, 1, 2, 1, 0, 0]),
        (torch.bfloat16, [0, 1, 1, 2, 2, 1, 1]),
        (torch.int64, [0, 0, 0, 8, 3, 0, 1]),
    ]:
        launch(describe, 1, out, dtype)
        assert out.tolist() == expected


def test_the_names_that_triton_has_in_core_alone(launch):
    @nereid.jit
    def kernel(out, flag: tl.constexpr = tl.core.CONSTEXPR_0):
        tl.store(out, tl.core._unwrap_if_constexpr(flag) + tl.core.CONSTEXPR_0 + 5)
        tl.store(out + 1, tl.extra.hip.libdevice.round(2.5))

    out = np.zeros(2, np.float32)
    launch(kernel, 1, out)
    assert out.tolist() == [5, 3]
