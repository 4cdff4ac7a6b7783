"""Sampling, against the distribution that a sort in float64 gives."""

import nereid
import pytest

torch = pytest.importorskip("torch")
ops = pytest.importorskip("nereid.torch")
pytestmark = pytest.mark.usefixtures("seeded")


def distribution(row, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0):
    values, order = row.cpu().double().sort(descending=True, stable=True)
    weights = ((values - values[0]) / temperature).exp()
    weights[top_k or len(row) :] = 0
    is_kept = (weights.cumsum(0) - weights < top_p * weights.sum()) & (weights >= min_p)
    is_kept[0] = True
    weights *= is_kept
    return torch.zeros_like(weights).scatter(0, order, weights / weights.sum())


def check_draws(tokens, chances):
    """Pearson's test, with rare tokens pooled, at about five standard deviations."""
    counts = tokens.cpu().bincount(minlength=len(chances)).double()
    assert not counts[chances == 0].any()
    order = chances.argsort(descending=True)
    expected = chances[order] * len(tokens)
    pools = ((expected.cumsum(0) - expected) // 20).long()
    found, wanted = (pools.bincount(each) for each in (counts[order], expected))
    found, wanted = found[wanted > 5], wanted[wanted > 5]
    assert ((found - wanted) ** 2 / wanted).sum() < len(wanted) + 5 * (2 * len(wanted)) ** 0.5 + 10


def check_row(row, **settings):
    draws = 20000 if row.is_cuda else 1000
    check_draws(ops.sample(row.expand(draws, -1), **settings), distribution(row, **settings))


SETTINGS = [
    {},
    {"temperature": 0.5, "top_k": 7},
    {"top_p": 0.6},
    {"temperature": 2.0, "top_k": 200, "top_p": 0.8},
    {"min_p": 0.2},
    {"temperature": 0.7, "top_k": 40, "top_p": 0.9, "min_p": 0.05},
]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    "dtype, classes", [(torch.float32, 19), (torch.bfloat16, 3001), (torch.float64, 500)]
)
def test_distribution(device, settings, dtype, classes):
    check_row((2 * torch.randn(classes, device=device)).to(dtype), **settings)


@pytest.mark.parametrize("settings", [*SETTINGS, {"top_k": 3000}])
@pytest.mark.parametrize("dtype, classes", [(torch.float32, 128256), (torch.float16, 300007)])
def test_large_vocabularies(gpu, settings, dtype, classes):
    check_row((2 * torch.randn(classes, device=gpu)).to(dtype), **settings)


@pytest.mark.parametrize(
    "settings, kept",
    [
        ({"top_k": 1}, 1),
        ({"top_k": 4}, 4),
        ({"top_k": 70}, 70),
        ({"top_k": 8, "top_p": 0.5}, 4),
        ({"top_k": 50, "top_p": 0.3}, 15),
        ({"top_p": 0.0105}, 11),
        ({"top_p": 0.0}, 1),
        ({"temperature": 0.0}, 1),
    ],
)
def test_equal_logits_go_to_the_lower_index(device, settings, kept):
    row = torch.full((3001,), -100.0, device=device)
    row[2::3] = torch.tensor([-0.0, 0.0]).repeat(500)
    tokens = ops.sample(row.expand(1000, -1), **settings)
    assert tokens.unique().tolist() == list(range(2, 3 * kept, 3))


def test_a_setting_for_each_row(device):
    row = 2 * torch.randn(3001, device=device)
    usual = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0}
    tensors = {
        name: torch.tensor([each.get(name, default) for each in SETTINGS], device=device).expand(
            500, -1
        )
        for name, default in usual.items()
    }
    tokens = ops.sample(row.expand(500, len(SETTINGS), -1), **tensors)
    assert tokens.shape == (500, len(SETTINGS)) and tokens.dtype == torch.int64
    for column, settings in zip(tokens.t(), SETTINGS, strict=True):
        check_draws(column, distribution(row, **settings))
    greedy = ops.sample(row.expand(2, -1), temperature=torch.tensor([0, 0], device=device))
    assert greedy.tolist() == [row.argmax()] * 2


@pytest.mark.parametrize(
    "settings", [*SETTINGS, {"temperature": float("inf")}, {"temperature": 1e-40}, {"top_k": 2**40}]
)
def test_rows_that_are_not_finite(device, settings):
    rows = torch.full((6, 3001), -torch.inf, device=device)
    rows[1], rows[3] = torch.nan, torch.nan
    rows[2:, 1234] = torch.tensor([-1e30, 5, torch.inf, 3e38])
    rows[4, 7], rows[5, 2000] = 1, -3e38
    tokens = ops.sample(rows.expand(20, -1, -1), **settings)
    assert tokens.eq(torch.tensor([0, 0, 1234, 1234, 1234, 1234], device=device)).all()


def test_a_seed_repeats_and_calls_differ(device):
    logits = torch.zeros(19, 40, device=device).t()
    generators = [torch.Generator(device).manual_seed(5) for _ in range(2)]
    first, again = ([ops.sample(logits, generator=each) for _ in range(2)] for each in generators)
    assert all(map(torch.equal, first, again)) and not torch.equal(*first)
    assert ops.sample(logits[:0]).shape == (0,) and ops.sample(logits[0]).shape == ()


def test_replays_of_a_graph_differ(gpu):
    logits = torch.randn(64, 5000, device=gpu)
    ops.sample(logits, top_k=100, top_p=0.9)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        tokens = ops.sample(logits, top_k=100, top_p=0.9)
    assert len({(graph.replay(), str(tokens.tolist())) for _ in range(4)}) == 4


def test_compiled(device, backend, fresh_compiler):
    row = 2 * torch.randn(19, device=device)
    compiled = torch.compile(ops.sample, backend=backend, fullgraph=True)
    draws = [
        compiled(row.expand(500, -1), top_k=5, top_p=torch.tensor(0.9, device=device))
        for _ in range(2)
    ]
    assert not torch.equal(*draws)
    check_draws(torch.cat(draws), distribution(row, top_k=5, top_p=0.9))


def test_errors():
    logits = torch.zeros(3, 5)
    for cause, options in [
        ("temperature must be at least 0", {"temperature": -1.0}),
        ("temperature must be at least 0", {"temperature": float("nan")}),
        ("top_k must be at least 0", {"top_k": -1}),
        ("top_k must be an integer", {"top_k": 2.5}),
        ("top_k must be i32 or i64", {"top_k": torch.ones(3)}),
        ("top_p must be from 0 to 1", {"top_p": 1.5}),
        ("min_p must be a number", {"min_p": None}),
        ("each of 3 rows", {"top_p": torch.ones(2)}),
    ]:
        with pytest.raises(nereid.Error, match=cause):
            ops.sample(logits, **options)
    for cause, bad in ("must end in 1", logits[:, :0]), ("must be f16", logits.long()):
        with pytest.raises(nereid.Error, match=cause):
            ops.sample(bad)
