// RUN: nereid-opt %s --nereid-carry-offsets | FileCheck %s

!block = tensor<16x16xf32>
!pointers = tensor<16x16x!nereid.ptr<f32>>
!offsets = tensor<16x16xi32>

// The third block takes steps that differ between its elements, so it stays.
// CHECK-LABEL: @steps
// CHECK: %[[LOOP:.*]]:3 = scf.for {{.*}} iter_args(%[[P:[^ ]*]] = %c0_i64, %[[I:[^ ]*]] = %c0_i32
// CHECK-SAME: -> (i64, i32, tensor<16x16x!nereid.ptr<f32>>)
// CHECK: %[[SPREAD:.*]] = nereid.splat %[[P]] : tensor<16x16xi64>
// CHECK: %[[POINTERS:.*]] = nereid.addptr %arg0, %[[SPREAD]]
// CHECK: nereid.load %[[POINTERS]]
// CHECK: %[[WIDE:.*]] = arith.extsi %arg2 : i32 to i64
// CHECK: arith.addi %[[P]], %[[WIDE]]
// CHECK: arith.addi %[[I]], %c16_i32
// CHECK: nereid.splat %[[LOOP]]#0
func.func @steps(%start: !pointers, %offsets: !offsets, %n: i32) -> !pointers {
  %step = nereid.splat %n : !offsets
  %c16 = arith.constant dense<16> : !offsets
  %end:3 = scf.for %k = %n to %n step %n iter_args(%p = %start, %i = %offsets, %q = %start)
      -> (!pointers, !offsets, !pointers) : i32 {
    %x = nereid.load %p : !pointers
    %y = nereid.dot %x, %x, %x : !block, !block -> !block
    %0 = nereid.addptr %p, %step : !pointers, !offsets
    %1 = arith.addi %c16, %i : !offsets
    %2 = nereid.addptr %q, %offsets : !pointers, !offsets
    scf.yield %0, %1, %2 : !pointers, !offsets, !pointers
  }
  return %end#0 : !pointers
}
