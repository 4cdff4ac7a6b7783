# RUN: %each %s | FileCheck %s
import collections
import enum
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import triton
import triton.language as tl
from triton.language.core import _aggregate as aggregate

Interval = collections.namedtuple("Interval", "low, high", defaults=[9])


class Tile(NamedTuple):
    """A docstring is no field."""

    base: tl.tensor
    width: tl.constexpr = 8

    @triton.jit
    def places(self):
        return self.base + tl.arange(0, self.width)


class Mode(enum.Enum):
    ADD = enum.auto()
    SUBTRACT = enum.auto()
    MINUS = SUBTRACT


@dataclass(frozen=True)
class Settings:
    limit: ClassVar[int] = 100
    block: int
    mode: Mode = Mode.ADD

    @property
    def last(self):
        return self.block - 1

    @classmethod
    def square(cls, side):
        return cls(side * side)


@dataclass(frozen=True)
class Padded(Settings):
    padding: int = 2


@aggregate
class Counter:
    count: tl.tensor
    step: tl.constexpr

    @triton.constexpr_function
    def __init__(self, count, step=1):
        self.count = count
        self.step = tl.constexpr(step)

    @triton.jit
    def next(self):
        return Counter(self.count + self.step, self.step)


WIDE = Padded(64, mode=Mode.MINUS)


# VALID: constants
# CHECK-LABEL: func.func @constants(
@triton.jit
def constants(given: tl.constexpr = WIDE, interval: tl.constexpr = Interval(3)):  # noqa: B008
    tl.static_assert(given == WIDE and given != Settings(64, Mode.MINUS))
    tl.static_assert(given.last == 63 and given.padding == 2 and given.limit == 100)
    tl.static_assert(given.mode.name == "SUBTRACT" and given.mode.value == 2)
    tl.static_assert(given.mode is Mode.SUBTRACT and isinstance(given, Settings))
    tl.static_assert(Settings.square(4).block == 16)
    tl.static_assert(interval == (3, 9) and str(interval) == "Interval(low=3, high=9)")
    tl.static_assert(hasattr(interval, "low") and getattr(interval, "middle", 5) == 5)


# A loop carries the tensors in the fields, and the constexprs stay what they are.
# VALID: carried p=*i32 n=i32
# CHECK-LABEL: func.func @carried(
# CHECK: scf.for {{.*}} -> (i32, !nereid.ptr<i32>)
# CHECK: nereid.store {{.*}} : tensor<8x!nereid.ptr<i32>>
@triton.jit
def carried(p, n):
    counter, tile = Counter(n, step=3), Tile(p)
    for i in range(n):
        counter = counter.next() if i % 3 == 0 else counter
        tile = Tile(tile.base + tile.width)
    tl.store(tile.places(), counter.count)


# VALID: tuned p=*i32
# CHECK-LABEL: func.func @tuned(
# CHECK: tensor<16xi32>
@triton.autotune([triton.Config({"SETTINGS": Settings(16), "num_stages": 2})], key=[])
@triton.jit
def tuned(p, SETTINGS: tl.constexpr):
    tl.store(p + tl.arange(0, SETTINGS.block), SETTINGS.last)
