import enum
import linecache
import math
import types

import nereid
import nereid.language as tl
import numpy as np
import pytest
import sample_kernels as library
from nereid import language as lang
from nereid.language import store as put
from sample_kernels import result_of
from sample_kernels import scaled as renamed

OFFSET = tl.constexpr(1)


def test_a_changed_global_is_recompiled(monkeypatch):
    @nereid.jit
    def kernel(out):
        tl.store(out, OFFSET)

    launch, out = kernel[(1,)], np.zeros(1)
    for value in (tl.constexpr(2), 3, 2.5, OFFSET + 4):
        monkeypatch.setitem(globals(), "OFFSET", value)
        launch(out)
        assert out[0] == value


def test_unchanged_code_is_not_recompiled(monkeypatch):
    @nereid.jit
    def kernel(out):
        tl.store(out, renamed(21))

    assert result_of(kernel) == 42
    with monkeypatch.context() as patch:
        patch.setattr(library, "SCALE", 3)
        assert result_of(kernel) == 63
    before = nereid.counters().compiles
    assert result_of(kernel) == 42
    assert nereid.counters().compiles == before


def test_closures():
    def make(step):
        @nereid.jit
        def kernel(out):
            tl.store(out, step)

        def change(value):
            nonlocal step
            step = value

        return kernel, change

    (first, change), (second, _) = make(1), make(2)
    assert (result_of(first), result_of(second)) == (1, 2)
    change(5)
    assert (result_of(first), result_of(second)) == (5, 2)


def test_a_replaced_helper_is_recompiled(monkeypatch):
    @nereid.jit
    def kernel(out):
        tl.store(out, library.scaled(4))

    @nereid.jit
    def negated(x):
        return -x

    assert result_of(kernel) == 8
    monkeypatch.setattr(library, "scaled", negated)
    assert result_of(kernel) == -4


def test_changes_inside_objects_and_lists():
    settings = types.SimpleNamespace(inner=types.SimpleNamespace(base=10), unused=object())
    table, wrapped = [1, [2, 3]], tl.constexpr(100)

    @nereid.jit
    def kernel(out):
        tl.store(out, settings.inner.base + table[-1][0] + wrapped)

    assert result_of(kernel) == 112
    settings.inner.base = 20
    assert result_of(kernel) == 122
    table[1][0] = 4
    assert result_of(kernel) == 124
    table.append((5,))
    assert result_of(kernel) == 125
    wrapped.value = 200
    assert result_of(kernel) == 225


def test_a_property_that_makes_a_new_object_each_time():
    class Settings:
        @property
        def sizes(self):
            return types.SimpleNamespace(block=6)

    settings = Settings()

    @nereid.jit
    def kernel(out):
        tl.store(out, settings.sizes.block)

    assert [result_of(kernel) for _ in range(2)] == [6, 6]


def test_aliases_of_the_language():
    narrow, exp = lang.float16, tl.math.exp

    @nereid.jit
    def kernel(out, x, N: lang.constexpr):
        put(out, exp(x).to(narrow).to(nereid.language.float64) * nereid.cdiv(N, 2) + math.pi)

    assert result_of(kernel, 1.0, 3) == pytest.approx(2 * float(np.float16(math.e)) + math.pi)


def test_defaults_and_annotations_keep_the_values_that_python_saw():
    from nereid.language import constexpr as local_name

    helpers = []
    for size in (2, 4):
        # fmt: off
        @nereid.jit
        def helper(é: local_name = (size
                                    * 10), extra: local_name = size):  # fmt: skip
            return tl.sum(tl.full([extra], é, tl.int32), 0)
        # fmt: on
        helpers.append(helper)
    first, second = helpers

    @nereid.jit
    def kernel(out):
        tl.store(out, first() * 1000 + second())

    assert result_of(kernel) == 40_160


def test_constexprs_of_every_kind(monkeypatch):
    class Mode(enum.Enum):
        PLAIN = 1
        NEGATE = 2

    @nereid.jit
    def kernel(
        out, F: tl.constexpr, T: tl.constexpr, S: tl.constexpr, P: tl.constexpr, M: tl.constexpr
    ):
        value = F(tl.full([], 1.75, tl.float32)).to(T) * P[1]
        if S == "more":
            value += 100
        if M == Mode.NEGATE:
            value = -value * Mode.NEGATE.value
        tl.store(out, value)

    assert result_of(kernel, renamed, tl.int32, "more", (1, 2), Mode.PLAIN) == 106
    assert result_of(kernel, tl.abs, tl.float32, "", [0, 4], Mode.NEGATE) == -14
    monkeypatch.setattr(library, "SCALE", 4)
    assert result_of(kernel, renamed, tl.int32, "more", (1, 2), Mode.PLAIN) == 114


def test_an_unusable_capture_is_an_error_only_where_it_is_reached():
    def host_function():
        return 1

    @nereid.jit
    def kernel(out, USE: tl.constexpr):
        if USE:
            tl.store(out, host_function())

    assert result_of(kernel, False) == 0
    with pytest.raises(nereid.CompilationError, match="host_function, which has no @jit"):
        result_of(kernel, True)


def test_a_name_may_be_defined_after_a_failed_launch(monkeypatch):
    @nereid.jit
    def kernel(out):
        tl.store(out, LATE)  # noqa: F821

    with pytest.raises(nereid.CompilationError, match="LATE"):
        result_of(kernel)
    monkeypatch.setitem(globals(), "LATE", 9)
    assert result_of(kernel) == 9


def test_functions_as_defaults_and_on_constexprs():
    @nereid.constexpr_function
    def steps(n):
        return int(math.log2(n))

    @nereid.jit
    def kernel(out, N: tl.constexpr = 8, F: tl.constexpr = renamed, G: tl.constexpr = tl.abs):
        tl.store(out, G(F(tl.full([], -steps(N), tl.int32))))

    assert steps(8) == 3 and result_of(kernel) == 6


def test_constexpr_as_a_decorator():
    @tl.constexpr
    def halvings(n):
        return 0 if n < 0 else 1 + halvings(n // 2 - 1)

    @nereid.jit
    def kernel(out):
        tl.static_assert(halvings(20) == 4)
        tl.store(out, halvings(20))

    assert halvings(20) == 4 and result_of(kernel) == 4


def test_a_file_that_changed_after_its_import_is_refused(tmp_path):
    path, scope = tmp_path / "changing.py", {"nereid": nereid}
    path.write_text("def make():\n    @nereid.jit\n    def first(): pass\n")
    exec(compile(path.read_text(), path, "exec"), scope)
    path.write_text(path.read_text().replace("first", "second"))
    with pytest.raises(ValueError, match="has changed since first"):
        scope["make"]()


def test_recursion_on_constexprs():
    @nereid.jit
    def factorial(N: tl.constexpr):
        if N == 0:
            return 1
        else:
            return N * factorial(N - 1)

    @nereid.jit
    def kernel(out):
        tl.store(out, factorial(5))

    assert result_of(kernel) == 120


def test_notebook_cells(monkeypatch):
    scope = {"__name__": "notebook", "nereid": nereid, "tl": tl}

    def run_cell(number, text):
        # IPython keeps each cell's text in linecache, under a name that no file has.
        name = f"<cell-{number}>"
        monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(True), name))
        exec(compile(text, name, "exec"), scope)

    run_cell(1, "@nereid.jit\ndef helper():\n    return 1\n")
    run_cell(2, "@nereid.jit\ndef kernel(out):\n    tl.store(out, helper())\n")
    assert result_of(scope["kernel"]) == 1
    run_cell(3, "@nereid.jit\ndef helper():\n    return 2")
    assert result_of(scope["kernel"]) == 2


def test_a_function_without_source_is_refused():
    with pytest.raises(nereid.Error, match="can't find the source of kernel"):
        exec("@nereid.jit\ndef kernel(out): pass", {"nereid": nereid})


def test_a_local_may_take_the_name_of_a_global_that_it_reads():
    @nereid.jit
    def kernel(out):
        OFFSET = OFFSET + 2  # noqa: F823
        tl.store(out, OFFSET)

    assert result_of(kernel) == 3


def test_a_constexpr_object_is_its_value():
    settings = tl.constexpr(types.SimpleNamespace(a=4, b=20))

    @nereid.jit
    def kernel(out):
        tl.store(out, settings.value.a + settings.b)

    assert result_of(kernel) == 24
