// RUN: nereid-opt %s --nereid-share-slots | FileCheck %s

// CHECK-LABEL: @unread
// CHECK-NEXT: return
func.func @unread(%at: i64) {
  %slot = nereid.host.allocate 4096
  nereid.host.store %at in %slot, %at : i64, i64
  return
}

// The first is live to the end of the loop, and the third takes its place afterwards.
// CHECK-LABEL: @turns
// CHECK-COUNT-2: nereid.host.allocate 4096
// CHECK-NOT: allocate
// CHECK: scf.for
// CHECK-NEXT: in %[[FIRST:[0-9]+]]
// CHECK-NOT: in %[[FIRST]]
// CHECK: }
// CHECK-NEXT: in %[[FIRST]]
func.func @turns(%at: i64) {
  %first = nereid.host.allocate 4096
  scf.for %i = %at to %at step %at : i64 {
    %a = nereid.host.load %at in %first : i64 -> f32
    %second = nereid.host.allocate 4096
    %b = nereid.host.load %at in %second : i64 -> f32
  }
  %third = nereid.host.allocate 4096
  %c = nereid.host.load %at in %third : i64 -> f32
  return
}
