# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


@triton.jit
def square(p, SIZE: tl.constexpr):
    return tl.make_tensor_descriptor(p, [8, 8], [8, 1], [SIZE, SIZE])


# INVALID: rank p=*f32
@triton.jit
def rank(p):
    # CHECK: :[[@LINE+1]]:5: error: 'block_shape' of tl.make_tensor_descriptor must be of length 1 to 5, not a tuple of length 6
    tl.make_tensor_descriptor(p, [1] * 6, [1] * 6, [1] * 6)


# INVALID: strides p=*f32
@triton.jit
def strides(p):
    # CHECK: :[[@LINE+1]]:5: error: 'strides' of tl.make_tensor_descriptor must be of length 2, the block's rank, not a tuple of length 1
    tl.make_tensor_descriptor(p, [8, 8], [1], [4, 4])


# INVALID: last_stride p=*f32
@triton.jit
def last_stride(p):
    # CHECK: :[[@LINE+1]]:5: error: the last stride of a tensor descriptor must be 1, not 8
    tl.make_tensor_descriptor(p, [8, 8], [1, 8], [4, 4])


# INVALID: block_of_bases p=*f32
@triton.jit
def block_of_bases(p):
    # CHECK: :[[@LINE+1]]:5: error: 'base' of tl.make_tensor_descriptor must be a scalar pointer, not a block *f32[4]
    tl.make_tensor_descriptor(p + tl.arange(0, 4), [8], [1], [4])


# INVALID: run_time_block p=*f32 n=i32
@triton.jit
def run_time_block(p, n):
    # CHECK: :[[@LINE+1]]:5: error: 'block_shape' of tl.make_tensor_descriptor must be made of constexpr integers, not a run-time i32
    tl.make_tensor_descriptor(p, [8], [1], [n])


# INVALID: odd_block p=*f32
@triton.jit
def odd_block(p):
    # CHECK: :[[@LINE+1]]:5: error: each size of a block must be a power of two, and 6 isn't
    tl.make_tensor_descriptor(p, [8], [1], [6])


# INVALID: huge_size p=*f32
@triton.jit
def huge_size(p):
    # CHECK: :[[@LINE+1]]:5: error: 'shape' of tl.make_tensor_descriptor must be made of integers that fit an i64, not the integer 9223372036854775808
    tl.make_tensor_descriptor(p, [1 << 63], [1], [4])


# INVALID: padding p=*f32
@triton.jit
def padding(p):
    # CHECK: :[[@LINE+1]]:5: error: 'padding_option' of tl.make_tensor_descriptor must be one of 'zero', 'nan', not the string 'one'
    tl.make_tensor_descriptor(p, [8], [1], [4], "one")


# INVALID: integer_nan p=*i32
@triton.jit
def integer_nan(p):
    # CHECK: :[[@LINE+1]]:5: error: 'padding_option' of tl.make_tensor_descriptor must be 'zero' for integers, not the string 'nan'
    tl.make_tensor_descriptor(p, [8], [1], [4], "nan")


# INVALID: not_a_descriptor p=*f32
@triton.jit
def not_a_descriptor(p):
    # CHECK: :[[@LINE+1]]:5: error: 'desc' of tl.load_tensor_descriptor must be a tensor descriptor, not a run-time *f32
    tl.load_tensor_descriptor(p, [0])


# INVALID: not_a_pointer p=*f32
@triton.jit
def not_a_pointer(p):
    # CHECK: :[[@LINE+1]]:5: error: 'pointer' of tl.load must be a pointer, not a tensor descriptor of f32[4, 4]
    tl.load(square(p, 4))


# INVALID: constructor p=*f32
@triton.jit
def constructor(p):
    # CHECK: :[[@LINE+1]]:5: error: tl.tensor_descriptor is only a type; call tl.make_tensor_descriptor
    tl.tensor_descriptor(p)


# INVALID: offsets p=*f32
@triton.jit
def offsets(p):
    # CHECK: :[[@LINE+1]]:5: error: 'offsets' of tensor_descriptor.load must be of length 2, the block's rank, not a tuple of length 1
    square(p, 4).load([0])


# INVALID: float_offset p=*f32
@triton.jit
def float_offset(p):
    # CHECK: :[[@LINE+1]]:5: error: 'offsets' of tensor_descriptor.load must be made of integer scalars, not the float 0.5
    square(p, 4).load([0, 0.5])


# INVALID: value_shape p=*f32
@triton.jit
def value_shape(p):
    # CHECK: :[[@LINE+1]]:5: error: 'value' of tensor_descriptor.store must be a block of shape [4, 4], not a block f32[1, 4]
    square(p, 4).store([0, 0], tl.zeros([1, 4], tl.float32))


# INVALID: float_xor p=*f32
@triton.jit
def float_xor(p):
    # CHECK: :[[@LINE+1]]:5: error: tensor_descriptor.atomic_xor doesn't work on elements of type f32
    square(p, 4).atomic_xor([0, 0], tl.zeros([4, 4], tl.float32))


# INVALID: narrow_add p=*i16
@triton.jit
def narrow_add(p):
    # CHECK: :[[@LINE+1]]:5: error: tensor_descriptor.atomic_add doesn't work on elements of type i16
    square(p, 4).atomic_add([0, 0], tl.zeros([4, 4], tl.int16))


# INVALID: gather_block p=*f32
@triton.jit
def gather_block(p):
    # CHECK: :[[@LINE+1]]:5: error: tensor_descriptor.gather needs a block shape of one row, such as [1, 64], not [4, 4]
    square(p, 4).gather(tl.arange(0, 8), 0)


# INVALID: gather_rows p=*f32
@triton.jit
def gather_rows(p):
    # CHECK: :[[@LINE+1]]:5: error: 'x_offsets' of tensor_descriptor.gather must be a block of integers with one axis, not the integer 3
    square(p, 1).gather(3, 0)


# INVALID: gather_column p=*f32
@triton.jit
def gather_column(p):
    # CHECK: :[[@LINE+1]]:5: error: 'y_offset' of tensor_descriptor.gather must be an integer scalar, not a block i32[2]
    square(p, 1).gather(tl.arange(0, 8), tl.arange(0, 2))


# INVALID: two_block_shapes p=*f32 n=i32
@triton.jit
def two_block_shapes(p, n):
    tiles = square(p, 4)
    # CHECK: :[[@LINE+1]]:5: error: 'tiles' is a tensor descriptor of f32[2, 2] in one arm of a run-time 'if' and a tensor descriptor of f32[4, 4] in the other
    if n > 0:
        tiles = square(p, 2)
    tiles.load([0, 0])
