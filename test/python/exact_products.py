"""What the tests of products share."""

import pytest

torch = pytest.importorskip("torch")


def small(device, *shape, dtype=torch.float16):
    """Integers that every type holds, so that every product is exact."""
    return torch.randint(-3, 4, shape, device=device).to(dtype)


def check(actual, expected, tolerance=0.0, equal_nan=False):
    torch.testing.assert_close(
        actual.double(), expected.double(), atol=tolerance, rtol=tolerance, equal_nan=equal_nan
    )
