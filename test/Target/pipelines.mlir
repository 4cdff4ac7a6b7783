// The named pipelines lead from block IR to the LLVM dialect for either target.
// RUN: nereid-opt %s --nereid-simplify --nereid-lay-out=threads=128 --nereid-to-threads -o %t
// RUN: nereid-opt %t --nereid-to-nvvm=sm=80 | FileCheck %s --check-prefix=GPU
// RUN: not nereid-opt %t --nereid-to-nvvm=sm=70 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: nereid-opt %t --nereid-to-host | FileCheck %s --check-prefix=HOST
// RUN: nereid-opt %s --nereid-simplify --nereid-to-loops --nereid-to-host=level=4 \
// RUN:   | FileCheck %s --check-prefix=LOOPS

// GPU: llvm.func @f(%arg0: i64
// GPU: llvm.inline_asm {{.*}}"ld.global.b32
// GPU: "llvm.nvvm.ex2.approx.ftz"
// GPU: llvm.call @__nv_fmodf
// GPU: "llvm.nvvm.barrier.cta.sync.aligned.all"

// OLD: there is no target as old as sm_70

// HOST: llvm.func @f(%arg0: !llvm.ptr) -> i32
// HOST: llvm.call @__nv_expf
// HOST: llvm.call @__nv_fmodf
// HOST: llvm.call @nereid_wait

// LOOPS: "llvm.ldexp"
// LOOPS: llvm.call @__nv_fmodf
// LOOPS-NOT: nereid_wait
func.func @f(%p: !nereid.ptr<f32>) {
  %x = nereid.load %p : !nereid.ptr<f32>
  %y = math.exp %x : f32
  %z = arith.remf %y, %x : f32
  nereid.store %p, %z : !nereid.ptr<f32>
  return
}
