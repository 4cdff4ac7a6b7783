// Conversions of 8- and 16-bit floats in integer arithmetic, for machines that lack them.

#ifndef NEREID_LIB_TARGET_SMALLFLOATS_H
#define NEREID_LIB_TARGET_SMALLFLOATS_H

#include "nereid/Dialect/ThreadBuilder.h"

namespace nereid::target {

bool isSmallFloat(mlir::Type type);

/// The exact f32 value.
mlir::Value decodeSmallFloat(ir::ThreadBuilder &b, mlir::Value small);

/// Rounds an f32 to the nearest even `element`. Like the GPU, it saturates 8-bit floats.
mlir::Value encodeSmallFloat(ir::ThreadBuilder &b, mlir::Value wide, mlir::Type element);

} // namespace nereid::target

#endif // NEREID_LIB_TARGET_SMALLFLOATS_H
