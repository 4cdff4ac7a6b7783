// RUN: nereid-opt %s --nereid-specialize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @keeps_the_argument_and_its_type(%arg0: i64
// CHECK: %[[ONE:.*]] = arith.constant 1 : i64
// CHECK: arith.muli %[[ONE]], %arg1
func.func @keeps_the_argument_and_its_type(%stride: i64 {nereid.value = 1 : i64}, %n: i64) {
  %0 = arith.muli %stride, %n : i64
  return
}

// -----

// expected-error @+1 {{must be an integer of the argument's type}}
func.func @wrong_type(%stride: i64 {nereid.value = 1 : i32}) {
  return
}
