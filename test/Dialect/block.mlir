// Every op of block IR prints as it was written.
// RUN: nereid-opt %s | nereid-opt | FileCheck %s

// CHECK-LABEL: @grid
func.func @grid() {
  // CHECK: nereid.program_id 2
  %id = nereid.program_id 2
  // CHECK: nereid.num_programs 0
  %count = nereid.num_programs 0
  return
}

// CHECK-LABEL: @shapes
func.func @shapes(%x: f32) {
  // CHECK: nereid.arange : tensor<8xi32>
  %i = nereid.arange : tensor<8xi32>
  // CHECK: nereid.splat %arg0 : tensor<8xf32>
  %row = nereid.splat %x : tensor<8xf32>
  // CHECK: nereid.reshape %1 : tensor<8xf32> to tensor<8x1xf32>
  %column = nereid.reshape %row : tensor<8xf32> to tensor<8x1xf32>
  // CHECK: nereid.broadcast %2 : tensor<8x1xf32> to tensor<8x4xf32>
  %tile = nereid.broadcast %column : tensor<8x1xf32> to tensor<8x4xf32>
  // CHECK: nereid.transpose %3 [1, 0] : tensor<8x4xf32> to tensor<4x8xf32>
  %turned = nereid.transpose %tile [1, 0] : tensor<8x4xf32> to tensor<4x8xf32>
  // CHECK: nereid.join %1, %1 : tensor<8xf32> to tensor<8x2xf32>
  %pairs = nereid.join %row, %row : tensor<8xf32> to tensor<8x2xf32>
  // CHECK: nereid.split %5 : tensor<8x2xf32> to tensor<8xf32>
  %a, %b = nereid.split %pairs : tensor<8x2xf32> to tensor<8xf32>
  // CHECK: nereid.gather %1[%0] axis 0 : tensor<8xf32>, tensor<8xi32> to tensor<8xf32>
  %picked = nereid.gather %row[%i] axis 0 : tensor<8xf32>, tensor<8xi32> to tensor<8xf32>
  // CHECK: nereid.slice %1 axis 0 start 7 step -2 : tensor<8xf32> to tensor<4xf32>
  %odd = nereid.slice %row axis 0 start 7 step -2 : tensor<8xf32> to tensor<4xf32>
  // CHECK: nereid.histogram %0 : tensor<8xi32> to tensor<4xi32>
  %counts = nereid.histogram %i : tensor<8xi32> to tensor<4xi32>
  return
}

// CHECK-LABEL: @layouts
func.func @layouts(%x: tensor<4xf32, #nereid.layout<[0, -1]>>, %y: tensor<4xf32, #nereid.layout<[]>>) {
  // CHECK: convert_layout %arg0 : tensor<4xf32, #nereid.layout<[0, -1]>> to tensor<4xf32, #nereid.layout<[1, 0]>>
  %moved = nereid.convert_layout %x : tensor<4xf32, #nereid.layout<[0, -1]>> to tensor<4xf32, #nereid.layout<[1, 0]>>
  return
}

// CHECK-LABEL: @elementwise
func.func @elementwise(%p: !nereid.ptr<f32>, %n: i32, %x: tensor<8xf32>, %i: tensor<8xi32>) {
  // CHECK: nereid.addptr %arg0, %arg1 : !nereid.ptr<f32>, i32
  %next = nereid.addptr %p, %n : !nereid.ptr<f32>, i32
  // CHECK: nereid.pointer_cast %arg0 : !nereid.ptr<f32> to i64
  %address = nereid.pointer_cast %p : !nereid.ptr<f32> to i64
  // CHECK: nereid.libdevice "__nv_tanhf"(%arg2) : (tensor<8xf32>) -> tensor<8xf32>
  %y = nereid.libdevice "__nv_tanhf"(%x) : (tensor<8xf32>) -> tensor<8xf32>
  // CHECK: nereid.hint %arg3 {contiguity = array<i64: 4>} : tensor<8xi32>
  %j = nereid.hint %i {contiguity = array<i64: 4>} : tensor<8xi32>
  return
}

// CHECK-LABEL: @memory
func.func @memory(%p: tensor<8x!nereid.ptr<f32>>, %on: tensor<8xi1>, %x: tensor<8xf32>, %lock: !nereid.ptr<i32>, %n: i32) {
  // CHECK: nereid.load %arg0 if %arg1 else %arg2 cache cg evict first volatile : tensor<8x!nereid.ptr<f32>>
  %a = nereid.load %p if %on else %x cache cg evict first volatile : tensor<8x!nereid.ptr<f32>>
  // CHECK: nereid.load %arg3 : !nereid.ptr<i32>
  %b = nereid.load %lock : !nereid.ptr<i32>
  // CHECK: nereid.store %arg0, %arg2 if %arg1 cache cs : tensor<8x!nereid.ptr<f32>>
  nereid.store %p, %x if %on cache cs : tensor<8x!nereid.ptr<f32>>
  // CHECK: nereid.atomic add relaxed device %arg0, %arg2 if %arg1 : tensor<8x!nereid.ptr<f32>>
  %c = nereid.atomic add relaxed device %p, %x if %on : tensor<8x!nereid.ptr<f32>>
  // CHECK: nereid.atomic cas acq_rel system %arg3, %arg4 expect %1 : !nereid.ptr<i32>
  %d = nereid.atomic cas acq_rel system %lock, %n expect %b : !nereid.ptr<i32>
  // CHECK: nereid.barrier
  nereid.barrier
  // CHECK: nereid.assert %arg1, "all on" : tensor<8xi1>
  nereid.assert %on, "all on" : tensor<8xi1>
  // CHECK: nereid.print "n: " unsigned hex %arg4 : i32
  nereid.print "n: " unsigned hex %n : i32
  return
}

// CHECK-LABEL: @along_an_axis
func.func @along_an_axis(%x: tensor<4x8xi32>) {
  // CHECK: nereid.reduce %arg0 axis 1 : tensor<4x8xi32> -> tensor<4xi32> {
  // CHECK: nereid.yield %{{.*}} : i32
  %sums = nereid.reduce %x axis 1 : tensor<4x8xi32> -> tensor<4xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    nereid.yield %c : i32
  }
  // CHECK: nereid.scan %arg0 axis 0 reverse : tensor<4x8xi32> -> tensor<4x8xi32> {
  %last = nereid.scan %x axis 0 reverse : tensor<4x8xi32> -> tensor<4x8xi32> {
  ^bb0(%a: i32, %b: i32):
    nereid.yield %a : i32
  }
  return
}
