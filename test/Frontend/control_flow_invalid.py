# RUN: %each %s | FileCheck %s
import triton
import triton.language as tl


# INVALID: block_condition
@triton.jit
def block_condition():
    # CHECK: :[[@LINE+1]]:5: error: a condition must be a scalar, not a block bool[4]; use tl.where or a mask
    if tl.arange(0, 4) > 0:
        pass


# INVALID: arms_differ n=i32
@triton.jit
def arms_differ(n):
    x = 0
    # CHECK: :[[@LINE+1]]:5: error: 'x' is a run-time f32 in one arm of a run-time 'if' and a run-time i32 in the other
    if n > 0:
        x = 1.0


# INVALID: one_arm p=*i32 n=i32
@triton.jit
def one_arm(p, n):
    if n > 0:
        x = 1
    # CHECK: :[[@LINE+1]]:17: error: 'x' is assigned in only one arm of a run-time 'if'
    tl.store(p, x)


# INVALID: choice_differs n=i32
@triton.jit
def choice_differs(n):
    # CHECK: :[[@LINE+1]]:9: error: this is a run-time i32 if the condition holds and a run-time f32 if it doesn't
    x = 1 if n > 0 else 1.0


# INVALID: shape_changes n=i32
@triton.jit
def shape_changes(n):
    x = 0
    # CHECK: :[[@LINE+1]]:5: error: 'x' is a run-time i32 before the loop and a block i32[4] at the end of its body; it must be a run-time value that keeps its type and shape
    for i in range(n):
        x += tl.arange(0, 4)


# INVALID: constexpr_carried N=4
@triton.jit
def constexpr_carried(N: tl.constexpr):
    # CHECK: :[[@LINE+1]]:5: error: 'N' is the integer 4 before the loop and a run-time i32 at the end of its body
    for i in range(8):
        N += 1


# INVALID: after_the_loop p=*i32 n=i32
@triton.jit
def after_the_loop(p, n):
    for i in range(n):
        x = i
    # CHECK: :[[@LINE+1]]:17: error: 'x' is assigned inside a run-time loop, and needs a run-time value before it to be used after it
    tl.store(p, x)


# INVALID: loop_variable p=*i32 n=i32
@triton.jit
def loop_variable(p, n):
    for i in range(n):
        pass
    # CHECK: :[[@LINE+1]]:17: error: the loop variable 'i' has no value after its loop
    tl.store(p, i)


# INVALID: zero_step
@triton.jit
def zero_step():
    # CHECK: :[[@LINE+1]]:14: error: the step of a range can't be zero
    for i in range(0, 8, 0):
        pass


# INVALID: run_time_unrolling n=i32
@triton.jit
def run_time_unrolling(n):
    # CHECK: :[[@LINE+1]]:14: error: 'arg1' of tl.static_range must be a constexpr integer, not a run-time i32
    for i in tl.static_range(n):
        pass


# INVALID: endless
@triton.jit
def endless():
    # CHECK: :[[@LINE+1]]:5: error: this loop never ends, as its condition is true at compile time
    while True:
        pass


# INVALID: never_breaks
@triton.jit
def never_breaks(STOPS: tl.constexpr = False):
    # CHECK: :[[@LINE+1]]:5: error: this loop never ends, as its condition is true at compile time
    while True:
        if STOPS:
            break


# INVALID: type_at_a_break n=i32
@triton.jit
def type_at_a_break(n):
    x = 0
    # CHECK: :[[@LINE+1]]:5: error: 'x' is a run-time f32 at a 'break' or 'continue' and a run-time i32 on another path
    for i in range(n):
        if i == 3:
            x = 1.0
            break
        x += 1


# INVALID: only_at_a_break p=*i32 n=i32
@triton.jit
def only_at_a_break(p, n):
    for i in range(n):
        if i == 3:
            found = i
            break
    # CHECK: :[[@LINE+1]]:17: error: 'found' is assigned inside a run-time loop, and needs a run-time value before it
    tl.store(p, found)


# INVALID: results_differ n=i32
@triton.jit
def results_differ(n):
    for i in range(n):
        if i == 3:
            return 1.0
    # CHECK: error: this function returns a run-time f32 on one path and a run-time i32 on another
    return 0
