"""The Python functions around vLLM's Triton kernels. Nothing here needs its compiled parts."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import cases
import torch
from cases import Case, bf16, calls, f32, i32, ids, unit, zeros
from stand_ins import stand_in_for

ELSEWHERE = r"amd|rocm|rdna|xpu"
_FOR_SERVING = """anthropic cloudpickle compressed_tensors depyf fastapi gguf ijson jsonschema
    llguidance mcp openai openai_harmony partial_json_parser prometheus_client setproctitle
    starlette uvicorn uvloop watchfiles xgrammar vllm._C_stable_libtorch""".split()
FP8 = torch.float8_e4m3fn


def _rows() -> torch.Tensor:
    return bf16(24, 256)


def _int8(*shape: int) -> torch.Tensor:
    return (ids(200, *shape) - 100).to(torch.int8)


def _range(count: int) -> torch.Tensor:
    return i32(*range(count))


def _layers() -> dict[str, Any]:
    def awq() -> tuple[torch.Tensor, ...]:
        return ids(2**31, 128, 16).int(), unit(2, 128).half(), ids(2**31, 2, 16).int()

    def scan() -> tuple[Any, ...]:
        inputs = bf16(128, 2, 32), unit(128, 2) / 4, -unit(2), bf16(128, 1, 32), bf16(128, 1, 32)
        return *inputs, 64, i32(0, 128), i32(0, 64, 128), i32(1), i32(0, 0), bf16(128, 2, 32)

    def step() -> tuple[Any, ...]:
        inputs = f32(2, 64, 16), bf16(2, 64), unit(2, 64), -unit(64, 16), bf16(2, 16), bf16(2, 16)
        return *inputs, f32(64), unit(64), {"dt_softplus": True, "out": bf16(2, 64)}

    def convolution() -> tuple[Any, ...]:
        states = {"cache_indices": i32(1, 2), "has_initial_state": i32(1, 0).bool()}
        return bf16(40, 64).T, bf16(64, 4), bf16(64), bf16(3, 3, 64).mT, i32(0, 15, 40), states

    scales = lambda: (unit(24, 2), unit(1, 2), [128, 128])  # noqa: E731
    return {
        "fused_moe.utils:count_expert_num_tokens": lambda: (ids(8, 24, 2).int(), 8, None),
        "fused_moe.moe_fused_mul_sum:moe_fused_mul_sum": lambda: (
            bf16(8, 2, 256),
            unit(8, 2).bfloat16(),
        ),
        "quantization.qutlass_utils:triton_mx_block_rearrange": lambda: (ids(256, 200, 8).byte(),),
        "quantization.utils.nvfp4_emulation_utils:ref_nvfp4_quant_dequant": lambda: (
            _rows(),
            1 + unit(1),
            16,
        ),
        "quantization.utils.fp8_utils:silu_mul_quant_fp8_packed_triton": lambda: (bf16(24, 1024),),
        "batch_invariant:matmul_persistent": lambda: (_rows(), bf16(256, 64), bf16(64)),
        "batch_invariant:bmm_batch_invariant": lambda: (bf16(2, 24, 64), bf16(2, 64, 40)),
        "batch_invariant:log_softmax": lambda: (_rows(),),
        "batch_invariant:mean_dim": lambda: (f32(4, 50, 8), 1),
        "batch_invariant:rms_norm_batch_invariant": lambda: (_rows(), bf16(256)),
        "activation:swiglustep_and_mul_triton": lambda: (bf16(24, 128), _rows()),
        "lightning_attn:lightning_attention": lambda: (
            *(f32(1, 2, 128, 64) / 4 for _ in "qkv"),
            unit(2) / 8,
        ),
        "lightning_attn:linear_decode_forward_triton": lambda: (
            *(bf16(2, 2, 1, 64) for _ in "qkv"),
            f32(2, 2, 64, 64),
            unit(2),
            _range(2),
        ),
        "fused_qk_norm_rope:fused_qk_rmsnorm_rope_gate": lambda: (
            bf16(8, 512),
            bf16(8, 128),
            bf16(64),
            bf16(64),
            bf16(16, 32),
            ids(16, 8),
            1e-6,
            4,
            2,
            64,
            32,
        ),
        "rotary_embedding.mrope:triton_mrope": lambda: (
            bf16(8, 256),
            bf16(8, 128),
            bf16(3, 8, 32),
            bf16(3, 8, 32),
            [8, 12, 12],
            64,
            64,
            False,
        ),
        "mamba.ops.causal_conv1d:causal_conv1d_fn": convolution,
        "mamba.ops.causal_conv1d:causal_conv1d_update": lambda: (
            bf16(2, 64),
            bf16(3, 3, 64).mT,
            bf16(64, 4),
            bf16(64),
            "silu",
            i32(1, 2),
        ),
        "mamba.ops.layernorm_gated:rms_norm_gated": lambda: (_rows(), bf16(256), None, _rows()),
        "mamba.ops.mamba_ssm:selective_state_update": step,
        "mamba.ops.ssd_combined:mamba_chunk_scan_combined_varlen": scan,
        "quantization.awq_triton:awq_dequantize_triton": awq,
        "quantization.awq_triton:awq_gemm_triton": lambda: (f32(24, 128).half(), *awq(), 2),
        "quantization.compressed_tensors.triton_scaled_mm:triton_scaled_mm": lambda: (
            _int8(24, 256),
            _int8(256, 64),
            unit(24, 1),
            unit(64, 1),
            torch.bfloat16,
        ),
        "quantization.utils.int8_utils:per_token_quant_int8": lambda: (_rows(),),
        "quantization.utils.int8_utils:w8a8_block_int8_matmul": lambda: (
            _int8(24, 256),
            _int8(128, 256),
            *scales(),
            torch.bfloat16,
        ),
        "quantization.utils.fp8_utils:w8a8_triton_block_scaled_mm": lambda: (
            _rows().to(FP8),
            bf16(128, 256).to(FP8),
            *scales(),
            torch.bfloat16,
        ),
        "quantization.utils.fp8_utils:per_token_group_quant_fp8": lambda: (
            bf16(24, 512)[:, :256],
            128,
            {"use_ue8m0": False},
        ),
        "quantization.utils.fp8_utils:per_token_group_quant_fp8 by columns": lambda: (
            bf16(24, 512)[:, :256],
            128,
            {"use_ue8m0": False, "column_major_scales": True},
        ),
        "quantization.utils.fp8_utils:silu_mul_per_token_group_quant_fp8_colmajor": lambda: (
            bf16(128, 256),
            {"use_ue8m0": False},
        ),
    }


def _linear_attention() -> dict[str, Any]:
    def qkv(length: int) -> tuple[torch.Tensor, ...]:
        return tuple(bf16(1, length, 2, 64) / 8 for _ in "qkv")

    def state() -> dict[str, Any]:
        return {
            "initial_state": f32(3, 2, 64, 64),
            "cu_seqlens": i32(0, 1, 2),
            "ssm_state_indices": i32(1, 2),
        }

    def whole() -> dict[str, Any]:
        start = f32(1, 2, 64, 64)
        return {"cu_seqlens": i32(0, 128), "initial_state": start, "output_final_state": True}

    return {
        "chunk:chunk_gated_delta_rule": lambda: (
            *qkv(128),
            -unit(1, 128, 2),
            unit(1, 128, 2),
            whole(),
        ),
        "kda:chunk_kda": lambda: (*qkv(128), -unit(1, 128, 2, 64), unit(1, 128, 2), whole()),
        "kda:fused_kda_gate": lambda: (bf16(8, 128), f32(2), 64),
        "kda:rms_norm_gated": lambda: (_rows(), _rows(), bf16(256), None),
        "fused_recurrent:fused_recurrent_gated_delta_rule": lambda: (
            *qkv(2),
            -unit(1, 2, 2),
            unit(1, 2, 2),
            state(),
        ),
        "fused_sigmoid_gating:fused_sigmoid_gating_delta_rule_update": lambda: (
            f32(2),
            bf16(2, 2),
            bf16(2, 2),
            f32(2),
            *qkv(2),
            state(),
        ),
        "l2norm:l2norm_fwd": lambda: (_rows(),),
        "layernorm_guard:rmsnorm_fn": lambda: (_rows(), bf16(256), None, _rows()),
        "cumsum:chunk_local_cumsum tuned": lambda: (f32(1, 100, 2), 64),
        "solve_tril:solve_tril 16": lambda: (
            f32(1, 2, 16, 16).tril(-1).transpose(1, 2).contiguous() / 8,
        ),
        "solve_tril:solve_tril 32": lambda: (
            f32(1, 2, 32, 32).tril(-1).transpose(1, 2).contiguous() / 8,
        ),
    }


def _serving() -> dict[str, Any]:
    def logits() -> torch.Tensor:
        return f32(4, 1000)

    def counts() -> tuple[torch.Tensor, ...]:
        return zeros(4, 32, dtype=torch.int32), zeros(4, 1000, dtype=torch.int32)

    def decode(heads: int) -> tuple[Any, ...]:
        tensors = bf16(2, heads, 64), bf16(80, 2, 64), bf16(80, 2, 64), bf16(2, heads, 64)
        return (
            *tensors,
            zeros(2, heads),
            _range(80).view(2, 40),
            i32(33, 40),
            zeros(2, heads, 2, 65),
            2,
            0.125,
        )

    caching = "attention.ops.triton_reshape_and_cache_flash:triton_reshape_and_cache_flash"
    starts, four = lambda: i32(0, 3, 4, 9, 12), lambda: _range(4)
    twelve, tokens = lambda: zeros(12, dtype=torch.int32), lambda: ids(1000, 4, 64).int()
    return {
        "attention.ops.triton_merge_attn_states:merge_attn_states": lambda: (
            bf16(8, 4, 64),
            bf16(8, 4, 64),
            f32(4, 8),
            bf16(8, 4, 64),
            f32(4, 8),
        ),
        caching: lambda: (
            bf16(8, 2, 64),
            bf16(8, 2, 64),
            bf16(2, 16, 2, 64),
            bf16(2, 16, 2, 64),
            2 * _range(8).long(),
            "auto",
            unit(1),
            unit(1),
        ),
        "attention.ops.triton_prefill_attention:context_attention_fwd": lambda: (
            *(bf16(100, 2, 64) for _ in "qkvo"),
            i32(0, 30),
            i32(30, 70),
            70,
        ),
        "attention.ops.triton_decode_attention:decode_attention_fwd": lambda: decode(2),
        "attention.ops.triton_decode_attention:decode_attention_fwd grouped": lambda: decode(8),
        "attention.ops.common:pack_seq_triton": lambda: (f32(12, 64), i32(5, 7), 0.0),
        "attention.ops.common:unpack_seq_triton": lambda: (f32(2, 7, 64), i32(5, 7)),
        "sample.ops.topk_topp_triton:apply_top_k_top_p_triton": lambda: (
            f32(4, 10000),
            i32(1, 5, 50, 200),
            unit(4),
        ),
        "sample.rejection_sampler:expand_batch_to_tokens": lambda: (f32(4), starts()[1:], 12),
        "worker.gpu.metrics.logits:get_num_nans": lambda: (logits().sqrt(),),
        "worker.gpu.sample.gumbel:apply_temperature": lambda: (logits(), four(), unit(4)),
        "worker.gpu.sample.gumbel:gumbel_sample": lambda: (
            logits(),
            four(),
            unit(4),
            ids(99, 4),
            ids(99, 4),
            True,
        ),
        "worker.gpu.sample.logprob:compute_topk_scores": lambda: (logits(), 3, ids(1000, 4)),
        "worker.gpu.sample.min_p:apply_min_p": lambda: (logits(), four(), unit(4) / 8),
        "worker.gpu.sample.penalties:bincount": lambda: (
            four(),
            tokens(),
            i32(5, 6, 7, 8),
            i32(9, 30, 7, 64),
            *counts(),
            64,
        ),
        "worker.gpu.sample.penalties:apply_penalties": lambda: (
            logits(),
            four(),
            ids(1000, 4).int(),
            0 * four(),
            1 + unit(4),
            unit(4),
            unit(4),
            ids(2**31, 4, 32).int(),
            ids(3, 4, 1000).int(),
        ),
        "worker.gpu.sample.logit_bias:apply_logit_bias": lambda: (
            logits(),
            four(),
            four(),
            four(),
            tokens(),
            four(),
            tokens(),
            f32(4, 64),
            2 + four(),
            four(),
            tokens(),
        ),
        "worker.gpu.sample.bad_words:apply_bad_words": lambda: (
            logits(),
            four(),
            tokens(),
            _range(3).repeat(4, 1),
            1 + 0 * four(),
            tokens(),
            four(),
            9 + four(),
            four(),
            0 * four(),
            2,
        ),
        "worker.gpu.input_batch:post_update": lambda: (
            four(),
            four(),
            four().long(),
            counts()[1],
            ids(1000, 4, 2),
            1 + 0 * four(),
            0 * four(),
            starts(),
            tokens(),
            9 + four(),
        ),
        f"{caching}_diffkv": lambda: (
            bf16(8, 2, 64),
            bf16(8, 2, 32),
            bf16(2, 16, 2, 96),
            2 * _range(8).long(),
            "auto",
            unit(1),
            unit(1),
        ),
        "worker.gpu.input_batch:prepare_prefill_inputs": lambda: (
            twelve(),
            four(),
            four(),
            starts(),
            tokens(),
            20 + four(),
            four(),
        ),
        "worker.gpu.input_batch:prepare_pos_seq_lens": lambda: (
            four(),
            starts(),
            four(),
            twelve().long(),
            _range(8),
        ),
        "worker.gpu.input_batch:get_num_sampled_and_rejected": lambda: (
            1 + 0 * four(),
            10 + four(),
            starts(),
            four(),
            3 * four() + 6,
        ),
        "worker.gpu.input_batch:post_update_num_computed_tokens": lambda: (
            four(),
            four(),
            starts(),
        ),
        "worker.gpu.input_batch:expand_idx_mapping": lambda: (four(), 12, starts(), 5),
        "worker.gpu.cp_utils:prepare_dcp_local_seq_lens": lambda: (
            _range(8),
            20 + _range(8),
            4,
            2,
            1,
            4,
        ),
    }


def _models() -> dict[str, Any]:
    return {
        "inkling.nvidia.ops.norm:rmsnorm": lambda: (_rows(), bf16(256), 1e-6),
        "inkling.nvidia.ops.norm:add_rmsnorm": lambda: (_rows(), _rows(), bf16(256), 1e-6),
        "inkling.nvidia.ops.norm:embed_rmsnorm": lambda: (ids(24, 8), _rows(), bf16(256), 1e-6),
        "inkling.nvidia.ops.silu_and_mul:silu_and_mul_triton": lambda: (_rows(),),
    }


def _adapters() -> dict[str, Any]:
    def batch() -> tuple[torch.Tensor, ...]:
        """Ten tokens for one adapter, and the rest for another."""
        counts = i32(10, 14, 0), i32(0, 10, 24, 0), i32(0, 1, -1)
        return (
            (_range(24) >= 10).int(),
            _range(24),
            *counts,
            torch.tensor([False]),
            torch.tensor([3]),
        )

    return {
        "lora_shrink_op:_lora_shrink": lambda: (
            _rows(),
            [bf16(2, 16, 256)],
            zeros(1, 24, 16),
            *batch(),
            0.5,
        ),
        "lora_expand_op:_lora_expand": lambda: (
            f32(1, 24, 16),
            [bf16(2, 256, 16)],
            _rows(),
            *batch(),
        ),
    }


def _routing() -> dict[str, Any]:
    def limited() -> Any:
        return cases.find("triton_kernels.swiglu:PrecisionConfig")(limit=7.0)

    def fused() -> tuple[Any, ...]:
        """The library writes a kernel's source anew for this."""
        module = import_module("triton_kernels.matmul_ogs")
        function = cases.find("triton_kernels.swiglu:swiglu_fn")
        specs = module.FnSpecs("swiglu", function, ("alpha", "limit"))
        activation = module.FusedActivation(specs, (1.7, 7.0), 2)
        return bf16(64, 128), bf16(128, 128) / 8, f32(128), {"fused_activation": activation}

    return {
        "matmul_ogs:matmul_ogs": lambda: (bf16(64, 128), bf16(128, 128), f32(128)),
        "matmul_ogs:matmul_ogs with swiglu": fused,
        "swiglu:swiglu": lambda: (_rows(), 1.7, limited()),
        "topk:topk": lambda: (f32(64, 32), 4),
        "routing:routing": lambda: (f32(64, 32), 4),
        "compaction:compaction": lambda: (f32(8, 4), ids(32, 8, 4).short(), ids(2**31, 8, 1).int()),
        "numerics_details.mxfp:downcast_to_mxfp": lambda: (_rows(), FP8, 1),
        "numerics_details.mxfp:upcast_from_mxfp": lambda: (
            ids(256, 24, 128).byte(),
            (120 + ids(9, 24, 8)).byte(),
            torch.bfloat16,
            1,
        ),
    }


def load(scratch: Path) -> dict[str, Case]:
    os.environ.setdefault("VLLM_LOGGING_LEVEL", "ERROR")
    stand_in_for(*_FOR_SERVING)
    import_module("vllm._C_stable_libtorch")
    for feature in "fp8", "block_fp8":  # Modules ask the compiled part this as they are imported.
        if not hasattr(torch.ops._C, question := f"cutlass_scaled_mm_supports_{feature}"):
            setattr(torch.ops._C, question, lambda _: False)
    if not import_module("vllm.triton_utils").HAS_TRITON:
        raise ImportError("vLLM has turned its Triton kernels off")
    cases.find("vllm.utils.import_utils:import_triton_kernels")()
    return {
        **calls("vllm.third_party.flash_linear_attention.ops.", _linear_attention()),
        **calls("vllm.model_executor.layers.", _layers()),
        **calls("vllm.v1.", _serving()),
        **calls("vllm.lora.ops.triton_ops.", _adapters()),
        **calls("vllm.models.", _models()),
        **calls("triton_kernels.", _routing()),
    }
