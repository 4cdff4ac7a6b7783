// RUN: nereid-opt %s --nereid-lift-assertions | FileCheck %s

// CHECK-LABEL: @sum
// CHECK: %[[SUM:.*]]:2 = nereid.reduce %arg0, %{{.*}} axis 1
// CHECK-NOT: nereid.assert
// CHECK: scf.if %{{.*}} -> (i32)
// CHECK-NOT: nereid.assert
// CHECK: nereid.yield
// CHECK: %[[ONE:.*]] = arith.constant dense<1> : tensor<4xi32>
// CHECK: %[[HOLDS:.*]] = arith.cmpi ne, %[[SUM]]#1, %[[ONE]]
// CHECK: nereid.assert %[[HOLDS]], "no overflow"
func.func @sum(%x: tensor<4x8xi32>, %careful: i1) {
  %sum = nereid.reduce %x axis 1 : tensor<4x8xi32> -> tensor<4xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    scf.if %careful {
      %grew = arith.cmpi uge, %c, %a : i32
      nereid.assert %grew, "no overflow" : i1
    }
    nereid.yield %c : i32
  }
  return
}
