#ifndef NEREID_DIALECT_BLOCKOPS_H
#define NEREID_DIALECT_BLOCKOPS_H

#include "nereid/Dialect/Assembly.h"
#include "nereid/Dialect/Interfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/BlockOps.h.inc"

namespace nereid::ir {

/// Whether a combiner works on scalars alone, and has no side effects but assertions.
bool isFitToCombine(mlir::Block &body);
/// The same for a map's function, which may also read.
bool isFitToMap(mlir::Block &body);

/// Whether it is a constant, or a view of one.
bool isConstantThroughout(mlir::Value value);

/// Whether there is a `dot` in `scope`.
bool hasProducts(mlir::Operation *scope);

/// Checks the shapes and types of a product, whose operands are blocks or tiles.
mlir::LogicalResult verifyProduct(mlir::Operation *op);

} // namespace nereid::ir

#endif // NEREID_DIALECT_BLOCKOPS_H
