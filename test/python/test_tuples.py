"""Tuples as the arguments of a launch."""

import nereid
import nereid.language as tl
import numpy as np
import pytest


@nereid.jit
def weighted_sum(out, terms, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for term in tl.static_range(len(terms)):
        x, (weight, stride) = terms[term]
        total += weight * tl.load(x + i * stride, i < n)
    tl.store(out + i, total, i < n)


def test_a_tuple_holds_tensors_and_run_time_numbers():
    a, b, out = np.arange(20, dtype=np.float32), np.arange(200, dtype=np.int8), np.zeros(20)
    weighted_sum[(2,)](out, ((a, (0.5, 1)), (b, (2, 3))), 20, 16)
    np.testing.assert_array_equal(out, 0.5 * a + 2 * b[:60:3])

    compiles = nereid.counters().compiles
    weighted_sum[(2,)](out, ((a, (4.0, 1)), (b, (-3, 2))), 20, 16)
    np.testing.assert_array_equal(out, 4 * a - 3 * b[:40:2])
    assert nereid.counters().compiles == compiles

    weighted_sum[(2,)](out, ((b, (1, 5)),), 20, 16)
    np.testing.assert_array_equal(out, b[:100:5])
    weighted_sum[(2,)](out, (), 20, 16)
    assert not out.any()


def test_a_tuple_holds_constexprs():
    @nereid.jit
    def fill(parts):
        if parts[1] == "negate" and parts[4] is None:
            tl.store(parts[0] + tl.arange(0, parts[2]), -tl.full([1], 2.5, tl.float32).to(parts[3]))

    out = np.zeros(8, np.float32)
    fill[(1,)]((out, "negate", tl.constexpr(4), tl.int32, None))
    fill[(1,)]((out, "keep", tl.constexpr(8), tl.int32, None))
    assert out.tolist() == [-2] * 4 + [0] * 4


def test_tuning_restores_the_tensors_in_a_tuple():
    @nereid.autotune([nereid.Config({"BLOCK": b}) for b in (8, 32)], key=["shape"])
    @nereid.jit
    def double(tensors, shape, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        for x in tensors:
            tl.store(x + i, 2 * tl.load(x + i, i < shape[0]), i < shape[0])

    tunings = nereid.counters().tunings
    for n in (30, 30, 31):
        pair = np.ones(n, np.float32), np.ones(n, np.int64)
        double[lambda args: (nereid.cdiv(args["shape"][0], args["BLOCK"]),)](pair, (n,))
        assert (pair[0] == 2).all() and (pair[1] == 2).all()
    assert nereid.counters().tunings == tunings + 2


@pytest.mark.parametrize(
    "terms, message",
    [
        ((object(),), "'terms': only a constexpr can be of type object"),
        (((0,) * 300,) * 2, "'terms': a tuple has at most 512 elements"),
    ],
)
def test_a_bad_element_names_its_parameter(terms, message):
    with pytest.raises(nereid.Error, match=message):
        weighted_sum[(1,)](np.zeros(1), terms, 1, 16)
