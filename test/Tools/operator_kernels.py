# The operators' kernels compile for GPUs, with the accesses that their speed depends on.
# RUN: %python %s %t %kernels
import shutil
import sys
from pathlib import Path

from cli import nereid

# The operator passes a lookup's width as a constexpr, which only an annotation can say here.
kernels = Path(shutil.copytree(sys.argv[2], "built-in"))
lookup = kernels / "embedding_lookup.py"
lookup.write_text(lookup.read_text().replace("    width,\n", "    width: tl.constexpr,\n"))


def ptx(file, kernel, arguments):
    return nereid(f"compile {kernels / file} {kernel} {arguments}")


def loads(text):
    return [line for line in text.splitlines() if "ld.global" in line]


for dtype, align in ("bf16", 8), ("f16", 8), ("f32", 4), ("f64", 2):
    for grad, count in ("None", 1), (f"*{dtype}", 2):
        text = ptx(
            "softmax_general.py",
            "softmax_rows",
            f"data=*{dtype} grad={grad} out=*{dtype} out_edges=*{dtype} width=i32 data_stride=i64 "
            "data_step=1 grad_stride=i64 grad_step=1 scale=None LOG=False PACKED=False SHORT=None "
            f"REAL={'f64' if align == 2 else 'f32'} ALIGN={align} PARTS=7 BLOCK=1024 --threads 128",
        )
        # Rows of an odd width are read 16 bytes at a time, and their edges in one more load.
        assert len(loads(text)) == count * (7168 // 128 // align + 1), (dtype, grad)

for target in "sm_80", "sm_90":
    text = ptx(
        "embedding_lookup.py",
        "gather_rows",
        "table=*i64 ids=*i32 out=*i64 fault=*i64 count=i64 id_stride=1 stride=i64 step=1 "
        "first_row=i64 rows=i64 total_rows=i64 width=75 INDEX=i32 WORDS=2 BLOCK=512 --threads 128 "
        f"--target {target}",
    )
    assert sum(".v2.b64" in line for line in loads(text)) == 4 and text.count("st.global.cs.v2.b64") == 4
    assert "bar.sync" not in text and ".shared" not in text

    # Rows along another dimension are read across their neighbours, whole or in pieces.
    tiles = (
        "data=*bf16 grad=None width=i64 lane_count=64 pieces=i32 span=i64 data_plane=16 "
        "data_step=64 data_lane=1 grad_plane=0 grad_step=0 grad_lane=0 LOG=True REAL=f32 "
        f"scale=None ALIGN=1 BLOCK=64 LANES=64 --threads 128 --target {target}"
    )
    whole = "peaks=None totals=None out=*bf16 out_step=64 out_lane=1 PIECES=1"
    for kernel, rest in ("softmax_tiles", whole), ("summarize", "peaks=*f32 totals=*f32"):
        assert len(loads(ptx("softmax_general.py", kernel, f"{tiles} {rest}"))) == 4, kernel

    # So are the pieces of a long row of an odd width, but for its two ends.
    pieces = tiles.replace("lane_count=64", "lane_count=1").replace("step=64", "step=1")
    pieces = pieces.replace("ALIGN=1 BLOCK=64 LANES=64", "ALIGN=8 BLOCK=4096 LANES=1")
    text = ptx("softmax_general.py", "summarize", f"{pieces} peaks=*f32 totals=*f32")
    assert sum(".v4.b32" in line for line in loads(text)) == 4
