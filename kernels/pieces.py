"""Combines the pieces of a sum that several programs share, in a fixed order and in one launch.

A list of ids is cut into windows. A sum over many of them has a piece for each of a few consecutive
windows. Each window has two rows of `partials`: one for a head, which goes on from the window
before, and one for a tail, which is the first piece of another sum.

    rows to sum    | 1 1 2 4 | 4 4 4 4 | 4 5 7 7 | 7 8 8 9 |
    pieces                tail    head   head tail head
"""

from typing import Any, NamedTuple

import triton
import triton.language as tl


class Pieces(NamedTuple):
    partials: Any  # For each part of a sum, pointers to the program's columns in the first row.
    inside: Any  # Which of those columns exist.
    stride: Any  # From a row to the next.
    arrivals: Any  # Counters that start at zero, `tiles` apart, with one for each window.
    tiles: Any


@triton.jit
def slot_of(pieces, first_window, piece):
    return (2 * (first_window + piece) + (piece == 0)).to(tl.int64) * pieces.stride


@triton.jit
def store_piece(pieces, slot, parts, on):
    for part in tl.static_range(len(parts)):
        tl.store(pieces.partials[part] + slot, parts[part], mask=on & pieces.inside)


@triton.jit
def add_parts(first, second):
    total = ()
    for part in tl.static_range(len(first)):
        total += (first[part] + second[part],)
    return total


@triton.jit
def combine_pieces(
    pieces, first_window, piece, count, nothing, MERGE: tl.constexpr, BATCH: tl.constexpr
):
    """Merges `count` pieces in a tree, in which the last child to arrive makes its parent.

    The program has stored its own `piece`. `nothing` has the parts of an empty one. Returns the
    result, and whether this program is the one that has it. It loads BATCH children at once.
    """
    FAN: tl.constexpr = 16
    LEVELS: tl.constexpr = 7
    total = nothing
    climbing = piece >= 0
    for shift in range(0, 4 * LEVELS, 4):
        parent = piece & -(FAN << shift)
        children = tl.minimum(((count - 1 - parent) >> shift) + 1, FAN)
        if climbing and children > 1:
            # No other parent, at any level, has its second child in this window.
            second = (first_window + parent + (1 << shift)).to(tl.int64)
            climbing = tl.atomic_add(pieces.arrivals + second * pieces.tiles, 1) == children - 1
            if climbing:
                total = nothing
                for first in range(0, children, BATCH):
                    for k in tl.static_range(BATCH):
                        slot = slot_of(pieces, first_window, parent + ((first + k) << shift))
                        on = pieces.inside & (first + k < children)
                        child = ()
                        for part in tl.static_range(len(nothing)):
                            child += (tl.load(pieces.partials[part] + slot, on, nothing[part]),)
                        total = MERGE(total, child)
                store_piece(pieces, slot_of(pieces, first_window, parent), total, climbing)
    return total, climbing
