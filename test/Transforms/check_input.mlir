// RUN: nereid-opt %s --nereid-check-input --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{kernels have no numbers of type 'index'}}
  %r = arith.constant 0 : index
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{sizes that are powers of two}}
  %r = arith.constant dense<0> : tensor<3xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{no op like this 'arith.constant'}}
  %r = arith.constant dense<[0, 1]> : tensor<2xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{no op like this 'func.call'}}
  func.call @f() : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{no op like this 'nereid.thread.shared'}}
  %r = nereid.thread.shared
  return
}

// -----

func.func @f(%x: f8E5M2) {
  // expected-error @+1 {{8-bit floats can only be converted}}
  %r = arith.addf %x, %x : f8E5M2
  return
}

// -----

// expected-error @+1 {{a kernel takes scalars and pointers, not 'tensor<2xf32>'}}
func.func @f(%x: tensor<2xf32>) {
  return
}

// -----

// expected-error @+1 {{a body of one block, and no results}}
func.func @f(%x: i32) -> i32 {
  return %x : i32
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{no op like this 'arith.truncf'}}
  %r = arith.truncf %x downward : f32 to f16
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{unknown attribute "llvm.nontemporal"}}
  %r = arith.addf %x, %x {llvm.nontemporal} : f32
  return
}

// -----

func.func @f(%x: f32, %y: f64) {
  %right = nereid.libdevice "__nv_tanhf"(%x) : (f32) -> f32
  // expected-error @+1 {{libdevice has no function __nv_tanhf of these types}}
  %wrong = nereid.libdevice "__nv_tanhf"(%y) : (f64) -> f64
  return
}

// -----

func.func @f(%x: f32) {
  %block = nereid.splat %x : tensor<4xf32>
  // expected-error @+1 {{libdevice has no function __nv_powf of these types}}
  %r = nereid.libdevice "__nv_powf"(%block, %x) : (tensor<4xf32>, f32) -> tensor<4xf32>
  return
}
