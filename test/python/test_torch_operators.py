"""nereid.torch on single tensors. The kernels' shapes and strides are covered in test/unit."""

import pickle
import subprocess
import sys
from pathlib import Path

import nereid
import pytest

torch = pytest.importorskip("torch")
ops = pytest.importorskip("nereid.torch")
pytestmark = pytest.mark.usefixtures("seeded")
F = torch.nn.functional
assert_close = torch.testing.assert_close


@pytest.fixture
def ids(device):
    return torch.tensor([[7, 0, 2, 7], [7, 9, 2, 4]], device=device)


def leaves(*shape, device, dtype=torch.float32):
    """A tensor that requires grad, and its copy in float64."""
    x = torch.randn(shape, device=device).to(dtype)
    return x.requires_grad_(), x.detach().double().requires_grad_()


def test_importing_nereid_leaves_torch_alone(run_python):
    assert run_python("import sys, nereid; print('torch' in sys.modules)") == "False"


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@pytest.mark.parametrize("dtype, result", [(torch.float32, None), (torch.bfloat16, torch.float32)])
@pytest.mark.parametrize("dim", [-1, 0])
def test_softmax_and_its_gradient(device, name, dtype, result, dim):
    x, exact = leaves(40, 6, device=device, dtype=dtype)
    y, expected = getattr(ops, name)(x.t(), dim, result), getattr(torch, name)(exact.t(), dim)
    assert y.is_contiguous()
    assert_close(y, expected.to(result or dtype))
    grad = torch.randn(40, device=device).expand(6, 40)
    y.backward(grad)
    expected.backward(grad.double())
    assert_close(x.grad, exact.grad.to(dtype))


def test_softmax_edge_cases_follow_pytorch(device):
    inf, nan = torch.inf, torch.nan
    rows = torch.tensor([[-inf, 1, 2], [-inf] * 3, [inf, 1, 2], [1, nan, 2]], device=device)
    for x in rows, rows[0, 1], rows[:0], rows[:, :0], torch._neg_view(rows):
        assert_close(ops.softmax(x), x.double().softmax(-1).float(), equal_nan=True)
        assert_close(ops.log_softmax(x), x.double().log_softmax(-1).float(), equal_nan=True)
    integers = torch.arange(3, device=device)
    assert_close(ops.softmax(integers, 0, torch.float32), integers.double().softmax(0).float())


def test_second_derivatives(device, ids):
    x = torch.randn(10, 2, device=device, dtype=torch.float64, requires_grad=True)
    for function in ops.softmax, ops.log_softmax:
        assert torch.autograd.gradgradcheck(function, x, fast_mode=True)
    grad = torch.randn(2, 4, 2, device=device, dtype=torch.float64, requires_grad=True)
    for scale in False, True:
        assert torch.autograd.gradcheck(ops.embedding_backward, (grad, ids, 10, 2, scale))


def test_forward_mode_is_refused_and_not_dropped():
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError):
        ops.softmax(torch.autograd.forward_ad.make_dual(torch.ones(3), torch.ones(3)))
    with pytest.raises(NotImplementedError):
        torch.func.jvp(ops.softmax, (torch.ones(3),), (torch.ones(3),))


def test_gradients_for_each_sample(device, ids):
    def gradients(embedding, softmax, table):
        loss = torch.func.grad(lambda table, ids: softmax(embedding(ids, table), -1)[:, 0].sum())
        return torch.vmap(loss, in_dims=(None, 0))(table, ids)

    table = torch.randn(10, 8, device=device)
    expected = gradients(F.embedding, torch.softmax, table.double())
    assert_close(gradients(ops.embedding, ops.softmax, table), expected.float())


def test_autocast_gives_pytorchs_dtypes(device, ids):
    x = torch.randn(10, 8, device=device)
    with torch.autocast(device, torch.bfloat16):
        for y in x, x.bfloat16(), x.double():
            assert ops.softmax(y).dtype == torch.softmax(y, -1).dtype
            assert ops.log_softmax(y).dtype == torch.log_softmax(y, -1).dtype
            assert ops.embedding(ids, y).dtype == F.embedding(ids, y).dtype


@pytest.mark.parametrize(
    "options",
    [{}, {"padding_idx": -1}, {"scale_grad_by_freq": True}, {"max_norm": 1.5, "norm_type": 3}],
)
def test_embedding_and_its_gradient(device, ids, options):
    table, exact = leaves(10, 8, device=device)
    found = ops.embedding(ids.int().t(), table, **options)
    if "max_norm" in options:
        # On a GPU, PyTorch leaves the absolute value out of norms other than 1 and 2.
        rescaled = exact.detach().cpu()
        F.embedding(ids.cpu(), rescaled, **options)
        exact, options = rescaled.to(device).requires_grad_(), {}
    expected = F.embedding(ids.t(), exact, **options)
    assert_close(found, expected.float())
    assert_close(table, exact.float())
    for loss in lambda y: y.sum(), lambda y: y.sin().sum():
        (grad,) = torch.autograd.grad(loss(found), table, retain_graph=True)
        assert_close(grad, torch.autograd.grad(loss(expected), exact, retain_graph=True)[0].float())


def test_max_norm_counts_as_a_change_in_place(ids, device):
    table = torch.randn(10, 8, device=device, requires_grad=True)
    loss = table.square().sum()
    ops.embedding(ids, table, max_norm=1)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_sparse_gradient(device, ids):
    grad = torch.randn(2, 4, 8, device=device)
    sparse = ops.embedding_backward(grad, ids, 10, padding_idx=7, sparse=True)
    assert (sparse.layout, sparse.shape, sparse.device) == (torch.sparse_coo, (10, 8), grad.device)
    assert not sparse.is_coalesced() and sparse._indices().tolist() == [[0, 2, 9, 2, 4]]
    assert torch.equal(sparse._values(), grad[ids != 7])
    empty = ops.embedding_backward(grad, ids * 0, 10, padding_idx=0, sparse=True)
    assert empty._nnz() == 0 and empty.shape == (10, 8)


@pytest.mark.parametrize("optimizer", ["SGD", "SparseAdam"])
def test_sparse_training_follows_pytorch(device, ids, optimizer):
    exact = torch.nn.Embedding(10, 8, 2, sparse=True, device=device, dtype=torch.float64)
    ours = ops.Embedding(10, 8, 2, sparse=True, device=device)
    ours.load_state_dict(exact.state_dict())
    for model in exact, ours:
        stepper = getattr(torch.optim, optimizer)(model.parameters(), lr=0.1)
        for step in range(3):
            stepper.zero_grad()
            model(ids.roll(step)[0]).square().sum().backward()
            stepper.step()
    assert ours.weight.grad.is_sparse
    assert_close(ours.weight, exact.weight.float())


def test_from_pretrained(device, ids):
    weights = torch.randn(10, 8, device=device)
    module = ops.Embedding.from_pretrained(weights, padding_idx=-3)
    assert type(module) is ops.Embedding and not module.weight.requires_grad
    assert torch.equal(module(ids), weights[ids]) and list(module.state_dict()) == ["weight"]


def test_meta_tensors_and_inference_mode(device, ids):
    table = torch.randn(10, 8, device=device)
    assert ops.softmax(ops.embedding(ids.to("meta"), table.to("meta"))).shape == (2, 4, 8)
    with torch.inference_mode():
        found = ops.embedding(ids, table.clone(), max_norm=1e3)
        assert_close(ops.softmax(found), table[ids].double().softmax(-1).float())


def test_errors_are_also_pytorchs(device, ids):
    x = torch.randn(10, 8, device=device)
    for error, cause, call in [
        (IndexError, "dim 2", lambda: ops.softmax(x, 2)),
        (RuntimeError, "not i64", lambda: ops.softmax(ids)),
        (TypeError, "must be a tensor", lambda: ops.softmax([1.0])),
        (RuntimeError, r"\[10, 8\], not \[8\]", lambda: ops.softmax_backward(x, x[0])),
        (RuntimeError, "i32 or i64", lambda: ops.embedding(x, x)),
        (RuntimeError, "2-D", lambda: ops.embedding(ids, x[0])),
        (AssertionError, "padding_idx 10", lambda: ops.embedding(ids, x, 10)),
        (RuntimeError, r"\[2, 4, 8\]", lambda: ops.embedding_backward(x, ids, 10)),
        (RuntimeError, r"\[2, 4, 8\]", lambda: ops.embedding_backward(x, ids, 10, sparse=True)),
        (RuntimeError, "sparse", lambda: ops.embedding_backward(x[ids], ids, 10, None, True, True)),
    ]:
        with pytest.raises(error, match=cause) as caught:
            call()
        assert isinstance(caught.value, nereid.Error)


def test_a_bad_id_is_an_index_error(device, ids):
    table = torch.randn(9, 8, device=device)
    grad = torch.ones(2, 4, 8, device=device)
    for call in lambda: ops.embedding(ids, table), lambda: ops.embedding_backward(grad, ids, 9):
        with pytest.raises(IndexError, match="id 9 .* 9 rows"):
            call()
            ops.synchronize()
        assert torch.equal(ops.embedding(ids[0], table), table[ids[0]])


def test_a_gpu_reports_a_bad_id_at_the_next_call(gpu):
    table, ids = torch.ones(9, 8, device=gpu), torch.tensor([1, 9], device=gpu)
    assert ops.embedding(ids, table).sum(1).tolist() == [8, 0]
    with pytest.raises(IndexError, match="id 9"):
        ops.softmax(table)
    assert ops.embedding_backward(table[:2], ids, 9).sum().item() == 8
    with pytest.raises(IndexError, match="id 9"):
        ops.synchronize()
    ops.synchronize()


def test_mixed_devices_are_an_error(gpu):
    x = torch.ones(3, 8, device=gpu)
    with pytest.raises(RuntimeError, match="ids is on cpu"):
        ops.embedding(torch.tensor([0]), x)
    with pytest.raises(RuntimeError, match="gradient is on cpu"):
        ops.softmax_backward(x, x.cpu())


def test_offsets_past_2_to_the_31(gpu):
    rows, width = (1 << 19) + 8, 4096
    if torch.cuda.mem_get_info()[0] < 24 << 30:
        pytest.skip("needs 24 GiB of GPU memory")
    table = torch.zeros(rows, width, device=gpu, dtype=torch.bfloat16)
    table[-1, -1] = 3
    ids = torch.arange(rows, device=gpu, dtype=torch.int32)
    found = ops.embedding(ids, table)
    assert torch.equal(found, table)
    assert torch.equal(ops.embedding_backward(found, ids, rows), table)
    assert_close(
        ops.softmax(table)[-1], table[-1].double().softmax(0).bfloat16(), atol=0, rtol=1e-2
    )


def test_a_cuda_graph_replays_a_training_step(gpu):
    table = torch.randn(1000, 8, device=gpu)
    ids = torch.randint(1000, (5000,), device=gpu)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        p = ops.softmax(ops.embedding(ids, table, max_norm=1e3))
        grad = ops.embedding_backward(p, ids, 1000)
    for _ in range(2):
        ids.random_(1000)
        graph.replay()
        exact = torch.zeros_like(table).double().index_add(0, ids, table.double()[ids].softmax(-1))
        assert_close(grad, exact.float())


def test_work_follows_the_current_stream_and_uses_pytorchs_memory(gpu):
    ids = torch.randint(1000, (1 << 16,), device=gpu)
    ops.embedding_backward(torch.ones(1 << 16, 8, device=gpu), ids, 1000)
    ops.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        grad = torch.zeros(1 << 16, 8, device=gpu)
        torch.cuda._sleep(20_000_000)
        grad += 1
        torch.cuda.reset_peak_memory_stats()
        result = ops.embedding_backward(grad, ids, 1000)
        assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
        assert result.sum().item() == grad.numel()


def test_opcheck(device, ids):
    x = torch.randn(10, 8, device=device, requires_grad=True)
    grad = torch.randn(2, 4, 8, device=device, requires_grad=True)
    pooled, targets = torch.randn(2, 8, device=device), torch.randint(8, (10,), device=device)
    bags = 1, False, 2, False, 0, None, 0, []
    library = torch.ops.nereid
    for operator, inputs in [
        (library.softmax, (x, -1, None, False)),
        (library.softmax_backward, (x, x.detach().cos().requires_grad_(), -1, None, True)),
        (library.embedding, (x, ids, 2, False, False, 0, None)),
        (library.embedding_backward, (grad, ids, 10, 2, True, 0, None)),
        (library.embedding_backward_sparse, (grad.detach(), ids, 10, 2, False, 0, None)),
        (library.embedding_renorm_, (x.detach(), ids, 1.0, 2.0, None, 0, None)),
        (library.embedding_converted, (x, ids, 2, False, False, 0, None, 0, torch.float64)),
        (library.embedding_bag, (x, ids, None, None, False, None, *bags)),
        (
            library.embedding_bag_step_,
            (x.detach(), None, None, pooled, ids, None, None, None, None, 1.0, 0.0, *bags),
        ),
        (library.cross_entropy, (x, targets, None, -100, 2, 0.1, None)),
        (library.linear_cross_entropy, (x, grad.view(8, 8).detach(), targets, -100, 0, 0.0, None)),
        (library.sample, (x.detach(), ids[0, :2], None, None, None, None, 1.0, 3, 0.9, 0.0)),
    ]:
        torch.library.opcheck(operator.default, inputs)


@pytest.mark.parametrize("options", [{"padding_idx": 2, "max_norm": 2.0}, {"sparse": True}])
def test_compile(device, ids, options):
    exact = torch.nn.Embedding(10, 8, device=device, dtype=torch.float64, **options)
    ours = ops.Embedding.from_pretrained(exact.weight.detach().float(), freeze=False, **options)

    # Inductor would spend half a minute on its C++ compiler for the CPU.
    backend = "inductor" if device == "cuda" else "aot_eager"

    @torch.compile(fullgraph="sparse" not in options, backend=backend, dynamic=True)
    def model(ids):
        return ops.log_softmax(ops.softmax(ours(ids)))

    torch.compiler.reset()
    for batch in ids, ids.repeat(2, 3):
        result, expected = model(batch), exact(batch).softmax(-1).log_softmax(-1)
        assert_close(result, expected.float())
        result[..., 0].sum().backward()
        expected[..., 0].sum().backward()
        assert_close(ours.weight.grad.to_dense(), exact.weight.grad.to_dense().float())
    assert_close(ours.weight, exact.weight.float())


@pytest.mark.parametrize("model, gain", [("language_model", 1), ("recommender", 0.1)])
def test_the_examples_follow_pytorchs_loss(device, model, gain):
    script = Path(__file__).parents[2] / "examples" / f"train_{model}.py"
    command = [sys.executable, script, "--device", device, "--steps", "30"]
    lines = subprocess.check_output(command, text=True, timeout=300).splitlines()
    first, last = (float(line.split()[1]) for line in (lines[1], lines[-2]))
    assert last < first - gain


def test_options_of_the_wrong_type_are_named():
    table, ids = torch.ones(3, 2, requires_grad=True), torch.tensor([1, 1])
    with pytest.raises(nereid.ArgumentError, match="dim must be an integer, not NoneType"):
        ops.softmax(table, None)
    with pytest.raises(nereid.ArgumentError, match="padding_idx must be an integer, not float"):
        ops.embedding(ids, table, 1.0)
    with pytest.raises(nereid.ArgumentError, match="max_norm and norm_type must be numbers"):
        ops.embedding(ids, table, max_norm="a")
    with pytest.raises(nereid.ArgumentError, match="num_weights can't be 3.0"):
        ops.embedding_backward(table[:2], ids, 3.0)
    ops.embedding(ids, table, scale_grad_by_freq=1).sum().backward()
    assert table.grad[:, 0].tolist() == [0, 1, 0]


def test_symbolic_tracing_records_the_lookup():
    module, ids = ops.Embedding(5, 3), torch.tensor([4, 0])
    assert torch.equal(torch.fx.symbolic_trace(module)(ids), module.weight[ids])
    traced = torch.fx.symbolic_trace(lambda x: ops.log_softmax(x, 0))
    assert_close(traced(module.weight), module.weight.log_softmax(0))


class Doubling(torch.overrides.TorchFunctionMode):
    """Doubles the result of one function."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def __torch_function__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        return 2 * result if func is self.function else result


@pytest.mark.parametrize("is_compiled", [False, True])
def test_modes_see_the_modules_lookup_as_pytorchs(device, ids, is_compiled):
    table = ops.Embedding(10, 4, padding_idx=0, device=device)
    run = torch.compile(table, fullgraph=True, backend="aot_eager") if is_compiled else table
    with torch.device(device), Doubling(F.embedding), Doubling(F.embedding):
        result = run(ids)
        assert torch._C._len_torch_function_stack() == 3
    assert torch.equal(result, 4 * table.weight[ids])
    with torch.profiler.profile() as profile, Doubling(F.embedding):
        table(ids)
    assert {"aten::embedding", "NereidEmbedding"} & {e.name for e in profile.events()} == {
        "NereidEmbedding"
    }


@pytest.mark.parametrize("is_compiled", [False, True])
def test_modes_see_each_function(device, ids, is_compiled):
    x = torch.randn(2, 4, 3, device=device)
    for function, inputs in [
        (ops.softmax, [x]),
        (ops.log_softmax, [x, 0]),
        (ops.softmax_backward, [x, x]),
        (ops.log_softmax_backward, [x, x]),
        (ops.embedding, [ids, torch.randn(10, 3, device=device)]),
        (ops.embedding_backward, [x, ids, 10]),
    ]:
        run = torch.compile(function, fullgraph=True, backend="eager") if is_compiled else function
        with Doubling(function):
            result = run(*inputs)
        assert torch.equal(result, 2 * function(*inputs))


def test_saved_models_name_only_what_stays():
    """Pickles hold the first, and exported programs the second. Neither may ever change."""
    modules = [ops.Embedding(2, 2), ops.EmbeddingBag(2, 2), ops.EmbeddingBags([(2, 2)])]
    assert b"nereid.torch._" not in pickle.dumps([modules, ops.softmax, ops.sample])
    shard = "SymInt first_row, SymInt? total_rows"
    gradient = (
        "(Tensor grad, Tensor ids, SymInt num_weights, SymInt? padding_idx, "
        f"bool scale_grad_by_freq, {shard})"
    )
    batch = "Tensor ids, Tensor? offsets, Tensor? per_sample_weights"
    bags = (
        "int pooling, bool include_last_offset, SymInt? padding_idx, bool scale_grad_by_freq, "
        f"{shard}, int bits, int[] shapes"
    )
    labels = "SymInt ignore_index, int reduction, float label_smoothing"
    pair = "-> (Tensor, Tensor)"
    schemas = [
        "embedding_converted(Tensor weight, Tensor ids, SymInt? padding_idx, "
        f"bool scale_grad_by_freq, bool sparse, {shard}, int bits, ScalarType? dtype) -> Tensor",
        f"embedding_bag(Tensor weight, {batch}, bool sparse, ScalarType? dtype, {bags}) {pair}",
        f"embedding_bag_backward(Tensor grad, {batch}, Tensor choices, SymInt[] size, "
        f"ScalarType dtype, {bags}) -> Tensor",
        f"embedding_bag_backward_sparse(Tensor grad, {batch}, Tensor choices, SymInt num_weights, "
        f"{bags}) {pair}",
        f"embedding_bag_weights_backward(Tensor weight, Tensor grad, {batch}, {bags}) -> Tensor",
        "embedding_bag_step_(Tensor(a!) weight, Tensor(b!)? state, Tensor? seed, Tensor grad, "
        f"{batch}, Tensor? choices, Tensor? rate, float lr, float eps, {bags}) -> ()",
        "embedding_bag_learning(Tensor anchor, Tensor? state, Tensor? seed, Tensor weight, "
        f"{batch}, Tensor? rate, float lr, float eps, ScalarType? dtype, {bags}) {pair}",
        "cross_entropy(Tensor input, Tensor target, Tensor? weight, "
        f"{labels}, ScalarType? dtype) {pair}",
        "cross_entropy_backward(Tensor grad, Tensor input, Tensor target, Tensor? weight, "
        f"Tensor saved, {labels}) -> Tensor",
        "linear_cross_entropy(Tensor hidden, Tensor weight, Tensor target, "
        f"{labels}, ScalarType? dtype) {pair}",
        "linear_cross_entropy_backward(Tensor grad, Tensor hidden, Tensor weight, Tensor target, "
        f"Tensor saved, bool of_hidden, bool of_weight, {labels}) {pair}",
        "sample(Tensor logits, Tensor random, Tensor? temperatures, Tensor? top_ks, "
        "Tensor? top_ps, Tensor? min_ps, float temperature, SymInt top_k, float top_p, "
        "float min_p) -> Tensor",
        "softmax(Tensor input, int dim, ScalarType? dtype, bool log) -> Tensor",
        "softmax_backward(Tensor p, Tensor dp, int dim, ScalarType? dtype, bool log) -> Tensor",
        "embedding(Tensor weight, Tensor ids, SymInt? padding_idx, bool scale_grad_by_freq, "
        f"bool sparse, {shard}) -> Tensor",
        "embedding_renorm_(Tensor(a!) weight, Tensor ids, float max_norm, float norm_type, "
        f"SymInt? padding_idx, {shard}) -> ()",
        f"embedding_backward{gradient} -> Tensor",
        f"embedding_backward_sparse{gradient} -> (Tensor, Tensor)",
    ]
    # No exported program holds a `nereid::launch`.
    defined = [each for each in torch._C._jit_get_all_schemas() if each.name != "nereid::launch"]
    ours = {str(each) for each in defined if each.name.startswith("nereid::")}
    assert ours == {f"nereid::{schema}" for schema in schemas}


def test_gradients_without_memory_of_their_own():
    x = torch.randn(4, 8, requires_grad=True)
    # The gradient of `sgn` is a tensor of zeros that has an offset, and no storage.
    torch.sgn(torch.cat([torch.ones(20_000, 8), ops.softmax(x)])).sum().backward()
    assert not x.grad.any()
    jacobian = torch.autograd.functional.jacobian
    assert_close(jacobian(ops.softmax, x, vectorize=True), jacobian(lambda x: x.softmax(-1), x))
    freed = torch.ones(4, 8)[1:]
    freed.untyped_storage().resize_(0)
    with pytest.raises(nereid.Error, match="no memory|storage of size 0"):
        ops.softmax(freed)


def test_a_sparse_lookup_has_second_derivatives():
    def penalty_gradient(embedding):
        table = torch.linspace(-1, 1, 10).view(5, 2).requires_grad_()
        loss = embedding(torch.tensor([1, 3, 1]), table, sparse=True).pow(3).sum()
        (slope,) = torch.autograd.grad(loss, table, create_graph=True)
        return torch.autograd.grad(slope.to_dense().pow(2).sum(), table)[0].to_dense()

    assert_close(penalty_gradient(ops.embedding), penalty_gradient(F.embedding))
