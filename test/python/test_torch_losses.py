"""The two losses, against PyTorch in float64."""

import nereid
import pytest

torch = pytest.importorskip("torch")
ops = pytest.importorskip("nereid.torch")
pytestmark = pytest.mark.usefixtures("seeded")
F = torch.nn.functional

REDUCTIONS = ["none", "sum", "mean"]
TOLERANCES = {torch.float64: 1e-11, torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 1e-2}


def check(found, expected):
    """Errors count against the largest finite element."""
    tolerance, expected = TOLERANCES[found.dtype], expected.detach().cpu()
    scale = expected.nan_to_num(0, 0, 0).abs().max().item() if expected.numel() else 0
    torch.testing.assert_close(
        found.detach().cpu().double(),
        expected,
        rtol=tolerance,
        atol=tolerance * scale,
        equal_nan=True,
    )


def draw_targets(rows, classes, device):
    target = torch.randint(classes, (rows,), device=device)
    target[:3] = torch.tensor([0, -100, classes - 1])[:rows]
    return target


def compare(ours, theirs, inputs, target, **options):
    """The losses, and the gradients of a random incoming one, twice."""
    leaves = [tensor.detach().requires_grad_() for tensor in inputs]
    exact = [tensor.detach().cpu().double().requires_grad_() for tensor in inputs]
    found = ours(*leaves, target, **options)
    if options.get("weight") is not None:
        options["weight"] = options["weight"].cpu().double()
    expected = theirs(*exact, target.cpu().long(), **options)
    assert found.dtype == inputs[0].dtype
    check(found, expected)
    for _ in range(2):
        grad = (torch.rand(found.shape) + 0.5).to(found.dtype)
        grads = torch.autograd.grad(found, leaves, grad.to(found.device), retain_graph=True)
        wanted = torch.autograd.grad(expected, exact, grad.double(), retain_graph=True)
        for pair in zip(grads, wanted, strict=True):
            check(*pair)
    assert all(
        torch.equal(a.detach().cpu().double(), b) for a, b in zip(leaves, exact, strict=True)
    )


def check_logits(logits, target, **options):
    compare(ops.cross_entropy, F.cross_entropy, [logits], target, **options)


def projected(hidden, weight, target, **options):
    return F.cross_entropy(hidden @ weight.T, target, **options)


def check_projection(hidden, weight, target, **options):
    compare(ops.linear_cross_entropy, projected, [hidden, weight], target, **options)


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize(
    "dtype, rows, classes",
    [
        (torch.float32, 700, 10),
        (torch.float32, 5, 1),
        (torch.float64, 9, 301),
        (torch.float16, 7, 4096),
        (torch.bfloat16, 11, 8193),
        (torch.bfloat16, 4, 140001),
    ],
)
def test_cross_entropy(device, reduction, dtype, rows, classes):
    logits = (3 * torch.randn(rows, classes, device=device)).to(dtype)
    check_logits(logits, draw_targets(rows, classes, device), reduction=reduction)


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("weighted, smoothing", [(True, 0), (False, 0.1), (True, 0.3), (True, 1.0)])
def test_weights_and_smoothing(device, reduction, weighted, smoothing):
    logits, target = torch.randn(9, 4099, device=device), draw_targets(9, 4099, device).int()
    target[1] = 7
    weight = torch.rand(2 * 4099, device=device)[::2] if weighted else None
    options = {"weight": weight, "label_smoothing": smoothing, "ignore_index": 7}
    check_logits(logits + 1e4, target, reduction=reduction, **options)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, :1001],
        lambda x: x[:, 3:1004],
        lambda x: x[:, ::2],
        lambda x: x.t()[:7],
        lambda x: x[:1].expand(5, -1),
    ],
)
def test_strided_logits(device, view):
    logits = view(torch.randn(12, 1040, device=device).bfloat16())
    check_logits(logits, draw_targets(*logits.shape, device), reduction="none")


def test_logits_of_minus_infinity(device):
    logits = torch.randn(5, 9000, device=device)
    logits[:, 100:8500] = -torch.inf
    logits[3, 8500:] = torch.finfo(torch.float32).min
    target = torch.tensor([0, -100, 8999, 5, 200], device=device)
    check_logits(logits, target, reduction="none")
    check_logits(logits, target, reduction="none", label_smoothing=0.1)
    logits[0], logits[2, 7], logits[3, 7] = -torch.inf, torch.inf, torch.nan
    assert ops.cross_entropy(logits, target, reduction="none").isnan().tolist() == [1, 0, 1, 1, 0]


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("rows", [0, 4])
def test_no_row_counts(device, reduction, rows):
    target = torch.full((rows,), -100, device=device)
    check_logits(torch.randn(rows, 10, device=device), target, reduction=reduction)
    hidden, weight = torch.randn(rows, 16, device=device), torch.randn(100, 16, device=device)
    check_projection(hidden, weight, target, reduction=reduction)


def test_other_ranks(device):
    check_logits(torch.randn(10, device=device), torch.tensor(3, device=device), reduction="none")
    target = torch.randint(10, (2, 3, 4), device=device)
    check_logits(torch.randn(2, 10, 3, 4, device=device), target, reduction="none")
    hidden, weight = torch.randn(2, 3, 4, 16, device=device), torch.randn(10, 16, device=device)
    expected = F.cross_entropy(
        (hidden @ weight.T).movedim(-1, 1).double(), target, reduction="none"
    )
    check(ops.linear_cross_entropy(hidden, weight, target, reduction="none"), expected)


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_second_derivative(device, reduction):
    logits = torch.randn(4, 5, device=device, dtype=torch.float64, requires_grad=True)
    target, weight = draw_targets(4, 5, device), torch.rand(5, device=device, dtype=torch.float64)
    assert torch.autograd.gradgradcheck(
        lambda x: ops.cross_entropy(x, target, weight, reduction=reduction, label_smoothing=0.2),
        logits,
    )


@pytest.mark.parametrize(
    "dtype, rows, classes, width, options",
    [
        (torch.float32, 70, 1100, 48, {"reduction": "none", "label_smoothing": 0.1}),
        (torch.float32, 1, 3, 5, {}),
        (torch.float64, 33, 301, 20, {"reduction": "sum", "ignore_index": 0}),
        (torch.bfloat16, 130, 2051, 64, {}),
        (torch.bfloat16, 40, 700, 200, {"reduction": "none"}),
        (torch.float16, 300, 1000, 32, {"label_smoothing": 0.2}),
    ],
)
def test_linear_cross_entropy(device, dtype, rows, classes, width, options):
    hidden, weight = (
        torch.randn(n, width, device=device).mul(1.5 * width**-0.25).to(dtype)
        for n in (rows, classes)
    )
    target = draw_targets(rows, classes, device)
    check_projection(hidden, weight, target.clamp(min=options.get("ignore_index", -100)), **options)


@pytest.mark.parametrize("reduction, kept", [("mean", 0.3), ("none", 1.0), ("sum", 0.0)])
def test_a_projection_leaves_out_ignored_rows(device, reduction, kept):
    hidden, weight = (torch.randn(n, 16, device=device).bfloat16() for n in (300, 1300))
    target = torch.randint(1300, (300,), device=device)
    target[torch.rand(300) >= kept] = -100
    check_projection(hidden, weight, target, reduction=reduction)


def test_a_strided_projection_with_one_gradient(device):
    hidden, weight = (
        torch.randn(20, 40, device=device)[:, 3:35],
        torch.randn(32, 300, device=device).t(),
    )
    target = draw_targets(20, 300, device)
    check_projection(hidden, weight, target)
    for wanted in range(2):
        ours, exact = [hidden.clone(), weight.clone()], [hidden.double(), weight.double()]
        for function, inputs in (ops.linear_cross_entropy, ours), (projected, exact):
            inputs[wanted].requires_grad_()
            function(*inputs, target).backward()
        assert ours[1 - wanted].grad is None
        check(ours[wanted].grad, exact[wanted].grad)


@pytest.mark.parametrize(
    "dtype, rows, classes, width",
    [
        (torch.bfloat16, 4100, 50257, 768),
        (torch.float16, 4096, 8000, 2048),
        (torch.float32, 2048, 9000, 256),
    ],
)
def test_the_projection_takes_a_quarter_of_the_memory(gpu, dtype, rows, classes, width):
    inputs = [
        torch.randn(n, width, device=gpu).mul(width**-0.25).to(dtype).requires_grad_()
        for n in (rows, classes)
    ]
    target = draw_targets(rows, classes, gpu)
    target[rows // 2 :: 2] = -100
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    grads = torch.autograd.grad(ops.linear_cross_entropy(*inputs, target) * 64, inputs)
    taken = torch.cuda.max_memory_allocated() - before - sum(grad.nbytes for grad in grads)
    assert taken <= rows * classes * dtype.itemsize / 4
    exact = [tensor.detach().double().requires_grad_() for tensor in inputs]
    for pair in zip(grads, torch.autograd.grad(projected(*exact, target) * 64, exact), strict=True):
        check(*pair)


@pytest.mark.parametrize("bad", [10, -1])
def test_a_target_outside_the_classes(device, bad):
    logits, target = torch.randn(3, 10, device=device), torch.tensor([1, bad, 2], device=device)
    for call in (
        lambda: ops.cross_entropy(logits, target),
        lambda: ops.linear_cross_entropy(logits, torch.randn(10, 10, device=device), target),
    ):
        with pytest.raises(IndexError, match=f"target {bad} is outside the 10 classes"):
            call()
            ops.synchronize()


def test_errors():
    logits, target = torch.ones(3, 4), torch.zeros(3, dtype=torch.int64)
    for cause, inputs, options in [
        ("class indices", (logits, logits), {}),
        ("must have the shape", (logits, target[:2]), {}),
        ("must be f16", (logits.long(), target), {}),
        ("must have the shape", (logits, target, torch.ones(3)), {}),
        ("can't require", (logits, target, torch.ones(4, requires_grad=True)), {}),
        ("reduction must be", (logits, target), {"reduction": "max"}),
        ("label_smoothing must be", (logits, target), {"label_smoothing": 1.5}),
        ("label_smoothing must be", (logits, target), {"label_smoothing": "0"}),
    ]:
        with pytest.raises(nereid.Error, match=cause):
            ops.cross_entropy(*inputs, **options)
    for cause, weight in ("must be f32", logits.half()), ("shape", logits.t()), ("2-D", logits[0]):
        with pytest.raises(nereid.Error, match=cause):
            ops.linear_cross_entropy(logits, weight, target)


def test_a_large_loss_scale_overflows_no_padding(device):
    hidden = torch.full((1, 1), -1.0, device=device, requires_grad=True)
    weight, target = torch.tensor([[1.0]] + [[9.0]] * 14, device=device), torch.tensor([0])
    with torch.autocast(device, torch.float16):
        loss = ops.linear_cross_entropy(hidden, weight, target.to(device), reduction="none")
    (expected,) = torch.autograd.grad(projected(hidden, weight, target.to(device)), hidden)
    (loss.sum() * 2**17).backward()
    torch.testing.assert_close(hidden.grad, expected * 2**17, rtol=1e-2, atol=0)


def test_targets_of_a_byte_and_without_weight(device):
    logits, target = torch.randn(2, 3, device=device), torch.ones(2, device=device).byte()
    check(ops.cross_entropy(logits, target), F.cross_entropy(logits.double(), target.long()))
    weight = torch.tensor([1.0, 0.0, 1.0], device=device)
    assert ops.cross_entropy(logits, target, weight, label_smoothing=0.1).isnan()


def test_autocast_gives_f32(device):
    hidden, weight = torch.randn(6, 32, device=device) / 4, torch.randn(70, 32, device=device)
    target = draw_targets(6, 70, device)
    with torch.autocast(device, torch.bfloat16):
        logits = hidden @ weight.T
        losses = ops.cross_entropy(logits, target), ops.linear_cross_entropy(hidden, weight, target)
    assert [loss.dtype for loss in losses] == [torch.float32] * 2
    check(losses[0], F.cross_entropy(logits.double(), target))
    check(losses[1], projected(hidden.bfloat16().double(), weight.bfloat16().double(), target))


def test_compiled_and_transformed(device, backend, fresh_compiler):
    def loss(hidden, weight, target):
        plain = ops.cross_entropy(hidden @ weight.T, target, label_smoothing=0.1)
        return (
            plain
            + ops.linear_cross_entropy(hidden, weight, target, reduction="none").square().sum()
        )

    compiled = torch.compile(loss, backend=backend, fullgraph=True, dynamic=True)
    for rows in 5, 9:
        inputs = [torch.randn(n, 16, device=device, requires_grad=True) for n in (rows, 100)]
        target = draw_targets(rows, 100, device)
        expected = torch.autograd.grad(loss(*inputs, target), inputs)
        for found in (
            torch.autograd.grad(compiled(*inputs, target), inputs),
            torch.func.grad(loss, (0, 1))(*inputs, target),
        ):
            torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-3)
