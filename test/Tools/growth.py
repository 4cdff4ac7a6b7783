# Long kernels compile in memory that follows their length, and one past a limit is refused.
# RUN: %python %s %t
import os
import subprocess
import sys
from pathlib import Path

STATEMENTS = {
    "load": "x += tl.load(p + i + j, i + j < n, 0.0)",
    "store": "tl.store(p + i + 1024 * j, x + j, i + j < n)",
    "loop": "for r in range(n): x += tl.load(p + i + r + j)",
}
source, ptx = Path(sys.argv[1] + ".py"), Path(sys.argv[1] + ".ptx")


def compile_kernel(parameters, body, *words):
    """The error, if any, and the megabytes that it took."""
    head = f"import triton, triton.language as tl\n@triton.jit\ndef kernel({parameters}):\n"
    source.write_text(head + "".join(f"    {line}\n" for line in body))
    with ptx.open("w") as out:
        child = subprocess.Popen(
            ["nereid", "compile", source, "kernel", *words],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"NEREID_CACHE_DIR": ""},
        )
    error = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == (1 if error else 0), error
    return error, usage.ru_maxrss >> 10


def repeat(statement, count):
    body = [
        "i = tl.program_id(0) * 1024 + tl.arange(0, 1024)",
        "x = tl.load(p + i, i < n)",
        f"for j in tl.static_range({count}):",
        "    " + statement,
        "tl.store(p + i, x)",
    ]
    return compile_kernel("p, n", body, "p=*f32", "n=i32")


def assemble(target):
    subprocess.run(["ptxas", f"-arch={target}", ptx, "-o", os.devnull], check=True)


for name, statement in STATEMENTS.items():
    errors, (base, small, large) = zip(*(repeat(statement, n) for n in (1, 150, 600)), strict=True)
    assert not any(errors) and large - base < 6 * (small - base), (name, errors, base, small, large)

# Without the passes that are left out for length, the code is still valid.
assert not repeat(STATEMENTS["store"], 200)[0]
assemble("sm_90")

assert not repeat(STATEMENTS["loop"], 2000)[0]
assert "the limit is 1000000" in repeat("x = tl.exp(tl.exp(x)) * x", 16384)[0]


def with_pointers(count):
    names = [f"p{k}" for k in range(count)]
    values = [f"{name}=*f32" for name in names]
    body = [f"tl.store({names[-1]}, 1.0)"]
    return compile_kernel(", ".join(names), body, *values, "--target", "sm_80")[0]


assert not with_pointers(600)
assemble("sm_80")
assert "bytes of arguments" in with_pointers(4100)
