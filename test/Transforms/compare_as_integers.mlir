// RUN: nereid-opt %s --nereid-compare-as-integers | FileCheck %s

// CHECK-LABEL: @least
// CHECK-DAG: %[[LOSER:.*]] = arith.constant dense<32767>
// CHECK-DAG: %[[NAN:.*]] = arith.cmpf uno
// CHECK: %[[KEYS:.*]] = arith.select %[[NAN]], %[[LOSER]]
// CHECK: nereid.reduce %[[KEYS]] axis 0 : tensor<64xi16> -> i16
// CHECK: arith.minsi
// CHECK: arith.bitcast %{{.*}} : i16 to f16
// CHECK: arith.minimumf
func.func @least(%x: tensor<64xf16>) -> (f16, f16) {
  %skips = nereid.reduce %x axis 0 : tensor<64xf16> -> f16 {
  ^bb0(%a: f16, %b: f16):
    %c = arith.minnumf %a, %b : f16
    nereid.yield %c : f16
  }
  %spreads = nereid.reduce %x axis 0 : tensor<64xf16> -> f16 {
  ^bb0(%a: f16, %b: f16):
    %c = arith.minimumf %a, %b : f16
    nereid.yield %c : f16
  }
  return %skips, %spreads : f16, f16
}
