// An op that says nothing about itself is refused, and not taken for an elementwise one.
// DEFINE: %{opt} = not nereid-opt --allow-unregistered-dialect --nereid-assign-layouts
// RUN: split-file %s %t
// RUN: %{opt} %t/block.mlir 2>&1 | FileCheck %s --check-prefix=LAYOUT
// RUN: %{opt} %t/scalar.mlir --nereid-distribute 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: %{opt} %t/early.mlir --nereid-to-nvvm 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: %{opt} %t/early.mlir --nereid-to-host 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: %{opt} %t/combiner.mlir --nereid-distribute 2>&1 | FileCheck %s --check-prefix=COMBINER
// RUN: %{opt} %t/scalar.mlir --nereid-to-host 2>&1 | FileCheck %s --check-prefix=POINTERS
// RUN: nereid compile %kernels/softmax.py softmax 'x=*f32' 'out=*f32' WIDTH=1000 BLOCK=1024 \
// RUN:   --emit thread | not nereid-opt --nereid-to-threads 2>&1 | FileCheck %s --check-prefix=TWICE

// LAYOUT: error: 'new.reverse' op doesn't say which layouts it needs
// THREADS: error: 'new.clock' op has no lowering to thread IR
// TARGET: error: 'nereid.barrier' op has no lowering for this target
// COMBINER: error: 'builtin.unrealized_conversion_cast' op has no lowering to thread IR
// POINTERS: error: the kernel has blocks or pointers: distribute it first
// TWICE: op has no lowering to thread IR

//--- combiner.mlir
func.func @f() {
  %i = nereid.arange : tensor<512xi32>
  %sum = nereid.reduce %i axis 0 : tensor<512xi32> -> i32 {
  ^bb0(%a: i32, %b: i32):
    %c = builtin.unrealized_conversion_cast %a, %b : i32, i32 to i32
    nereid.yield %c : i32
  }
  return
}

//--- block.mlir
func.func @f() {
  %i = nereid.arange : tensor<8xi32>
  %r = "new.reverse"(%i) : (tensor<8xi32>) -> tensor<8xi32>
  return
}

//--- scalar.mlir
func.func @f(%p: !nereid.ptr<i32>) {
  %t = "new.clock"() : () -> i32
  nereid.store %p, %t : !nereid.ptr<i32>
  return
}

//--- early.mlir
func.func @f() {
  nereid.barrier
  return
}
