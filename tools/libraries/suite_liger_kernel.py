"""Liger Kernel's functional interface, forward and backward."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from cases import Case, bf16, calls, f32, grad, ids, layer, unit

ELSEWHERE = r"_ascend|cutile|cutedsl|/cute/"
_F = ".transformers.functional:liger_"


def _x(rows: int = 24, columns: int = 200) -> torch.Tensor:
    return grad(bf16(rows, columns))


def _w(*shape: int) -> torch.Tensor:
    return grad(bf16(*shape) / 8)


def _heads() -> tuple[torch.Tensor, ...]:
    return grad(bf16(2, 4, 16, 64)), grad(bf16(2, 2, 16, 64))


def _grpo(**options: Any) -> tuple[Any, ...]:
    logps = -5 - unit(2, 8), -5 - unit(2, 8)
    rest = ids(200, 2, 8), f32(2), ids(1, 2, 8).int() + 1
    return grad(f32(2, 9, 200)), *logps, *rest, {"inplace": False, "reduce": True, **options}


def _experts() -> tuple[Any, ...]:
    weights, chosen = f32(64, 4).softmax(-1).topk(2)
    return _x(64, 128), _w(4, 128, 128), _w(4, 128, 64), chosen.int(), grad(weights.bfloat16())


def load(scratch: Path) -> dict[str, Case]:
    table = {
        ".ops.fused_moe:LigerFusedMoEFunction.apply": _experts,
        ".ops.mlp:LigerMLPFunction.apply": lambda: (
            grad(bf16(2, 64, 128)),
            _w(256, 128),
            _w(256, 128),
            _w(128, 256),
        ),
        _F + "fused_neighborhood_attention": lambda: (*(grad(f32(1, 2, 64, 32)) for _ in "qkv"), 7),
        _F + "cross_entropy": lambda: (_x(), ids(200, 24)),
        _F + "cross_entropy weighted": lambda: (
            _x(),
            ids(200, 24),
            {"weight": unit(200), "label_smoothing": 0.1, "softcap": 30.0},
        ),
        _F + "fused_linear_cross_entropy": lambda: (_x(24, 64), _w(200, 64), ids(200, 24)),
        _F + "fused_linear_jsd": lambda: (_x(24, 64), _w(200, 64), bf16(24, 64), bf16(200, 64) / 8),
        _F + "fused_linear_kl_div": lambda: (_x(24, 64), _w(200, 64), f32(24, 200).softmax(-1)),
        _F + "geglu": lambda: (_x(), _x()),
        _F + "swiglu": lambda: (_x(), _x()),
        _F + "swiglu wide": lambda: (_x(4, 20000), _x(4, 20000)),
        _F + "relu_squared": lambda: (_x(),),
        _F + "group_norm": lambda: (grad(f32(2, 8, 50)), grad(f32(8)), grad(f32(8)), 8, 2, 1e-5),
        _F + "jsd": lambda: (grad(f32(24, 200).log_softmax(-1)), f32(24, 200).log_softmax(-1)),
        _F + "kl_div": lambda: (grad(f32(24, 200).log_softmax(-1)), f32(24, 200).softmax(-1)),
        _F + "tvd": lambda: (grad(f32(24, 200).softmax(-1)), f32(24, 200).softmax(-1)),
        _F + "sparsemax": lambda: (grad(f32(24, 200)),),
        _F + "softmax": lambda: (_x(),),
        _F + "softmax wide": lambda: (grad(f32(2, 65536)),),
        _F + "multi_token_attention": lambda: (
            grad(f32(1, 2, 32, 32)),
            grad(f32(2, 2, 3, 3)),
            {"padding": 1},
        ),
        _F + "layer_norm": lambda: (_x(), _w(200), _w(200), 1e-5),
        _F + "rms_norm": lambda: (_x(), _w(200), 1e-5),
        _F + "rms_norm tall": lambda: (_x(32768, 16), _w(16), 1e-5, 1.0, "gemma"),
        _F + "modulated_rms_norm": lambda: (_x(), _w(200), _x(), _x()),
        _F + "poly_norm": lambda: (_x(), _w(3), _w()),
        _F + "fused_add_rms_norm": lambda: (_x(), _x(), _w(200), 1e-5),
        _F + "dyt": lambda: (_x(), _w(1), _w(200), _w(200)),
        _F + "dyt tuned": lambda: (bf16(8, 64), bf16(1), bf16(64), bf16(64)),
        _F + "rope": lambda: (*_heads(), bf16(1, 16, 64), bf16(1, 16, 64)),
        _F + "qwen2vl_mrope": lambda: (
            *_heads(),
            bf16(3, 2, 16, 64),
            bf16(3, 2, 16, 64),
            [8, 12, 12],
        ),
        _F + "attn_res": lambda: (grad(bf16(4, 2, 8, 128)), _w(128), _w(128)),
        ".ops.llama4_rope:LigerLlama4RopeFunction.apply": lambda: (
            grad(f32(2, 16, 4, 64)),
            grad(f32(2, 16, 2, 64)),
            torch.polar(unit(16, 32), f32(16, 32)),
        ),
        ".ops.fused_ce_tvd:LigerFusedCETVDFunction.apply": lambda: (
            _x(),
            bf16(24, 200),
            ids(200, 24),
        ),
        ".ops.grpo_loss:fused_selective_log_softmax": lambda: (f32(2, 9, 200), ids(200, 2, 8)),
        ".transformers.grpo_loss:triton_grpo_loss": _grpo,
        ".transformers.grpo_loss:triton_grpo_loss by sequence": lambda: _grpo(
            importance_sampling_level="sequence"
        ),
        ".ops.experimental.embedding:LigerEmbeddingFunction.apply": lambda: (
            grad(f32(100, 64)),
            ids(100, 40),
        ),
        ".ops.experimental.mm_int8int2:matmul": lambda: (
            ids(9, 32, 1024).to(torch.int8),
            (85 * ids(3, 256, 64)).to(torch.uint8),
        ),
    }
    streams = layer(
        "liger_kernel.transformers.mhc:LigerMHC",
        lambda: (grad(bf16(2, 8, 4, 64)),),
        torch.nn.Linear(64, 64).apply(_fill),
        hc=4,
        c=64,
    )
    return {"transformers.mhc:LigerMHC": streams, **calls("liger_kernel", table)}


def _fill(linear: Any) -> None:
    """It is made before any seed is set."""
    torch.nn.init.eye_(linear.weight)
    torch.nn.init.zeros_(linear.bias)
