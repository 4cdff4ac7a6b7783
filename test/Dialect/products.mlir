// RUN: nereid-opt %s --split-input-file --verify-diagnostics --canonicalize | FileCheck %s

// CHECK-LABEL: @sums_are_folded_in
// CHECK: %[[FIRST:.*]] = nereid.dot %arg0, %arg0, %arg2 precision tf32 :
// CHECK: %[[SECOND:.*]] = nereid.dot %arg1, %arg1, %[[FIRST]] imprecise 16 :
// CHECK: %[[APART:.*]] = nereid.dot %arg0, %arg0, %cst :
// CHECK: arith.addf %[[SECOND]], %[[APART]]
!block = tensor<16x16xf32>
!bytes = tensor<16x16xf8E5M2>
func.func @sums_are_folded_in(%a: !block, %b: !bytes, %c: !block) -> !block {
  %zeros = arith.constant dense<0.0> : !block
  %0 = nereid.dot %a, %a, %zeros precision tf32 : !block, !block -> !block
  %1 = arith.addf %0, %c fastmath<contract> : !block
  %2 = nereid.dot %b, %b, %zeros : !bytes, !bytes -> !block
  %3 = arith.addf %1, %2 fastmath<contract> : !block
  %4 = nereid.dot %a, %a, %zeros : !block, !block -> !block
  %5 = arith.addf %3, %4 : !block
  return %5 : !block
}

// -----

func.func @f(%a: tensor<4x8xf16>, %c: tensor<4x8xf32>) {
  // expected-error @+1 {{needs the shapes [..., M, K], [..., K, N] and [..., M, N]}}
  %0 = nereid.dot %a, %a, %c : tensor<4x8xf16>, tensor<4x8xf16> -> tensor<4x8xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf16>, %c: tensor<4x4xf32>) {
  // expected-error @+1 {{can't multiply 'f16' by 'f32'}}
  %0 = nereid.dot %a, %c, %c : tensor<4x4xf16>, tensor<4x4xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xi8>) {
  // expected-error @+1 {{sums products of 'i8' as 'i32'}}
  %0 = nereid.dot %a, %a, %a : tensor<4x4xi8>, tensor<4x4xi8> -> tensor<4x4xi8>
  return
}

// -----

// expected-error @+1 {{must give each element a place of its own}}
func.func private @f(!nereid.tile<tensor<2x2xf32>, [8, 12]>)

// -----

!tile = !nereid.tile<tensor<4xf32>, [4, 8]>
!pointers = tensor<4x!nereid.ptr<f32>, #nereid.layout<[1]>>
func.func @f(%p: !pointers, %tile: !tile) {
  nereid.tile.copy %p to %tile bytes 8 : !pointers, !tile
  // expected-error @+1 {{needs each piece to be in one thread}}
  nereid.tile.copy %p to %tile bytes 16 : !pointers, !tile
  return
}

// -----

func.func @f(%a: vector<8xf16>, %c: vector<4xf32>) {
  // expected-error @+1 {{needs whole fragments, and one of the sum for each pair}}
  %0 = nereid.thread.mma %a, %a, %c : vector<8xf16>, vector<8xf16> -> vector<4xf32>
  return
}
