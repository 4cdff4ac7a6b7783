"""Trains a small Llama with Liger's kernels, and prints what happened as JSON. See test_liger.py.

It runs under `python` for Triton, and under `python -m nereid` for Nereid.
"""

import argparse
import json
import logging
import re

import torch
import triton
from liger_kernel.transformers import apply_liger_kernel_to_llama
from transformers import LlamaConfig, LlamaForCausalLM

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cuda")
parser.add_argument("--compile", metavar="BACKEND", help="such as inductor")
parser.add_argument("--steps", type=int, default=30)
parser.add_argument("--unpatched", action="store_true", help="train without Liger")
options = parser.parse_args()

compiled_by_nereid = set()
if "nereid" in triton.__version__:

    class Listener(logging.Handler):
        def emit(self, record):
            compiled_by_nereid.update(re.findall(r"^compiled (\w+)\(", record.getMessage()))

    logger = logging.Logger("kernels", logging.INFO)
    logger.addHandler(Listener())
    triton.set_logger(logger)

if not options.unpatched:
    apply_liger_kernel_to_llama()
torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=512,
    hidden_size=128,
    intermediate_size=352,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=2,
    use_cache=False,
)
model = LlamaForCausalLM(config).to(options.device).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
forward = torch.compile(model, backend=options.compile) if options.compile else model

# Each sequence counts upwards from a random token, which a model can learn.
batches = (torch.randint(512, (options.steps, 8, 1)) + 3 * torch.arange(64)) % 512
losses = []
last_step = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU])
for step, ids in enumerate(batches.to(options.device)):
    if step == options.steps - 1:
        last_step.start()
    loss = forward(input_ids=ids, labels=ids).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    losses.append(loss.item())
last_step.stop()

report = {
    "losses": losses,
    "compiled_by_nereid": sorted(compiled_by_nereid),
    "launches_in_graphs": sum(event.name == "nereid::launch" for event in last_step.events()),
}
print(json.dumps(report))
