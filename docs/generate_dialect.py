"""usage: generate_dialect.py OUTPUT TBLGEN INCLUDE...

Writes the reference of the dialect and the passes. mlir-tblgen's own would be five times as long,
most of it tables of traits and operand constraints.
"""

import json
import re
import subprocess
import sys
import textwrap
from itertools import groupby, product
from pathlib import Path
from typing import Any

Record = dict[str, Any]
output, tblgen, *includes = sys.argv[1:]


def records(file: str, kind: str) -> list[Record]:
    """The definitions of one class in a file, in the order in which they are written."""
    command = [tblgen, "--dump-json", f"{includes[0]}/nereid/{file}", *(f"-I{i}" for i in includes)]
    everything = json.loads(subprocess.check_output(command))
    found = [everything[name] for name in everything["!instanceof"][kind]]
    for record, field in product(found, ("options", "traits")):
        record[field] = [everything[item["def"]] for item in record.get(field, [])]
    return sorted(found, key=lambda record: int(record["!locs"][0].rpartition(":")[2]))


def text_of(record: Record) -> str:
    return textwrap.dedent(record["description"] or "").strip()


def entry(title: str, record: Record) -> str:
    options = [
        f"- `{option['argument']}`, by default {option['defaultValue']}: {option['description']}."
        for option in record["options"]
    ]
    parts = [f"### `{title}`", record["summary"] + ".", text_of(record), "\n".join(options)]
    return "\n\n".join(filter(None, parts))


def listing(label: str, names: list[str]) -> str:
    return textwrap.fill(f"{label}: " + ", ".join(f"`{name}`" for name in names) + ".", 100)


page = ["# The dialect and the passes", text_of(records("Dialect/Dialect.td", "Dialect")[0])]
page.append("## Types and attributes")
for sigil, kind in (("!", "TypeDef"), ("#", "AttrDef")):
    page += [
        entry(f"{sigil}nereid.{r['mnemonic']}", r) for r in records("Dialect/Dialect.td", kind)
    ]
titles = {"Block": "Block IR", "Tile": "Tiles", "Thread": "Thread IR", "Host": "Loops on the CPU"}
ops = {level: records(f"Dialect/{level}Ops.td", "Op") for level in titles}
for level, title in titles.items():
    page.append(f"## {title}")
    page += [entry(f"nereid.{r['opName']}", r) for r in ops[level]]

page.append("## What an op says about itself")
for kind in ("Nereid_OpInterface", "Nereid_Trait"):
    for r in records("Dialect/Interfaces.td", kind):
        having = [
            op
            for op in ops["Block"] + ops["Tile"]
            if any(t.get("trait") == r["trait"] for t in op["traits"])
        ]
        title = f"### `{r.get('cppInterfaceName', r['trait'])}`"
        page += [title, text_of(r), listing("Ops", [op["opName"] for op in having])]

page += ["## Stable block IR", "A `.mlir` file may hold these ops, and later releases read it."]
stable = re.findall(r'"(\w+)\.(\w+)"', Path(includes[0], "nereid/Dialect/Stable.h").read_text())
for dialect, group in groupby(stable, key=lambda op: op[0]):
    page.append(listing(f"`{dialect}`", [name for _, name in group]))

page.append("## Passes")
for layer in ("Transforms", "Target"):
    page += [entry(f"--{r['argument']}", r) for r in records(f"{layer}/Passes.td", "PassBase")]
with open(output, "w", encoding="utf-8") as file:
    file.write("\n\n".join(page) + "\n")
