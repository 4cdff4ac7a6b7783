// RUN: nereid-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @a_view_of_a_splat_is_a_splat
// CHECK-NEXT: %[[TILE:.*]] = nereid.splat %arg0 : tensor<4x8xf32>
// CHECK-NEXT: return %[[TILE]]
func.func @a_view_of_a_splat_is_a_splat(%x: f32) -> tensor<4x8xf32> {
  %0 = nereid.splat %x : tensor<8xf32>
  %1 = nereid.reshape %0 : tensor<8xf32> to tensor<8x1xf32>
  %2 = nereid.broadcast %1 : tensor<8x1xf32> to tensor<8x4xf32>
  %3 = nereid.transpose %2 [1, 0] : tensor<8x4xf32> to tensor<4x8xf32>
  return %3 : tensor<4x8xf32>
}

// CHECK-LABEL: @inverses_cancel
// CHECK-NEXT: return %arg0, %arg1, %arg2
func.func @inverses_cancel(%x: tensor<8xf32>, %y: tensor<8xf32>, %p: !nereid.ptr<f32>) -> (tensor<8xf32>, tensor<8xf32>, !nereid.ptr<f32>) {
  %0 = nereid.reshape %x : tensor<8xf32> to tensor<2x4xf32>
  %1 = nereid.reshape %0 : tensor<2x4xf32> to tensor<8xf32>
  %pairs = nereid.join %1, %y : tensor<8xf32> to tensor<8x2xf32>
  %a, %b = nereid.split %pairs : tensor<8x2xf32> to tensor<8xf32>
  %zero = arith.constant 0 : i32
  %2 = nereid.addptr %p, %zero : !nereid.ptr<f32>, i32
  %3 = nereid.pointer_cast %2 : !nereid.ptr<f32> to i64
  %4 = nereid.pointer_cast %3 : i64 to !nereid.ptr<f32>
  return %a, %b, %4 : tensor<8xf32>, tensor<8xf32>, !nereid.ptr<f32>
}

// CHECK-LABEL: @constant_masks
// CHECK-NEXT: %[[X:.*]] = nereid.load %arg0 : !nereid.ptr<f32>
// CHECK-NEXT: nereid.store %arg0, %[[X]] : !nereid.ptr<f32>
// CHECK-NEXT: return
func.func @constant_masks(%p: !nereid.ptr<f32>, %other: f32) {
  %on = arith.constant true
  %off = arith.constant false
  %x = nereid.load %p if %on else %other : !nereid.ptr<f32>
  %y = nereid.load %p if %off else %x : !nereid.ptr<f32>
  nereid.store %p, %y if %on : !nereid.ptr<f32>
  nereid.store %p, %other if %off : !nereid.ptr<f32>
  return
}

// CHECK-LABEL: @hints_merge
// CHECK-NEXT: nereid.hint %arg0 {contiguity = array<i64: 4>, divisibility = array<i64: 4>}
// CHECK-NEXT: return
func.func @hints_merge(%i: tensor<8xi32>) -> tensor<8xi32> {
  %0 = nereid.hint %i {divisibility = array<i64: 4>} : tensor<8xi32>
  %1 = nereid.hint %0 {contiguity = array<i64: 4>} : tensor<8xi32>
  return %1 : tensor<8xi32>
}
