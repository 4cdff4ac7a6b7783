"""Named tuples, dataclasses, aggregates and lambdas as the arguments of a traced launch."""

import collections
import dataclasses
from typing import Any, NamedTuple

import nereid
import nereid.language as tl
import pytest

torch = pytest.importorskip("torch", minversion="2.11")
from torch._dynamo.testing import CompileCounterWithBackend  # noqa: E402
from torch.library import wrap_triton  # noqa: E402

pytestmark = pytest.mark.usefixtures("fresh_compiler")


@pytest.fixture
def compile_whole(backend):
    """Gives a compiled function, and what counts its graphs."""

    def make(function, **options):
        counter = CompileCounterWithBackend(backend)
        return torch.compile(function, fullgraph=True, backend=counter, **options), counter

    return make


class View(NamedTuple):
    base: Any
    size: Any
    WIDTH: tl.constexpr = 16

    @nereid.jit
    def places(self):
        i = tl.arange(0, self.WIDTH)
        return self.base + i, i < self.size


Copy = collections.namedtuple("Copy", "source target")


@nereid.jit
def double(job):
    source, has_source = job.source.places()
    target, has_target = job.target.places()
    tl.store(target, 2 * tl.load(source, has_source), has_target)


@pytest.mark.parametrize("wrap", [lambda kernel: kernel, wrap_triton], ids=["plain", "wrapped"])
def test_named_tuples_keep_their_fields_and_methods(compile_whole, device, wrap):
    def function(source):
        target = View(torch.zeros_like(source.base), size=source.size)
        wrap(double)[lambda meta: (meta["job"].target.size // 16 + 1,)](Copy(source, target))
        return target.base + 1

    compiled, counter = compile_whole(function, dynamic=True)
    for n in 5, 9, 11:
        x = torch.arange(n, device=device)
        assert compiled(View(x, n)).tolist() == [2 * i + 1 for i in range(n)]
    assert counter.frame_count == 1


def test_a_named_tuple_without_dynamo():
    def function(x, out):
        wrap_triton(double)[(1,)](Copy(View(x, 2), View(out, 2)))

    graph = torch.fx.experimental.proxy_tensor.make_fx(function)(torch.ones(2), torch.ones(2))
    graph(torch.tensor([3.0, 4]), out := torch.zeros(2))
    assert out.tolist() == [6, 8]


@nereid.jit
def mark(a, b, choice: tl.constexpr):
    """Which tensor is written depends on the object, so the graph must know what it holds."""
    if choice.place == 0:
        tl.store(a, 1)
    if choice.place == 2:
        tl.store(b, 1)


@nereid.jit
def mark_by_field(a, b, choice):
    mark(a, b, Frozen(choice.place))


@nereid.jit
def mark_by_call(a, b, CHOICE: tl.constexpr):
    mark(a, b, Frozen(CHOICE()))


def marked(x, choice, kernel=mark):
    a, b = x + 1, x + 2
    kernel[(1,)](a, b, choice)
    return torch.cat([a, b])


EXPECTED = {0: [1, 7], 2: [6, 1], 4: [6, 7]}


class Named(NamedTuple):
    place: tl.constexpr


@dataclasses.dataclass(frozen=True)
class Frozen:
    place: int


@dataclasses.dataclass(slots=True)
class Slotted:
    place: int


@dataclasses.dataclass
class Derived:
    half: float

    def __post_init__(self):
        self.place = int(2 * self.half)


@tl.core._aggregate
class Aggregate:
    place: tl.constexpr

    def __init__(self, place):
        self.place = place


def closure(place):
    return lambda: place


MAKERS = {
    "named tuple": (Named, mark_by_field),
    "constexpr named tuple": (Named, mark),
    "frozen": (Frozen, mark),
    "slotted": (Slotted, mark),
    "derived": (lambda place: Derived(place / 2), mark),
    "aggregate": (Aggregate, mark),
    "closure": (closure, mark_by_call),
    "default": (lambda place: lambda place=place: place, mark_by_call),
    "keyword default": (lambda place: lambda *, place=place: place, mark_by_call),
    "object in a closure": (lambda place: (lambda o: lambda: o.place)(Frozen(place)), mark_by_call),
}


@pytest.mark.parametrize("is_made_inside", [False, True], ids=["outside", "inside"])
@pytest.mark.parametrize("name", MAKERS)
def test_an_object_has_a_graph_for_each_value(compile_whole, device, name, is_made_inside):
    make, kernel = MAKERS[name]
    compiled, counter = compile_whole(
        lambda x, given: marked(x, make(given) if is_made_inside else given, kernel)
    )
    x, counts = torch.full([1], 5, device=device), []
    for _ in range(2):
        for place, expected in EXPECTED.items():
            assert compiled(x, place if is_made_inside else make(place)).tolist() == expected
        counts.append(counter.frame_count)
    assert counts[0] == counts[1]


def test_an_instance_that_changes(compile_whole, device):
    def function(x, choice):
        before = marked(x, choice)
        choice.place += 2
        return torch.stack([before, marked(x, choice)])

    compiled, _ = compile_whole(function)
    x, choice = torch.full([1], 5, device=device), Slotted(0)
    assert compiled(x, choice).tolist() == [EXPECTED[0], EXPECTED[2]]
    assert compiled(x, choice).tolist() == [EXPECTED[2], EXPECTED[4]]


def test_named_tuples_whose_classes_have_one_name(compile_whole, device):
    @nereid.jit
    def subtract(pair, out):
        tl.store(out, pair.a - pair.b)

    def function(pair):
        subtract[(1,)](pair, out := torch.empty(1, device=device))
        return out

    compiled, _ = compile_whole(function, dynamic=False)
    kinds = [
        type("Pair", (collections.namedtuple("Pair", fields),), {"__repr__": lambda _: "Pair"})
        for fields in ("a b", "b a")
    ]
    pairs = [kinds[0](5, 3), kinds[1](5, 3)] * 2
    assert [compiled(pair).item() for pair in pairs] == [2, -2] * 2


@pytest.mark.parametrize("name", ["named tuple", "frozen", "closure"])
def test_an_object_in_a_config(compile_whole, device, name):
    make, kernel = MAKERS[name]
    parameter = kernel.arg_names[2]
    tuned = nereid.autotune([nereid.Config({parameter: make(2)})], [])(kernel)

    def function(x):
        a, b = x + 1, x + 2
        tuned[lambda meta: (getattr(meta[parameter], "place", 1),)](a, b)
        return torch.cat([a, b])

    assert compile_whole(function)[0](torch.full([1], 5, device=device)).tolist() == EXPECTED[2]


def test_an_attribute_that_hides_that_of_the_class(compile_whole, device):
    @dataclasses.dataclass
    class Choice:
        place = 0

    compiled, _ = compile_whole(marked)
    x, choice = torch.full([1], 5, device=device), Choice()
    assert compiled(x, choice).tolist() == EXPECTED[0]
    choice.place = 2
    assert compiled(x, choice).tolist() == EXPECTED[2]


def test_a_class_that_now_writes_elsewhere_is_refused(compile_whole, device):
    @dataclasses.dataclass
    class Choice:
        place = 0

    compiled, _ = compile_whole(marked)
    x = torch.full([1], 5, device=device)
    assert compiled(x, Choice()).tolist() == EXPECTED[0]
    Choice.place = 4
    assert compiled(x, Choice()).tolist() == EXPECTED[4]
    Choice.place = 2
    with pytest.raises(nereid.InvalidValueError, match="now writes to another argument"):
        compiled(x, Choice())


def test_a_dtype_of_torch(compile_whole, device):
    @nereid.jit
    def size_of(out, DTYPE: tl.constexpr):
        tl.store(out, DTYPE.itemsize)

    def function(x):
        size_of[(1,)](out := x.new_empty(1), x.dtype)
        return out

    compiled, _ = compile_whole(function)
    dtypes = torch.int16, torch.float64
    assert [compiled(torch.ones(1, dtype=d, device=device)).item() for d in dtypes] == [2, 8]


@pytest.mark.parametrize("held", ["a tensor", "itself"])
def test_what_an_instance_cannot_hold_breaks_the_graph(compile_whole, held):
    x, choice = torch.full([1], 5), Derived(1)
    choice.other = x if held == "a tensor" else choice
    with pytest.raises(torch._dynamo.exc.Unsupported, match=f"a Derived that holds {held}"):
        compile_whole(marked)[0](x, choice)
    assert torch.compile(marked, backend="aot_eager")(x, choice).tolist() == EXPECTED[2]
