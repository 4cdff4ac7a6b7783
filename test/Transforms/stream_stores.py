# RUN: nereid compile %s lookup 'table=*f32' 'ids=*i64' 'out=*f32' 'copy=*f32' --emit block \
# RUN:   | FileCheck %s

import triton
import triton.language as tl


@triton.jit
def lookup(table, ids, out, copy):
    columns = tl.arange(0, 64)
    row = tl.load(table + tl.load(ids) * 64 + columns)
    # CHECK: nereid.store {{.*}} cache cs
    tl.store(out + columns, row)
    # This one is read again.
    # CHECK: nereid.store %{{[0-9]+}}, %{{[0-9]+}} :
    tl.store(copy + columns, row + tl.load(copy + columns))
