"""Lists, in order, the ids that have a gradient. Each program takes `span` consecutive ids."""

import triton
import triton.language as tl
from common import owned_rows


@triton.jit(
    do_not_specialize=[
        "ids",
        "count",
        "id_stride",
        "span",
        "first_row",
        "rows",
        "total_rows",
        "padding",
    ]
)
def list_entries(
    ids,
    count: tl.int64,
    id_stride: tl.int64,
    span: tl.int64,
    first_row: tl.int64,
    rows: tl.int64,
    total_rows: tl.int64,
    padding: tl.int64,
    counts,
    fault,
    entry_rows,
    entry_positions,
    total,
    BLOCK: tl.constexpr,
):
    """Runs twice, on at most BLOCK programs. Without `total`, each counts its entries. With it,
    each writes them after those of the programs before it, and the last one writes their number.
    """
    program = tl.program_id(0)
    offsets = tl.arange(0, BLOCK)
    listed = tl.zeros([], tl.int64)
    if total is not None:
        listed = tl.sum(tl.load(counts + offsets, mask=offsets < program, other=0), axis=0)

    for start in range(program * span, tl.minimum(program * span + span, count), BLOCK):
        positions = start + offsets
        wanted = tl.load(ids + positions * id_stride, mask=positions < count, other=0)
        found, owned = owned_rows(wanted, positions < count, first_row, rows, total_rows, fault)
        kept = owned & (found != padding)
        if total is not None:
            slots = listed + tl.cumsum(kept.to(tl.int32), axis=0) - 1
            tl.store(entry_rows + slots, found, mask=kept)
            tl.store(entry_positions + slots, positions, mask=kept)
        listed += tl.sum(kept.to(tl.int32), axis=0)

    if total is None:
        tl.store(counts + program, listed)
    elif program == tl.num_programs(0) - 1:
        tl.store(total, listed)
