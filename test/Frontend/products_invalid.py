# RUN: %python %s %t
# Each mistake in a product is refused at its line.
from generated import compile_source, kernel

BLOCKS = (
    "f, h = tl.zeros((16, 32), tl.float32), tl.zeros((32, 32), tl.float16)",
    "u, s = tl.zeros((32, 32), tl.uint8), tl.zeros((32, 2), tl.uint8)",
)

for statement, cause in {
    "tl.dot(n, n)": "'input' of tl.dot must be a block",
    "tl.dot(f, f)": "multiplies [..., M, K] by [..., K, N], not [16, 32] by [16, 32]",
    "tl.dot(h[None], h)": "not [1, 32, 32] by [32, 32]",
    "tl.dot(f, h)": "needs operands of one type, not f32 and f16",
    "tl.dot(u, u)": "multiplies floats or i8, not u8",
    "tl.dot(h, h, h)": "'acc' of tl.dot must be a block f32[32, 32], like the result",
    "tl.dot(h, h, out_dtype=tl.bfloat16)": "must be tl.float32 or tl.float16",
    "tl.dot(h, h, input_precision='fast')": "must be 'tf32', 'tf32x3', 'bf16x3', 'bf16x6' or 'ieee'",
    "tl.dot(h, h, input_precision='ieee', allow_tf32=False)": "not both",
    "h @ h": "use tl.dot",
    "tl.dot_scaled(u, None, 'e3m4', u, None, 'e4m3')": "a format is 'e2m1',",
    "tl.dot_scaled(h, None, 'e4m3', u, None, 'e4m3')": "'e4m3' comes in fp8e4nv or uint8",
    "tl.dot_scaled(u, s, 'e4m3', u, None, 'e4m3')": "'lhs_scale' must have the shape (32, 1)",
    "tl.dot_scaled(u, None, 'e4m3', u, None, 'e4m3', lhs_k_pack=False)": "only 'e2m1'",
}.items():
    error = compile_source(kernel(*BLOCKS, statement), 1)
    assert cause in error and ".py:8:" in error, (statement, error)
