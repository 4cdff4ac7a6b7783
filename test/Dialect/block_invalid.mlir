// RUN: nereid-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{whose maximum value is 2}}
  %r = nereid.program_id 3
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{whose minimum value is 0}}
  %r = nereid.num_programs -1
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be power-of-two block}}
  %r = nereid.arange : tensor<6xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be power-of-two block}}
  %r = nereid.arange : tensor<2097152xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{makes a 1-D block}}
  %r = nereid.arange : tensor<2x2xi32>
  return
}

// -----

func.func @f(%x: index) {
  // expected-error @+1 {{block of number or pointer}}
  %r = nereid.splat %x : tensor<2xindex>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{keeps the rank}}
  %r = nereid.broadcast %x : tensor<8xf32> to tensor<2x8xf32>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{can't stretch an axis of size 8 to 16}}
  %r = nereid.broadcast %x : tensor<8xf32> to tensor<16xf32>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{keeps the number of elements}}
  %r = nereid.reshape %x : tensor<8xf32> to tensor<4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{needs a permutation}}
  %r = nereid.transpose %x [1, 1] : tensor<4x8xf32> to tensor<8x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{sizes in the new order}}
  %r = nereid.transpose %x [1, 0] : tensor<4x8xf32> to tensor<4x8xf32>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{a last axis of size 2}}
  %r = nereid.join %x, %x : tensor<8xf32> to tensor<2x8xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{a last axis of size 2}}
  %a, %b = nereid.split %x : tensor<4x8xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>, %i: tensor<2x2xi32>) {
  // expected-error @+1 {{agree on the other axes}}
  %r = nereid.gather %x[%i] axis 0 : tensor<4x8xf32>, tensor<2x2xi32> to tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{requires the same shape}}
  %r = nereid.convert_layout %x : tensor<8xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{index bit 0 belongs to two thread bits}}
  %r = nereid.convert_layout %x : tensor<8xf32> to tensor<8xf32, #nereid.layout<[0, 0]>>
  return
}

// -----

func.func @f(%p: tensor<8x!nereid.ptr<f32>>, %n: i32) {
  // expected-error @+1 {{needs an offset for each pointer}}
  %r = nereid.addptr %p, %n : tensor<8x!nereid.ptr<f32>>, i32
  return
}

// -----

func.func @f(%n: i64) {
  // expected-error @+1 {{kernels have no numbers of type 'i7'}}
  %r = nereid.pointer_cast %n : i64 to !nereid.ptr<i7>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{all non-scalar operands/results must have the same shape}}
  %r = nereid.libdevice "__nv_tanhf"(%x) : (tensor<8xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{needs a power of two for each axis}}
  %r = nereid.hint %n {divisibility = array<i64: 3>} : i32
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{must be pointer or power-of-two block}}
  %r = nereid.load %n : i32
  return
}

// -----

func.func @f(%p: !nereid.ptr<f32>, %n: i32) {
  // expected-error @+1 {{value has the pointee's type}}
  "nereid.store"(%p, %n) : (!nereid.ptr<f32>, i32) -> ()
  return
}

// -----

func.func @f(%p: !nereid.ptr<f32>, %x: f32) {
  // expected-error @+1 {{can't xor elements of type 'f32'}}
  %r = nereid.atomic xor relaxed device %p, %x : !nereid.ptr<f32>
  return
}

// -----

func.func @f(%p: !nereid.ptr<i8>, %x: i8) {
  // expected-error @+1 {{can't add elements of type 'i8'}}
  %r = nereid.atomic add relaxed device %p, %x : !nereid.ptr<i8>
  return
}

// -----

func.func @f(%p: !nereid.ptr<i32>, %x: i32) {
  // expected-error @+1 {{if and only if it is a cas}}
  %r = nereid.atomic cas relaxed device %p, %x : !nereid.ptr<i32>
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{has no axis 1}}
  %r = nereid.reduce %x axis 1 : tensor<8xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    nereid.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{gives 'tensor<8xf32>'}}
  %r = nereid.reduce %x axis 0 : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    nereid.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{takes an element of each source, twice}}
  %r = nereid.reduce %x axis 0 : tensor<8xf32> -> f32 {
  ^bb0(%a: f32):
    nereid.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{without side effects}}
  %r = nereid.reduce %x axis 0 : tensor<8xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    nereid.barrier
    nereid.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{results of its sources' types}}
  %r = nereid.scan %x axis 0 : tensor<8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    nereid.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expects parent op to be one of}}
  scf.execute_region { nereid.yield %x : f32 }
  return
}

// -----

func.func @f(%i: tensor<8xi32>) {
  // expected-error @+1 {{makes a 1-D block}}
  %r = nereid.histogram %i : tensor<8xi32> to tensor<2x2xi32>
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{must be 1-bit signless integer}}
  nereid.assert %n, "n" : i32
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{must be number or pointer}}
  nereid.print "n" %n : index
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs a combiner on scalars}}
  %r = nereid.reduce %x axis 0 : tensor<8xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %inner = nereid.reduce %x axis 0 : tensor<8xf32> -> f32 {
    ^bb0(%c: f32, %d: f32):
      nereid.yield %c : f32
    }
    nereid.yield %inner : f32
  }
  return
}

// -----

func.func @f(%x: tensor<8xf32>) {
  // expected-error @+1 {{must stay within the axis}}
  %r = nereid.slice %x axis 0 start 2 step 2 : tensor<8xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{keeps the other axes}}
  %r = nereid.slice %x axis 0 start 0 step 1 : tensor<4x8xf32> to tensor<2x4xf32>
  return
}
