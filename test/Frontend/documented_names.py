# RUN: %python %s %t %S/Inputs/triton_names.txt %S/../../docs/language.md
# The manual lists each name in Triton 3.6's `triton.language.__all__`, and in the right table.
import re
import sys
from pathlib import Path

from generated import compile_source, kernel

manual = Path(sys.argv[3]).read_text()


def table(title):
    rows = manual.split(f"| family | {title} |")[1].split("\n\n")[0]
    return re.findall(r"`(\w+)`", rows)


supported, refused = table("supported"), table("not supported")
assert sorted(supported + refused) == sorted(Path(sys.argv[2]).read_text().split())

for name in refused:
    use = f"tl.zeros([1], tl.{name})" if re.match("float|void", name) else f"tl.{name}()"
    assert f"tl.{name} isn't supported" in compile_source(kernel(use), 1)
# No supported name takes this keyword, whereas a refused one takes any.
for name in supported:
    error = compile_source(kernel(f"tl.{name}(no_such_parameter=0)"), 1)
    assert re.search("has no parameter 'no_such_parameter'|can't call", error), error
