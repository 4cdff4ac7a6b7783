// DEFINE: %{to-threads} = nereid-opt %s --nereid-assign-layouts
// RUN: %{to-threads}='threads=4 block-threads=128' --nereid-distribute \
// RUN:   | FileCheck %s --check-prefix=PACKED --implicit-check-not=barrier
// RUN: %{to-threads}='threads=128 block-threads=128' --nereid-distribute \
// RUN:   | FileCheck %s --check-prefix=BLOCK --implicit-check-not=barrier
// RUN: %{to-threads}='threads=256 block-threads=64' --nereid-distribute=finish=false \
// RUN:   | FileCheck %s --check-prefix=CLUSTER --implicit-check-not=barrier
// RUN: not %{to-threads}='threads=64 block-threads=128' 2>&1 | FileCheck %s --check-prefix=FLAW
// RUN: not nereid-opt %s --nereid-distribute 2>&1 | FileCheck %s --check-prefix=EARLY

// PACKED: scf.if
// PACKED: nereid.thread.load global {{.*}} : vector<32xi64>, vector<128xf32>
// PACKED: scf.if
// PACKED: %[[TEAM:.*]] = arith.shli %c15_i32
// PACKED: nereid.thread.shuffle %{{.*}} xor 1 among %[[TEAM]]
// PACKED: nereid.thread.shuffle %{{.*}} xor 2
// PACKED-NOT: nereid.thread.shuffle

// BLOCK: nereid.thread.load global {{.*}} : vector<1xi64>, vector<4xf32>
// BLOCK-COUNT-5: nereid.thread.shuffle
// BLOCK: nereid.thread.store shared
// BLOCK-NEXT: nereid.thread.barrier thread_block
// BLOCK: nereid.thread.load shared {{.*}} : vector<1xi64>, vector<4xi32>

// Eight warps send a word each.
// CLUSTER-COUNT-5: nereid.thread.shuffle
// CLUSTER: nereid.thread.exchange {{.*}} bytes = 32
// CLUSTER: nereid.thread.load shared

// FLAW: only teams of at most 32 threads share a thread block
// EARLY: the kernel has no mapping
func.func @sum(%x: !nereid.ptr<f32> {nereid.divisibility = 16 : i32}, %out: !nereid.ptr<f32>, %wanted: i1) {
  %i = nereid.arange : tensor<512xi32>
  %xs = nereid.splat %x : tensor<512x!nereid.ptr<f32>>
  %p = nereid.addptr %xs, %i : tensor<512x!nereid.ptr<f32>>, tensor<512xi32>
  %values = nereid.load %p : tensor<512x!nereid.ptr<f32>>
  scf.if %wanted {
    %sum = nereid.reduce %values axis 0 : tensor<512xf32> -> f32 {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      nereid.yield %c : f32
    }
    nereid.store %out, %sum : !nereid.ptr<f32>
  }
  return
}
