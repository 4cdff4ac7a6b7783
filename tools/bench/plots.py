"""Plots of bandwidth against width, and of the matrix kernels' speeds, as SVG."""

import math
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import Results, Row
from sections import COLUMNS, SECTIONS

PLOTTED = ("softmax", "softmax_backward", "lookup", "gradient")
LINES = {
    "nereid": {"color": "#0072b2", "marker": "o", "linewidth": 2.2, "zorder": 4},
    "operator": {"color": "#56b4e9", "marker": "D", "linewidth": 2.2, "zorder": 3},
    "triton": {"color": "#d55e00", "marker": "s"},
    "torch": {"color": "#777777", "marker": "^"},
    "compile": {"color": "#e69f00", "marker": "v"},
    "cublas": {"color": "#009e73"},
    "cudnn": {"color": "#777777"},
}
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 9,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    # Text stays text, and the same results give the same file.
    "svg.fonttype": "none",
    "svg.hashsalt": "nereid",
}


def draw_panel(axes: Axes, rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: row.width)
    widths = [row.width for row in rows]
    for column, line in LINES.items():
        if any(column in row.cells for row in rows):
            shares = [100 * (row.value(column, "share") or math.nan) for row in rows]
            axes.plot(widths, shares, label=COLUMNS[column], **line)
    axes.axhline(100, color="#444444", linewidth=0.7, linestyle="--")
    axes.set_xscale("log", base=2)
    axes.minorticks_off()
    axes.xaxis.set_major_formatter(lambda x, _: f"{x / 1024:g}K" if x >= 1024 else f"{x:g}")
    axes.grid(axis="y", color="#e8e8e8")


def draw(results: Results, section: str) -> Figure:
    """A panel for each dtype, side by side, and a line of them for each kind of ids."""
    rows = results.of(section)
    groups, dtypes = sorted({row.group for row in rows}), sorted({row.dtype for row in rows})
    figure = Figure(figsize=(8.4, 0.8 + 2.6 * len(groups)), layout="constrained")
    grid = figure.subplots(len(groups), len(dtypes), sharex=True, sharey=True, squeeze=False)
    lines = {}
    for group, panels in zip(groups, grid, strict=True):
        for dtype, axes in zip(dtypes, panels, strict=True):
            draw_panel(axes, [row for row in rows if (row.group, row.dtype) == (group, dtype)])
            axes.set(title=f"{dtype}, {group} ids" if group else dtype)
            axes.set(xlabel="width", ylabel="% of copy bandwidth")
            axes.label_outer()
            lines |= {line.get_label(): line for line in axes.get_legend_handles_labels()[0]}
    grid[0, 0].set_ylim(bottom=0)
    copy = f"copy {results.copy_bandwidth / 1e9:.0f} GB/s"
    figure.suptitle(f"{SECTIONS[section].title} on {results.machine['gpu']} ({copy})")
    figure.legend(handles=lines.values(), loc="outside lower center", ncols=5, frameon=False)
    return figure


def draw_matrices(results: Results, sections: list[str]) -> Figure:
    """A panel for each section, with a bar for each contender in each case."""
    figure = Figure(figsize=(8.4, 0.8 + 2.6 * len(sections)), layout="constrained")
    bars = {}
    for name, (axes,) in zip(sections, figure.subplots(len(sections), squeeze=False), strict=True):
        rows, section = results.of(name), SECTIONS[name]
        for place, column in enumerate(section.columns, -1):
            speeds = [row.value(column, "tflops") or math.nan for row in rows]
            places = [number + place / 4 for number in range(len(rows))]
            bars[COLUMNS[column]] = axes.bar(places, speeds, 1 / 4, color=LINES[column]["color"])
        labels = [f"{row.group}\n{row.size}".strip().replace("x", "\nx ") for row in rows]
        axes.set_xticks(range(len(rows)), labels)
        axes.set(title=section.title, ylabel="TFLOP/s", axisbelow=True)
        axes.grid(axis="y", color="#e8e8e8")
    figure.suptitle(f"bf16 on {results.machine['gpu']}")
    figure.legend(bars.values(), bars, loc="outside lower center", ncols=4, frameon=False)
    return figure


def write(results: Results, folder: Path) -> None:
    with matplotlib.rc_context(STYLE):
        for section in filter(results.of, PLOTTED):
            draw(results, section).savefig(folder / f"{section}.svg", metadata={"Date": None})
        if sections := list(filter(results.of, ("matmul", "attention"))):
            draw_matrices(results, sections).savefig(folder / "matrix.svg", metadata={"Date": None})
