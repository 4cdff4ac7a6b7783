# RUN: %each %s | FileCheck %s
# Promotion, literals and casts.
import triton
import triton.language as tl


# VALID: promotion h=*f16 b=*bf16 i=*i32 u=*u32 c=*u8 n=1
# CHECK-LABEL: func.func @promotion(
@triton.jit
def promotion(h, b, i, u, c, n):
    h, b, i, u, c = tl.load(h), tl.load(b), tl.load(i), tl.load(u), tl.load(c)
    tl.static_assert((h + b).dtype == tl.float16 and (h + i).dtype == tl.float16)
    tl.static_assert((b + i).dtype == tl.float32 and (b * b).dtype == tl.bfloat16)
    tl.static_assert((h / h).dtype == tl.float32 and (b % 2).dtype == tl.float32)
    tl.static_assert((h + i.to(tl.float64)).dtype == tl.float64 and (i / i).dtype == tl.float32)
    tl.static_assert((i + u).dtype == tl.uint32 and (i.to(tl.int64) + u).dtype == tl.int64)
    tl.static_assert((c + 1).dtype == tl.uint8 and (c * 0.5).dtype == tl.float32)
    tl.static_assert((h * 0.5).dtype == tl.float16 and ((i > 0) + 1).dtype == tl.int32)
    tl.static_assert((c + n).dtype == tl.int32, "an argument that is 1 keeps its type")
    tl.static_assert(tl.maximum(b, b).dtype == tl.float32 and tl.maximum(h, h).dtype == tl.float16)
    tl.static_assert(tl.where(i > 0, h, 0.0).dtype == tl.float16)


# VALID: results_of_reductions
# CHECK-LABEL: func.func @results_of_reductions(
@triton.jit
def results_of_reductions():
    h, b = tl.zeros([4], tl.float16), tl.zeros([4], tl.bfloat16)
    tl.static_assert(tl.sum(h).dtype == tl.float16 and tl.sum(b).dtype == tl.bfloat16)
    tl.static_assert(tl.sum(h.to(tl.int8)).dtype == tl.int32 and tl.sum(h > 0).dtype == tl.uint32)
    tl.static_assert(tl.max(h).dtype == tl.float32 and tl.min(b).dtype == tl.float32)
    tl.static_assert(tl.max(h, 0, return_indices=True)[0].dtype == tl.float16)
    tl.static_assert(tl.cumsum(b).dtype == tl.float32 and tl.cumsum(h).dtype == tl.float16)


# VALID: literals
# CHECK-LABEL: func.func @literals(
@triton.jit
def literals():
    real, tiny, small, unsigned, large, huge = 0.0, 1e-300, -5, 2**31, 2**32, 2**63
    tl.static_assert(real.dtype == tl.float32 and tiny.dtype == tl.float64)
    tl.static_assert(small.dtype == tl.int32 and unsigned.dtype == tl.uint32)
    tl.static_assert(large.dtype == tl.int64 and huge.dtype == tl.uint64)


# VALID: queries p=*bf16
# CHECK-LABEL: func.func @queries(
@triton.jit
def queries(p):
    x = tl.zeros((2, 8), p.dtype.element_ty)
    tl.static_assert(x.shape == (2, 8) and x.numel == 16 and x.type.scalar.is_bf16())
    tl.static_assert(p.dtype.is_ptr() and p.dtype == tl.pointer_type(tl.bfloat16))
    tl.static_assert(x.dtype.primitive_bitwidth == 16 and x.dtype.fp_mantissa_width == 7)
    tl.static_assert(x.dtype is tl.dtype("bf16") and x.dtype != tl.float8e4b8)
    tl.static_assert(isinstance(x, tl.tensor) and tl.uint8.get_int_max_value() == 255)


# VALID: signs p=*i32 q=*u32 a=i32 b=u32
# CHECK-LABEL: func.func @signs(
@triton.jit
def signs(p, q, a, b):
    # CHECK: arith.divsi
    # CHECK: arith.remsi
    # CHECK: arith.shrsi
    tl.store(p, a // 3 + a % 5 + (a >> 1))
    # CHECK: arith.divui
    # CHECK: arith.shrui
    # CHECK: arith.extui %{{.*}} : i32 to i64
    # CHECK: nereid.addptr %{{.*}} : !nereid.ptr<i32>, i64
    quotient = b // 3 + (b >> 1)
    tl.store(q + b, quotient)


# VALID: floats p=*f32 q=*f64 x=f32
# CHECK-LABEL: func.func @floats(
@triton.jit
def floats(p, q, x):
    # CHECK: arith.mulf %{{.*}} fastmath<contract> : f32
    # CHECK: arith.divf %{{.*}} fastmath<afn> : f32
    # CHECK: math.sqrt %{{.*}} fastmath<afn> : f32
    # CHECK: math.sqrt %{{[^ ]*}} : f32
    # CHECK: arith.divf %{{[^ ]*}}, %{{[^ ]*}} : f32
    tl.store(p, tl.div_rn(tl.sqrt(x * x / 3), tl.sqrt_rn(x)))
    # CHECK: arith.divf %{{[^ ]*}}, %{{[^ ]*}} : f64
    tl.store(q, tl.load(q) / 3)


# VALID: casts h=*f16 b=*bf16 e=*f8e4m3 x=f32
# CHECK-LABEL: func.func @casts(
@triton.jit
def casts(h, b, e, x):
    # CHECK: arith.extf %{{.*}} : f16 to f32
    # CHECK: arith.truncf %{{.*}} : f32 to bf16
    tl.store(b, tl.load(h))
    # CHECK: arith.truncf %{{.*}} toward_zero : f32 to f16
    tl.store(h, x.to(tl.float16, fp_downcast_rounding="rtz"))
    # CHECK: arith.extf %{{.*}} : f8E4M3FN to f32
    # CHECK: arith.addf %{{.*}} : f32
    # CHECK: arith.truncf %{{.*}} : f32 to f8E4M3FN
    tl.store(e, tl.load(e) + tl.load(e + 1))
    # CHECK: nereid.pointer_cast %{{.*}} : !nereid.ptr<f16> to !nereid.ptr<i32>
    # CHECK: arith.bitcast %{{.*}} : f32 to i32
    tl.store(h.to(tl.pointer_type(tl.int32)), x.to(tl.int32, bitcast=True))


# VALID: sum_in_f32 p=*f16
# CHECK-LABEL: func.func @sum_in_f32(
@triton.jit
def sum_in_f32(p):
    # CHECK: nereid.reduce %{{.*}} axis 0 : tensor<64xf32> -> f32
    # CHECK: arith.truncf %{{.*}} : f32 to f16
    tl.store(p, tl.sum(tl.load(p + tl.arange(0, 64))))
