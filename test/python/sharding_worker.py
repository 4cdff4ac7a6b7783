"""One rank of test_torch_sharding.py. Every rank also computes the unsharded result in float64."""

import datetime
import functools
import itertools
import os
import sys

import nereid
import nereid.torch as ops
import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.debug import CommDebugMode
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.testing import assert_close

F = torch.nn.functional
R, P, S0, S1, S2 = Replicate(), Partial(), Shard(0), Shard(1), Shard(2)


def check_training(mesh, of_table, of_ids, of_output, of_grad, rows=10, **options):
    """Outputs, gradients, and three steps of an optimizer. Neither 5 nor 3 divides evenly."""
    device, sparse = mesh.device_type, options.get("sparse", False)
    exact = torch.nn.Embedding.from_pretrained(
        torch.randn(rows, 5).to(device).double(), freeze=False, **options
    )
    table = distribute_tensor(exact.weight.detach().float(), mesh, of_table)
    ours = ops.Embedding.from_pretrained(table, freeze=False, **options)
    # Older releases of PyTorch get the momentum of a Partial gradient wrong, their own too.
    momentum = 0 if sparse or (P in of_grad and torch.__version__ < "2.11") else 0.9
    optimizers = [
        torch.optim.SGD(model.parameters(), lr=0.1, momentum=momentum) for model in (exact, ours)
    ]
    for _ in range(3):
        ids = torch.randint(rows, (3, 7)).to(device)
        found, expected = ours(distribute_tensor(ids, mesh, of_ids)), exact(ids)
        assert found.placements == tuple(of_output) and found.shape == expected.shape
        assert_close(found.full_tensor(), expected.float())
        for optimizer, result in zip(optimizers, (expected, found.full_tensor()), strict=True):
            optimizer.zero_grad()
            result.sin().sum().backward(retain_graph=True)
            result.sum().backward()  # This one accumulates, and has a stride of 0.

        grad = ours.weight.grad
        local = grad._local_tensor
        assert grad.placements == tuple(of_grad)
        assert local.is_sparse == (sparse and P not in of_grad and local.shape[1] > 0)
        dense = DTensor.from_local(local.to_dense(), mesh, of_grad, shape=(rows, 5), stride=(5, 1))
        assert_close(dense.full_tensor(), exact.weight.grad.to_dense().float())
        for optimizer in optimizers:
            optimizer.step()
    assert_close(ours.weight.full_tensor(), exact.weight.float())


def check_second_derivative(mesh, of_table, of_ids):
    def penalty_gradient(embedding, ids, table):
        # In older releases of PyTorch, `pow` of a Partial DTensor has wrong gradients.
        rows = embedding(ids, table.requires_grad_())
        (slope,) = torch.autograd.grad((rows * rows * rows).sum(), table, create_graph=True)
        return torch.autograd.grad((slope * slope).sum(), table)[0]

    ids, table = (
        torch.randint(8, (4, 4)).to(mesh.device_type),
        torch.randn(8, 4).to(mesh.device_type),
    )
    sharded = distribute_tensor(ids, mesh, of_ids), distribute_tensor(table, mesh, of_table)
    found = penalty_gradient(ops.embedding, *sharded).full_tensor()
    exact = penalty_gradient(torch.nn.functional.embedding, ids, table.double())
    assert_close(found, exact.float(), rtol=1e-4, atol=1e-4)


def check_line(mesh):
    for layouts in ([S0], [R]), ([S1], [R]), ([R], [S0]), ([R], [R]):
        check_second_derivative(mesh, *layouts)
    for rows, padding in (10, None), (8, 1), (8, -3), (1, None):
        check_training(mesh, [S0], [R], [P], [S0], rows, padding_idx=padding)
    check_training(mesh, [S0], [R], [P], [S0], padding_idx=1, sparse=True)
    check_training(mesh, [S1], [R], [S2], [S1], padding_idx=1, scale_grad_by_freq=True)
    check_training(mesh, [S1], [R], [S2], [S1], sparse=True)
    check_training(mesh, [R], [S0], [S0], [P], padding_idx=1)
    check_training(mesh, [R], [S1], [S1], [P])
    check_training(mesh, [R], [S1], [S1], [P], sparse=True)
    check_training(mesh, [R], [R], [R], [R], max_norm=1.0, scale_grad_by_freq=True)


def check_grid(mesh):
    check_training(mesh, [S0, S1], [R, R], [P, S2], [S0, S1], padding_idx=-1)
    check_training(mesh, [R, S0], [S0, R], [S0, P], [P, S0], padding_idx=5)
    check_training(mesh, [S0, S0], [R, R], [P, P], [S0, S0])
    check_training(mesh, [R, R], [S0, S1], [S0, S1], [P, P])


def check_tensor_parallel_styles(mesh):
    ids = torch.randint(8, (4, 3)).to(mesh.device_type)
    for style in RowwiseParallel(input_layouts=R), ColwiseParallel(output_layouts=R):
        module = ops.Embedding(8, 4).to(mesh.device_type)
        expected = module.weight[ids].detach()
        assert_close(parallelize_module(module, mesh, style)(ids), expected)


def check_nan_and_bad_ids(mesh):
    table = torch.ones(8, 2, device=mesh.device_type)
    table[::2] = torch.nan  # Every shard's first row.
    table = distribute_tensor(table, mesh, [S0])
    ids = distribute_tensor(torch.tensor([1, 5, 7]), mesh, [R])
    assert ops.embedding(ids, table).full_tensor().eq(1).all()
    with pytest.raises(IndexError, match="id 8 .* 8 rows"):
        ops.embedding(ids + 1, table)
        ops.synchronize()


def check_errors(mesh):
    table = torch.ones(8, 4, device=mesh.device_type)
    ids = torch.zeros(4, dtype=torch.int64, device=mesh.device_type)

    def on(tensor, placement, mesh=mesh, **whole):
        return DTensor.from_local(tensor, mesh, [placement] * mesh.ndim, **whole)

    other = DeviceMesh(mesh.device_type, mesh.mesh[None])
    for cause, inputs, options in [
        ("ids have none", (ids, on(table, S0)), {}),
        ("table has none", (on(ids, R), table), {}),
        ("table is Partial", (on(ids, R), on(table, P)), {}),
        ("ids are Partial", (on(ids, P), on(table, R)), {}),
        ("different meshes", (on(ids, R, other), on(table, R)), {}),
        ("2-D", (on(ids, R), on(table[0], S0)), {}),
        ("same mesh axis", (on(ids, S0), on(table, S1)), {}),
        ("max_norm .* row", (on(ids, R), on(table, S0)), {"max_norm": 1}),
        ("max_norm .* column", (on(ids, R), on(table, S1)), {"max_norm": 1}),
        ("max_norm .* sharded ids", (on(ids, S0), on(table, R)), {"max_norm": 1}),
        ("scale_grad_by_freq .* row", (on(ids, R), on(table, S0)), {"scale_grad_by_freq": True}),
        ("this rank holds", (on(ids, R), on(table, S0, shape=(4, 4), stride=(4, 1))), {}),
    ]:
        with pytest.raises(nereid.Error, match=cause):
            ops.embedding(*inputs, **options)
    with pytest.raises(nereid.Error, match="can't be a DTensor"):
        ops.softmax(on(table, S0))

    saved = on(table, R).requires_grad_()
    square = (saved * saved).sum()
    ops.embedding(on(ids, R), saved, max_norm=0.1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        square.backward()


def check_ranks_outside_the_mesh(device):
    mesh = DeviceMesh(device, [1, 3])
    table = distribute_tensor(torch.arange(8.0).view(4, 2), mesh, [S0]).requires_grad_()
    found = ops.embedding(distribute_tensor(torch.tensor([3]), mesh, [R]), table)
    expected = {1: [[0, 0]], 3: [[6, 7]]}.get(dist.get_rank(), [])
    assert found.shape == (1, 2) and found.to_local().tolist() == expected


def check_bags(mesh, of_table, of_ids, of_output, mode, rows=10):
    """Pooling, both gradients, and a step. Values repeat, so that shards tie for maxima."""
    device, is_matrix = mesh.device_type, S0 in of_ids
    exact = torch.randint(4, (rows, 5)).to(device).double().sub(4).requires_grad_()
    ids = torch.randint(rows, (3, 7) if is_matrix else (300,)).to(device)
    offsets = None if is_matrix else torch.tensor([0, 1, 1, 5, 290], device=device)
    weights = torch.randn(ids.shape).to(device).double().requires_grad_() if mode == "sum" else None
    options = {"mode": mode, "padding_idx": 0}
    expected = F.embedding_bag(ids, exact, offsets, per_sample_weights=weights, **options)
    grad = torch.randn(expected.shape).to(device)
    expected.backward(grad.double())

    table = distribute_tensor(exact.detach().float(), mesh, of_table).requires_grad_()
    batch = distribute_tensor(ids, mesh, of_ids), offsets
    if weights is not None:
        own = distribute_tensor(weights.detach().float(), mesh, of_ids).requires_grad_()
        options["per_sample_weights"] = own
    found = ops.embedding_bag(batch[0], table, offsets, **options)
    assert found.placements == tuple(of_output)
    close = functools.partial(assert_close, rtol=1e-4, atol=1e-4)
    close(found.full_tensor(), expected.float())
    found.full_tensor().backward(grad)
    close(table.grad.full_tensor(), exact.grad.float())
    if weights is not None:
        close(own.grad.full_tensor(), weights.grad.float())

    whole = distribute_tensor(grad, mesh, [R] * mesh.ndim)
    if is_matrix:
        with pytest.raises(nereid.Error, match="all ids on each rank"):
            ops.embedding_bag_step(table, whole, *batch, lr=0.5, **options)
        return
    state, slope = None, exact.grad
    if S1 not in of_table:
        state = distribute_tensor(torch.ones(rows), mesh, of_table)
        slope = slope / (1 + slope.square().mean(1, keepdim=True)).sqrt()
    ops.embedding_bag_step(table, whole, *batch, lr=0.5, state=state, **options)
    close(table.full_tensor(), (exact - 0.5 * slope).float())


def check_bags_on(mesh):
    layouts = [([S0], [R], [P]), ([S1], [R], [S1]), ([R], [S0], [S0])]
    if mesh.ndim == 2:
        layouts = [
            ([S0, S1], [R, R], [P, S1]),
            ([S0, S0], [R, R], [P, P]),
            ([R, S0], [S0, R], [S0, P]),
        ]
    for layout, mode in itertools.product(layouts, ("sum", "mean", "max")):
        check_bags(mesh, *layout, mode)
    check_bags(mesh, *layouts[0], "max", rows=2)


def check_losses(mesh, roles, classes, **options):
    """`roles` says what each axis of the mesh shards."""
    device = mesh.device_type
    hidden, weight = (torch.randn(n, 16).to(device).double().requires_grad_() for n in (7, classes))
    target = torch.randint(classes, (7,)).to(device)
    target[1] = -100
    logits = hidden @ weight.T
    expected = F.cross_entropy(logits, target, **options)
    grad = torch.rand(expected.shape).to(device)

    def place(tensor, **placements):
        layout = [placements.get(role, R) for role in roles]
        return distribute_tensor(tensor.detach().float(), mesh, layout).requires_grad_()

    for function, exact, sharded in [
        (ops.cross_entropy, [logits], [place(logits, rows=S0, classes=S1)]),
        (
            ops.linear_cross_entropy,
            [hidden, weight],
            [place(hidden, rows=S0), place(weight, classes=S0)],
        ),
    ]:
        if "weight" in options and function is ops.linear_cross_entropy:
            continue
        with CommDebugMode() as exchanges:
            found = function(*sharded, target, **options)
        assert exchanges.get_total_counts() <= mesh.ndim
        close = functools.partial(assert_close, rtol=1e-4, atol=1e-4)
        close(found.full_tensor(), expected.float())
        found.full_tensor().backward(grad)
        wanted = torch.autograd.grad(expected, exact, grad.double(), retain_graph=True)
        for ours, theirs in zip(sharded, wanted, strict=True):
            close(ours.grad.full_tensor(), theirs.float())


def check_losses_on(mesh):
    kinds = [["classes"], ["rows"]] if mesh.ndim == 1 else [["rows", "classes"], ["classes"] * 2]
    for roles, reduction in itertools.product(kinds, ("none", "sum", "mean")):
        check_losses(mesh, roles, 101, reduction=reduction, label_smoothing=0.1)
    check_losses(mesh, kinds[0], 101, weight=torch.rand(101).to(mesh.device_type).double())
    check_losses(mesh, kinds[0], 1)  # Some shards are empty.

    logits = distribute_tensor(torch.zeros(2, 8), mesh, [S1] * mesh.ndim)
    with pytest.raises(IndexError, match="target 8 is outside the 8 classes"):
        ops.cross_entropy(logits, torch.tensor([0, 8], device=mesh.device_type))
        ops.synchronize()
    with pytest.raises(nereid.Error, match="can't be placed"):
        ops.linear_cross_entropy(logits, logits, torch.tensor([0, 1], device=mesh.device_type))


def main(device, store, rank, size):
    dist.init_process_group(
        "nccl" if device == "cuda" else "gloo",
        init_method=f"file://{store}",
        timeout=datetime.timedelta(seconds=120),
        rank=rank,
        world_size=size,
    )
    torch.manual_seed(0)
    line = init_device_mesh(device, (size,))
    for check in check_line, check_tensor_parallel_styles, check_nan_and_bad_ids, check_errors:
        check(line)
    check_bags_on(line)
    check_losses_on(line)
    if size == 4:
        grid = init_device_mesh(device, (2, 2))
        for check in check_grid, check_bags_on, check_losses_on:
            check(grid)
        check_ranks_outside_the_mesh(device)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
    os._exit(0)  # See the end of examples/sharded_embedding.py.
