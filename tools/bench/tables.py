"""A run's results as Markdown."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import geometric_mean

from results import Results, Row
from sections import COLUMNS, SECTIONS, UNITS, Section

MISSING = "-"
Entry = Callable[[list[Row]], str]


def table(header: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *lines))


def split(rows: list[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    parts: dict[str, list[Row]] = {}
    for row in rows:
        parts.setdefault(key(row), []).append(row)
    return parts


def mean(values: list[float | None], style: Callable[[float], str]) -> str:
    """A mean that left a case out would flatter, so there is none."""
    return style(geometric_mean(values)) if values and all(values) else MISSING


def share(column: str, rows: list[Row]) -> str:
    values = [row.value(column, "share") for row in rows]
    return mean(values, lambda value: f"{100 * value:.{0 if value >= 0.0995 else 1}f}")


def tflops(column: str, rows: list[Row]) -> str:
    return mean([row.value(column, "tflops") for row in rows], "{:.0f}".format)


def time(column: str, rows: list[Row]) -> str:
    def style(value: float) -> str:
        return f"{value:.1f}" if value < 1e3 or rows[0].dtype else f"{value / 1e3:.0f} ms"

    return mean([row.value(column) for row in rows], style)


def ratio(columns: tuple[str, str], rows: list[Row]) -> str:
    pairs = [[row.value(column) for column in columns] for row in rows]
    return mean([a / b if a and b else None for a, b in pairs], "{:.2f}".format)


def each_dtype(entry: Entry, dtypes: list[str], rows: list[Row]) -> str:
    return " / ".join(entry([row for row in rows if row.dtype == dtype]) for dtype in dtypes)


def comparison(section: Section, rows: list[Row], dtypes: list[str]) -> str:
    """A line for each shape, and a column for each contender."""
    columns = [c for c in section.columns if any(c in row.cells for row in rows)]
    figure = {"microseconds": time, "share": share, "tflops": tflops}[section.quantity]
    entries = {COLUMNS[c]: partial(figure, c) for c in columns}
    if section.ratio and set(section.ratio) <= set(columns):
        entries[f"speedup over {COLUMNS[section.ratio[0]]}"] = partial(ratio, section.ratio)
    shapes = split(rows, lambda row: ", ".join(filter(None, (row.group, row.size))))
    lines = [
        [label, *(each_dtype(entry, dtypes, part) for entry in entries.values())]
        for label, part in shapes.items()
    ]
    if figure is not time:
        lines.append(["geometric mean", *(f"**{entry(rows)}**" for entry in entries.values())])
    return table([section.heading, *entries], lines)


def heuristic(section: Section, rows: list[Row], dtypes: list[str]) -> str:
    """A line for each width, and a column for each kernel."""
    kernels, entry = split(rows, lambda row: row.group), partial(ratio, section.ratio)
    lines = [
        [width, *(each_dtype(entry, dtypes, [r for r in part if r.group == k]) for k in kernels)]
        for width, part in split(rows, lambda row: row.size).items()
    ]
    lines.append([f"geometric mean **{entry(rows)}**", *map(entry, kernels.values())])
    return table([section.heading, *kernels], lines)


def on_cpu(section: Section, rows: list[Row]) -> str:
    """A line for each shape, and after the shapes of each computation, one for their mean."""
    columns = [c for c in section.columns if c != "torch"]

    def line(label: str, part: list[Row], is_mean: bool = False) -> list[str]:
        dtypes = list(split(part, lambda row: row.dtype))
        entries = [
            each_dtype(partial(ratio, (c, "torch")), dtypes, part) if c in part[0].cells else ""
            for c in columns
        ]
        if is_mean:
            return [label, *(entry and f"**{entry}**" for entry in entries), ""]
        return [label, *entries, each_dtype(partial(time, "torch"), dtypes, part)]

    lines = []
    for group, alike in split(rows, lambda row: row.group).items():
        sizes = split(alike, lambda row: row.size)
        lines += [line(f"{group}, {size}", part) for size, part in sizes.items()]
        if len(sizes) > 2:
            lines.append(line(f"{group}, geometric mean", alike, is_mean=True))
    return table([section.heading, *(COLUMNS[c] for c in columns), "PyTorch's microseconds"], lines)


def paragraphs(results: Results) -> Iterator[str]:
    versions = ", ".join(" ".join(pair) for pair in results.machine["versions"].items())
    yield f"{results.title()}. {versions}."
    for name, section in SECTIONS.items():
        if not (rows := results.of(name)):
            continue
        dtypes = list(split(rows, lambda row: row.dtype))
        layout, unit = comparison, UNITS[section.quantity]
        if name == "heuristic":
            layout, unit = heuristic, "Untuned time over tuned time"
        yield f"### {section.title}"
        if name == "cpu":
            yield f"Time over PyTorch's, f32 / 16 bits, on {results.machine['cpu']}."
            yield on_cpu(section, rows)
            continue
        yield ", ".join(filter(None, (unit, " / ".join(dtypes)))) + "."
        yield layout(section, rows, dtypes)
    if faults := results.faults():
        yield "### Cells without a result"
        yield "\n".join(
            f"- `{name}`, {COLUMNS[column]}: {cause.splitlines()[0]}"
            for name, column, cause in faults
        )


def markdown(results: Results) -> str:
    return "\n\n".join(paragraphs(results)) + "\n"
