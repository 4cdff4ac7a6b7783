"""flash-linear-attention's layers, training and decoding, and its modules and operators."""

from __future__ import annotations

import inspect
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from cases import Case, bf16, calls, f32, grad, i32, ids, layer, unit

ELSEWHERE = r"ascend|gluon|_npu|/intel"
WIDTH = 128
# A layer gets those of these that it takes.
_SIZES = {"hidden_size": WIDTH, "num_heads": 2, "num_key_value_heads": 2, "head_dim": 64}
_SIZES |= {"layer_idx": 0, "expand_k": 1, "expand_v": 1, "num_hidden_layers": 2, "expand_ratio": 64}
_SPECIAL: dict[str, dict[str, Any]] = {
    "HGRNAttention": {"expand_ratio": 1},
    "HGRN2Attention": {"num_heads": None},
    "LightNetAttention": {"num_heads": None},
    "NativeSparseAttention": {
        "num_heads": 16,
        "num_kv_heads": 1,
        "window_size": 0,
        "block_counts": 2,
    },
    "RWKV7Attention": {"num_heads": None},
}
# They need other packages' kernels, or other inputs than a sequence.
_LEFT_OUT = """Attention BitAttention DeltaFormerAttention LogLinearMamba2 Mamba Mamba2 Mamba3
    MemoryAttention MoBA MultiheadLatentAttention SlidingWindowSharedKeyAttention
    YOCOCrossAttention""".split()


def _layers() -> dict[str, Case]:
    layers, training, decoding = import_module("fla.layers"), {}, {}
    for name in sorted(set(layers.__all__) - set(_LEFT_OUT)):
        takes = inspect.signature(getattr(layers, name)).parameters
        sizes = {k: v for k, v in (_SIZES | _SPECIAL.get(name, {})).items() if k in takes}
        path = f"fla.layers:{name}"
        training[f"layers:{name}"] = layer(path, lambda: (grad(bf16(1, 128, WIDTH)),), **sizes)
        if "mode" in takes:  # A short sequence takes the recurrent kernels.
            decoding[f"layers:{name} short"] = layer(path, lambda: (bf16(1, 8, WIDTH),), **sizes)
    return training | decoding


def _heads(size: int = 64) -> torch.Tensor:
    return grad(torch.nn.functional.normalize(bf16(1, 128, 2, size), dim=-1))


def _qkv(size: int = 64) -> tuple[torch.Tensor, ...]:
    return _heads(size), _heads(size), _heads()


def _gate(*size: int) -> torch.Tensor:
    return grad(-unit(1, 128, 2, *size) / 4)


def _beta() -> torch.Tensor:
    return grad(unit(1, 128, 2).bfloat16())


def _rows() -> torch.Tensor:
    return grad(bf16(2, 24, WIDTH))


def _triadic() -> tuple[torch.Tensor, ...]:
    return *_qkv(), _heads(4), _heads(4), _gate(4), _beta()


def _learning() -> tuple[torch.Tensor, ...]:
    return *_qkv(), grad(bf16(2, 64)), grad(bf16(2, 64)), grad(unit(1, 128, 2, 1).bfloat16() / 100)


def _operators() -> dict[str, Case]:
    packed = lambda: {"cu_seqlens": i32(0, 50, 128).long()}  # noqa: E731
    table = {
        ":chunk_gated_delta_rule packed": lambda: (*_qkv(), _gate(), _beta(), packed()),
        ":chunk_iplr_delta_rule": lambda: tuple(t.detach() for t in (*_qkv(), _heads(), _heads())),
        ":chunk_log_linear_attn": lambda: (*_qkv(), _gate(), grad(unit(1, 128, 2, 8).bfloat16())),
        ":chunk_triadic_gdn": _triadic,
        ":fused_recurrent_triadic_gdn": lambda: tuple(t.detach() for t in _triadic()),
        ":chunk_dplr_delta_rule": lambda: (*_qkv(), _heads(), _heads(), _gate(64)),
        ":fused_recurrent_dplr_delta_rule": lambda: tuple(
            t.detach() for t in (*_qkv(), _heads(), _heads(), _gate(64))
        ),
        ".gated_oja_rule:chunk_gated_oja_rule": lambda: (*_qkv(), _gate(64), _beta()),
        ".gated_oja_rule:fused_recurrent_gated_oja_rule": lambda: tuple(
            t.detach() for t in (*_qkv(), _gate(64), _beta())
        ),
        ".ttt:chunk_ttt_linear": _learning,
        ".ttt:fused_chunk_ttt_linear": _learning,
        ":chunk_gla wide": lambda: (*_qkv(320), _gate(320)),
        ":chunk_rwkv6 wide": lambda: (*_qkv(320), _gate(320), grad(bf16(2, 320))),
        ":fused_attnres": lambda: (
            grad(bf16(WIDTH) / 8),
            [_rows(), _rows(), _rows()],
            grad(bf16(WIDTH)),
        ),
        ".rwkv7.channel_mixing:channel_mixing_rwkv7": lambda: (
            _rows(),
            grad(bf16(2, WIDTH)),
            grad(bf16(1, 1, WIDTH)),
            grad(bf16(WIDTH, 256) / 8),
            grad(bf16(256, WIDTH) / 8),
        ),
        ".utils:sinkhorn": lambda: (grad(f32(8, 4, 4)),),
        ":chunk_linear_attn": _qkv,
        ":fused_chunk_based": lambda: _qkv(16),
        ":fused_chunk_linear_attn": _qkv,
        ":fused_recurrent_delta_rule": lambda: (*_qkv(), _beta()),
        ":fused_recurrent_gla": lambda: (*_qkv(), _gate(64)),
        ":fused_recurrent_hgrn": lambda: (_rows(), grad(-unit(2, 24, WIDTH))),
        ":fused_recurrent_iplr_delta_rule": lambda: (*_qkv(), _heads(), _heads()),
        ":fused_recurrent_rwkv6": lambda: (*_qkv(), _gate(64), grad(bf16(2, 64))),
        ":parallel_attn": _qkv,
        ":parallel_simple_gla": lambda: (*_qkv(), _gate()),
        ".hgrn:chunk_hgrn": lambda: (grad(f32(2, 200, 64)), grad(-unit(2, 200, 64))),
        ".rwkv4:fused_recurrent_rwkv4": lambda: (
            grad(f32(64)),
            grad(f32(64)),
            grad(f32(2, 16, 64)),
            grad(f32(2, 16, 64)),
            unit(2, 3, 1, 64),
        ),
        ".utils:chunk_global_cumsum": lambda: (f32(2, 100, 2),),
        ".utils:chunk_global_cumsum of vectors": lambda: (f32(2, 100, 2, 32),),
        ".utils:chunk_local_cumsum tuned": lambda: (f32(2, 100, 2), 64),
        ".utils:addmm": lambda: (bf16(64, 64), bf16(64, 64), bf16(64, 64)),
        ".utils:logsumexp_fwd": lambda: (f32(8, 300),),
        ".utils:mean_pooling": lambda: (_heads(), 32),
        ".utils:pack_sequence": lambda: (_rows(), i32(0, 10, 34)),
        ".utils:prepare_position_ids": lambda: (i32(0, 10, 34),),
        ".utils:softmax_bwd": lambda: (unit(8, 100), f32(8, 100)),
        ".utils:softmax_fwd": lambda: (f32(8, 100),),
        ".utils:solve_tril 32": lambda: (
            f32(1, 2, 32, 32).tril(-1).transpose(1, 2).contiguous() / 8,
        ),
        ".utils:solve_tril 16": lambda: (
            f32(1, 2, 16, 16).tril(-1).transpose(1, 2).contiguous() / 8,
        ),
    }
    return calls("fla.ops", table)


def _modules() -> dict[str, Case]:
    one, two = lambda: (_rows(),), lambda: (_rows(), _rows())
    logits = lambda: grad(bf16(24, 200))  # noqa: E731
    weight = lambda: grad(bf16(200, WIDTH) / 8)  # noqa: E731
    made = {
        "LayerNorm": (one, WIDTH),
        "LayerNorm wide": (lambda: (grad(bf16(4, 2048)),), 2048),
        "GroupNorm": (one, 4, WIDTH),
        "L2Norm": (one,),
        "L2Norm wide": (lambda: (grad(bf16(4, 2048)),),),
        "FusedRMSNormGated": (two, WIDTH),
        "FusedLayerNormGated wide": (lambda: (grad(bf16(4, 2048)), grad(bf16(4, 2048))), 2048),
        "FusedBitLinear": (one, WIDTH, 64),
        "GatedMLP": (one, WIDTH),
        "RotaryEmbedding": (lambda: (_heads(), _heads()), 64),
        "ShortConvolution": (one, WIDTH, 4),
        "DynamicShortConvolution": (one, WIDTH, 4),
        "FusedCrossEntropyLoss": (lambda: (logits(), ids(200, 24)),),
        "FusedLinearCrossEntropyLoss": (lambda: (_rows(), ids(200, 2, 24), weight()),),
        "FusedKLDivLoss": (
            lambda: (grad(bf16(24, WIDTH)), bf16(24, WIDTH), weight(), bf16(200, WIDTH) / 8),
        ),
    }
    table: dict[str, Any] = {
        f".activations:{name}": one for name in ("elu_p1", "logsigmoid", "sigmoid", "swish")
    }
    table |= {f".activations:{name}": two for name in ("powglu", "sigmoidglu", "swiglu")}
    table[".token_shift:token_shift"] = one
    table[".token_shift:token_shift long"] = lambda: (grad(bf16(1, 5000, 16)),)
    table[".grpo:fused_grpo_loss"] = lambda: (
        grad(f32(2, 9, 200)),
        -5 - unit(2, 8),
        ids(200, 2, 8),
        f32(2),
    )
    cases = {
        f"modules:{name}": layer(f"fla.modules:{name.split()[0]}", *how)
        for name, how in made.items()
    }
    return cases | calls("fla.modules", table)


def load(scratch: Path) -> dict[str, Case]:
    return _layers() | _operators() | _modules()
