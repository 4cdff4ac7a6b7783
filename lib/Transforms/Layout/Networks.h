// Sorting networks, in which each step pairs the elements whose indices differ in one bit:
//
//     %pairs = nereid.reshape %keys : tensor<64xi32> to tensor<8x2x4xi32>
//     %both = nereid.reduce %pairs axis 1 ...                              a step across bit 2
//
// A network pairs across its low bits so often that they belong in registers. That gives each
// thread a long run of neighbours, which suits no store. So what follows a network gets its own
// layout.

#ifndef NEREID_LIB_TRANSFORMS_LAYOUT_NETWORKS_H
#define NEREID_LIB_TRANSFORMS_LAYOUT_NETWORKS_H

#include "mlir/IR/Operation.h"

namespace nereid::ir {

/// The index bit across which `op` pairs elements, if it is a step.
std::optional<int> pairedBit(mlir::Operation *op);

/// Whether these counts of steps, one for each index bit, are as uneven as those of a sort of 16.
bool isNetwork(llvm::ArrayRef<int> steps);

/// The blocks in which the kernel's networks end: each is all that is left of one, and leads to no
/// further step.
llvm::DenseSet<mlir::Value> findNetworkResults(mlir::Operation *kernel);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LAYOUT_NETWORKS_H
