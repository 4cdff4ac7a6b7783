"""The parts of the package that run on the host."""

import nereid
import nereid.language as tl
import numpy as np
import pytest
from sample_kernels import add


def test_sizes():
    assert [nereid.next_power_of_2(n) for n in (0, 1, 2, 3, 1025)] == [0, 1, 2, 4, 2048]
    assert [nereid.cdiv(n, 4) for n in (0, 1, 4, 5)] == [0, 1, 1, 2]


def test_dtypes_and_constexprs():
    assert tl.bfloat16.is_bf16() and tl.bfloat16.is_floating() and not tl.int8.is_fp16()
    assert (tl.float64.itemsize, tl.int1.primitive_bitwidth, str(tl.float16)) == (8, 1, "fp16")
    size = tl.constexpr(6)
    assert (20 - size).value == 14 and size // 4 == 1 and 5 < size and len(range(size)) == 6


def test_do_bench_summarizes_its_runs():
    calls = []
    times = nereid.testing.do_bench(lambda: calls.append(1), warmup=0, rep=2, return_mode="all")
    assert len(calls) == len(times) + 2 and min(times) >= 0
    middle, low, high = nereid.testing.do_bench(list, 0, 2, quantiles=[0.5, 0, 1])
    assert low <= middle <= high
    with pytest.raises(ValueError, match="return_mode"):
        nereid.testing.do_bench(list, return_mode="mode")


def test_do_bench_cudagraph_runs_the_kernel(device):
    x = np.ones(64, np.float32)
    x = pytest.importorskip("torch").tensor(x, device=device) if device == "cuda" else x
    out = x * 0
    low, high = nereid.testing.do_bench_cudagraph(
        lambda: add[(1,)](x, x, out, 64), rep=1, quantiles=[0, 1]
    )
    assert 0 < low <= high and (out == 2).all()


def test_assert_close():
    x = np.array([1, np.nan, 100], np.float32)
    nereid.testing.assert_close(x, x + 0.005)
    nereid.testing.assert_close(x, x * 1.04, atol=0, rtol=lambda dtype: dtype.itemsize / 100)
    nereid.testing.assert_close(1.0, 1.005)
    with pytest.raises(AssertionError, match="the logits"):
        nereid.testing.assert_close(x, x * 1.001, err_msg="the logits")
    with pytest.raises(AssertionError):
        nereid.testing.assert_close(x, np.nan_to_num(x))


def test_assert_close_takes_any_tensor(device):
    torch = pytest.importorskip("torch")
    x = torch.ones(3, dtype=torch.bfloat16, device=device, requires_grad=True)
    nereid.testing.assert_close(x, [1, 1, 1])
    with pytest.raises(AssertionError):
        nereid.testing.assert_close(x, 2 * x)


def test_perf_report_takes_none_for_a_cell_that_has_no_measurement(tmp_path):
    table = nereid.testing.Benchmark(["n"], [2], "is_on", [True, False], ["on", "off"], "t", {})
    report = nereid.testing.perf_report(table)(lambda n, is_on: n if is_on else None)
    report.run(save_path=str(tmp_path), diff_col=True)
    assert (tmp_path / "t.csv").read_text().split() == ["n,on,off,Diff", "2,2,nan,nan"]


def test_perf_report(tmp_path):
    table = nereid.testing.Benchmark(["n"], [2, 3], "power", [1, 2], ["a", "b"], "powers", {})
    report = nereid.testing.perf_report(table)(lambda n, power: (n**power, 0, 0))
    report.run(save_path=str(tmp_path))
    assert (tmp_path / "powers.csv").read_text().split() == ["n,a,b", "2,2,4", "3,3,9"]
