"""The heuristic's mappings for products, on an emulated H100 with its 132 multiprocessors."""

import nereid
import nereid.language as tl
import numpy as np
import pytest


@nereid.jit
def _product(a, b, c, lengths, K, M: tl.constexpr, N: tl.constexpr, STEP: tl.constexpr):
    rows, inner = tl.arange(0, M)[:, None], tl.arange(0, STEP)
    columns = tl.program_id(0) * N + tl.arange(0, N)[None, :]
    total = tl.zeros((M, N), tl.float32)
    for k in range(0, K if lengths is None else tl.load(lengths + tl.program_id(0)), STEP):
        x = tl.load(a + rows * K + k + inner[None, :])
        total = tl.dot(x, tl.load(b + columns * K + k + inner[:, None]), total)
    tl.store(c + columns * M + rows, total)


@pytest.fixture
def mapping(monkeypatch):
    monkeypatch.setenv("NEREID_EMULATE", "sm_90")
    a, b, c = np.zeros(8, np.float16), np.zeros(8, np.float16), np.zeros(8, np.float32)

    def of(tile, programs, k=4096, lengths=None):
        compiled = _product.warmup(a, b, c, lengths, k, *tile, grid=(programs,), num_stages=2)
        return compiled.mapping

    return of


@pytest.mark.parametrize(
    "programs, expected",
    [
        (24, "512 threads, 7 stages, cluster of 4"),
        (66, "256 threads, 7 stages, cluster of 2"),
        (67, "128 threads, 7 stages"),
        (132, "128 threads, 7 stages"),
        (133, "128 threads, 3 stages"),
        (264, "128 threads, 3 stages"),
        (265, "128 threads, 6 stages, persistent"),
        (397, "128 threads, 3 stages, persistent"),
    ],
)
def test_warpgroups_follow_the_waves_of_the_grid(mapping, programs, expected):
    assert mapping((128, 128, 64), programs) == expected


def test_a_grid_that_fits_at_once_does_not_persist(mapping):
    assert mapping((64, 128, 64), 396) == "128 threads, 3 stages"
    assert mapping((64, 128, 64), 397) == "128 threads, 4 stages, persistent"


def test_short_rows_take_residents_that_divide_the_grid(mapping):
    assert mapping((128, 128, 32), 500) == "128 threads, 5 stages"
    assert mapping((128, 128, 32), 4000) == "128 threads, 4 stages"


def test_warpgroups_that_wait_for_memory_keep_deep_rings(mapping):
    assert mapping((64, 64, 128), 200) == mapping((64, 64, 128), 2000) == "128 threads, 7 stages"


@pytest.mark.parametrize(
    "step, k, programs, is_paired",
    [
        (64, 4096, 1000, False),
        (64, 2880, 1000, False),
        (64, 6000, 1000, True),
        (64, 3000, 100, True),
        (32, 4096, 1000, False),
    ],
)
def test_pairs_are_for_rows_that_straddle_lines(mapping, step, k, programs, is_paired):
    assert ("paired" in mapping((128, 128, step), programs, k)) == is_paired


@pytest.mark.parametrize(
    "programs, regular, uneven",
    [(16, 8, 8), (48, 4, 4), (64, 2, 4), (96, 1, 4), (150, 1, 2), (1000, 1, 1)],
)
def test_small_programs_of_unknown_lengths_take_larger_clusters(mapping, programs, regular, uneven):
    for lengths, size in ((None, regular), (np.zeros(8, np.int32), uneven)):
        assert mapping((16, 64, 128), programs, lengths=lengths).startswith(f"{128 * size} threads")
