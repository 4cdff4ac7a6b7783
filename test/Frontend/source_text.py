# RUN: %python %s %t
from generated import compile_source, kernel

clean = kernel("for i in range(n):", "    tl.store(p + i,", "  i + \\", "1)  # note")
expected = compile_source(clean)
assert "scf.for" in expected
for variant in [
    clean.replace("\n", "\r\n"),
    clean.replace("\n", "\r"),
    clean.replace("    ", "\t"),
    clean.replace("note", "größe 大小 🌊"),
    clean.replace("note", "größe").encode("latin-1"),
    "\ufeff" + clean,
    clean.rstrip(),
]:
    assert compile_source(variant) == expected, variant

# Columns count characters, and the caret keeps the line's tabs.
error = compile_source(kernel("größe = m").replace("    ", "\t").replace("\n", "\r\n"), 1)
assert ":6:10: error: name 'm' is not defined\n\tgröße = m\n\t        ^" in error, error

assert ":6:9: error: this string is never closed" in compile_source(kernel("x = '''"), 1)
assert "indentation matches no" in compile_source(kernel("if n:", "    pass", "  pass"), 1)
assert "isn't valid in source" in compile_source(kernel("x = \0"), 1)
assert ":6:13: error: invalid syntax: expected an expression, found '*'" in compile_source(kernel("x = 1 + * 2"), 1)
assert ":6:10: error: invalid syntax: this bracket is never closed" in compile_source(kernel("x = f(0, 4"), 1)

# Neither host code nor the mistakes of other kernels matter.
neighbours = """
class Host(Base, metaclass=Meta):
    async def method[T](self, *args: T) -> None:
        match args:
            case [first, *_] if (n := len(args)):
                await f"{first["key"]!r:>{n}}"
type Pair[T] = tuple[T, T]
with open(__file__) as file: text = file.read()
@triton.jit
def broken(p):
    tl.store(p, (1
"""
assert "nereid.store" in compile_source(kernel("tl.store(p, 1)", before=neighbours))
