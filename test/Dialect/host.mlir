// RUN: nereid-opt %s --split-input-file --verify-diagnostics | nereid-opt --split-input-file | FileCheck %s

func.func @accesses(%at: i64, %each: vector<4xi64>, %on: vector<4xi1>, %x: vector<4xf32>) {
  // CHECK: nereid.host.allocate 64
  %slot = nereid.host.allocate 64
  // CHECK: nereid.host.load %arg0 if %arg2 else %arg3 : i64 -> vector<4xf32>
  %a = nereid.host.load %at if %on else %x : i64 -> vector<4xf32>
  // CHECK: nereid.host.store %arg1 in %0, %arg3 if %arg2 : vector<4xi64>, vector<4xf32>
  nereid.host.store %each in %slot, %x if %on : vector<4xi64>, vector<4xf32>
  return
}

// -----

func.func @addresses(%each: vector<2xi64>) {
  // expected-error @+1 {{needs one address, or one for each element}}
  %x = nereid.host.load %each : vector<2xi64> -> vector<4xf32>
  return
}
