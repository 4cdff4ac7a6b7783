// Every op of thread IR prints as it was written.
// RUN: nereid-opt %s | nereid-opt | FileCheck %s

func.func @threads(%words: vector<2xi32>, %at: vector<2xi64>, %on: vector<2xi1>, %x: vector<8xf32>, %sends: i1) {
  // CHECK: nereid.thread.id thread_block_y below 128
  %id = nereid.thread.id thread_block_y below 128
  // CHECK: nereid.thread.shuffle %arg0 xor 16 among %0 : vector<2xi32>
  %theirs = nereid.thread.shuffle %words xor 16 among %id : vector<2xi32>
  // CHECK: nereid.thread.barrier warp among %0
  nereid.thread.barrier warp among %id
  // CHECK: nereid.thread.barrier cluster
  nereid.thread.barrier cluster
  // CHECK: nereid.thread.poll
  nereid.thread.poll
  // CHECK: nereid.thread.shared
  %base = nereid.thread.shared
  // CHECK: nereid.thread.peer %arg1 in %arg0 : vector<2xi64>
  %remote = nereid.thread.peer %at in %words : vector<2xi64>
  // CHECK: nereid.thread.exchange %arg0 to %arg0[%arg0] if %arg4 {at = 0 : i32, bytes = 64 : i32} : vector<2xi32>
  %inbox = nereid.thread.exchange %words to %words[%words] if %sends {at = 0 : i32, bytes = 64 : i32} : vector<2xi32>
  // CHECK: nereid.thread.load global %arg1 if %arg2 else %arg3 invariant : vector<2xi64>, vector<8xf32>
  %y = nereid.thread.load global %at if %on else %x invariant : vector<2xi64>, vector<8xf32>
  // CHECK: nereid.thread.store cluster %arg1, %arg3 if %arg2 : vector<2xi64>, vector<8xf32>
  nereid.thread.store cluster %at, %x if %on : vector<2xi64>, vector<8xf32>
  // CHECK: nereid.thread.atomic add device global %arg1, %arg3 if %arg2 : vector<2xi64>, vector<8xf32>
  %old = nereid.thread.atomic add device global %at, %x if %on : vector<2xi64>, vector<8xf32>
  // CHECK: nereid.thread.fence system
  nereid.thread.fence system
  // CHECK: nereid.thread.print "%d"(%0) : i32
  nereid.thread.print "%d"(%id) : i32
  return
}
