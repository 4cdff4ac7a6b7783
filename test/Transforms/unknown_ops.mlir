// An op that says nothing about itself is refused, and not taken for an elementwise one.
// DEFINE: %{opt} = not nereid-opt --allow-unregistered-dialect --nereid-assign-layouts
// RUN: split-file %s %t
// RUN: %{opt} %t/block.mlir 2>&1 | FileCheck %s --check-prefix=LAYOUT
// RUN: %{opt} %t/scalar.mlir --nereid-distribute 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: %{opt} %t/early.mlir --nereid-to-nvvm 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: %{opt} %t/early.mlir --nereid-to-host 2>&1 | FileCheck %s --check-prefix=TARGET

// LAYOUT: error: 'new.reverse' op doesn't say which layouts it needs
// THREADS: error: 'new.clock' op has no lowering to thread IR
// TARGET: error: 'nereid.barrier' op has no lowering for this target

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
