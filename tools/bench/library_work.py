"""Calls of other people's libraries, at the shapes of real models.

A case makes its inputs, calls an operator, runs its backward pass if it trains, and returns the
results. Each imports its library, so that a missing one fails its own cases alone.
"""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import torch
from timing import DEVICE
from torch import Tensor
from torch.nn.functional import logsigmoid, normalize

Results = Sequence[Tensor]
CASES: dict[str, Callable[[], Results]] = {}
BF16, F32, I32, FP8 = torch.bfloat16, torch.float32, torch.int32, torch.float8_e4m3fn


def case(name: str, **variants: tuple[Any, ...]) -> Callable[[Callable[..., Results]], None]:
    return lambda work: CASES.update(
        {f"{name}/{k}": partial(work, *v) for k, v in variants.items()}
    )


def find(path: str) -> Any:
    module, name = path.split(":")
    return getattr(import_module(module), name)


def normal(*shape: int, dtype: torch.dtype = BF16) -> Tensor:
    return torch.randn(shape, dtype=dtype, device=DEVICE)


def empty(*shape: int, dtype: torch.dtype = BF16) -> Tensor:
    return torch.zeros(shape, dtype=dtype, device=DEVICE)


def integers(values: Any, dtype: torch.dtype = I32) -> Tensor:
    return torch.as_tensor(values).to(DEVICE, dtype)


def call(operator: Callable[..., Any], *inputs: Tensor, trains: bool = True) -> Results:
    """The operator's results, and then the gradients of its inputs."""
    leaves = [each.detach().requires_grad_(trains) for each in inputs]
    results = operator(*leaves)
    results = [r for r in (results if isinstance(results, tuple) else [results]) if r is not None]
    if not trains:
        return results
    kept = [result.clone() for result in results]  # A backward pass may work in place.
    given = [torch.randn_like(result) for result in results]
    return [*kept, *torch.autograd.grad(results, leaves, given)]


# Liger-Kernel


def liger(name: str, *options: Any) -> Callable[..., Any]:
    function = find(f"liger_kernel.ops.{name}Function")
    return lambda *inputs: function.apply(*inputs, *options)


@case("liger/cross_entropy", llama2=(32000,), llama3=(128256,), qwen2=(152064,))
def _(classes: int) -> Results:
    labels = torch.randint(classes, (2048,), device=DEVICE)
    loss = liger("cross_entropy:LigerCrossEntropy", labels, None)
    return call(loss, normal(2048, classes))


@case("liger/rms_norm", llama=(8192, 4096), qwen=(8192, 3584), heads=(65536, 128), decode=(8, 4096))
def _(rows: int, width: int) -> Results:
    norm = liger("rms_norm:LigerRMSNorm", 1e-6)
    return call(norm, normal(rows, width), normal(width), trains=rows > 64)


@case("liger/add_rms_norm", train=(8192, 4096), decode=(16, 5120))
def _(rows: int, width: int) -> Results:
    norm = liger("fused_add_rms_norm:LigerFusedAddRMSNorm", 1e-6)
    return call(norm, normal(rows, width), normal(rows, width), normal(width), trains=rows > 64)


@case("liger/layer_norm", vit=(16384, 1024), falcon=(4096, 8192))
def _(rows: int, width: int) -> Results:
    norm = liger("layer_norm:LigerLayerNorm", 1e-5)
    return call(norm, normal(rows, width), normal(width), normal(width))


@case("liger/group_norm", unet=(320, 4096))
def _(channels: int, pixels: int) -> Results:
    norm = liger("group_norm:LigerGroupNorm", channels, 32, 1e-5)
    return call(norm, normal(8, channels, pixels), normal(channels), normal(channels))


@case("liger/swiglu", llama3=(4096, 14336), small=(8192, 2816), decode=(8, 14336))
def _(rows: int, width: int) -> Results:
    gate = liger("swiglu:LigerSiLUMul")
    return call(gate, normal(rows, width), normal(rows, width), trains=rows > 64)


@case("liger/geglu", gemma=(4096, 16384))
def _(rows: int, width: int) -> Results:
    return call(liger("geglu:LigerGELUMul"), normal(rows, width), normal(rows, width))


@case("liger/rope", train=(2, 4096), one=(1, 1), some=(16, 1), many=(64, 1))
def _(batch: int, tokens: int) -> Results:
    q, k = (normal(batch, tokens, heads, 128).transpose(1, 2) for heads in (32, 8))
    rope = liger("rope:LigerRope", normal(1, tokens, 128), normal(1, tokens, 128))
    return call(rope, q, k, trains=tokens > 1)


@case("liger/divergence", kl=("kl_div:LigerKLDivLoss",), js=("jsd:LigerJSD",))
def _(name: str) -> Results:
    ours, theirs = (normal(1024, 128256, dtype=F32).log_softmax(1) for _ in range(2))
    return call(liger(name, theirs.exp() if "kl" in name else theirs), ours)


@case("liger/softmax", scores=(32768, 2048))
def _(rows: int, width: int) -> Results:
    return call(liger("softmax:LigerSoftmax"), normal(rows, width))


@case("liger/linear_cross_entropy", llama3=(4096, 2048, 128256))
def _(rows: int, width: int, classes: int) -> Results:
    labels = torch.randint(classes, (rows,), device=DEVICE)
    loss = liger("fused_linear_cross_entropy:LigerFusedLinearCrossEntropy", labels)
    return call(loss, normal(rows, width), normal(classes, width) / 32)


@case("liger/poly_norm", train=(8192, 2048))
def _(rows: int, width: int) -> Results:
    return call(liger("poly_norm:LigerPolyNorm"), normal(rows, width), normal(3), normal())


@case("liger/multimodal_rope", qwen2=(2, 2048))
def _(batch: int, tokens: int) -> Results:
    q, k = (normal(batch, tokens, heads, 128).transpose(1, 2) for heads in (28, 4))
    angles = (normal(3, batch, tokens, 128) for _ in range(2))
    return call(liger("qwen2vl_mrope:LigerQwen2VLMRope", *angles, [16, 24, 24]), q, k)


# flash-linear-attention


def heads_of(batch: int, tokens: int, heads: int, width: int) -> list[Tensor]:
    q, k, v = (normal(batch, tokens, heads, width) for _ in range(3))
    return [normalize(q, dim=-1), normalize(k, dim=-1), v]


def decays(*shape: int) -> Tensor:
    return logsigmoid(normal(*shape, dtype=F32)) / 16


@case("fla/gated_delta_rule", train=(2, 4096, 16, 128), prefill=(1, 1024, 32, 128))
def _(*shape: int) -> Results:
    rule = partial(find("fla.ops:chunk_gated_delta_rule"), use_qk_l2norm_in_kernel=True)
    gates = decays(*shape[:3]), normal(*shape[:3]).sigmoid()
    return call(rule, *heads_of(*shape), *gates, trains=shape[0] > 1)


@case("fla/gla", train=(2, 4096, 8, 128))
def _(*shape: int) -> Results:
    return call(find("fla.ops:chunk_gla"), *heads_of(*shape), decays(*shape))


@case("fla/retention", train=(4, 2048, 16, 64))
def _(*shape: int) -> Results:
    return call(find("fla.ops:chunk_retention"), *heads_of(*shape))


@case(
    "fla/recurrent_delta_rule", one=(1, 1, 32, 128), many=(64, 1, 32, 128), short=(4, 64, 32, 128)
)
def _(batch: int, tokens: int, heads: int, width: int) -> Results:
    return find("fla.ops:fused_recurrent_gated_delta_rule")(
        *heads_of(batch, tokens, heads, width),
        g=decays(batch, tokens, heads),
        beta=normal(batch, tokens, heads).sigmoid(),
        initial_state=normal(batch, heads, width, width, dtype=F32),
        output_final_state=True,
        use_qk_l2norm_in_kernel=True,
    )


@case("fla/recurrent_gla", train=(4, 512, 8, 128))
def _(*shape: int) -> Results:
    return call(find("fla.ops:fused_recurrent_gla"), *heads_of(*shape), decays(*shape))


@case("fla/recurrent_hgrn", train=(8, 1024, 2048))
def _(*shape: int) -> Results:
    return call(find("fla.ops.hgrn:fused_recurrent_hgrn"), normal(*shape), decays(*shape))


@case("fla/cumsum", local=("local", 64), whole=("global",))
def _(kind: str, *chunk: int) -> Results:
    return [find(f"fla.ops.utils.cumsum:chunk_{kind}_cumsum")(normal(4, 4096, 16, 128), *chunk)]


@case("fla/convolution", train=(4, 2048, 2048))
def _(batch: int, tokens: int, width: int) -> Results:
    convolve = partial(find("fla.modules.causal_conv1d:causal_conv1d"), activation="silu")
    return call(convolve, normal(batch, tokens, width), normal(width, 4), normal(width))


@case("fla/convolution_step", decode=(32, 4096))
def _(batch: int, width: int) -> Results:
    step = find("fla.modules.causal_conv1d.ops:causal_conv1d_update")
    x, cache = normal(batch, width), normal(batch, width, 4)
    return step(x, cache, weight=normal(width, 4), activation="silu")


@case("fla/rotary", train=(4, 2048), one=(1, 1), many=(64, 1))
def _(batch: int, tokens: int) -> Results:
    rotate = partial(
        find("fla.modules.rotary:rotary_embedding"), cos=normal(4096, 64), sin=normal(4096, 64)
    )
    return call(rotate, normal(batch, tokens, 32, 128), trains=tokens > 1)


@case("fla/norm", rms=("RMSNorm", 8192, 2048), gated=("FusedRMSNormGated", 131072, 128))
def _(name: str, rows: int, width: int) -> Results:
    norm = find(f"fla.modules:{name}")(width).to(DEVICE, BF16)
    return call(norm, *(normal(rows, width) for _ in range(2 if "Gated" in name else 1)))


@case("fla/swiglu", train=(8192, 5632))
def _(rows: int, width: int) -> Results:
    return call(find("fla.modules.activations:swiglu"), normal(rows, width), normal(rows, width))


@case("fla/cross_entropy", train=(4096, 32000))
def _(rows: int, classes: int) -> Results:
    labels = torch.randint(classes, (rows,), device=DEVICE)
    loss = find("fla.modules:FusedCrossEntropyLoss")()
    return call(lambda logits: loss(logits, labels), normal(rows, classes))


# mamba


@case("mamba/scan", train=(2, 4096, 32, 64, 128))
def _(batch: int, tokens: int, heads: int, width: int, state: int) -> Results:
    scan = find("mamba_ssm.ops.triton.ssd_combined:mamba_chunk_scan_combined")
    x, steps = normal(batch, tokens, heads, width), normal(batch, tokens, heads) - 4
    into, out_of = (normal(batch, tokens, 1, state) for _ in range(2))
    rates, skip = -normal(heads, dtype=F32).exp(), normal(heads, dtype=F32)
    return call(
        lambda *inputs: scan(*inputs[:-1], 256, D=inputs[-1], dt_softplus=True),
        *(x, steps, rates, into, out_of, skip),
    )


@case("mamba/step", one=(1,), many=(64,))
def _(batch: int, heads: int = 64, width: int = 64, size: int = 128) -> Results:
    step = find("mamba_ssm.ops.triton.selective_state_update:selective_state_update")
    state, x = normal(batch, heads, width, size), normal(batch, heads, width)
    steps = normal(batch, heads, 1).expand(-1, -1, width)
    rates = (-normal(heads, 1, 1, dtype=F32).exp()).expand(-1, width, size)
    skip, bias = (normal(heads, 1).expand(-1, width) for _ in range(2))
    into, out_of = (normal(batch, 1, size) for _ in range(2))
    return [step(state, x, steps, rates, into, out_of, skip, dt_bias=bias, dt_softplus=True), state]


@case("mamba/add_norm", train=(8192, 2560))
def _(rows: int, width: int) -> Results:
    norm = find("mamba_ssm.ops.triton.layer_norm:rms_norm_fn")
    return call(
        lambda x, weight, rest: norm(x, weight, None, rest, prenorm=True, residual_in_fp32=True),
        *(normal(rows, width), normal(width), normal(rows, width, dtype=F32)),
    )


@case("mamba/gated_norm", train=(8192, 4096), decode=(16, 4096))
def _(rows: int, width: int) -> Results:
    norm = find("mamba_ssm.ops.triton.layernorm_gated:rmsnorm_fn")
    return call(
        lambda x, weight, gate: norm(x, weight, None, gate, norm_before_gate=False),
        *(normal(rows, width), normal(width), normal(rows, width)),
        trains=rows > 64,
    )


# vLLM. Heads are Llama 3's, and pages hold 16 tokens.

HEADS, SHARED_HEADS, WIDTH, PAGE = 32, 8, 128, 16
SCALE = WIDTH**-0.5


def attention_op(name: str) -> Any:
    return find(f"vllm.v1.attention.ops.{name}")


def page_table(batch: int, tokens: int) -> Tensor:
    return integers(torch.randperm(batch * tokens // PAGE)).view(batch, -1)


@case(
    "vllm/attention",
    prefill=(2, 2048, 2048),
    chunked=(4, 512, 4096),
    decode=(64, 1, 2048),
    long=(4, 1, 16384),
)
def _(batch: int, new: int, tokens: int) -> Results:
    q, out = normal(batch * new, HEADS, WIDTH), empty(batch * new, HEADS, WIDTH)
    k, v = normal(batch * tokens // PAGE, 2, PAGE, SHARED_HEADS, WIDTH).unbind(1)
    starts, lengths = integers(range(0, batch * new + 1, new)), integers([tokens] * batch)
    parts = [empty(16, HEADS, 16, *more, dtype=F32) for more in ([WIDTH], [], [])]
    attention_op("triton_unified_attention:unified_attention")(
        *(q, k, v, out, starts, new, lengths, tokens, SCALE, True, (-1, -1)),
        *(page_table(batch, tokens), 0, None, None, None, 16, 16, *parts),
    )
    return [out]


@case("vllm/decode", grouped=(32, 8, 128, 128), plain=(8, 32, 128, 128), latent=(32, 1, 576, 512))
def _(batch: int, shared: int, width: int, value_width: int, tokens: int = 4096) -> Results:
    k = normal(batch * tokens // PAGE, PAGE, shared, width)
    v = k[..., :value_width] if shared == 1 else torch.randn_like(k)
    out, logs = empty(batch, HEADS, value_width), empty(batch, HEADS)
    attention_op("triton_decode_attention:decode_attention_fwd")(
        *(normal(batch, HEADS, width), k, v, out, logs, page_table(batch, tokens)),
        *(integers([tokens] * batch), empty(batch, HEADS, 8, value_width + 1, dtype=F32)),
        *(8, SCALE, PAGE),
        is_mla=shared == 1,
    )
    return [out, logs]


@case("vllm/prefix", chunked=(4, 512, 4096))
def _(batch: int, new: int, tokens: int) -> Results:
    q, k, v = (normal(batch * new, heads, WIDTH) for heads in (HEADS, SHARED_HEADS, SHARED_HEADS))
    pages, out, one = batch * tokens // PAGE, torch.zeros_like(q), integers(1, F32)
    attention_op("prefix_prefill:context_attention_fwd")(
        *(q, k, v, out, "auto", normal(pages, SHARED_HEADS, WIDTH // 8, PAGE, 8)),
        *(normal(pages, SHARED_HEADS, WIDTH, PAGE), page_table(batch, tokens)),
        *(integers(range(0, batch * new + 1, new)), integers([tokens] * batch), tokens, new),
        *(one, one),
    )
    return [out]


@case("vllm/encoder", causal=(4, 2048, 128, True), vision=(16, 1024, 80, False))
def _(batch: int, tokens: int, width: int, is_causal: bool) -> Results:
    q, k, v = (normal(batch * tokens, 16, width) for _ in range(3))
    out, starts = torch.zeros_like(q), integers(range(0, batch * tokens, tokens))
    attention_op("triton_prefill_attention:context_attention_fwd")(
        q, k, v, out, starts, integers([tokens] * batch), tokens, is_causal
    )
    return [out]


@case("vllm/cache", prefill=(8192,), decode=(32,))
def _(tokens: int) -> Results:
    k, v = (normal(tokens, SHARED_HEADS, WIDTH) for _ in range(2))
    caches, one = empty(1024, 2, PAGE, SHARED_HEADS, WIDTH), integers(1, F32)
    slots = integers(torch.randperm(1024 * PAGE)[:tokens], torch.int64)
    attention_op("triton_reshape_and_cache_flash:triton_reshape_and_cache_flash")(
        k, v, *caches.unbind(1), slots, "auto", one, one
    )
    return [caches]


@case("vllm/merge", prefill=(2048,))
def _(tokens: int) -> Results:
    out = empty(tokens, HEADS, WIDTH)
    halves = [(torch.randn_like(out), normal(HEADS, tokens, dtype=F32)) for _ in range(2)]
    attention_op("triton_merge_attn_states:merge_attn_states")(out, *halves[0], *halves[1])
    return [out]


def sort_by_expert(choices: Tensor, experts: int, tile: int) -> list[Tensor]:
    """The choices in tiles of one expert each, the tiles' experts, and the length in use."""
    slots, owners, unused = [], [], choices.numel()
    for expert in range(experts):
        own = (choices.flatten() == expert).nonzero().flatten().tolist()
        slots += own + [unused] * (-len(own) % tile)
        owners += [expert] * (len(slots) // tile - len(owners))
    spare = experts * (tile - 1) + unused - len(slots)
    owners += [0] * -(-spare // tile)
    return [integers(slots + [unused] * spare), integers(owners), integers([len(slots)])]


@case(
    "vllm/experts",
    mixtral=(2048, 8, 2, 4096, 7168),
    mixtral_decode=(16, 8, 2, 4096, 7168),
    qwen3=(4096, 128, 8, 2048, 768),
    qwen3_decode=(32, 128, 8, 2048, 768),
    fp8=(4096, 128, 8, 2048, 768, True),
    fp8_decode=(32, 128, 8, 2048, 768, True),
)
def _(tokens: int, experts: int, top: int, width: int, inner: int, is_fp8: bool = False) -> Results:
    moe = import_module("vllm.model_executor.layers.fused_moe.fused_moe")
    shapes = (experts, 2 * inner, width), (experts, width, inner)
    kind, block = ("fp8_w8a8", [128, 128]) if is_fp8 else (None, None)
    config = moe.try_get_optimal_moe_config(*shapes, top, kind, tokens, block)
    weights, choices = torch.rand(tokens, experts).topk(top)
    tiles = sort_by_expert(choices, experts, config["BLOCK_SIZE_M"])
    results = []
    for shape, each in zip(shapes, (top, 1), strict=True):
        x, w, scales = normal(tokens * top // each, shape[2]), normal(*shape), [None, None]
        if is_fp8:
            x, w = x.to(FP8), w.to(FP8)
            scales = [torch.rand_like(s, dtype=F32) for s in (x[:, ::128], w[:, ::128, ::128])]
        results.append(empty(tokens, top, shape[1]))
        moe.invoke_fused_moe_triton_kernel(
            *(x, w, results[-1], *scales, weights.to(DEVICE), *tiles, each == 1, each, config),
            *(moe.tl.bfloat16, is_fp8, False, False, False, False, block),
        )
    return results
