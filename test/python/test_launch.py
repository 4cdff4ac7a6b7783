import gc
import os
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import nereid
import nereid.language as tl
import numpy as np
import pytest
from sample_kernels import add, fill, result_of, softmax

X = np.arange(100, dtype=np.float32)


@pytest.mark.parametrize(
    "launch",
    [
        lambda out: add[(2,)](X, X, out, 100),
        lambda out: add[[4, 1, 1]](X, X, out, 100, 32),
        lambda out: add[(np.int64(1),)](BLOCK=128, n=np.int32(100), out=out, y=X, x=X),
        lambda out: add[lambda a: (nereid.cdiv(a["n"], a["BLOCK"]),)](X, X, out, 100),
        lambda out: add[(7,)](X, X, out, 100, BLOCK=tl.constexpr(16), num_warps=8, num_stages=2),
        lambda out: add[(2,)](X, X, out, 100, **{"".join(["thr", "eads"]): 16}),
        lambda out: add.run(X, X, out, 100, grid=(2,), warmup=False),
    ],
)
def test_ways_to_launch(launch):
    out = np.zeros_like(X)
    launch(out)
    np.testing.assert_array_equal(out, 2 * X)


@pytest.mark.parametrize(
    "value, dtype",
    [
        (True, np.bool_),
        (np.True_, np.bool_),
        (-(2**63), np.int64),
        (2**64 - 1, np.uint64),
        (0.5, np.float16),
        (np.float32(0.25), np.float64),
        (-3, np.int8),
    ],
)
def test_scalars_keep_their_values(value, dtype):
    assert result_of(fill, value, dtype=dtype) == value


@pytest.mark.parametrize("view", [np.s_[:, :], np.s_[::2, 3:40], np.s_[::-1, ::-3]])
def test_strided_views_are_not_copied(view):
    x = np.random.default_rng(0).normal(size=(9, 50)).astype(np.float32)[view]
    x.flags.writeable = False
    out = np.zeros(x.shape, np.float32)
    softmax[(len(x),)](x, out, *(s // 4 for s in x.strides), x.shape[1], 64)
    weights = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(out, weights / weights.sum(1, keepdims=True), rtol=1e-5)


def test_anything_with_dlpack_is_a_tensor():
    class BeforeVersionOne:
        def __dlpack__(self, stream=None):
            return out.__dlpack__()

        def __dlpack_device__(self):
            return out.__dlpack_device__()

    out = np.zeros(4, np.int32)
    fill[(1,)](BeforeVersionOne(), 7, 4)
    assert list(out) == [7] * 4


def test_reinterpret():
    out = np.zeros(1, np.uint16)
    fill[(1,)](nereid.reinterpret(out, tl.bfloat16), 1.0)
    assert out[0] == 0x3F80


def test_none_is_a_constant():
    @nereid.jit
    def kernel(out, bias):
        tl.store(out, 1 if bias is None else tl.load(bias))

    assert result_of(kernel, None) == 1
    assert result_of(kernel, np.array([5], np.int32)) == 5


def test_do_not_specialize():
    def compiles_for_three_values(**options):
        @nereid.jit(**options)
        def counted(out, n):
            tl.store(out, n + 40)

        out = np.zeros(1, np.int32)
        return len({counted[(1,)](out, n).asm["block"] for n in (1, 16, 17)})

    assert compiles_for_three_values() == 3
    assert compiles_for_three_values(do_not_specialize=["n"]) == 1
    assert compiles_for_three_values(do_not_specialize=[1]) == 1


def test_pre_run_hooks():
    kernel, seen = nereid.jit(fill.fn), []
    result_of(kernel, 1)
    kernel.add_pre_run_hook(lambda out, value: seen.append(value))
    assert [result_of(kernel, 2), result_of(kernel, value=3)] == seen == [2, 3]


def test_an_empty_grid_runs_nothing():
    out = np.zeros(1)
    fill[(3, 0)](out, 1.0)
    assert out[0] == 0


@pytest.mark.parametrize(
    "launch, builtin, message",
    [
        (lambda: add[(1,)](X, X, X), TypeError, "'n' is missing"),
        (lambda: add[(1,)](X, X, X, 1, 64, 0), TypeError, "takes 5 arguments"),
        (lambda: add[(1,)](X, X, X, 1, n=1), TypeError, "'n' is given twice"),
        (lambda: add[(1,)](X, X, X, 1, BLOK=4), TypeError, "unexpected keyword argument 'BLOK'"),
        (lambda: add[(1,)](X, {}, X, 1), TypeError, "'y'.* type dict"),
        (lambda: add[(1,)](X, [1.0], X, 1), TypeError, "'y'.* list"),
        (lambda: add[(1,)](X, "text", X, 1), TypeError, "'y'.* str"),
        (lambda: add[(1,)](X, X.astype(complex), X, 1), TypeError, "'y'.* dtype"),
        (lambda: add[(1,)](X, X.astype(">f4"), X, 1), TypeError, "'y'.* DLPack"),
        (lambda: add[(1,)](X, X, X, 1, X), TypeError, "'BLOCK' is a constexpr"),
        (lambda: add[(1,)](X, X, X, 1, {}), Exception, "'BLOCK'.* type dict"),
        (lambda: add[(1,)](X, X, X, 2**64), ValueError, "'n'.* 64 bits"),
        (lambda: add[(1,)](X, X, X, 1, num_warps="4"), TypeError, "num_warps"),
        (lambda: add[(1,)](X, X, X, 1, threads=0), ValueError, "threads"),
        (lambda: add[(1,)](X, X, X, 1, threads=3), Exception, "power of two"),
        (lambda: add[1](X, X, X, 1), TypeError, "grid"),
        (lambda: add[None], TypeError, "grid"),
        (lambda: add[(1.5,)](X, X, X, 1), TypeError, "grid"),
        (lambda: add[(1, 1, 1, 2)](X, X, X, 1), TypeError, "grid"),
        (lambda: add[(1, 65536)](X, X, X, 1), ValueError, "y axis.*65535"),
        (lambda: add(X, X, X, 1), TypeError, r"add\[grid\]"),
        (lambda: tl.exp(1.0), ValueError, "inside a @jit"),
    ],
)
def test_errors_name_their_cause(launch, builtin, message):
    with pytest.raises(nereid.Error, match=message) as caught:
        launch()
    assert isinstance(caught.value, builtin)


def test_a_mistake_shows_its_line():
    @nereid.jit
    def kernel(out):
        tl.store(out + tl.arange(0, 3), 0)

    with pytest.raises(nereid.CompilationError) as caught:
        result_of(kernel)
    assert f"{__file__}:{kernel.fn.__code__.co_firstlineno + 2}:" in str(caught.value)
    assert "tl.arange(0, 3)" in str(caught.value)


def test_the_exception_of_a_grid_function_comes_through():
    with pytest.raises(KeyError, match="absent"):
        add[lambda arguments: (arguments["absent"],)](X, X, X, 0)


def test_warmup_compiles_without_running():
    out = np.zeros(8, np.int16)
    compiled = fill.warmup(out, 3, N=8, grid=(1,), threads=2)
    assert not out.any()
    assert (compiled.name, compiled.threads) == ("fill", 2)
    assert "nereid.store" in compiled.asm["ttir"] and "define" in compiled.asm["llir"]
    before = nereid.counters().compiles
    compiled[(1,)](out, 3, 8)
    assert nereid.counters().compiles == before
    assert list(out) == [3] * 8


def test_a_dtype_stands_for_a_tensor_in_warmup():
    assert "f16" in fill.warmup(np.float16, 1.0, grid=(1,)).asm["block"]
    assert "bf16" in fill.warmup(out=tl.bfloat16, value=1.0, grid=(1,)).asm["block"]


def test_first_calls_at_once_compile_once():
    @nereid.jit
    def contended(out):
        tl.store(out, 11)

    barrier = threading.Barrier(4)

    def work(_):
        barrier.wait()
        return result_of(contended)

    before = nereid.counters().compiles
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [11] * 4
    assert nereid.counters().compiles == before + 1


def test_other_threads_run_during_a_launch():
    # The kernel ends only once this thread has seen it start.
    @nereid.jit
    def wait(flags):
        tl.atomic_add(flags, 1)
        while tl.atomic_add(flags + 1, 0) == 0:
            pass

    flags = np.zeros(2, np.int32)
    with ThreadPoolExecutor(1) as pool:
        launch = pool.submit(wait[(1,)], flags)
        while not flags[0] and not launch.done():
            os.sched_yield()
        flags[1] = 1
        launch.result()


def test_a_launch_keeps_nothing_alive():
    def launch():
        @nereid.jit
        def short_lived(out):
            tl.store(out, 1)

        out = np.zeros(1)
        short_lived[(1,)](out)
        return weakref.ref(short_lived), weakref.ref(out)

    references = launch()
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_kernels_are_pickled_by_name():
    assert pickle.loads(pickle.dumps(add)) is add


def test_a_constexpr_value_stays_one_for_any_parameter():
    @nereid.jit
    def count(out, n):
        tl.store(out + tl.arange(0, n), n)

    out = np.zeros(4, np.int32)
    count[(1,)](out, tl.constexpr(4))
    assert out.tolist() == [4] * 4


def test_a_dtype_can_be_made_by_name_and_pickled():
    made = tl.dtype("bf16")
    assert vars(made) == vars(tl.bfloat16) and made.primitive_bitwidth == 16
    assert made.is_standard_floating() and made.is_bf16() and not hasattr(made, "is_anything")
    assert [tl.dtype(name).itemsize for name in ("int1", "fp8e4b15", "uint64")] == [0, 1, 8]
    config = nereid.Config({"TYPE": made})
    assert b"._" not in pickle.dumps(config) and pickle.loads(pickle.dumps(config)) == config
    with pytest.raises(ValueError, match="no dtype 'half'"):
        tl.dtype("half")
