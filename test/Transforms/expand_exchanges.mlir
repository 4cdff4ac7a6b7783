// RUN: nereid-opt %s --nereid-expand-exchanges | FileCheck %s --implicit-check-not=thread.exchange

// The mbarriers are made at the start, and awaited before the loop that first needs them.
// CHECK-COUNT-2: nereid.thread.mbarrier_init %{{.*}} arrivals 1
// CHECK-NEXT: nereid.thread.cluster_arrive
// CHECK-NEXT: nereid.thread.print
// CHECK-NEXT: nereid.thread.cluster_wait
// CHECK-NEXT: scf.for
// CHECK-NEXT: nereid.thread.turn
// CHECK: nereid.thread.mbarrier_arrive %[[MBARRIER:.*]] expect 32
// CHECK-COUNT-2: nereid.thread.send
// CHECK-NEXT: nereid.thread.mbarrier_wait %[[MBARRIER]] parity
func.func @f(%words: vector<2xi32>, %sends: i1, %n: i32) attributes {nereid.mapping = array<i32: 64, 32>} {
  nereid.thread.print "work"()
  scf.for %i = %n to %n step %n : i32 {
    %inbox = nereid.thread.exchange %words to %words[%words] if %sends {at = 0 : i32, bytes = 32 : i32} : vector<2xi32>
  }
  return
}
