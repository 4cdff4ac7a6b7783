// RUN: nereid-opt %s --nereid-recompute-cold-masks | FileCheck %s

// CHECK: scf.if
// CHECK-NEXT: %[[LIMIT:.*]] = vector.broadcast %arg3
// CHECK-NEXT: %[[MASK:.*]] = arith.cmpi slt, %arg2, %[[LIMIT]]
// CHECK-NEXT: nereid.thread.store global %arg0, %arg1 if %[[MASK]]
func.func @f(%at: vector<4xi64>, %x: vector<4xf32>, %columns: vector<4xi32>, %n: i32, %ragged: i1) {
  %limit = vector.broadcast %n : i32 to vector<4xi32>
  %inside = arith.cmpi slt, %columns, %limit : vector<4xi32>
  scf.if %ragged {
    nereid.thread.store global %at, %x if %inside : vector<4xi64>, vector<4xf32>
  } {nereid.cold}
  return
}
