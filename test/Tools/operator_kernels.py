# The operators' kernels compile for GPUs, with the accesses that their speed depends on.
# RUN: %python %s %t %kernels
import sys
from pathlib import Path

from cli import nereid

kernels = Path(sys.argv[2])


def ptx(file, kernel, arguments):
    source = (kernels / file).read_text() + (kernels / "common.py").read_text()
    Path("joined.py").write_text(source)
    return nereid(f"compile joined.py {kernel} {arguments}")


def loads(text):
    return [line for line in text.splitlines() if "ld.global" in line]


for dtype, align in ("bf16", 8), ("f16", 8), ("f32", 4), ("f64", 2):
    for grad, count in ("None", 1), (f"*{dtype}", 2):
        text = ptx(
            "softmax_general.py",
            "softmax_rows",
            f"data=*{dtype} grad={grad} out=*{dtype} width=i32 data_stride=i64 data_step=1 "
            f"grad_stride=i64 grad_step=1 LOG=False REAL={'f64' if align == 2 else 'f32'} "
            f"ALIGN={align} WINDOW=True LEAST=6000 MOST=7168 BLOCK=8192 --threads 128",
        )
        # Rows of an odd width are read 16 bytes at a time, and the block's last eighth not at all.
        assert len(loads(text)) == count * 7168 // 128 // align, (dtype, grad)

for target in "sm_80", "sm_90":
    text = ptx(
        "embedding_lookup.py",
        "gather_rows",
        "table=*i64 ids=*i32 out=*i64 fault=*i64 count=i64 id_stride=i64 stride=i64 step=1 "
        "first_row=i64 rows=i64 total_rows=i64 WIDTH=75 WORDS=2 BLOCK=512 --threads 128 "
        f"--target {target}",
    )
    assert len(loads(text)) == 8 and text.count("st.global.cs.v2.b64") == 4
    assert "bar.sync" not in text and ".shared" not in text
