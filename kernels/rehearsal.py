"""How the tuner shows a trial's results to a hook, and takes them back."""

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["tensor", "before", "after", "count"])
def swap(tensor, before, after, count: tl.int64, back, zeroed, BLOCK: tl.constexpr):
    """Writes the elements that the trial changed, unless somebody else has changed them since."""
    i = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    old, new = tl.load(before + i, i < count), tl.load(after + i, i < count)
    # A zero may be one that the trial started with.
    changed = (i < count) & (new != old) & ((new != 0) | ~zeroed)
    untouched = tl.load(tensor + i, changed) == tl.where(back, new, old)
    tl.store(tensor + i, tl.where(back, old, new), changed & untouched)
