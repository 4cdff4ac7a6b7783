// The CPU holds a kernel to the protocol of `wgmma`. Each `sed` breaks one part of it.
// DEFINE: %{run} = %s > %t.mlir && %run-threads %t.mlir | FileCheck %s --check-prefix
// RUN: cat %{run}=RIGHT
// RUN: sed /thread.publish/d %{run}=UNFENCED
// RUN: sed 's/but 0/but 1/' %{run}=EARLY
// RUN: sed 's/^  .. overwrite: //' %{run}=OVERWRITTEN
// RUN: sed 's/among 128/among 256/' %{run}=STUCK

// RIGHT: ones: 32, 32, 32, 32
// UNFENCED: ones: {{.*}}: a fence is missing: a product reads what a thread has written
// EARLY: ones: {{.*}}: a wait is missing: a sum is used while its product is under way
// OVERWRITTEN: ones: {{.*}}: a wait is missing: shared memory is written while a product reads it
// STUCK: ones: {{.*}}: deadlock

// All bytes of both operands are 1, so each sum is K.
func.func @ones(%memory: i64) attributes {nereid.mapping = array<i32: 128, 128>, nereid.shared_bytes = 2048 : i32} {
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i64
  %ones = arith.constant dense<0x01010101> : vector<4xi32>
  %all = arith.constant dense<true> : vector<1xi1>
  %thread = nereid.thread.id thread below 128
  %tile = nereid.thread.shared
  %number = arith.extui %thread : i32 to i64
  %offset = arith.muli %number, %c16 : i64
  %slot = arith.addi %tile, %offset : i64
  %to = vector.broadcast %slot : i64 to vector<1xi64>
  nereid.thread.store shared %to, %ones if %all : vector<1xi64>, vector<4xi32>
  nereid.thread.publish
  nereid.thread.meet %c1 among 128

  %started = nereid.thread.multiply %ones, %tile {left_type = i8, right_type = i8, columns = 8 : i32,
      lefts = array<i64: 0>, rights = array<i64: 0x4000004000010000>} : vector<4xi32> -> vector<4xi32>
  // overwrite: nereid.thread.store shared %to, %ones if %all : vector<1xi64>, vector<4xi32>
  %sums = nereid.thread.finish but 0 (%started) : vector<4xi32> -> vector<4xi32>

  %own = arith.addi %memory, %offset : i64
  %out = vector.broadcast %own : i64 to vector<1xi64>
  nereid.thread.store global %out, %sums if %all : vector<1xi64>, vector<4xi32>
  return
}
