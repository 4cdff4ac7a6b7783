# RUN: %python %s %t
from generated import compile_source, kernel


def refused(limit, *body, before=""):
    error = compile_source(kernel(*body, before=before), 1)
    assert f"exceeds the limit of {limit}" in error and len(error) < 10_000, error[:1000]


def helper(*body):
    return "@triton.jit\ndef f(x, d):\n" + "".join(f"    {line}\n" for line in body)


refused("4194304 bytes of source", "pass", before="#" * 2**22)
refused("1000000 tokens", "n" + "+n" * 10**6)

nesting = "200 levels of nesting"
many = 50_000
refused(nesting, "(" * many + "1" + ")" * many)
refused(nesting, "-" * many + "1")
refused(nesting, "n" + "[n" * many + "]" * many)
refused(nesting, "2" + "**2" * many)
refused(nesting, "1 if n else " * many + "1")
refused(nesting, "lambda: " * many + "1")
refused(nesting, *(" " * i + "if n:" for i in range(300)), " " * 300 + "pass")
refused(nesting, "if n: pass", *["elif n: pass"] * many)
refused(nesting, *["if n > 0: return"] * 300)
refused(nesting, "x = n", *["x = (x,)"] * 300)
refused("1500 levels of nesting over all calls", "n" + ".dtype" * many)
assert nesting in compile_source('func.func @k() attributes {a = "//", b = ' + '["]", ' * many, 1, ".mlir")

refused("128 levels of inlined calls", "f(n, 0)", before=helper("return f(x, d)"))
refused("4000000 steps", "f(n, 60)", before=helper("if d: f(x, d - 1); f(x, d - 1)"))
refused("16384 iterations", "for i in tl.static_range(10**12): pass")
refused("200000 operations", "for i in tl.static_range(999):", " for j in tl.static_range(999): n *= n")
refused("128 bits", "9**9**9")
refused("128 bits", "1 << 10**9")
refused("65536 elements", "[0] * 10**12")
refused("65536 elements", "'ab' * 10**12")
refused("65536 elements", "x = n", *["x = x, x"] * 100)
refused("1048576 elements in a block", "tl.arange(0, 2**21)")
refused("1048576 elements in a block", "tl.arange(0, 2048)[:, None] + tl.arange(0, 1024)")
refused("32 axes", "tl.zeros([1] * 33, tl.int8)")

# Host code that never ends matters only to a kernel that needs it.
spins = "X = 0\nwhile True: X += 1\n"
refused("250000 steps", "X", before=spins)
compile_source(kernel("pass", before=spins))

# Length alone is no nesting.
assert "nereid.store" in compile_source(kernel("tl.store(p, " + " + ".join(["1"] * many) + ")"))
returns = [f"if n > {i}:\n        if tl.load(p) == {i}: return" for i in range(40)]
assert compile_source(kernel(*returns, "tl.store(p, 0)")).count("nereid.store") == 1
