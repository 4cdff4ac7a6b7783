"""Triton's launch options: each is obeyed, refused, or can't change a result."""

import nereid
import nereid.language as tl
import numpy as np
import pytest
from sample_kernels import add

TYPES = {"f16": tl.float16, "bf16": tl.bfloat16, "f32": tl.float32, "f64": tl.float64}


@nereid.jit
def residue(x, out, TYPE: tl.constexpr):
    """The part of a square that rounding loses, which only an fma can see."""
    i = tl.arange(0, 256)
    a, square = tl.load(x + i).to(TYPE), tl.load(out + i).to(TYPE)
    tl.store(out + i, a * a - square)


def residues(kernel, name, device, **options):
    digits = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}[name]
    small = 2.0 ** -(digits // 2 + 1)
    x, out = np.full(256, 1 + small), np.full(256, 1 + 2 * small)
    if device == "cuda":
        torch = pytest.importorskip("torch")
        x, out = (torch.from_numpy(array).cuda() for array in (x, out))
    kernel[(1,)](x, out, TYPES[name], **options)
    return set(out.tolist())


@pytest.mark.parametrize("threads", [32, 256])
@pytest.mark.parametrize("name", TYPES)
def test_without_fusion_a_product_is_rounded(name, threads, device):
    if device == "cuda" and name != "bf16":
        assert residues(residue, name, device, threads=threads) != {0}
    assert residues(residue, name, device, threads=threads, enable_fp_fusion=False) == {0}


@pytest.mark.parametrize(
    "kernel, options",
    [
        (residue, {"ptx_options": "-O3 --fmad=false"}),
        (nereid.autotune([nereid.Config({})], [])(residue), {"enable_fp_fusion": False}),
        (nereid.autotune([nereid.Config({"enable_fp_fusion": False})], [])(residue), {}),
        (nereid.heuristics({"enable_fp_fusion": lambda _: False})(residue), {}),
        (
            nereid.autotune([nereid.Config({}, num_warps=w) for w in (1, 2)], [])(
                nereid.heuristics({"enable_fp_fusion": lambda _: False})(residue)
            ),
            {},
        ),
    ],
)
def test_ways_to_switch_fusion_off(kernel, options):
    x, out = np.ones(256), np.ones(256)
    assert "contract" in residue[(1,)](x, out, tl.float32).asm["block"]
    assert "contract" not in kernel[(1,)](x, out, tl.float32, **options).asm["block"]


def test_options_that_change_no_result():
    x, out = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    options = {"debug": True, "num_ctas": 2, "num_stages": 7, "maxnreg": 32, "ir_override": None}
    add[(2,)](x, x, out, 100, launch_cooperative_grid=True, ptx_options="-O3", **options)
    np.testing.assert_array_equal(out, 2 * x)


def test_other_code_in_place_of_the_source_is_ignored_with_a_warning():
    x, out = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    with pytest.warns(UserWarning, match="ir_override is ignored"):
        add[(2,)](x, x, out, 100, ir_override="better.ptx")
    np.testing.assert_array_equal(out, 2 * x)
    tuned = nereid.autotune([nereid.Config({}, ir_override="better.ptx")], [])(residue)
    x = np.zeros(256)
    with pytest.warns(UserWarning, match="ir_override is ignored"):
        tuned[(1,)](x, x, tl.float32)
