# RUN: nereid compile %s lookup 'table=*f32' 'ids=*i64' 'out=*f32' --emit block \
# RUN:   | nereid-opt --nereid-guess-accesses | FileCheck %s

import triton
import triton.language as tl


@triton.jit
def lookup(table, ids, out):
    columns = tl.arange(0, 64)
    id = tl.load(ids + tl.program_id(0))
    # The id that is 12 further on, or the last one of its page.
    # CHECK: nereid.load %{{.*}} : !nereid.ptr<i64>
    # CHECK-DAG: arith.addi %{{.*}}, %c96_i64
    # CHECK-DAG: arith.ori %{{.*}}, %c4088_i64
    # CHECK: arith.minui
    # CHECK: %[[LATER:.*]] = nereid.load %{{.*}} : !nereid.ptr<i64>
    # CHECK-NEXT: arith.muli %[[LATER]]
    # CHECK: nereid.prefetch
    # CHECK-NEXT: nereid.load
    row = tl.load(table + id * 64 + columns)
    # Neither a strided block nor one behind two indices has a guess.
    # CHECK-NOT: nereid.prefetch
    row += tl.load(table + 2 * columns) + tl.load(table + tl.load(ids + id) + columns)
    # CHECK: arith.constant dense<512> : tensor<64xi64>
    # CHECK: nereid.prefetch
    # CHECK-NEXT: nereid.store
    tl.store(out + columns, row)
