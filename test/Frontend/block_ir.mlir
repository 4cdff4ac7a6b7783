// RUN: %each %s | FileCheck %s
// RUN: echo 'func.func @k() { %%x = nereid.arange : tensor<3xi32> return }' > %t.mlir
// RUN: not nereid compile %t.mlir k 2>&1 | FileCheck %s --check-prefix=BROKEN
// BROKEN: .mlir:1:{{[0-9]+}}: error: {{.*}}power-of-two block
// BROKEN-NEXT: func.func @k()

// RUN: echo '// Nereid block IR, version 2' > %t.mlir && cat %s >> %t.mlir
// RUN: not nereid compile %t.mlir fill 'out=*i32' arg1=7 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: .mlir:1:1: error: this is block IR of version 2, and this release of Nereid reads version 1

// VALID: fill out=*u32 arg1=7
// CHECK: func.func @fill(
// CHECK-NOT: func.func
// INVALID: fill out=*f32 arg1=7
// CHECK: argument 'out' of 'fill' must be *i32, not *f32
func.func @fill(%out: !nereid.ptr<i32> {nereid.name = "out"}, %n: i32) {
  nereid.store %out, %n : !nereid.ptr<i32>
  return
}

// INVALID: takes_a_block
// CHECK: block_ir.mlir:[[@LINE+1]]:26: error: a kernel's parameter must be a scalar or a pointer
func.func @takes_a_block(%x: tensor<4xf32>) {
  return
}
