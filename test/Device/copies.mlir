// The CPU holds a kernel to the protocol of `cp.async`. Each `sed` breaks one part of it.
// DEFINE: %{run} = %s > %t.mlir && %run-threads %t.mlir | FileCheck %s --check-prefix
// RUN: cat %{run}=RIGHT
// RUN: sed /thread.await/d %{run}=EARLY
// RUN: sed /thread.commit/d %{run}=EARLY
// RUN: sed 's/but 1/but 2/' %{run}=EARLY
// RUN: sed 's/bytes 8/bytes 16/' %{run}=ASKEW
// RUN: sed /thread.barrier/d %{run}=ALONE
// RUN: sed 's/^  .. overtake: //' %{run}=OVERTAKEN

// RIGHT: copy: 126, 0, 126, 0
// EARLY: copy: {{.*}}: a wait is missing: shared memory is touched while a copy to it is under way
// ASKEW: copy: {{.*}} isn't aligned
// The first warp gets there before the second has started, and finds what memory starts with.
// ALONE: copy: 2071690107, 2071690107,
// A store before the wait may reach the source first.
// OVERTAKEN: copy: 0, 0, 0, 0

// Each thread copies one word and a zero. The first thread reads the last one's.
func.func @copy(%memory: i64) attributes {nereid.mapping = array<i32: 64, 64>, nereid.shared_bytes = 512 : i32} {
  %c0 = arith.constant 0 : i32
  %c4 = arith.constant dense<4> : vector<1xi32>
  %c8 = arith.constant 8 : i64
  %c504 = arith.constant 504 : i64
  %true = arith.constant true
  %zeros = arith.constant dense<0> : vector<2xi32>
  %thread = nereid.thread.id thread below 64
  %shared = nereid.thread.shared
  %number = arith.extui %thread : i32 to i64
  %offset = arith.muli %number, %c8 : i64
  %own = arith.addi %memory, %offset : i64
  %slot = arith.addi %shared, %offset : i64
  %from = vector.broadcast %own : i64 to vector<1xi64>
  %to = vector.broadcast %slot : i64 to vector<1xi64>
  nereid.thread.copy %from[%c4] to %to bytes 8 if %true : vector<1xi64>
  nereid.thread.commit
  nereid.thread.commit
  // overtake: %all = vector.broadcast %true : i1 to vector<1xi1>
  // overtake: nereid.thread.store global %from, %zeros if %all : vector<1xi64>, vector<2xi32>
  nereid.thread.await but 1
  nereid.thread.barrier thread_block

  %first = arith.cmpi eq, %thread, %c0 : i32
  %on = vector.broadcast %first : i1 to vector<1xi1>
  %last = arith.addi %shared, %c504 : i64
  %at = vector.broadcast %last : i64 to vector<1xi64>
  %pair = nereid.thread.load shared %at if %on else %zeros : vector<1xi64>, vector<2xi32>
  %twice = vector.shuffle %pair, %pair [0, 1, 0, 1] : vector<2xi32>, vector<2xi32>
  nereid.thread.store global %from, %twice if %on : vector<1xi64>, vector<4xi32>
  return
}
