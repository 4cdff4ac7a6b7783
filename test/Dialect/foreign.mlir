// RUN: nereid-opt %s --split-input-file --verify-diagnostics | nereid-opt | FileCheck %s
// RUN: nereid-opt %s --split-input-file --verify-diagnostics --canonicalize \
// RUN:   | FileCheck %s --check-prefix=UNUSED

// UNUSED-LABEL: @printed
// UNUSED-NEXT: nereid.assembly "fence.sc.gpu;"
// UNUSED-NEXT: nereid.assembly "st.b32
// UNUSED-NEXT: nereid.clock
// UNUSED-NEXT: return
func.func @printed(%x: tensor<8xf16>, %p: !nereid.ptr<i32>) {
  // CHECK: :2 = nereid.assembly "", "=r,=f,=f,r"(%arg0) pack 2 pure : (tensor<8xf16>) ->
  %a:2 = nereid.assembly "", "=r,=f,=f,r"(%x) pack 2 pure
           : (tensor<8xf16>) -> (tensor<8xf16>, tensor<8xf32>)
  // CHECK: nereid.assembly "fence.sc.gpu;", "=r"() : () -> i32
  %b = nereid.assembly "fence.sc.gpu;", "=r"() : () -> i32
  %c = nereid.assembly "st.b32 [$1], 0;", "=r,l"(%p) pure : (!nereid.ptr<i32>) -> i32
  // CHECK: nereid.map %arg0 pack 2 : tensor<8xf16> -> tensor<8xf16> {
  %d = nereid.map %x pack 2 : tensor<8xf16> -> tensor<8xf16> {
  ^bb0(%even: f16, %odd: f16):
    nereid.yield %odd, %even : f16, f16
  }
  // CHECK: nereid.clock
  %e = nereid.clock
  // CHECK: nereid.multiprocessor
  %f = nereid.multiprocessor
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs one shape for all operands and results}}
  %r = nereid.assembly "", "=r,r"(%x) : (tensor<8xf32>) -> f32
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{needs a constant for each immediate}}
  %r = nereid.assembly "", "=r,n"(%x) : (i32) -> i32
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{the assembly uses $2, and the constraints end at $1}}
  %r = nereid.assembly "mov.b32 $0, $2;", "=r,r"(%x) : (i32) -> i32
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @+1 {{the arguments take 1 input register, and the constraints have 0}}
  %r = nereid.thread.assembly "", "=r"(%x) : (i32) -> i32
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs a function that yields a pack of elements for each result}}
  %r = nereid.map %x pack 2 : tensor<8xf32> -> tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    nereid.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<8xf32>, %p: !nereid.ptr<f32>) {
  // expected-error @+1 {{without side effects but assertions}}
  %r = nereid.map %x : tensor<8xf32> -> tensor<8xf32> {
  ^bb0(%a: f32):
    nereid.store %p, %a : !nereid.ptr<f32>
    nereid.yield %a : f32
  }
  return
}
