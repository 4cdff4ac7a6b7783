"""The benchmark's peer: a greedy GPT-2 step in PyTorch, compiled and in a CUDA graph."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file


class Recipe(NamedTuple):
    uses_sdpa: bool  # Otherwise attention is written out, for Inductor to fuse.
    options: dict[str, Any]  # Inductor's.


# With coordinate descent, Inductor also writes its own kernels for products of one row. PDL
# overlaps its launches, as `gdc_wait` does Nereid's.
TUNED = {"coordinate_descent_tuning": True, "triton.enable_pdl": True}
RECIPES = {
    "plain": Recipe(True, {}),
    "tuned": Recipe(False, TUNED),
    "reduce-overhead": Recipe(False, TUNED | {"triton.cudagraphs": True}),
    "max-autotune": Recipe(False, TUNED | {"max_autotune": True}),
}
CHUNK = 128


class Decoder:
    """Like the C++ program, it keeps its tokens, its positions and a static cache on the GPU."""

    def __init__(self, folder: Path, dtype: torch.dtype, sequences: int, capacity: int) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.weights = {}
        for name, tensor in load_file(folder / "model.safetensors", device="cuda").items():
            is_transposed = ".c_" in name and tensor.ndim == 2
            tensor = tensor.T.contiguous() if is_transposed else tensor
            self.weights[name.removeprefix("transformer.")] = tensor.to(dtype)
        # Padding gives cuBLAS aligned rows.
        table = self.weights["wte.weight"]
        self.head = F.pad(table, (0, 0, 0, -len(table) % CHUNK))

        heads, layers = self.config["n_head"], self.config["n_layer"]
        shape = (sequences, heads, capacity, self.config["n_embd"] // heads)
        self.keys = [table.new_zeros(shape) for _ in range(layers)]
        self.values = [table.new_zeros(shape) for _ in range(layers)]
        self.text = table.new_zeros((sequences, capacity), dtype=torch.int64)
        self.position = self.text.new_zeros(1)
        state = [self.head, self.text, self.position, *self.keys, *self.values]
        for tensor in [*state, *self.weights.values()]:
            torch._dynamo.mark_static_address(tensor)

    def norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        gain, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return F.layer_norm(x, gain.shape, gain, shift, self.config["layer_norm_epsilon"])

    def linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def attend(self, qkv: torch.Tensor, layer: int, uses_sdpa: bool) -> torch.Tensor:
        keys, values = self.keys[layer], self.values[layer]
        sequences, heads, capacity, width = keys.shape
        query, key, value = qkv.view(sequences, 3, heads, 1, width).unbind(1)
        keys[:, :, self.position], values[:, :, self.position] = key, value
        seen = torch.arange(capacity, device="cuda") <= self.position
        if uses_sdpa:
            return F.scaled_dot_product_attention(query, keys, values, seen[None]).flatten(1)
        scores = torch.where(seen, (query * keys).sum(3) * width**-0.5, -torch.inf)
        return (scores.softmax(2)[..., None] * values).sum(2).flatten(1)

    def step(self, uses_sdpa: bool) -> None:
        table = self.weights["wte.weight"]
        x = table[self.text[:, self.position][:, 0]] + self.weights["wpe.weight"][self.position]
        for i in range(self.config["n_layer"]):
            qkv = self.linear(self.norm(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn")
            x = x + self.linear(self.attend(qkv, i, uses_sdpa), f"h.{i}.attn.c_proj")
            hidden = self.linear(self.norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc")
            x = x + self.linear(F.gelu(hidden, approximate="tanh"), f"h.{i}.mlp.c_proj")
        logits = self.norm(x, "ln_f") @ self.head.T
        exists = torch.arange(len(self.head), device="cuda") < len(table)
        # In two stages, since Inductor gives a plain argmax one thread block for each row.
        peaks, places = torch.where(exists, logits, -torch.inf).unflatten(1, (-1, CHUNK)).max(2)
        chunk = peaks.argmax(1, keepdim=True)
        self.position += 1
        self.text[:, self.position] = chunk * CHUNK + places.gather(1, chunk)

    def compile(self, recipe: Recipe) -> Callable[[], None]:
        compiled = torch.compile(
            lambda: self.step(recipe.uses_sdpa), fullgraph=True, options=recipe.options
        )
        for _ in range(3):
            compiled()
        if recipe.options.get("triton.cudagraphs"):
            return compiled
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            compiled()
        return graph.replay

    def generate(self, step: Callable[[], None], prompts: list[list[int]]) -> float:
        """Fills `text`. Returns the milliseconds of each step after the first new token."""
        self.position.zero_()
        for position, tokens in enumerate(torch.tensor(prompts, device="cuda").T):
            self.text[:, position] = tokens
            step()
        steps = self.text.shape[1] - len(prompts[0]) - 1
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(steps):
            step()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / steps
