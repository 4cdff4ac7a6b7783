// RUN: nereid-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{whose value is positive}}
  %r = nereid.thread.id thread below 0
  return
}

// -----

func.func @f(%w: vector<1xi32>, %m: i32) {
  // expected-error @+1 {{whose maximum value is 31}}
  %r = nereid.thread.shuffle %w xor 32 among %m : vector<1xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{names its members if and only if}}
  nereid.thread.barrier warp
  return
}

// -----

func.func @f(%at: vector<2xi64>, %on: vector<2xi1>, %x: vector<16xf32>) {
  // expected-error @+1 {{needs 1, 2, 4, 8 or 16 bytes for each address}}
  %r = nereid.thread.load global %at if %on else %x : vector<2xi64>, vector<16xf32>
  return
}

// -----

func.func @f(%at: vector<2xi64>, %on: vector<2xi1>, %x: vector<3xf32>) {
  // expected-error @+1 {{needs 1, 2, 4, 8 or 16 bytes for each address}}
  nereid.thread.store shared %at, %x if %on : vector<2xi64>, vector<3xf32>
  return
}

// -----

func.func @f(%at: vector<2xi64>, %on: vector<2xi1>, %x: vector<2xf32>) {
  // expected-error @+1 {{can only add floats}}
  %r = nereid.thread.atomic max device global %at, %x if %on : vector<2xi64>, vector<2xf32>
  return
}

// -----

func.func @f(%at: vector<2xi64>, %on: vector<2xi1>, %x: vector<4xi32>) {
  // expected-error @+1 {{needs an address for each integer}}
  %r = nereid.thread.atomic add device global %at, %x if %on : vector<2xi64>, vector<4xi32>
  return
}

// -----

func.func @f(%w: vector<1xi64>, %s: i1) {
  // expected-error @+1 {{operand #0 must be}}
  %r = nereid.thread.exchange %w to %w[%w] if %s {at = 0 : i32, bytes = 4 : i32} : vector<1xi64>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{must be variadic of}}
  nereid.thread.print "%f"(%x) : f32
  return
}

// -----

func.func @f(%at: vector<2xi64>, %words: vector<6xi32>) {
  // expected-error @+1 {{moves 1, 2 or 4 words for each address}}
  nereid.thread.store_matrices %at, %words : vector<2xi64>, vector<6xi32>
  return
}

// -----

func.func @f(%left: vector<4xi32>, %right: i64) {
  // expected-error @+1 {{names a fragment that the left operand lacks}}
  %r = nereid.thread.multiply %left, %right {left_type = f16, right_type = f16, columns = 8 : i32,
      lefts = array<i64: 1>, rights = array<i64: 0>} : vector<4xi32> -> vector<4xf32>
  return
}
