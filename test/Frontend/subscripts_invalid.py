# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# INVALID: odd_size
@triton.jit
def odd_size():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: each size of a block must be a power of two, and this slice has 3 elements
    tl.arange(0, 8)[:3]


# INVALID: empty
@triton.jit
def empty():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: each size of a block must be a power of two, and this slice has 0 elements
    tl.arange(0, 8)[4:4]


# INVALID: past_the_end
@triton.jit
def past_the_end():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the index 8 is out of range for an axis of size 8
    tl.arange(0, 8)[8]


# INVALID: before_the_start
@triton.jit
def before_the_start():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the index -9 is out of range for an axis of size 8
    tl.arange(0, 8)[-9]


# INVALID: long_slice
@triton.jit
def long_slice():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the index 16 is out of range for an axis of size 8
    tl.arange(0, 8)[:16]


# INVALID: no_step
@triton.jit
def no_step():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the step of a slice must be a constexpr integer other than zero, not the integer 0
    tl.arange(0, 8)[::0]


# INVALID: run_time_index n=i32
@triton.jit
def run_time_index(n):
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a block can be indexed only with constexpr integers, {{.*}} not with a run-time i32; use tl.gather
    tl.arange(0, 8)[n]


# INVALID: too_many
@triton.jit
def too_many():
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: there are too many indices for a block i32[8]
    tl.arange(0, 8)[0, 0]


# INVALID: element_of_a_block
@triton.jit
def element_of_a_block():
    x = tl.arange(0, 8)
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the elements of a block i32[8] can't be assigned to; use tl.where
    x[0] = 1


# INVALID: past_a_list
@triton.jit
def past_a_list():
    xs = [1, 2]
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the index 2 is out of range for a tuple of length 2
    xs[2] = 1


# INVALID: mixed_list n=i32
@triton.jit
def mixed_list(n):
    xs = [1, 2.0]
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a run-time index needs elements of one type and shape
    xs[n] = 1


# INVALID: other_holder p=*i32
@triton.jit
def other_holder(p):
    xs = [1, 2]
    ys = xs
    xs[0] = 3
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'ys' holds a list that is changed through 'xs'
    tl.store(p, ys[0])


# INVALID: holder_in_a_loop p=*i32 n=i32
@triton.jit
def holder_in_a_loop(p, n):
    xs = [1, 2]
    ys = xs
    for i in range(n):
        tl.store(p + i, ys[0])
        # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'ys' holds a list that is changed through 'xs'
        xs[0] += 1


# INVALID: shared_rows
@triton.jit
def shared_rows():
    rows = [[0, 0]] * 2
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'rows' holds one list in several places
    rows[0][0] = 1


@triton.jit
def clear(xs):
    xs[0] = 0


# INVALID: changed_by_a_helper p=*i32
@triton.jit
def changed_by_a_helper(p):
    mine = [1, 2]
    clear(mine)
    # CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: 'mine' holds a list that is changed through 'xs'
    tl.store(p, mine[0])
