// RUN: nereid-opt %s --nereid-define-arithmetic | FileCheck %s

// CHECK-LABEL: @division
// CHECK: %[[ZERO:.*]] = arith.cmpi eq, %arg1, %c0
// CHECK: %[[SAFE:.*]] = arith.select %[[ZERO]], %c1_i32, %arg1
// CHECK: %[[QUOTIENT:.*]] = arith.divui %arg0, %[[SAFE]]
// CHECK: arith.select %[[ZERO]], %c0_i32{{.*}}, %[[QUOTIENT]]
// CHECK-NEXT: arith.remsi %arg0, %c7_i32
func.func @division(%a: i32, %b: i32) {
  %c7 = arith.constant 7 : i32
  %0 = arith.divui %a, %b : i32
  %1 = arith.remsi %a, %c7 : i32
  return
}

// CHECK-LABEL: @shift
// CHECK: %[[FITS:.*]] = arith.cmpi ult, %arg1, %c32_i32
// CHECK: %[[AMOUNT:.*]] = arith.select %[[FITS]], %arg1, %c31_i32
// CHECK: %[[VALUE:.*]] = arith.select %[[FITS]], %arg0, %c0_i32
// CHECK: arith.shli %[[VALUE]], %[[AMOUNT]]
func.func @shift(%a: i32, %b: i32) {
  %0 = arith.shli %a, %b : i32
  return
}

// CHECK-LABEL: @loops
// CHECK: scf.for {{.*}} : i32
// CHECK: scf.for {{.*}} : i64
func.func @loops(%n: i32) {
  %c1 = arith.constant 1 : i32
  %c1024 = arith.constant 1024 : i32
  scf.for %i = %c1 to %n step %c1 : i32 {
  }
  scf.for %i = %c1 to %n step %c1024 : i32 {
  }
  return
}

// CHECK-LABEL: @wide_loop
// CHECK: arith.divui
// CHECK: scf.for %[[COUNT:.*]] = %c0_i64{{.*}} step %c1_i64
// CHECK-NEXT: %[[COVERED:.*]] = arith.muli %[[COUNT]], %c1024_i64
// CHECK-NEXT: arith.addi %arg0, %[[COVERED]]
func.func @wide_loop(%first: i64, %end: i64) {
  %c1024 = arith.constant 1024 : i64
  scf.for %i = %first to %end step %c1024 : i64 {
  }
  return
}
