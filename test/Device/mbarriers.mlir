// The CPU's mbarriers have real phases. Each `sed` spoils one part of a protocol.
// DEFINE: %{run} = %s > %t.mlir && %run-threads %t.mlir | FileCheck %s --check-prefix
// RUN: cat %{run}=RIGHT
// RUN: sed 's/expect 4/expect 8/' %{run}=STUCK
// RUN: sed 's/arrivals 1/arrivals 2/' %{run}=STUCK
// RUN: sed /thread.cluster_wait/d %{run}=UNMADE
// RUN: sed /thread.mbarrier_wait/d %{run}=EARLY
// RUN: sed 's/parity %c0/parity %c1/' %{run}=STUCK

// RIGHT: swap: 11, 10, 2, 3
// STUCK: swap: {{.*}}: deadlock: warp 0 waits for an mbarrier
// UNMADE: swap: {{.*}}: an mbarrier is used before it is made
// One of them then finds what memory starts with.
// EARLY: swap: {{.*}}2071690107

// Two thread blocks send each other their rank plus 10.
func.func @swap(%memory: i64) attributes {nereid.mapping = array<i32: 64, 32>, nereid.shared_bytes = 64 : i32} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c10 = arith.constant 10 : i32
  %c4 = arith.constant 4 : i64
  %c8 = arith.constant 8 : i64
  %zero = arith.constant dense<0> : vector<1xi32>
  %thread = nereid.thread.id thread below 32
  %rank = nereid.thread.id thread_block_x below 2
  %first = arith.cmpi eq, %thread, %c0 : i32
  %mbarrier = nereid.thread.shared
  %inbox = arith.addi %mbarrier, %c8 : i64
  nereid.thread.mbarrier_init %mbarrier arrivals 1 if %first
  nereid.thread.cluster_arrive
  nereid.thread.cluster_wait

  %other = arith.xori %rank, %c1 : i32
  %ranks = vector.broadcast %other : i32 to vector<2xi32>
  %mine = vector.from_elements %inbox, %mbarrier : vector<2xi64>
  %theirs = nereid.thread.peer %mine in %ranks : vector<2xi64>
  %slot, %counter = vector.to_elements %theirs : vector<2xi64>
  %word = arith.addi %rank, %c10 : i32
  nereid.thread.mbarrier_arrive %mbarrier expect 4 if %first
  nereid.thread.send %word to %slot on %counter if %first
  nereid.thread.mbarrier_wait %mbarrier parity %c0

  %on = vector.broadcast %first : i1 to vector<1xi1>
  %from = vector.broadcast %inbox : i64 to vector<1xi64>
  %got = nereid.thread.load shared %from if %on else %zero : vector<1xi64>, vector<1xi32>
  %number = arith.extui %rank : i32 to i64
  %offset = arith.muli %number, %c4 : i64
  %own = arith.addi %memory, %offset : i64
  %to = vector.broadcast %own : i64 to vector<1xi64>
  nereid.thread.store global %to, %got if %on : vector<1xi64>, vector<1xi32>
  return
}

// RIGHT: missed: {{.*}}: deadlock: warp 0 waits for its thread block, and warp 1 has ended
func.func @missed(%memory: i64) attributes {nereid.mapping = array<i32: 64, 64>} {
  %c32 = arith.constant 32 : i32
  %thread = nereid.thread.id thread below 64
  %comes = arith.cmpi ult, %thread, %c32 : i32
  scf.if %comes {
    nereid.thread.barrier thread_block
  }
  return
}
