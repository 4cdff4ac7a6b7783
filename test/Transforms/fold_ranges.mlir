// RUN: nereid-opt %s --nereid-fold-ranges | FileCheck %s

// CHECK-LABEL: @blocks
// CHECK: %[[ON:.*]] = arith.constant dense<true>
// CHECK: %[[SOME:.*]] = arith.cmpi slt, %0, %cst_0
// CHECK: return %[[ON]], %[[SOME]]
func.func @blocks() -> (tensor<64xi1>, tensor<64xi1>) {
  %i = nereid.arange : tensor<64xi32>
  %c64 = arith.constant dense<64> : tensor<64xi32>
  %c63 = arith.constant dense<63> : tensor<64xi32>
  %all = arith.cmpi slt, %i, %c64 : tensor<64xi32>
  %some = arith.cmpi slt, %i, %c63 : tensor<64xi32>
  return %all, %some : tensor<64xi1>, tensor<64xi1>
}

// Of a row of 40 on 32 threads, the first register is on, the second varies and the third is off.
// CHECK-LABEL: @registers
// CHECK: %[[KNOWN:.*]] = arith.constant dense<[true, false, false]>
// CHECK: %[[MASK:.*]] = vector.shuffle %{{.*}}, %[[KNOWN]] [3, 1, 5]
// CHECK: nereid.thread.store global %arg0, %arg1 if %[[MASK]]
func.func @registers(%at: vector<3xi64>, %x: vector<3xf32>) {
  %thread = nereid.thread.id thread below 32
  %threads = vector.broadcast %thread : i32 to vector<3xi32>
  %steps = arith.constant dense<[0, 32, 64]> : vector<3xi32>
  %c40 = arith.constant dense<40> : vector<3xi32>
  %columns = arith.addi %threads, %steps : vector<3xi32>
  %inside = arith.cmpi slt, %columns, %c40 : vector<3xi32>
  nereid.thread.store global %at, %x if %inside : vector<3xi64>, vector<3xf32>
  return
}
