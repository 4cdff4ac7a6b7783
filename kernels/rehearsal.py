"""How the tuner shows a trial's results to a hook, and takes them back."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["tensor", "old", "new", "count"])
def replace(tensor, old, new, count: tl.int64, BLOCK: tl.constexpr):
    """Writes where `new` differs from `old`, unless somebody else has changed `tensor` there."""
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    before, after = tl.load(old + i, i < count), tl.load(new + i, i < count)
    differs = (i < count) & (before != after)
    tl.store(tensor + i, after, differs & (tl.load(tensor + i, differs) == before))
