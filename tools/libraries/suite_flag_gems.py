"""Each ATen operator that FlagGems replaces, against PyTorch's own, and its fused operators."""

from __future__ import annotations

import os
import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import cases
import torch
from aten_arguments import arguments_for, copied
from cases import Case, bf16, calls, f32, grad, i32, ids, on_host, unit, zeros
from torch import randn as r
from torch.nn import functional as F

ELSEWHERE = r"^runtime/backend/_(?!nvidia)"


def _ids(bound: int, *shape: int) -> torch.Tensor:
    return torch.randint(bound, shape)


# Calls through PyTorch's own interface, which go backward too. Each has its function and inputs.
_USES: dict[str, tuple[Callable[..., Any], Callable[[], tuple[Any, ...]]]] = {
    "addmm tuned": (torch.addmm, lambda: (r(64), r(64, 64), r(64, 64))),
    "sum tuned": (lambda x: x.sum((0, 2)), lambda: (r(16, 8, 64),)),
    "conv2d": (lambda x, w: F.conv2d(x, w, padding=1), lambda: (r(2, 16, 8, 8), r(16, 16, 3, 3))),
    "conv3d": (
        lambda x, w: F.conv3d(x.detach(), w.detach()),
        lambda: (r(1, 16, 5, 5, 5), r(16, 16, 3, 3, 3)),
    ),
    "addmv": (torch.addmv, lambda: (r(30), r(30, 40), r(40))),
    "addr": (torch.addr, lambda: (r(30, 40), r(30), r(40))),
    "avg_pool2d": (lambda x: F.avg_pool2d(x, 2), lambda: (r(2, 4, 8, 8),)),
    "max_pool2d": (lambda x: F.max_pool2d(x, 2), lambda: (r(2, 4, 8, 8),)),
    "batch_norm": (
        lambda x, w, b: F.batch_norm(x, x.new_zeros(8), x.new_ones(8), w, b, True),
        lambda: (r(4, 8, 30), r(8), r(8)),
    ),
    "group_norm": (lambda x, w, b: F.group_norm(x, 2, w, b), lambda: (r(4, 8, 30), r(8), r(8))),
    **{
        f"layer_norm {n}": (
            lambda x, w, b: F.layer_norm(x, w.shape, w, b),
            lambda n=n: (r(8, n), r(n), r(n)),
        )
        for n in (100, 1000, 5000)
    },
    "rms_norm": (lambda x, w: F.rms_norm(x, w.shape, w, 1e-5), lambda: (r(8, 100), r(100))),
    "embedding": (F.embedding, lambda: (_ids(50, 4, 8), r(50, 32))),
    "nll_loss": (F.nll_loss, lambda: (r(20, 30), _ids(30, 20))),
    "nll_loss2d": (F.nll_loss, lambda: (r(2, 5, 4, 4), _ids(5, 2, 4, 4))),
    "glu": (F.glu, lambda: (r(8, 64),)),
    "mv": (torch.mv, lambda: (r(30, 40), r(40))),
    "index": (lambda x, i: x[i], lambda: (r(30, 40), torch.randperm(30))),
    "index_add": (lambda x, i, y: x.index_add(0, i, y), lambda: (r(30, 40), _ids(30, 9), r(9, 40))),
    "repeat_interleave": (torch.repeat_interleave, lambda: (r(20), _ids(4, 20))),
    "select and slice": (lambda x: x[1:6, 2:7].diagonal()[3], lambda: (r(8, 16),)),
    "unfold": (lambda x: x.unfold(1, 4, 2), lambda: (r(8, 16),)),
    "quantile": (lambda x: x.detach().quantile(x.new_tensor([0.3, 0.6]), 1), lambda: (r(8, 100),)),
    "bicubic": (
        lambda x: F.interpolate(x, (9, 9), mode="bicubic", antialias=True),
        lambda: (r(1, 2, 16, 16),),
    ),
    "polar": (lambda a, b: torch.polar(a.detach(), b.detach()), lambda: (r(40).abs(), r(40))),
    **{
        f"{name} large": (getattr(torch, name), lambda: (_ids(5000, 300_000),))
        for name in (
            "sum",
            "max",
            "min",
            "argmax",
            "argmin",
            "any",
            "all",
            "unique",
            "unique_consecutive",
            "count_nonzero",
            "nonzero",
            "bincount",
        )
    },
    "cumsum large": (lambda x: x.cumsum(0), lambda: (_ids(9, 300_000),)),
    "cummax large": (lambda x: x.cummax(0).values, lambda: (_ids(5000, 100_000),)),
    "cummin large": (lambda x: x.cummin(0).values, lambda: (_ids(5000, 100_000),)),
    "isin large": (torch.isin, lambda: (_ids(9000, 20_000), _ids(9000, 20_000))),
    "masked_select large": (lambda x: x.masked_select(x > 2), lambda: (_ids(5, 100_000),)),
    "softmax large": (lambda x: x.softmax(-1), lambda: (r(2, 40_000),)),
}


def _replaced(
    operator: Any, call: Any, backward: bool = False, function: Any = None
) -> tuple[Any, Any]:
    """What FlagGems gives on the device, and what PyTorch gives on the host."""

    def results(run: Any, device: str, within: Any) -> list[torch.Tensor]:
        args, keywords = copied(call, device)
        leaves = [t.requires_grad_() for t in args if backward and t.is_floating_point()]
        if any(
            a.name == "device" for a in getattr(getattr(operator, "_schema", 0), "arguments", ())
        ):
            keywords["device"] = torch.device(device)
        torch.manual_seed(0)
        with within():
            result = run(*args, **keywords)
        seen = on_host(torch.tensor(result) if isinstance(result, bool) else result)
        if leaves and result.requires_grad:
            upstream = torch.linspace(-1, 2, result.numel()).view(result.shape).to(device)
            with within():
                gradients = torch.autograd.grad(result, leaves, upstream)
            seen += on_host(gradients)
        return seen

    is_random = torch.Tag.nondeterministic_seeded in getattr(operator, "tags", ())
    expected = None if is_random else results(operator, "cpu", torch.enable_grad)
    within = torch.enable_grad if function else import_module("flag_gems").use_gems
    return results(function or operator, cases.DEVICE, within), expected


def _operator(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet, None), overload or "default", None)


def _from_schema(operator: Any, function: Callable[[], Any] | None = None) -> dict[str, Case]:
    """With a `dim`, along the last axis and the first, which often have kernels of their own."""
    has_dim = any(argument.name == "dim" for argument in operator._schema.arguments)
    table = {}
    for suffix, dim in [("", -1), (" along 0", 0)][: 1 + has_dim]:
        torch.manual_seed(0)
        if call := arguments_for(operator, dim):
            table[suffix] = lambda call=call: _replaced(
                operator, call, False, function and function()
            )
    return table


def _experimental() -> dict[str, Case]:
    """Each of these modules has a function for the operator of its name."""
    table = {}
    for module in pkgutil.iter_modules(import_module("flag_gems.experimental_ops").__path__):
        if operator := _operator(module.name) or _operator(f"{module.name}.Tensor"):
            path = f"flag_gems.experimental_ops.{module.name}"
            if hasattr(import_module(path), module.name):
                found = _from_schema(operator, lambda p=f"{path}:{module.name}": cases.find(p))
                table |= {f"experimental_ops:{module.name}{k}": v for k, v in found.items()}
    return table


def _fused() -> dict[str, Case]:
    def rows() -> torch.Tensor:
        return f32(24, 128)

    def slots() -> tuple[Any, ...]:
        return torch.arange(0, 16, 2).to(cases.DEVICE), "auto", unit(1), unit(1)

    def heads() -> tuple[torch.Tensor, ...]:
        return bf16(8, 2, 64), bf16(8, 2, 64)

    table = {
        ":scaled_dot_product_attention": lambda: (
            *(grad(bf16(1, 2, 128, 64)) for _ in "qkv"),
            {"is_causal": True},
        ),
        ":flash_attention_forward": lambda: (
            *(bf16(1, 128, 2, 64) for _ in "qkv"),
            None,
            None,
            128,
            128,
            0.0,
            True,
            False,
        ),
        ":apply_repetition_penalties": lambda: (rows(), rows() > 1, rows() > 1, 1 + unit(24)),
        ":apply_rotary_pos_emb": lambda: (
            bf16(2, 8, 4, 64),
            bf16(2, 8, 2, 64),
            bf16(8, 32),
            bf16(8, 32),
        ),
        ":concat_and_cache_mla": lambda: (f32(8, 64), f32(8, 16), zeros(2, 16, 80), *slots()[:3]),
        ":cross_entropy_loss": lambda: (grad(rows()), ids(128, 24)),
        ":cross_entropy_loss smoothed": lambda: (
            grad(rows()),
            ids(128, 24),
            {"label_smoothing": 0.1},
        ),
        ":cross_entropy_loss of probabilities": lambda: (grad(rows()), rows().softmax(-1)),
        ":fused_add_rms_norm": lambda: (rows(), rows(), [128], f32(128)),
        ":skip_layer_norm": lambda: (rows(), rows(), [128], f32(128), f32(128)),
        ":instance_norm": lambda: (
            grad(f32(2, 4, 100)),
            grad(f32(4)),
            grad(f32(4)),
            f32(4),
            unit(4),
        ),
        ":weight_norm": lambda: (grad(f32(4, 8, 16)), grad(f32(1, 8, 1)), 1),
        **{f":{name}": lambda: (rows(),) for name in ("geglu", "reglu", "swiglu")},
        **{f":d{name}": lambda: (f32(24, 64), rows()) for name in ("geglu", "reglu", "swiglu")},
        **{f":{name}_and_mul": lambda: (grad(rows()), grad(rows())) for name in ("gelu", "silu")},
        ":grouped_topk": lambda: (f32(8, 64), 4, 2, 4, True, 1.0, f32(64)),
        ":topk_softmax": lambda: (
            zeros(8, 2),
            *(zeros(8, 2, dtype=torch.int32) for _ in "ij"),
            f32(8, 16),
        ),
        ":moe_sum": lambda: (f32(8, 2, 128), zeros(8, 128)),
        ":reshape_and_cache": lambda: (
            *heads(),
            bf16(2, 2, 8, 16, 8),
            bf16(2, 2, 64, 16),
            *slots(),
        ),
        ":reshape_and_cache_flash": lambda: (
            *heads(),
            bf16(2, 16, 2, 64),
            bf16(2, 16, 2, 64),
            *slots(),
        ),
        ":rwkv_ka_fusion": lambda: (f32(8, 128), f32(128), f32(8, 128), f32(128), 2, 64),
        ":rwkv_mm_sparsity": lambda: (f32(256).relu(), f32(256, 64)),
        ".fused.mhc.hc_split_sinkhorn:hc_split_sinkhorn": lambda: (f32(2, 8, 24), f32(3), f32(24)),
        ".fused.mhc.mhc_post:mhc_post": lambda: (
            bf16(8, 128),
            bf16(8, 4, 128),
            f32(8, 4, 1),
            f32(8, 4, 4),
        ),
        ".fused.FLA.chunk:chunk_gated_delta_rule_fwd": lambda: (
            *(bf16(1, 128, 2, 64) / 8 for _ in "qkv"),
            -unit(1, 128, 2),
            unit(1, 128, 2),
            0.1,
            f32(1, 2, 64, 64),
            True,
            {"cu_seqlens": i32(0, 128).long()},
        ),
    }
    return calls("flag_gems", table)


def load(scratch: Path) -> dict[str, Case]:
    os.environ["FLAGGEMS_CACHE_DIR"] = str(scratch)  # Its database of tunings doesn't bear sharing.
    flag_gems = import_module("flag_gems")
    with flag_gems.use_gems():
        names = flag_gems.all_registered_keys()
    table: dict[str, Case] = {
        f"use of {name}": lambda use=use, make=make, name=name: _replaced(
            use, (make(), {}), "tuned" not in name
        )
        for name, (use, make) in _USES.items()
    }
    table |= _fused()
    for name in names:
        if operator := _operator(name):
            table |= {
                f"aten:{name}{suffix}": case for suffix, case in _from_schema(operator).items()
            }
    return table | _experimental()
