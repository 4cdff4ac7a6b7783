"""The Triton parts of Mamba-2 and Mamba-3, forward and backward."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

from cases import Case, bf16, calls, f32, grad, i32, layer, unit
from stand_ins import stand_in_for

ELSEWHERE = r"^$"
B, T, H, P, N, CHUNK = 1, 128, 2, 32, 32, 64
CHUNKS = T // CHUNK


def _scan(**more: Any) -> tuple[Any, ...]:
    x, dt, decay = grad(bf16(B, T, H, P)), grad(unit(B, T, H) / 4), grad(-unit(H))
    matrices = grad(bf16(B, T, 1, N)), grad(bf16(B, T, 1, N))
    return x, dt, decay, *matrices, CHUNK, {"D": grad(f32(H)), **more}


def _steps() -> tuple[Any, ...]:
    dt = unit(B, H, CHUNKS, CHUNK) / 8
    return grad(dt), grad(-dt.cumsum(-1))


def _mamba3_step() -> tuple[Any, ...]:
    vectors = bf16(2, 1, 64), bf16(2, 1, 64), bf16(2, H, 64)
    states = f32(2, H, 16), f32(2, H, 64, 64), bf16(2, H, 64), bf16(2, H, 64)
    rest = -unit(2, H), unit(2, H), unit(2, H), f32(H, 64), f32(H, 64), f32(2, H, 16)
    return *vectors, *rest, {"D": f32(H), "Z": bf16(2, H, 64), "Input_States": states}


def _decays() -> tuple[Any, ...]:
    squares = (f32(B, H, CHUNKS, CHUNK, CHUNK) / 8 for _ in range(2))
    return *squares, *(-unit(B, H, T) for _ in range(4)), CHUNK


def load(scratch: Path) -> dict[str, Case]:
    stand_in_for("selective_scan_cuda")
    import_module("mamba_ssm")
    rows = lambda: grad(bf16(24, 256))  # noqa: E731
    table = {
        "ssd_combined:mamba_chunk_scan_combined": lambda: _scan(
            z=grad(bf16(B, T, H, P)), dt_bias=grad(-unit(H)), dt_softplus=True
        ),
        "ssd_chunk_scan:chunk_scan": lambda: (
            *(grad(bf16(B, T, 1, N)) for _ in "BC"),
            grad(bf16(B, T, H, P)),
            *_steps(),
            grad(bf16(B, CHUNKS, H, P, N)),
        ),
        "ssd_chunk_state:chunk_state": lambda: (
            grad(bf16(B, T, 1, N)),
            grad(bf16(B, T, H, P)),
            *_steps(),
        ),
        "ssd_chunk_state:chunk_state_varlen": lambda: (
            bf16(T, 1, N),
            bf16(T, H, P),
            *(t.detach()[0] for t in _steps()),
            i32(0, 50, T),
            bf16(CHUNKS, H, P, N),
        ),
        "ssd_state_passing:state_passing": lambda: (grad(f32(B, 4, H, 100)), grad(-unit(B, H, 4))),
        "ssd_state_passing:state_passing tuned": lambda: (f32(B, 3, H, 64), -unit(B, H, 3)),
        "selective_state_update:selective_state_update": lambda: (
            f32(2, 64, 16),
            bf16(2, 64),
            unit(2, 64),
            -unit(64, 16),
            bf16(2, 16),
            bf16(2, 16),
            {"D": f32(64), "z": bf16(2, 64), "dt_bias": unit(64), "dt_softplus": True},
        ),
        "k_activations:swiglu": lambda: (rows(),),
        "layer_norm:layer_norm_fn": lambda: (
            rows(),
            grad(f32(256)),
            grad(f32(256)),
            {"residual": rows(), "prenorm": True},
        ),
        "layer_norm:rms_norm_fn": lambda: (rows(), grad(f32(256)), None),
        "layernorm_gated:rmsnorm_fn": lambda: (
            rows(),
            grad(f32(256)),
            None,
            {"z": rows(), "group_size": 64},
        ),
        "mamba3.mamba3_siso_step:mamba3_siso_step": _mamba3_step,
        "mamba3.mamba3_mimo_utils:compute_dacs_segsum_triton": lambda: (-unit(B, H, T), CHUNK),
        "mamba3.mamba3_mimo_utils:compute_dacs_segsum_triton_varlen": lambda: (
            -unit(B, H, T),
            CHUNK,
            i32(0, 50, T),
        ),
        "mamba3.mamba3_mimo_utils:bwd_dadt_fused_triton": _decays,
        "mamba3.mamba3_mimo_utils:bwd_dtrap_ddt_triton": lambda: (
            *(unit(B, H, T) for _ in range(4)),
            CHUNK,
        ),
        "mamba3.mamba3_mimo_utils:bwd_dtrap_ddt_triton_varlen": lambda: (
            *(unit(B, H, T) for _ in range(4)),
            CHUNK,
            i32(0, 50, T),
        ),
        "mamba3.mamba3_mimo_rotary_step:apply_rotary_qk_inference_fwd": lambda: (
            bf16(2, 4, H, 64),
            bf16(2, 4, H, 64),
            f32(2, H, 16),
            f32(2, H, 16),
            unit(2, H),
        ),
    }
    mamba3 = layer("mamba_ssm:Mamba3", lambda: (grad(bf16(B, T, 64)),), 64, d_state=64)
    return {"Mamba3": mamba3, **calls("mamba_ssm.ops.triton.", table)}
