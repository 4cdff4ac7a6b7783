"""usage: generate_dialect.py OUTPUT TBLGEN INCLUDE...

Writes the reference of the dialect and the passes. mlir-tblgen's own would be five times as long,
most of it tables of traits and operand constraints.
"""

import json
import subprocess
import sys
import textwrap
from typing import Any

Record = dict[str, Any]
output, tblgen, *includes = sys.argv[1:]


def records(file: str, kind: str) -> list[Record]:
    """The definitions of one class in a file, in the order in which they are written."""
    command = [tblgen, "--dump-json", f"{includes[0]}/nereid/{file}", *(f"-I{i}" for i in includes)]
    everything = json.loads(subprocess.check_output(command))
    found = [everything[name] for name in everything["!instanceof"][kind]]
    for record in found:
        record["options"] = [everything[option["def"]] for option in record.get("options", [])]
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


page = ["# The dialect and the passes", text_of(records("Dialect/Dialect.td", "Dialect")[0])]
page.append("## Types and attributes")
for sigil, kind in (("!", "TypeDef"), ("#", "AttrDef")):
    page += [
        entry(f"{sigil}nereid.{r['mnemonic']}", r) for r in records("Dialect/Dialect.td", kind)
    ]
for level in ("Block", "Thread"):
    page.append(f"## {level} IR")
    page += [entry(f"nereid.{r['opName']}", r) for r in records(f"Dialect/{level}Ops.td", "Op")]
page.append("## Passes")
for layer in ("Transforms", "Target"):
    page += [entry(f"--{r['argument']}", r) for r in records(f"{layer}/Passes.td", "PassBase")]
with open(output, "w", encoding="utf-8") as file:
    file.write("\n\n".join(page) + "\n")
