// What passes record on a kernel, as attributes, for later passes and for the artifact.

#ifndef NEREID_DIALECT_KERNEL_H
#define NEREID_DIALECT_KERNEL_H

#include "nereid/Support/KernelABI.h"
#include "nereid/Support/Mapping.h"
#include "nereid/Support/TensorMap.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nereid::ir {

/// `nereid.mapping = array<i32: threads, threadBlockSize>`. Fails, with an error, if there is none.
mlir::FailureOr<Mapping> mappingOf(mlir::Operation *kernel);
void setMapping(mlir::Operation *kernel, Mapping mapping);

/// `nereid.matrix_units`: the team is whole warps of a GPU, so its products can use them.
bool hasMatrixUnits(mlir::Operation *kernel);
void setMatrixUnits(mlir::Operation *kernel);

/// `nereid.stores_matrices`: they can also put fragments into a tile with one instruction.
bool storesMatrices(mlir::Operation *kernel);
void setStoresMatrices(mlir::Operation *kernel);

/// `nereid.reproducible`: floats are reduced in an order that no mapping or layout changes.
bool isReproducible(mlir::Operation *kernel);
void setReproducible(mlir::Operation *kernel);

/// `nereid.parts`: the thread blocks that share out a program's turns, each as a team of its own.
int partsOf(mlir::Operation *kernel);
void setParts(mlir::Operation *kernel, int parts);

/// `nereid.maps`: the tensor maps that a launch makes. Each is a hidden parameter.
std::vector<MapRecipe> mapsOf(mlir::Operation *kernel);
void setMaps(mlir::Operation *kernel, llvm::ArrayRef<MapRecipe> recipes);
/// The parameter for this map, added if it is new.
mlir::Value mapParameter(mlir::FunctionOpInterface kernel, const MapRecipe &recipe);

/// `nereid.shared_bytes`: the shared memory of each thread block.
int sharedBytesOf(mlir::Operation *kernel);
void setSharedBytes(mlir::Operation *kernel, int bytes);

/// `nereid.shared_budget`: what a thread block should make do with, if less than usual.
std::optional<int> sharedBudgetOf(mlir::Operation *kernel);
void setSharedBudget(mlir::Operation *kernel, int bytes);

/// An argument that the launch supplies unasked, added if it is new. It has the attribute
/// `nereid.hidden = array<i32: kind, argument>`, where `argument` counts the function's own.
mlir::Value hiddenParameter(mlir::FunctionOpInterface kernel, KernelParameter parameter);
/// What the launch must pass for each argument of the function.
KernelParameter parameterOf(mlir::FunctionOpInterface kernel, unsigned argument);

/// `nereid.faults`: an assertion that has been lowered.
struct Fault {
  mlir::Location location;
  mlir::StringAttr message;
  bool isBoundsCheck;
};
llvm::SmallVector<Fault> faultsOf(mlir::Operation *kernel);
void setFaults(mlir::Operation *kernel, llvm::ArrayRef<Fault> faults);

} // namespace nereid::ir

#endif // NEREID_DIALECT_KERNEL_H
