"""What ./dev bench does without a GPU. The figures here are made up."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def bench(folder, *options):
    command = [sys.executable, ROOT / "tools/bench/run.py", "--out", folder, *options]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)


def cell(microseconds, is_right=True):
    return {"microseconds": microseconds, "share": 10 / microseconds, "is_right": is_right}


def row(section, group, dtype, width, **cells):
    names = {"section": section, "group": group, "dtype": dtype, "size": str(width)}
    return names | {"width": width, "cells": cells}


def save(path, *rows, gpu="Model A"):
    named = {"/".join(r[key] for key in ("section", "group", "dtype", "size")): r for r in rows}
    machine = {"gpu": gpu, "cpu": "Model C, 2 cores", "versions": {"Triton": "3.6"}}
    path.write_text(json.dumps({"machine": machine, "copy_bandwidth": 2e12, "rows": named}))
    return path


def report(folder, *files, status=0):
    result = bench(folder, "--from", *files)
    assert result.returncode == status, result.stderr
    return (folder / "results.md").read_text().splitlines()


def test_the_table_has_shares_ratios_and_their_geometric_means(tmp_path):
    file = save(
        tmp_path / "run.json",
        row("softmax", "", "f32", 32, nereid=cell(10), triton=cell(200)),
        row("softmax", "", "bf16", 32, nereid=cell(40), triton=cell(50)),
        row("heuristic", "lookup", "f32", 48, nereid=cell(10), untuned=cell(40)),
        row("heuristic", "lookup", "bf16", 48, nereid=cell(10), untuned=cell(10)),
        row("latency", "tuning", "", 0, nereid=cell(2e4), triton=cell(6e4)) | {"size": ""},
    )
    lines = report(tmp_path, file)
    assert lines[0] == "Model A, copy 2000 GB/s. Triton 3.6."
    assert "| width | Nereid, same source | Triton |" in lines
    assert "| 32 | 100 / 25 | 5.0 / 20 |" in lines
    assert "| geometric mean | **50** | **10** |" in lines
    assert "| 48 | 4.00 / 1.00 |" in lines
    assert "| geometric mean **2.00** | 2.00 |" in lines
    assert "| tuning | 20 ms | 60 ms | 3.00 |" in lines


@pytest.mark.parametrize(("column", "status"), [("nereid", 1), ("triton", 0)])
def test_a_fault_is_named_and_leaves_no_figure_or_mean(tmp_path, column, status):
    file = save(
        tmp_path / "run.json",
        row("softmax", "", "f32", 32, **{column: cell(10, is_right=False)}),
        row("softmax", "", "f32", 64, **{column: {"error": "Error: no memory"}}),
        row("softmax", "", "f32", 128, **{column: cell(20)}),
    )
    lines = report(tmp_path, file, status=status)
    assert {"| 32 | - |", "| 64 | - |", "| 128 | 50 |", "| geometric mean | **-** |"} <= set(lines)
    assert lines[-2].endswith("outside the tolerance")
    assert lines[-1].endswith("Error: no memory")


def test_runs_on_one_gpu_are_joined(tmp_path):
    first = save(
        tmp_path / "a.json", row("softmax", "", "f32", 32, nereid=cell(50), torch=cell(40))
    )
    second = save(tmp_path / "b.json", row("softmax", "", "f32", 32, nereid=cell(20)))
    assert "| 32 | 50 | 25 |" in report(tmp_path, first, second)

    result = bench(tmp_path, "--from", first, save(tmp_path / "c.json", gpu="Model B"))
    assert result.returncode == 1
    assert "c.json is from another GPU, Model B" in result.stderr


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"machine": {}}'])
def test_another_file_is_refused(tmp_path, text):
    (file := tmp_path / "other.json").write_text(text)
    result = bench(tmp_path, "--from", file)
    assert result.returncode == 1
    assert result.stderr.startswith(f"bench: {file} doesn't hold a run's results")


def test_the_plot_names_each_contender(tmp_path):
    pytest.importorskip("matplotlib")
    rows = [row("softmax", "", "f32", w, nereid=cell(10), compile=cell(20)) for w in (32, 4096)]
    report(tmp_path, save(tmp_path / "run.json", *rows))
    plot = (tmp_path / "softmax.svg").read_text()
    assert "Nereid, same source" in plot and "torch.compile" in plot


def test_matrix_kernels_have_their_speeds_in_a_table_and_a_plot(tmp_path):
    def speed(microseconds):
        return cell(microseconds) | {"tflops": 8000 / microseconds}

    file = save(
        tmp_path / "run.json",
        row("matmul", "", "bf16", 64, nereid=speed(10), triton=speed(20), cublas=speed(8)),
        row("matmul", "", "bf16", 96, nereid=speed(40), triton=speed(80), cublas=speed(50)),
        row("attention", "64 causal", "bf16", 128, nereid=speed(20), cudnn=speed(16)),
    )
    lines = report(tmp_path, file)
    assert "| 64 | 800 | 400 | 1000 | 0.80 |" in lines
    assert "| geometric mean | **400** | **200** | **400** | **1.00** |" in lines
    assert "| 64 causal, 128 | 400 | 500 | 0.80 |" in lines
    pytest.importorskip("matplotlib")
    plot = (tmp_path / "matrix.svg").read_text()
    assert all(word in plot for word in ("Triton", "cuBLAS", "cuDNN", "64 causal"))


def test_the_cpu_has_its_times_over_pytorchs_and_their_means(tmp_path):
    def case(dtype, width, microseconds):
        return row("cpu", "bags", dtype, width, operator=cell(microseconds), torch=cell(40))

    rows = [case(dtype, w, w) for dtype in ("f32", "bf16") for w in (10, 20, 40)]
    lines = report(tmp_path, save(tmp_path / "run.json", *rows, gpu=None))
    assert lines[0] == "Model C, 2 cores. Triton 3.6."
    assert "| bags, 10 | 0.25 / 0.25 |  | 40.0 / 40.0 |" in lines
    assert "| bags, geometric mean | **0.50 / 0.50** |  |  |" in lines


def test_without_a_gpu_the_cpu_section_runs_alone(tmp_path):
    pytest.importorskip("triton")
    result = bench(tmp_path, "--only", "softmax/f32/32$|matmul/.*plain|latency")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "all sections but `cpu` are skipped" in result.stdout
    rows = json.loads((tmp_path / "results.json").read_text())["rows"]
    assert {name: list(row["cells"]) for name, row in rows.items()} == {
        "cpu/softmax/f32/32": ["operator", "nereid", "torch"],
        "cpu/matmul/f32/plain": ["nereid", "torch"],
    }


def test_a_run_says_what_it_lacks(tmp_path):
    result = bench(tmp_path, "--only", "^softmax/")
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith(
        ("bench: can't import t", "bench: these cases need an NVIDIA GPU")
    )


def test_each_shape_of_a_matrix_kernel_chooses_its_own_tiles(run_python):
    pytest.importorskip("torch")
    source = """
        import sys
        sys.path.insert(0, sys.argv[1])
        import cells, matrix_work, torch

        for size in (48, 80):
            work = matrix_work.matmul(torch.bfloat16, size, size, 32)
            run, choice = cells.enter("nereid", work, None)
            tiles = work.is_done_by(run) and {name.split()[0] for name in choice()["trials"]}
            print(len(tiles), work.is_done_by(lambda: 1.05 * run()))
    """
    assert run_python(source, ROOT / "tools/bench").split() == ["3", "False"] * 2
