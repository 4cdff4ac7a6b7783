"""The cross-entropy of logits and labels, fused with its gradient."""

import triton
import triton.language as tl


@triton.jit
def cross_entropy(logits, labels, losses, grads, stride, classes, ignored, BLOCK: tl.constexpr):
    """One program a row. A row whose label is `ignored` has no loss and no gradient."""
    row = tl.program_id(0).to(tl.int64)
    logits += row * stride
    grads += row * stride
    columns = tl.arange(0, BLOCK)
    inside = columns < classes

    label = tl.load(labels + row)
    if label == ignored:
        tl.store(losses + row, 0.0)
        tl.store(grads + columns, 0.0, mask=inside)
        return

    values = tl.load(logits + columns, mask=inside, other=float("-inf")).to(tl.float32)
    most = tl.max(values, axis=0)
    weights = tl.exp(values - most)
    total = tl.sum(weights, axis=0)
    tl.store(losses + row, most + tl.log(total) - tl.load(logits + label).to(tl.float32))

    probabilities = weights / total
    gradient = tl.where(columns == label, probabilities - 1.0, probabilities)
    tl.store(grads + columns, gradient, mask=inside)
