// RUN: nereid-opt %s --nereid-print-analyses --verify-diagnostics -o /dev/null

func.func @rows(%p: !nereid.ptr<f32> {nereid.divisibility = 16 : i32}, %n: i32 {nereid.divisibility = 16 : i32}, %any: i32) {
  %i = nereid.arange : tensor<64xi32>
  %ns = nereid.splat %n : tensor<64xi32>
  %anys = nereid.splat %any : tensor<64xi32>
  %ps = nereid.splat %p : tensor<64x!nereid.ptr<f32>>
  // expected-remark @+1 {{strides [4, 8, 16, 32, 64, 128], divisible by 16, from arguments [0]}}
  %row = nereid.addptr %ps, %i {show} : tensor<64x!nereid.ptr<f32>>, tensor<64xi32>
  // expected-remark @+1 {{strides [1, 2, 4, 8, 16, 32], divisible by 1,}}
  %shifted = arith.addi %i, %anys {show} : tensor<64xi32>
  // expected-remark @+1 {{strides [0, 0, 0, 0, ?, ?]}}
  %mask = arith.cmpi slt, %i, %ns {show} : tensor<64xi32>
  // `i <= n` changes right after a multiple of 16.
  // expected-remark @+1 {{strides [?, ?, ?, ?, ?, ?]}}
  %inclusive = arith.cmpi sle, %i, %ns {show} : tensor<64xi32>
  // When contiguity shrinks, so does divisibility.
  // expected-remark @+1 {{strides [1, 2, 4, 8, ?, ?], divisible by 16,}}
  %wrapped = arith.remsi %i, %ns {show} : tensor<64xi32>
  return
}

func.func @division_truncates() {
  %i = nereid.arange : tensor<64xi32>
  %c16 = arith.constant dense<16> : tensor<64xi32>
  %c32 = arith.constant dense<32> : tensor<64xi32>
  // expected-remark @+1 {{strides [0, 0, 0, 0, 1, 2], divisible by 1, from 0 to 3}}
  %group = arith.divsi %i, %c16 {show} : tensor<64xi32>
  // expected-remark @+1 {{strides [1, 2, 4, 8, 0, 0], divisible by 16, from 0 to 15}}
  %place = arith.remsi %i, %c16 {show} : tensor<64xi32>
  // expected-remark @+1 {{strides [1, 2, 4, 8, 16, 32], divisible by 32, from -32 to 31}}
  %centered = arith.subi %i, %c32 {show} : tensor<64xi32>
  // -32 // 16 is -2, and -31 // 16 is -1.
  // expected-remark @+1 {{strides [?, ?, ?, ?, ?, ?]}}
  %signed = arith.divsi %centered, %c16 {show} : tensor<64xi32>
  return
}

func.func @exact_division(%n: i32 {nereid.divisibility = 16 : i32}) {
  %c2 = arith.constant 2 : i32
  %c32 = arith.constant 32 : i32
  // expected-remark @+1 {{divisible by 8,}}
  %half = arith.divsi %n, %c2 {show} : i32
  // expected-remark @+1 {{divisible by 1,}}
  %groups = arith.divsi %n, %c32 {show} : i32
  return
}

func.func @narrow_integers_wrap() {
  %i = nereid.arange : tensor<64xi32>
  %bytes = arith.trunci %i : tensor<64xi32> to tensor<64xi8>
  %c200 = arith.constant dense<200> : tensor<64xi8>
  %sum = arith.addi %bytes, %c200 : tensor<64xi8>
  // expected-remark @+1 {{strides [1, 2, 4, ?, ?, ?], divisible by 8,}}
  %wide = arith.extui %sum {show} : tensor<64xi8> to tensor<64xi32>
  return
}

func.func @views_move_bits() {
  %i = nereid.arange : tensor<8xi32>
  %row = nereid.reshape %i : tensor<8xi32> to tensor<1x8xi32>
  // expected-remark @+1 {{strides [1, 2, 4, 0, 0]}}
  %tile = nereid.broadcast %row {show} : tensor<1x8xi32> to tensor<4x8xi32>
  // expected-remark @+1 {{strides [0, 0, 1, 2, 4]}}
  %turned = nereid.transpose %tile [1, 0] {show} : tensor<4x8xi32> to tensor<8x4xi32>
  return
}

func.func @loops(%n: i32, %a: !nereid.ptr<f32> {nereid.divisibility = 16 : i32}, %b: !nereid.ptr<f32> {nereid.divisibility = 16 : i32}) {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  %c64 = arith.constant 64 : i32
  // expected-remark @+1 {{divisible by 8, from arguments [1, 2]}}
  %last = scf.for %start = %c0 to %n step %c64 iter_args(%p = %a) -> !nereid.ptr<f32> : i32 {
    // expected-remark @+1 {{divisible by 64, from 0 to 2147483646}}
    %same = arith.addi %start, %c0 {show} : i32
    %next = nereid.addptr %b, %c2 : !nereid.ptr<f32>, i32
    scf.yield %next : !nereid.ptr<f32>
  } {show}
  return
}

func.func @made_from_an_integer(%address: i64) {
  // expected-remark @+1 {{from arguments [] or anywhere}}
  %p = nereid.pointer_cast %address {show} : i64 to !nereid.ptr<f32>
  return
}
