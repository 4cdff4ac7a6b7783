"""What the training examples share: their command line, and the comparison of two runs."""

import argparse
import sys

import torch


def parse_arguments(description: str | None) -> tuple[int, str]:
    """The number of steps, and the device."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("--steps must be positive")
    return arguments.steps, arguments.device


def compare(ours: list[float], theirs: list[float]) -> None:
    """Prints both curves, and exits with 1 if they differ."""
    print(f"{'step':>6}{'Nereid':>10}{'PyTorch':>10}")
    for step in [*range(0, len(ours) - 1, max(len(ours) // 10, 1)), len(ours) - 1]:
        print(f"{step:6}{ours[step]:10.4f}{theirs[step]:10.4f}")
    gap = (torch.tensor(ours) - torch.tensor(theirs)).abs().max().item()
    print(f"largest difference: {gap:.1e}")
    sys.exit(0 if gap < 0.01 else 1)
