// RUN: nereid-opt %s --nereid-await-tiles \
// RUN:   | FileCheck %s --implicit-check-not=barrier --implicit-check-not=thread.await

!block = tensor<4xf32, #nereid.layout<[]>>
!pointers = tensor<4x!nereid.ptr<f32>, #nereid.layout<[]>>
!tile = !nereid.tile<tensor<4xf32>, [4, 8]>

// A write needs no copy to arrive, and one wait serves all copies.
// CHECK-LABEL: @late
// CHECK: nereid.tile.write
// CHECK-NEXT: nereid.barrier
// CHECK-NEXT: nereid.tile.read
// CHECK-NEXT: nereid.thread.commit
// CHECK-NEXT: nereid.thread.await but 0
// CHECK-NEXT: nereid.barrier
// CHECK-NEXT: scf.if
func.func @late(%p: !pointers, %x: !block, %wanted: i1) {
  %a = nereid.tile.allocate : !tile
  %b = nereid.tile.allocate : !tile
  %c = nereid.tile.allocate : !tile
  nereid.tile.copy %p to %a bytes 16 : !pointers, !tile
  nereid.tile.copy %p to %b bytes 16 : !pointers, !tile
  nereid.tile.write %x to %c : !block, !tile
  %0 = nereid.tile.read %c : !tile -> !block
  scf.if %wanted {
    %1 = nereid.tile.read %a : !tile -> !block
  }
  %2 = nereid.tile.read %b : !tile -> !block
  return
}

// CHECK-LABEL: @overwritten
// CHECK: nereid.thread.await but 0
// CHECK-NEXT: nereid.barrier
// CHECK-NEXT: nereid.store
func.func @overwritten(%p: !pointers, %x: !block) {
  %a = nereid.tile.allocate : !tile
  nereid.tile.copy %p to %a bytes 16 : !pointers, !tile
  nereid.store %p, %x : !pointers
  %0 = nereid.tile.read %a : !tile -> !block
  return
}
