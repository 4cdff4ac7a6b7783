# RUN: %each %s | FileCheck %s
from dataclasses import dataclass
from typing import NamedTuple

import triton
import triton.language as tl


class Point(NamedTuple):
    x: int
    y: int


class Size(NamedTuple):
    x: int
    y: int


@tl.core._aggregate
class Pair:
    a: tl.tensor
    b: tl.tensor

    def __init__(self, a):
        self.a = a


@dataclass
class Loose:
    size: int = 4


class Plain:
    size = 4


@dataclass(frozen=True)
class Changed:
    size = 4


Changed.size = 8


# INVALID: missing_field
@triton.jit
def missing_field():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: Point needs an argument for 'y'
    Point(1)


# INVALID: unknown_field
@triton.jit
def unknown_field():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: Point(x=1, y=2) has no attribute 'z'
    Point(1, 2).z


# INVALID: assigned_field
@triton.jit
def assigned_field():
    point = Point(1, 2)
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: an attribute can be assigned only by the __init__ of its object
    point.x = 3


# INVALID: assigned_element
@triton.jit
def assigned_element():
    point = Point(1, 2)
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a kernel can change only a list, not Point(
    point[0] = 3


# INVALID: classes_differ n=i32
@triton.jit
def classes_differ(n):
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this is Point({{.*}}) if the condition holds and Size({{.*}}) if it doesn't
    Point(n, n) if n > 0 else Size(n, n)


# INVALID: unassigned_field n=i32
@triton.jit
def unassigned_field(n):
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the __init__ of Pair hasn't assigned the field 'b'
    Pair(n)


# INVALID: not_frozen
@triton.jit
def not_frozen():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the value of 'Loose' isn't known at compile time
    Loose()
    # CHECK: note: only Python could follow a dataclass that isn't frozen


# INVALID: plain
@triton.jit
def plain():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the value of 'Plain' isn't known at compile time
    Plain.size
    # CHECK: note: without Python, a class must be a named tuple, an aggregate, a frozen dataclass or an enum


# INVALID: changed
@triton.jit
def changed():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the value of 'Changed' isn't known at compile time
    Changed.size
