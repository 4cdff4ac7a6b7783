"""Times gpt2-runtime with a pack, and PyTorch's compiled step, on a GPU. See docs/gpt2.md."""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Barrier
from typing import NamedTuple

import peer
import torch
from safetensors.torch import save_file

DTYPES = {"f32": torch.float32, "f16": torch.float16}
PROMPT, NEW_TOKENS = 32, 224
PHASES = ["kernels", "arranging weights", "prefill"]


class Case(NamedTuple):
    dtype: str
    batch: int

    def prompts(self) -> list[list[int]]:
        generator = torch.Generator().manual_seed(0)
        return torch.randint(1000, (self.batch, PROMPT), generator=generator).tolist()


def write_random_model(folder: Path) -> None:
    """With distilgpt2's sizes."""
    width, layers, vocabulary, positions = 768, 6, 50257, 1024
    config = {"n_embd": width, "n_layer": layers, "vocab_size": vocabulary, "n_head": 12}
    config |= {"n_positions": positions, "layer_norm_epsilon": 1e-5}
    torch.manual_seed(0)
    shapes = {"wte.weight": (vocabulary, width), "wpe.weight": (positions, width)}
    products = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1)}
    products |= {"mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for i in range(layers):
        for name, (inputs, outputs) in products.items():
            shapes[f"h.{i}.{name}.weight"] = (inputs * width, outputs * width)
            shapes[f"h.{i}.{name}.bias"] = (outputs * width,)
    tensors = {name: 0.05 * torch.randn(shape) for name, shape in shapes.items()}
    for name in ["ln_f", *(f"h.{i}.ln_{j}" for i in range(layers) for j in (1, 2))]:
        tensors[f"{name}.weight"] = 1 + 0.05 * torch.randn(width)
        tensors[f"{name}.bias"] = 0.05 * torch.randn(width)
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))


def time_peer(
    model: Path, case: Case, recipe: str, runs: int, ready: Barrier, turn: AbstractContextManager
) -> tuple[float, list[list[int]]]:
    """All peers and packs compile at once, and then each peer has the GPU to itself."""
    try:
        decoder = peer.Decoder(model, DTYPES[case.dtype], case.batch, PROMPT + NEW_TOKENS)
        step = decoder.compile(peer.RECIPES[recipe])
        torch.cuda.synchronize()
    finally:
        ready.wait()
    with turn:
        times = [decoder.generate(step, case.prompts()) for _ in range(1 + runs)]
        return statistics.median(times[1:]), decoder.text[:, PROMPT:].tolist()


def time_nereid(
    program: Path, model: Path, pack: Path, case: Case
) -> tuple[dict[str, float], list[list[int]]]:
    """In a fresh process, in which neither Nereid nor the driver has a cache."""
    command = [program, model, "--device", "cuda", "--dtype", case.dtype, "--pack", pack]
    command += ["--timing", "--tokens", str(NEW_TOKENS)]
    command += [",".join(map(str, prompt)) for prompt in case.prompts()]
    settings = os.environ | {"NEREID_CACHE_DIR": "", "CUDA_CACHE_DISABLE": "1"}
    result = subprocess.run(command, capture_output=True, text=True, env=settings)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    lines = (line.removesuffix(" ms").split(": ") for line in result.stderr.splitlines())
    times = {phase: float(time) for phase, time in lines}
    times["first token"] = sum(times[phase] for phase in PHASES)
    return times, [json.loads(f"[{line}]") for line in result.stdout.splitlines()]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(row), "|")


def measure(options: argparse.Namespace, scratch: Path) -> None:
    model = options.model or scratch
    if not options.model:
        write_random_model(model)
    packers = []
    for dtype in DTYPES:
        command = [options.bin / "gpt2", model, "--device", "cuda", "--dtype", dtype]
        command += ["--kernels", Path(__file__).with_name("kernels.py")]
        packers.append(subprocess.Popen([*command, "--save-pack", scratch / f"{dtype}.pack"]))

    cases = [Case(dtype, batch) for dtype in DTYPES for batch in options.batches]
    jobs = [(case, recipe) for case in cases for recipe in options.peers]
    context = multiprocessing.get_context("spawn")
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    with context.Manager() as manager, ProcessPoolExecutor(len(jobs), context) as pool:
        ready = manager.Barrier(len(jobs) + 1, timeout=1800)
        shared = (options.runs, ready, manager.Lock())
        futures = {job: pool.submit(time_peer, model, *job, *shared) for job in jobs}
        failures = [packer.wait() for packer in packers]
        ready.wait()
        peers = {job: future.result() for job, future in futures.items()}
    if any(failures):
        raise SystemExit("a pack couldn't be made")

    firsts, steps = [], []
    for case in cases:
        name, pack = f"{case.dtype}, batch {case.batch}", scratch / f"{case.dtype}.pack"
        program = options.bin / "gpt2-runtime"
        runs = [time_nereid(program, model, pack, case) for _ in range(options.runs)]
        times = {phase: statistics.median(run[0][phase] for run in runs) for phase in runs[0][0]}
        slowest = max(run[0]["first token"] for run in runs)
        row = [*(times[phase] for phase in PHASES), times["first token"], slowest]
        firsts.append([name, *(f"{time:.1f}" for time in row)])

        best, tokens = min(peers[case, recipe] for recipe in options.peers)
        same = sum(ours == theirs for ours, theirs in zip(runs[0][1], tokens, strict=True))
        row = [times["each step"], *(peers[case, recipe][0] for recipe in options.peers)]
        row = [f"{1000 * time:.0f}" for time in row]
        steps.append([name, *row, f"{best / times['each step']:.2f}", f"{same} of {case.batch}"])

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print_table("The first token, in ms", ["", *PHASES, "in all", "slowest run"], firsts)
    print_table("A step, in us", ["", "Nereid", *options.peers, "speedup", "equal texts"], steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="has the programs")
    parser.add_argument("--model", type=Path, help="a checkpoint's folder; by default a random one")
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--peers", nargs="+", choices=peer.RECIPES, default=["plain", "tuned"])
    parser.add_argument("--runs", type=int, default=5, help="each figure is their median")
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args(), Path(scratch))
