// RUN: nereid-opt %s --nereid-check-bounds | FileCheck %s

// CHECK-LABEL: @store
// CHECK-SAME: %[[BEGIN:[a-z0-9]*]]: i64 {nereid.hidden = array<i32: 4, 0>}, %[[END:.*]]: i64 {nereid.hidden = array<i32: 5, 0>}
// CHECK: %[[ABOVE:.*]] = arith.cmpi uge, %{{.*}}, %[[BEGIN]]
// CHECK: %[[BELOW:.*]] = arith.cmpi ult, %{{.*}}, %[[END]]
// CHECK: %[[INSIDE:.*]] = arith.andi %[[ABOVE]], %[[BELOW]]
// CHECK: %[[MASK:.*]] = arith.andi %arg2, %[[INSIDE]]
// CHECK: nereid.assert %{{.*}}, "store out of the bounds of 'out'" bounds
// CHECK: nereid.store %arg0, %arg1 if %[[MASK]]
func.func @store(%p: !nereid.ptr<f32> {nereid.name = "out"}, %x: f32, %on: i1) {
  nereid.store %p, %x if %on : !nereid.ptr<f32>
  return
}
