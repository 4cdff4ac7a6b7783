// RUN: nereid-opt %s --nereid-forbid-fusion | FileCheck %s

// CHECK: arith.mulf %arg0, %arg0 : f32
// CHECK: arith.addf %{{.*}}, %arg0 fastmath<afn> : f32
// CHECK: math.fma
func.func @square(%x: f32) {
  %square = arith.mulf %x, %x fastmath<contract> : f32
  %sum = arith.addf %square, %x fastmath<contract,afn> : f32
  %fused = math.fma %sum, %x, %x : f32
  return
}
