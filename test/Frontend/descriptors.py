# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# VALID: plain_form p=*f32 n=i32 stride=i64 at=i32
# CHECK-LABEL: func.func @plain_form(
@triton.jit
def plain_form(p, n, stride, at):
    tiles = tl.make_tensor_descriptor(p, [n, 100], [stride, 1], [8, 16])
    # CHECK: nereid.arange : tensor<8xi32>
    # CHECK: arith.addi %{{.*}} : tensor<8xi64>
    # CHECK: %[[ROW:.*]] = nereid.reshape %{{.*}} to tensor<8x1xi64>
    # CHECK: arith.muli %[[ROW]], %{{.*}} : tensor<8x1xi64>
    # CHECK: arith.cmpi sge, %[[ROW]],
    # CHECK: arith.cmpi slt, %[[ROW]],
    # CHECK: nereid.load %[[POINTERS:[0-9]+]] if %[[INSIDE:[0-9]+]] : tensor<8x16x!nereid.ptr<f32>>
    x = tiles.load([at, 16])
    # CHECK: nereid.store %[[POINTERS]], %{{.*}} if %[[INSIDE]] :
    tl.store_tensor_descriptor(tiles, [at, 16], x + 1)


# VALID: nan_padding p=*f16 n=i32
# CHECK-LABEL: func.func @nan_padding(
@triton.jit
def nan_padding(p, n):
    # CHECK: %[[NAN:.*]] = arith.constant dense<0x7E00> : tensor<8xf16>
    # CHECK: nereid.load %{{.*}} else %[[NAN]]
    row = tl.make_tensor_descriptor(p, [n], [1], [8], padding_option="nan")
    # CHECK: nereid.atomic max relaxed device %{{.*}} if
    row.atomic_max([8], tl.load_tensor_descriptor(row, [0]))


# VALID: attributes p=*bf16 n=i32 wide=i64
# CHECK-LABEL: func.func @attributes(
@triton.jit
def attributes(p, n, wide):
    d = tl.make_tensor_descriptor(p, [wide, 1 << 31, 5, n], [n, 64, 8, 1], [1, 2, 4, 8])
    tl.static_assert(d.dtype == tl.bfloat16 and d.block_shape == (1, 2, 4, 8))
    tl.static_assert(d.block_type == tl.block_type(tl.bfloat16, [1, 2, 4, 8]))
    tl.static_assert([size.dtype for size in d.shape] == [tl.int64, tl.int64, tl.int32, tl.int32])
    tl.static_assert([stride.dtype for stride in d.strides] == [tl.int64] * 4)
    tl.static_assert(isinstance(d, tl.tensor_descriptor) and not isinstance(d, tl.tensor))
    tl.static_assert(not isinstance(p, tl.tensor_descriptor))
    tl.static_assert(hasattr(d, "gather") and not hasattr(d, "numel"))
