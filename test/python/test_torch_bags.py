"""Bags, their gradients and their steps, against PyTorch in float64."""

import copy
import io
import itertools

import nereid
import pytest

torch = pytest.importorskip("torch")
ops = pytest.importorskip("nereid.torch")
pytestmark = pytest.mark.usefixtures("seeded")
F = torch.nn.functional

MODES = ["sum", "mean", "max"]
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 1e-2}
# Empty bags, those round the size of a piece, and one with two levels of pieces.
LENGTHS = [0, 3, 1, 0, 0, 63, 64, 65, 127, 128, 129, 9, 256, 2, 2500, 257, 8, 0]


def check(found, expected, dtype=None):
    """Errors count against the largest element, since sums cancel."""
    tolerance = TOLERANCES[dtype or found.dtype]
    scale = expected.abs().max().item() if expected.numel() else 0
    torch.testing.assert_close(
        found.detach().cpu().double(),
        expected.detach().cpu(),
        rtol=tolerance,
        atol=tolerance * scale,
    )


def draw_bags(rows, lengths=LENGTHS, dtype=torch.int64):
    lengths = torch.tensor(lengths, dtype=torch.int64)
    ids = (rows ** torch.rand(int(lengths.sum()))).long() * 7919 % rows
    return ids.to(dtype), (lengths.cumsum(0) - lengths).to(dtype)


def moved(device, *tensors):
    return [tensor if tensor is None else tensor.to(device) for tensor in tensors]


def check_bags(device, table, ids, offsets, weights=None, **options):
    exact = [t if t is None else t.double().requires_grad_() for t in (table, weights)]
    ours = [t if t is None else t.detach().to(device).requires_grad_() for t in (table, weights)]
    expected = F.embedding_bag(ids, exact[0], offsets, per_sample_weights=exact[1], **options)
    there = moved(device, ids, offsets)
    found = ops.embedding_bag(there[0], ours[0], there[1], per_sample_weights=ours[1], **options)
    assert found.dtype == table.dtype
    check(found, expected)
    grad = torch.randn(found.shape).to(table.dtype)
    found.backward(grad.to(device))
    expected.backward(grad.double())
    assert ours[0].grad.is_sparse == options.get("sparse", False)
    check(ours[0].grad.double().to_dense(), exact[0].grad.to_dense(), table.dtype)
    if weights is not None:
        check(ours[1].grad, exact[1].grad)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "dtype, width",
    [
        (torch.float32, 1),
        (torch.float32, 300),
        (torch.float64, 6),
        (torch.float16, 32),
        (torch.bfloat16, 50),
    ],
)
def test_bags_and_their_gradient(device, mode, dtype, width):
    table = torch.randn(500, width).to(dtype)
    check_bags(device, table, *draw_bags(500), mode=mode, padding_idx=7919 % 500)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("dtype, width", [(torch.float32, 12), (torch.bfloat16, 520)])
def test_weights(device, sparse, dtype, width):
    ids, offsets = draw_bags(90, dtype=torch.int32)
    table, weights = torch.randn(90, width).to(dtype), torch.randn(len(ids)).to(dtype)
    check_bags(device, table, ids, offsets, weights, mode="sum", sparse=sparse, padding_idx=-1)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("length", [1, 5, 300])
def test_a_matrix_of_ids(device, mode, length):
    ids = torch.randint(40, (length, 7)).t()
    check_bags(device, torch.randn(12, 40).t(), ids, None, mode=mode, sparse=mode == "mean")


def test_bags_without_ids_have_an_empty_sparse_gradient(device):
    table = torch.randn(40, 12, device=device, requires_grad=True)
    ids, offsets = torch.zeros(0, dtype=torch.long), torch.zeros(3, dtype=torch.long)
    ops.embedding_bag(ids.to(device), table, offsets.to(device), sparse=True).sum().backward()
    assert table.grad.is_sparse and not table.grad.to_dense().any()


def test_the_last_offset_may_leave_ids_over(device):
    table, ids = torch.randn(9, 12, device=device), torch.tensor([1, 2, 3, 99, -1], device=device)
    offsets = torch.tensor([0, 1, 3], device=device)
    found = ops.embedding_bag(ids, table.requires_grad_(), offsets, include_last_offset=True)
    check(found, torch.stack([table[1], (table[2] + table[3]) / 2]).double())
    found.sum().backward()
    assert table.grad[:, 0].tolist() == [0, 1, 0.5, 0.5, 0, 0, 0, 0, 0]
    ops.synchronize()


def test_options_of_the_lookup(device):
    table, (ids, offsets) = torch.randn(30, 12), draw_bags(30)
    ours = table.clone().to(device).requires_grad_()
    options = {"mode": "sum", "max_norm": 2.0, "scale_grad_by_freq": True}
    found = ops.embedding_bag(ids.to(device), ours, offsets.to(device), **options)
    exact = table.double().requires_grad_()
    rows = F.embedding(ids, exact, max_norm=2.0, scale_grad_by_freq=True)
    expected = torch.stack([bag.sum(0) for bag in rows.split(LENGTHS)])
    check(found, expected)
    found.square().sum().backward()
    expected.square().sum().backward()
    check(ours.grad, exact.grad)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("bags, width", [(0, 12), (3, 12), (3, 0)])
def test_nothing_to_pool(device, mode, bags, width):
    table = torch.randn(5, width, device=device, requires_grad=True)
    ids, offsets = (torch.zeros(n, dtype=torch.int64, device=device) for n in (0, bags))
    found = ops.embedding_bag(ids, table, offsets, mode=mode)
    assert found.shape == (bags, width) and not found.any()
    found.sum().backward()
    assert not table.grad.any()
    before = table.detach().clone()
    ops.embedding_bag_step(table, torch.ones_like(found), ids, offsets, lr=1, mode=mode)
    assert torch.equal(table, before)


def test_a_maximum_takes_the_first_of_equals_and_nan_as_pytorch_does(device):
    table = torch.tensor(
        [[1.0, torch.nan, -torch.inf], [1.0, 2.0, -torch.inf], [0.0, 5.0, -torch.inf]]
    )
    ids, offsets = torch.tensor([0, 1] + [1] * 128 + [0] * 128 + [0, 2]), torch.tensor([0, 2])
    ours, exact = table.clone().to(device).requires_grad_(), table.double().requires_grad_()
    found = ops.embedding_bag(ids.to(device), ours, offsets.to(device), mode="max")
    expected = F.embedding_bag(ids, exact, offsets, mode="max")
    torch.testing.assert_close(found.cpu().double(), expected, equal_nan=True)
    found.sum().backward()
    expected.sum().backward()
    assert ours.grad.tolist() == exact.grad.tolist()


@pytest.mark.parametrize("padding", [1, 8, 128, 300])
def test_a_nan_after_padding_is_still_first(device, padding):
    table = torch.tensor([[torch.nan, 1.0], [2.0, torch.nan], [9.0, 9.0]], device=device)
    ids = torch.tensor([[2] * padding + [0, 1]], device=device)
    found = ops.embedding_bag(ids, table, mode="max", padding_idx=2)
    assert found[0, 0].isnan() and found[0, 1] == 1


def test_a_bag_has_the_same_bits_in_any_batch(device):
    table, (ids, offsets) = torch.randn(500, 12, device=device), moved(device, *draw_bags(500))
    together = ops.embedding_bag(ids, table, offsets, mode="sum")
    for bag, own in enumerate(ids.split(LENGTHS)):
        assert torch.equal(together[bag], ops.embedding_bag(own, table, offsets[:1], mode="sum")[0])


@pytest.mark.parametrize(
    "ids, offsets, message",
    [
        ([1, 5, 2], [0, 1], "id 5 .* 5 rows"),
        ([1, -1, 2], [0, 1], "id -1 "),
        ([1, 2, 3], [0, 2, 1], "bag 1 has bad offsets"),
        ([1, 2, 3], [0, 2**40], "has bad offsets"),
        ([1, 2, 3], [1, 2], "bag 0 has bad offsets"),
        ([1] * 900, [0, 800, -5, 3, 700, 2], "has bad offsets"),
    ],
)
def test_bad_ids_and_offsets(device, ids, offsets, message):
    guarded = torch.ones(7, 12, device=device)
    ids, offsets = torch.tensor(ids, device=device), torch.tensor(offsets, device=device)
    grad = torch.ones(len(offsets), 12, device=device)
    for call in (
        lambda: ops.embedding_bag(ids, guarded[1:6], offsets),
        lambda: ops.embedding_bag_step(guarded[1:6], grad, ids, offsets, lr=1),
    ):
        with pytest.raises(IndexError, match=message):
            call()
            ops.synchronize()
    assert guarded[[0, 1, 5, 6]].eq(1).all()


def test_errors():
    table, ids, offsets = torch.ones(5, 4), torch.zeros(3, dtype=torch.int64), torch.tensor([0])
    for cause, inputs, options in [
        ("1-D with offsets", (ids, table), {}),
        ("1-D with offsets", (ids[None], table, offsets), {}),
        ("offsets must be i32 or i64", (ids, table, offsets.float()), {}),
        ("offsets must be a tensor", (ids, table, [0]), {}),
        ("mode must be", (ids, table, offsets), {"mode": "min"}),
        (
            "only supported with the mode sum",
            (ids, table, offsets),
            {"per_sample_weights": ids + 0.0},
        ),
        ("shape", (ids, table, offsets), {"per_sample_weights": table, "mode": "sum"}),
        ("sparse isn't", (ids, table, offsets), {"mode": "max", "sparse": True}),
        ("agree on a maximum", (ids, table, offsets), {"mode": "max", "total_rows": 9}),
        ("at least one offset", (ids, table, offsets[:0]), {"include_last_offset": True}),
        ("not u8", (ids, table.byte(), offsets), {}),
        ("must be u8", (ids, table, offsets), {"bits": 4}),
        ("scale and bias", (ids, table.byte(), offsets), {"bits": 8}),
        ("or wider", (ids, table, offsets), {"dtype": torch.float16}),
    ]:
        with pytest.raises(nereid.Error, match=cause):
            ops.embedding_bag(*inputs, **options)
    grad = torch.ones(1, 4)
    for cause, inputs, options in [
        ("grad must have the shape", (table, table.clone()), {}),
        ("elements overlap", (table[:1].expand(5, 4), grad), {}),
        ("overlaps", (table, table[:1]), {}),
        ("state must be f32", (table, grad), {"state": torch.zeros(5).double()}),
        ("each of 5 rows", (table, grad), {"state": torch.zeros(4)}),
        ("seed must be", (table, grad), {"seed": 0.5}),
    ]:
        with pytest.raises(nereid.Error, match=cause):
            ops.embedding_bag_step(*inputs, ids, offsets, lr=1, **options)
    assert table.eq(1).all()

    pooled = ops.embedding_bag(ids, table.requires_grad_(), offsets)
    (slope,) = torch.autograd.grad(pooled.square().sum(), table, create_graph=True)
    with pytest.raises(NotImplementedError, match="differentiated again"):
        slope.sum().backward()


@pytest.mark.parametrize("bits, width", [(8, 32), (8, 7), (4, 64), (4, 6), (4, 600)])
def test_tables_of_few_bits(device, bits, width):
    name = "embedding_bag_byte_" if bits == 8 else "embedding_bag_4bit_"
    packed = getattr(torch.ops.quantized, name + "prepack")(torch.randn(70, width))
    exact = getattr(torch.ops.quantized, name + "unpack")(packed).double()
    ids, offsets = draw_bags(70)
    packed, *batch = moved(device, packed, ids, offsets)
    check(ops.embedding(batch[0], packed, bits=bits), exact[ids])
    check(ops.embedding(batch[0], packed, bits=bits, dtype=torch.float16), exact[ids])
    for mode in "mean", "max":
        found = ops.embedding_bag(batch[0], packed, batch[1], mode=mode, bits=bits)
        check(found, F.embedding_bag(ids, exact, offsets, mode=mode))

    weights = torch.randn(len(ids), device=device, requires_grad=True)
    options = {"mode": "sum", "per_sample_weights": weights, "bits": bits}
    ops.embedding_bag(batch[0], packed, batch[1], **options).sum().backward()
    check(weights.grad, exact[ids].sum(1))


def test_wider_results(device):
    table, (ids, offsets) = torch.randn(70, 24).bfloat16(), draw_bags(70)
    ours, exact = table.clone().to(device).requires_grad_(), table.double().requires_grad_()
    rows = ops.embedding(ids.to(device), ours, dtype=torch.float32)
    pooled = ops.embedding_bag(ids.to(device), ours, offsets.to(device), dtype=torch.float32)
    assert rows.dtype == pooled.dtype == torch.float32
    expected = exact[ids], F.embedding_bag(ids, exact, offsets)
    for found, wanted in zip((rows, pooled), expected, strict=True):
        check(found, wanted)
        check(
            *(torch.autograd.grad(y.sin().sum(), x)[0] for y, x in ((found, ours), (wanted, exact)))
        )


def test_a_table_in_pinned_memory(gpu):
    table, (ids, offsets) = torch.randn(70, 24), draw_bags(70)
    pinned, batch = table.pin_memory().requires_grad_(), moved(gpu, ids, offsets)
    exact = table.double().requires_grad_()
    found = ops.embedding_bag(batch[0], pinned, batch[1]), ops.embedding(batch[0], pinned)
    expected = F.embedding_bag(ids, exact, offsets), exact[ids]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.is_cuda
        check(ours, theirs)
        ours.sum().backward()
        theirs.sum().backward()
    check(pinned.grad, exact.grad)

    state, exact_state = torch.zeros(70).pin_memory(), torch.zeros(70).double()
    ops.embedding_bag_step(pinned, found[0].detach(), *batch, lr=0.5, state=state)
    ops.synchronize()
    exact_step(exact, exact_state, expected[0].detach(), ids, offsets, lr=0.5)
    check(pinned, exact)
    with pytest.raises(nereid.Error, match="only pinned memory"):
        ops.embedding_bag(batch[0], table, batch[1])


def exact_step(table, state, grad, ids, offsets, lr, **options):
    leaf = table.detach().requires_grad_()
    (slope,) = torch.autograd.grad(
        F.embedding_bag(ids, leaf, offsets, **options), leaf, grad.double()
    )
    if state is not None:
        state += slope.square().mean(1)
        slope /= state.sqrt()[:, None] + 1e-10
    table.detach().sub_(lr * slope)


@pytest.mark.parametrize("adagrad", [False, True])
@pytest.mark.parametrize(
    "mode, dtype, width",
    [
        ("sum", torch.float32, 16),
        ("mean", torch.float32, 700),
        ("max", torch.float64, 5),
        ("weighted", torch.bfloat16, 72),
    ],
)
def test_steps(device, adagrad, mode, dtype, width):
    table = torch.randn(400, width).to(dtype)
    ours, exact = table.clone().to(device), table.double()
    state, exact_state = (
        (torch.zeros(400, device=device), torch.zeros(400).double()) if adagrad else (None, None)
    )
    touched = torch.zeros(400, dtype=torch.bool)
    for lengths in LENGTHS, LENGTHS[:7]:
        ids, offsets = draw_bags(400, lengths)
        touched[ids[ids != 319]] = True
        grad = torch.randn(len(lengths), width).to(dtype)
        weights = torch.randn(len(ids)).double() if mode == "weighted" else None
        options = {"lr": 0.25, "mode": "sum" if mode == "weighted" else mode, "padding_idx": 319}
        exact_step(exact, exact_state, grad, ids, offsets, per_sample_weights=weights, **options)
        *inputs, weights = moved(device, grad, ids, offsets, weights)
        ops.embedding_bag_step(ours, *inputs, state=state, per_sample_weights=weights, **options)
    check(ours, exact, torch.float32 if adagrad and dtype == torch.float64 else dtype)
    assert torch.equal(ours.cpu()[~touched], table[~touched])
    if adagrad:
        check(state, exact_state)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_stochastic_rounding_keeps_small_steps(device, dtype):
    def stepped(seed):
        table = torch.tensor([1.5, -1.5], device=device, dtype=dtype).repeat(256, 32)
        ids, grad = torch.arange(256, device=device)[:, None], torch.ones_like(table)
        ops.embedding_bag_step(table, grad, ids, lr=spacing / 4, seed=seed)
        return (torch.tensor([1.5, -1.5]).repeat(32) - table.cpu().double()) / spacing

    spacing = torch.finfo(dtype).eps
    moves = stepped(3)
    assert not stepped(None).any() and moves.unique().tolist() == [0, 1]
    assert abs(moves.mean() - 0.25) < 0.015
    assert (moves.mean(0) - 0.25).abs().max() < 0.13 and (moves.mean(1) - 0.25).abs().max() < 0.3
    assert torch.equal(moves, stepped(torch.tensor(3, device=device)))
    assert not torch.equal(moves, stepped(4))


def test_errors_of_a_step():
    table, grad, ids = torch.ones(2, 4), torch.ones(1, 4), torch.tensor([[0, 3]])
    for cause, options in [
        ("agree on a maximum", {"lr": 1, "mode": "max", "total_rows": 4}),
        ("lr must have one element", {"lr": torch.ones(2)}),
    ]:
        with pytest.raises(nereid.Error, match=cause):
            ops.embedding_bag_step(table, grad, ids, **options)
    assert (table == 1).all()


def test_a_rate_in_a_tensor_changes_without_compiling_again(device, backend, fresh_compiler):
    lr, ids = torch.zeros((), device=device), torch.tensor([[1]], device=device)
    module = ops.EmbeddingBags([(2, 4)], optimizer="sgd", lr=lr, device=device)
    module.weight.zero_()
    table, grad = torch.zeros(2, 4, device=device), torch.ones(1, 4, device=device)
    forward, update = (
        torch.compile(function, backend=backend, fullgraph=True)
        for function in (module, lambda: ops.embedding_bag_step(table, grad, ids, lr=lr))
    )
    for rate in range(12):
        lr.fill_(rate)
        forward(ids).sum().backward()
        update()
    assert table.tolist() == module.tables()[0].tolist() == [[0] * 4, [-66] * 4]


def test_a_step_repeats_in_a_graph_and_takes_little_memory(gpu):
    table, state = torch.zeros(1 << 24, 4, device=gpu), torch.zeros(1 << 24, device=gpu)
    batch, grad = moved(gpu, *draw_bags(1 << 24)), torch.randn(len(LENGTHS), 4, device=gpu)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    ops.embedding_bag_step(table, grad, *batch, lr=1, state=state)
    assert torch.cuda.max_memory_allocated() - before < 1 << 20
    first = table.clone()
    graph, lr = torch.cuda.CUDAGraph(), torch.ones((), device=gpu)
    with torch.cuda.graph(graph):
        ops.embedding_bag_step(table, grad, *batch, lr=lr, state=state)
    for rate in 1, 2, 4:
        table.zero_(), state.zero_(), lr.fill_(rate)
        graph.replay()
        assert torch.equal(table, rate * first)


def test_a_table_past_two_to_the_31_elements(gpu):
    table = torch.zeros((1 << 25) + 8, 64, device=gpu, dtype=torch.float16)
    ids = torch.tensor(
        [[len(table) - 1, 3], [len(table) - 1, 1 << 25]], device=gpu, dtype=torch.int32
    )
    ops.embedding_bag_step(table, torch.ones(2, 64, device=gpu), ids, lr=-1, mode="sum")
    assert table[-8:, 0].tolist() == [1, 0, 0, 0, 0, 0, 0, 2]
    assert ops.embedding_bag(ids, table, mode="sum").eq(3).all()


SHAPES = [(50, 8), (1, 40), (300, 4), (7, 200)]


def draw_for_tables(shapes=SHAPES):
    """The whole batch, and each table's."""
    parts = [draw_bags(rows, [5, 0, 300 * (i % 2), 2]) for i, (rows, _) in enumerate(shapes)]
    firsts = itertools.accumulate((len(ids) for ids, _ in parts), initial=0)
    offsets = torch.cat([own + first for (_, own), first in zip(parts, firsts, strict=False)])
    return (torch.cat([ids for ids, _ in parts]), offsets), parts


@pytest.mark.parametrize(
    "mode, shapes", [("sum", SHAPES), ("mean", [(9, 3), (20, 10)]), ("max", SHAPES)]
)
def test_several_tables(device, mode, shapes):
    module = ops.EmbeddingBags(shapes, mode, device=device)
    exact = [table.detach().cpu().double().requires_grad_() for table in module.tables()]
    batch, parts = draw_for_tables(shapes)
    weights = torch.randn(len(batch[0])).double().requires_grad_() if mode == "sum" else None
    own = weights.split([len(ids) for ids, _ in parts]) if mode == "sum" else [None] * len(parts)
    expected = torch.cat(
        [
            F.embedding_bag(ids, table, offsets, mode=mode, per_sample_weights=each)
            for (ids, offsets), table, each in zip(parts, exact, own, strict=True)
        ],
        1,
    )
    ours = weights.detach().float().to(device).requires_grad_() if mode == "sum" else None
    found = module(*moved(device, *batch), ours)
    check(found, expected)
    grad = torch.randn(found.shape)
    found.backward(grad.to(device))
    expected.backward(grad.double())
    check(module.weight.grad, torch.cat([table.grad.flatten() for table in exact]))
    if mode == "sum":
        check(ours.grad, weights.grad)

    with pytest.raises(IndexError, match=f"id {shapes[0][0]} .* {shapes[0][0]} rows"):
        module(torch.tensor([shapes[0][0]] + [0] * (len(shapes) - 1), device=device)[:, None, None])
        ops.synchronize()
    with pytest.raises(nereid.Error, match="equal shares"):
        module(torch.zeros(5, 1, dtype=torch.int64, device=device))


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad"])
@pytest.mark.parametrize("compiled", [False, True])
def test_tables_that_learn_in_their_backward_pass(
    device, backend, fresh_compiler, optimizer, compiled
):
    module = ops.EmbeddingBags(SHAPES, optimizer=optimizer, lr=0.5, device=device)
    exact = [table.cpu().double() for table in module.tables()]
    states = [torch.zeros(len(t)).double() if optimizer == "adagrad" else None for t in exact]
    run = torch.compile(module, backend=backend, fullgraph=True) if compiled else module
    for _ in range(2):
        batch, parts = draw_for_tables()
        grad = torch.randn(4, 252)
        run(*moved(device, *batch)).backward(grad.to(device))
        columns = grad.split([width for _, width in SHAPES], 1)
        for table, state, own, part in zip(exact, states, columns, parts, strict=True):
            exact_step(table, state, own, *part, lr=module.lr)
        module.lr /= 2
    check(module.weight, torch.cat([table.flatten() for table in exact]))

    restored = ops.EmbeddingBags(SHAPES, optimizer=optimizer)
    restored.load_state_dict(module.state_dict())
    assert torch.equal(restored.weight, module.weight.cpu())
    if optimizer == "adagrad":
        check(restored.bfloat16().state, torch.cat(states))


def test_learning_tables_used_twice_frozen_and_saved(device):
    module = ops.EmbeddingBags([(4, 8)], "sum", optimizer="sgd", lr=1, device=device)
    module.weight.zero_()
    ids = torch.tensor([[1, 2]], device=device)
    (module(ids) + 2 * module(ids[:, :1])).sum().backward()
    assert module.tables()[0][:, 0].tolist() == [0, -3, -1, 0]
    assert not copy.deepcopy(module).requires_grad_(False)(ids).requires_grad
    file = io.BytesIO()
    torch.save(module, file)
    assert b"nereid.torch._" not in file.getvalue()
    assert torch.equal(
        torch.load(io.BytesIO(file.getvalue()), weights_only=False)(ids), module(ids)
    )


def test_weights_get_no_gradient_from_a_table_that_has_moved_on(device):
    module = ops.EmbeddingBags([(4, 8)], "sum", optimizer="sgd", device=device)
    ids, weights = torch.tensor([[1, 2]], device=device), torch.ones(1, 2, device=device)
    expected = module.tables()[0][1:3].sum(1)
    module(ids, None, weights.requires_grad_()).sum().backward()
    check(weights.grad[0], expected.double())
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        (module(ids, None, weights) + module(ids)).sum().backward()


def test_learning_tables_are_traced_and_clipped(device):
    module = ops.EmbeddingBags([(4, 8)], "sum", optimizer="sgd", lr=1, device=device)
    module.weight.zero_()
    traced = torch.fx.symbolic_trace(torch.nn.Sequential(module))
    traced(torch.tensor([[1, 2]], device=device)).sum().backward()
    assert module.tables()[0][:, 0].tolist() == [0, -1, -1, 0]
    assert torch.nn.utils.clip_grad_norm_(module.parameters(), 1, torch.inf) == 0


def test_the_module_follows_pytorchs(device):
    theirs = torch.nn.EmbeddingBag(30, 12, mode="sum", padding_idx=2, include_last_offset=True).to(
        device
    )
    ours = ops.EmbeddingBag(30, 12, mode="sum", padding_idx=2, include_last_offset=True).to(device)
    ours.load_state_dict(theirs.state_dict())
    ids, offsets = torch.arange(9, device=device), torch.tensor([0, 4, 9], device=device)
    check(ours(ids, offsets), theirs(ids, offsets).double())
    nested = torch.nested.nested_tensor_from_jagged(ids, offsets)
    check(ours(nested), theirs(ids, offsets).double())
    traced = torch.fx.symbolic_trace(
        torch.nn.Sequential(ops.EmbeddingBag.from_pretrained(ours.weight))
    )
    check(traced(ids[None]), ours.weight[:9].mean(0, keepdim=True).double())


@pytest.mark.parametrize("mode", ["sum", "max"])
def test_compiled(device, backend, fresh_compiler, mode):
    def loss(table, ids, offsets, weights):
        return (
            ops.embedding_bag(ids, table, offsets, mode=mode, per_sample_weights=weights)
            .sin()
            .sum()
        )

    def update(table, grad, ids, offsets):
        ops.embedding_bag_step(table, grad, ids, offsets, lr=0.5, mode=mode)

    compiled = [
        torch.compile(f, backend=backend, fullgraph=True, dynamic=True) for f in (loss, update)
    ]
    for lengths in [3, 0, 9], LENGTHS:
        table = torch.randn(60, 12, device=device, requires_grad=True)
        batch = moved(device, *draw_bags(60, lengths))
        weights = (
            torch.randn(sum(lengths), device=device, requires_grad=True) if mode == "sum" else None
        )
        leaves = [table] + [weights] * (mode == "sum")
        grads = (
            torch.autograd.grad(f(table, *batch, weights), leaves) for f in (compiled[0], loss)
        )
        torch.testing.assert_close(*grads, rtol=1e-3, atol=1e-3)
        tables, grad = (
            [table.detach().clone() for _ in range(2)],
            torch.randn(len(lengths), 12, device=device),
        )
        for function, own in zip((compiled[1], update), tables, strict=True):
            function(own, grad, *batch)
        assert torch.equal(*tables) and not torch.equal(tables[0], table)
