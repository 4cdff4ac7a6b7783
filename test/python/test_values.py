"""What a kernel computes is what Python would: operands, ranges, members and signatures."""

import enum
import functools
import importlib.util
import inspect
import itertools
import math

import nereid
import nereid.language as tl
import numpy as np
import pytest


def run(kernel, count, dtype, *arguments, **options):
    out = np.zeros(count, dtype)
    kernel[(1,)](out, *arguments, **options)
    return out.tolist()


def one(value, dtype):
    return np.array([value], dtype)


# `and` and `or`


@pytest.mark.parametrize("types", ["i4 i4", "i1 u1", "u4 i4", "i8 i2", "f4 i4", "f2 i4", "? f8"])
def test_and_and_or_give_an_operand(types):
    @nereid.jit
    def kernel(out, xs, ys):
        i = tl.arange(0, 16)
        x, y = tl.load(xs + i), tl.load(ys + i)
        tl.store(out + i, x or y)
        tl.store(out + 16 + i, x and y)
        tl.store(out + 32 + i, y or x or -300)
        tl.store(out + 48 + i, x and y and 0.125)
        tl.store(out + 64 + i, (0 or x) and 7 and y or 2**40)

    def samples(dtype):
        if np.dtype(dtype).kind == "f":
            return np.array([0, 2.5, math.nan, -math.inf], dtype)
        return np.array([0, 6, -3, 70_000]).astype(dtype)

    first, second = map(samples, types.split())
    xs, ys = np.repeat(first, 4), np.tile(second, 4)
    pairs = list(zip(xs.tolist(), ys.tolist(), strict=True))
    expected = [x or y for x, y in pairs] + [x and y for x, y in pairs]
    expected += [y or x or -300 for x, y in pairs] + [x and y and 0.125 for x, y in pairs]
    expected += [(x and y) or 2**40 for x, y in pairs]
    np.testing.assert_array_equal(run(kernel, 80, "f8", xs, ys), expected)


def test_an_operand_keeps_the_sign_of_its_zero():
    @nereid.jit
    def kernel(out, x):
        tl.store(out, x and 2.0)
        tl.store(out + 1, x or 0)

    assert np.signbit(run(kernel, 2, "f4", -0.0)).tolist() == [True, False]


def test_a_pointer_is_an_operand():
    @nereid.jit
    def kernel(out, p, q, n):
        null = (n * 0).to(tl.int64).to(p.dtype)
        tl.store(out, tl.load(p or q))
        tl.store(out + 1, tl.load(null or q))
        tl.store(out + 2, tl.load(n and q))
        tl.store(out + 3, p and n)
        tl.store(out + 4, null and 2.5)

    assert run(kernel, 5, "f4", one(3, "i4"), one(4, "i4"), 9) == [3, 4, 4, 9, 0]


def test_bools_stay_bools():
    @nereid.jit
    def kernel(out, n, ON: tl.constexpr):
        i = tl.arange(0, 4)
        for mask in ((i < n) and (i > 0), (i < n) and ON, (i < n) or 0, n and (i < n)):
            tl.static_assert(mask.dtype == tl.int1)
            tl.store(out + i, tl.load(out + i) + 1, ~mask)

    assert run(kernel, 4, "i4", 2, 1) == [1, 0, 4, 4]


@pytest.mark.parametrize(("a", "b"), [(2, 0.5), (0, 0.5), (2, 0.0), (0, 0.0)])
def test_any_operands_make_a_condition_or_a_mask(a, b):
    @nereid.jit
    def put(p, mask):
        tl.store(p + tl.arange(0, 1)[:, None], 1, mask[None, None])

    @nereid.jit
    def kernel(out, a, b):
        if out and a and b and "text":
            tl.store(out, 1)
        tl.store(out + 1, 1, mask=a and b)
        both = a and b
        put(out + 2, both)
        tl.store(out + 3, tl.where(both, 1, 0))
        tl.store(out + 4, not (not a or not both))
        either = b or a
        tl.atomic_add(out + 5, 1, either)
        tl.store(out + 6, 1, (a and 3) & (b > 0))
        if not (a or 32):
            tl.static_assert(False, "this arm is dead")
        while a and b:
            a -= 1
            tl.store(out + 7, 1)

    both, either = bool(a and b), bool(a or b)
    assert run(kernel, 8, "i4", a, b) == [*[both] * 5, either, both, both]


def test_an_operand_may_share_a_variable_with_a_bool():
    @nereid.jit
    def kernel(out, xs, n):
        found, every = False, True
        for i in range(n):
            found = found or tl.load(xs + i)
            while every and i > 100:
                every = every and i
        last = n > 100
        if n > 1:
            last = n and found
        tl.store(out, found)
        tl.store(out + 1, last, mask=every)

    xs = np.array([0, 6, 11], "i4")
    assert [run(kernel, 2, "i4", xs, n) for n in (1, 3)] == [[0, 0], [6, 6]]


# argmax and argmin


@pytest.mark.parametrize("dtype", [tl.float16, tl.bfloat16, tl.float32, tl.float64])
@pytest.mark.parametrize(("threads", "axis"), [(1, 1), (8, 0), (32, 1), (128, 0), (256, 1)])
def test_the_padding_does_not_beat_nan(dtype, threads, axis):
    @nereid.jit
    def kernel(out, x, T: tl.constexpr, AXIS: tl.constexpr):
        row, i = tl.arange(0, 4), tl.arange(0, 64)[None, :]
        rows = tl.load(x + row[:, None] * 50 + i, i < 50, float("-inf")).to(T)
        rows = rows if AXIS == 1 else rows.T
        tl.store(out + row, tl.argmax(rows, AXIS))
        tl.store(out + 4 + row, tl.argmin(-rows, AXIS, tie_break_left=False))
        value, index = tl.max(rows, AXIS, return_indices=True)
        tl.store(out + 8 + row, index)
        tl.store(out + 12 + row, value)

    x = np.full((4, 50), np.nan, "f4")
    x[1, 49] = -60_000
    x[2, [7, 30]] = 2
    x[3] = -np.inf
    found = run(kernel, 16, "f4", x, dtype, axis, threads=threads)
    assert found[:12] == [0, 49, 7, 0] * 3
    np.testing.assert_allclose(found[12:], [np.nan, -60_000, 2, -np.inf], rtol=0.01)


@pytest.mark.parametrize("dtype", [tl.float8e4nv, tl.float8e5])
def test_nor_does_padding_that_saturates(dtype):
    @nereid.jit
    def kernel(out, x):
        i = tl.arange(0, 8)
        tl.store(out, tl.argmax(tl.load(x + i, i < 5, float("-inf")), 0))

    nans = np.full(5, 0x7F, "u1")
    assert run(kernel, 1, "i4", nereid.reinterpret(nans, dtype)) == [0]


# Ranges


@nereid.jit
def visit(out, start, stop, step):
    """Writes the count, and then the bits of each value and whether it is negative."""
    count = 0
    for i in tl.range(start, stop, step):
        tl.store(out + 1 + 2 * count, i, count < 8)
        tl.store(out + 2 + 2 * count, i < 0, count < 8)
        count += 1
    tl.store(out, count)


def visits(*bounds):
    values = list(range(*bounds))
    listed = [len(values), *itertools.chain(*((v % 2**64, v < 0) for v in values))]
    return listed + [0] * (17 - len(listed))


@pytest.mark.parametrize(
    "types", list(itertools.product(["i1", "u1", "i4", "u4", "i8", "u8"], repeat=2))
)
@pytest.mark.parametrize("step_type", ["i1", "u4", "i8", "u8"])
def test_a_range_of_any_types_visits_what_python_does(types, step_type):
    @nereid.jit
    def kernel(out, start, stop, step):
        visit(out, tl.load(start), tl.load(stop), tl.load(step))

    def samples(dtype):
        limits = np.iinfo(dtype)
        near = (limits.min, limits.min // 3, -7, -1, 0, 3, 10, limits.max // 3, limits.max)
        return {value for value in near if value >= limits.min}

    dtypes = (*types, step_type)
    for start, stop, step in itertools.product(*map(samples, dtypes)):
        if step and (stop - start) // step < 8:
            arguments = map(one, (start, stop, step), dtypes)
            assert run(kernel, 17, "u8", *arguments) == visits(start, stop, step), (
                start,
                stop,
                step,
            )


@pytest.mark.parametrize(
    "bounds",
    [
        (-5, 2_500_000_000, 2_000_000_000),
        (2_500_000_000, -2_000_000_000, -1_500_000_000),
        (-5, 10, 3_000_000_000),
        (-(2**62), 2**64 - 1, 2**62),
        (2**64 - 1, -(2**62), -(2**62)),
    ],
)
def test_any_bound_may_be_a_constexpr(bounds):
    @nereid.jit
    def kernel(out, bounds):
        visit(out, *bounds)

    for kinds in itertools.product([int, tl.constexpr], repeat=3):
        given = tuple(kind(bound) for kind, bound in zip(kinds, bounds, strict=True))
        assert run(kernel, 17, "u8", given) == visits(*bounds), given


def test_a_static_range_crosses_int32_too():
    @nereid.jit
    def kernel(out):
        for i in tl.static_range(-5, 4_000_000_000, 2_000_000_000):
            tl.store(out + (i > 0) + (i > 2**31), i)

    assert run(kernel, 3, "i8") == [-5, 1_999_999_995, 3_999_999_995]


@pytest.mark.parametrize("dtype", ["u4", "u8"])
def test_a_body_that_needs_an_unsigned_index_keeps_it(dtype):
    @nereid.jit
    def kernel(out, start, stop):
        n = tl.load(stop)
        total = n * 0
        for i in range(start, n):
            if i == 100:
                return
            total += i % n
        tl.store(out, total)

    assert run(kernel, 1, "i8", 2, one(5, dtype)) == [9]
    with pytest.raises(nereid.DeviceAssertionError, match="doesn't fit in u"):
        run(kernel, 1, "i8", -2, one(5, dtype))


def test_an_unsigned_stop_keeps_the_index_unsigned():
    @nereid.jit
    def kernel(out, start, stop):
        for i in range(start, tl.load(stop)):
            tl.store(out + i, (i * 2654435761) >> 28)

    hashes = [i * 2654435761 % 2**32 >> 28 for i in range(4)]
    assert run(kernel, 4, "i8", 0, one(4, "u4")) == hashes


# Members of enums

Shape = enum.Enum("Shape", {"ROUND": 1, "FLAT": 2})
Colour = enum.Enum("Colour", {"RED": 1, "BLUE": 2})
Namesake = enum.Enum("Shape", {"ROUND": 1, "FLAT": 2})
Size, Rank = enum.IntEnum("Size", "SMALL"), enum.IntEnum("Rank", "FIRST")
Word, Name = enum.Enum("Word", {"A": "a"}), enum.Enum("Name", {"A": "a"})
Text, Label = enum.Enum("Text", {"A": "a"}, type=str), enum.Enum("Label", {"A": "a"}, type=str)
WRAPPED = tl.constexpr(Colour.RED)


def test_members_compare_as_in_python():
    @nereid.jit
    def kernel(out, A: tl.constexpr, B: tl.constexpr):
        tl.store(out, A == B)
        tl.store(out + 1, not A != B)  # noqa: SIM202
        tl.store(out + 2, A in (None, B))
        tl.store(out + 3, (A, 0) == (B, 0))
        tl.store(out + 4, {B: 1}.get(A, 0))
        tl.store(out + 5, 2 - len({(A,): 0, (B,): 0}))
        tl.store(out + 6, A is B)

    numbers = [*Shape, Colour.RED, Namesake.ROUND, Size.SMALL, Rank.FIRST]
    for family in (numbers, [Word.A, Name.A, Text.A, Label.A]):
        for a, b in itertools.product(family, repeat=2):
            assert run(kernel, 7, "i4", a, b) == [a == b] * 6 + [a is b], (a, b)


def test_a_member_stands_for_its_value():
    @nereid.jit
    def kernel(out, A: tl.constexpr, W: tl.constexpr, n):
        tl.static_assert(A == 2 and A.value == Colour.BLUE.value and A in (2, 3))
        tl.static_assert(W == "a" and W.upper() + W == "Aa" and {"a": 1}[W] == 1)
        tl.static_assert({A: 5, 2: 6}[A] == 5 and {A: 5, 2: 6}[2] == 6)
        tl.store(out + tl.arange(0, A), A * 10 + (n == A) + n)

    assert run(kernel, 2, "i4", Shape.FLAT, Word.A, Size.SMALL) == [21, 21]


def test_a_member_keeps_its_enum_wherever_it_comes_from(monkeypatch):
    @nereid.jit
    def same(x):
        return x

    @nereid.jit
    def kernel(out, pair, n, A: tl.constexpr = Shape.ROUND):
        copy = same(A)
        tl.device_assert(copy is Shape.ROUND and copy is not Colour.RED)
        chosen = A if n else Shape.FLAT
        for i, x in enumerate((A, pair[0], copy, chosen, WRAPPED, WRAPPED.value)):
            tl.store(out + i, (x == Shape.ROUND) + 2 * (x == Colour.RED))

    assert run(kernel, 6, "i4", (Colour.RED,), 5) == [1, 2, 1, 1, 2, 2]
    monkeypatch.setitem(globals(), "WRAPPED", tl.constexpr(Shape.ROUND))
    assert run(kernel, 6, "i4", (Shape.ROUND,), 0) == [1, 1, 1, 0, 1, 1]


def test_the_disk_cache_tells_members_apart(run_python, tmp_path):
    source = """
        import enum, sys
        import nereid, nereid.language as tl, numpy as np

        kinds = [enum.Enum("Kind", "ONLY") for _ in range(2)]

        @nereid.jit
        def kernel(out, A: tl.constexpr, B: tl.constexpr):
            tl.store(out, A == B)

        out = np.zeros(1, "i4")
        kernel[(1,)](out, kinds[0].ONLY, kinds[int(sys.argv[1])].ONLY)
        print(out[0], nereid.counters().compiles)
    """
    cache = str(tmp_path / "cache")
    assert [run_python(source, i, NEREID_CACHE_DIR=cache) for i in "011"] == ["1 1", "0 1", "0 0"]


def test_tuning_tells_members_apart():
    configs = [nereid.Config({"A": a, "n": Shape.FLAT}) for a in (Size.SMALL, Rank.FIRST)]
    keep_last = {"early_config_prune": lambda configs, *_, **__: configs[1:]}

    @nereid.autotune(configs, key=[], prune_configs_by=keep_last)
    @nereid.jit
    def kernel(out, n: tl.int64, A: tl.constexpr):
        tl.static_assert(n.dtype == tl.int64)
        tl.store(out, n + (A is Rank.FIRST))

    assert run(kernel, 1, "i4") == [3]
    assert {trial.config for trial in kernel.tuning.trials} == {1}


# Signatures


def described(annotations, wrap=lambda fn: fn):
    """The bits of `n` and `m`, or 0 for a constexpr, under other annotations."""

    def kernel(out, n, m: tl.constexpr = 3):
        for i, x in enumerate((n, m)):
            tl.store(out + i, x.dtype.primitive_bitwidth if isinstance(x, tl.tensor) else 0)

    if annotations is not None:
        kernel.__annotations__ = annotations
    return run(nereid.jit(wrap(kernel)), 2, "i4", 7)


@pytest.mark.parametrize(
    ("annotations", "bits"),
    [
        (None, [32, 0]),
        ({}, [32, 32]),
        ({"n": tl.int64, "m": tl.bfloat16}, [64, 16]),
        ({"n": tl.constexpr, "m": int}, [0, 32]),
        ({"n": "tl.constexpr", "m": "tl.int8"}, [0, 8]),
        ({"n": "i16", "m": "double"}, [16, 64]),
        ({"n": np.int64, "out": tl.pointer_type(tl.int32)}, [64, 32]),
    ],
)
def test_annotations_that_a_decorator_sets(annotations, bits):
    assert described(annotations) == bits


def test_a_signature_that_a_decorator_sets():
    def widen(fn):
        signature = inspect.signature(fn)
        out, n, m = signature.parameters.values()
        fn.__signature__ = signature.replace(parameters=[out, n.replace(annotation=tl.int64), m])
        return fn

    def rename(fn):
        fn.__signature__ = inspect.signature(lambda out, other, m: None)
        return fn

    def wrapped(fn):
        return functools.wraps(fn)(lambda *arguments: None)

    assert described(None, widen) == described(None, lambda fn: widen(wrapped(fn))) == [64, 0]
    with pytest.raises(nereid.InvalidValueError, match="lacks the parameter 'n'"):
        described(None, rename)


def test_defaults_that_a_decorator_sets():
    def helper(a, b=1, *, c=2):
        return a * 100 + b * 10 + c

    def bare(a=1):
        return a

    helper.__defaults__, helper.__kwdefaults__, bare.__defaults__ = (4, 5), {"c": 6}, None
    helper, bare = nereid.jit(helper), nereid.jit(bare)

    def kernel(out, n, BARE: tl.constexpr = True):
        tl.store(out, n + (bare() if BARE else helper()))

    kernel.__defaults__ = 1000, False
    assert run(nereid.jit(kernel), 1, "i4") == [1456]
    with pytest.raises(nereid.CompilationError, match="a default that was removed"):
        run(nereid.jit(kernel), 1, "i4", BARE=True)
    kernel.__defaults__ = None
    with pytest.raises(nereid.ArgumentError, match="'BARE' is missing"):
        run(nereid.jit(kernel), 1, "i4", 1)


# Source files


@pytest.mark.parametrize(
    ("coding", "text"), [("latin-1", "é"), ("shift_jis", "表"), ("utf-8", "🌊")]
)
def test_a_module_in_any_coding_that_python_reads(tmp_path, coding, text):
    path = tmp_path / "coded.py"
    source = f"""# coding: {coding}
import nereid, nereid.language as tl
@nereid.jit
def kernel(out, TEXT: tl.constexpr):  # coding: koi8-r
    tl.store(out, (TEXT == "{text}") + len("{text}\\N{{EM DASH}}"))
"""
    path.write_bytes(source.encode(coding))
    spec = importlib.util.spec_from_file_location("coded", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert run(module.kernel, 1, "i4", text) == [3]
