// RUN: nereid-opt %s --nereid-distribute | FileCheck %s

// The registers that both layouts have make up 16 bytes, so both sides move that much at once.
// CHECK-LABEL: @wide
// CHECK: nereid.thread.store shared {{.*}} : vector<4xi64>, vector<32xf16>
// CHECK-NEXT: nereid.thread.barrier
// CHECK: nereid.thread.load shared {{.*}} : vector<4xi64>, vector<32xi16>
!fragments = tensor<64x64xf16, #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>>
!rows = tensor<64x64xf16, #nereid.layout<[3, 4, 5, 6, 7, 8, 10]>>
func.func @wide() attributes {nereid.mapping = array<i32: 128, 128>} {
  %i = nereid.arange : tensor<4096xi32, #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>>
  %f = arith.sitofp %i : tensor<4096xi32, #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>> to tensor<4096xf16, #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>>
  %x = nereid.reshape %f : tensor<4096xf16, #nereid.layout<[1, 2, 6, 7, 8, 10, 5]>> to !fragments
  %y = nereid.convert_layout %x : !fragments to !rows
  return
}

// 64 KB go through 32 in two rounds.
// CHECK-LABEL: @rounds
// CHECK-SAME: nereid.shared_bytes = 32768
// CHECK-COUNT-2: nereid.thread.store shared
// CHECK-NOT: nereid.thread.store
!low = tensor<16384xi32, #nereid.layout<[0, 1, 2, 3, 4, 5, 6]>>
!high = tensor<16384xi32, #nereid.layout<[2, 3, 4, 5, 6, 7, 8]>>
func.func @rounds() attributes {nereid.mapping = array<i32: 128, 128>} {
  %x = nereid.arange : !low
  %y = nereid.convert_layout %x : !low to !high
  return
}
