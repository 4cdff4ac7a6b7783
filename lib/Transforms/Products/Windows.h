#ifndef NEREID_LIB_TRANSFORMS_PRODUCTS_WINDOWS_H
#define NEREID_LIB_TRANSFORMS_PRODUCTS_WINDOWS_H

#include "Panels.h"
#include "nereid/Analysis/Boxes.h"

namespace nereid::ir {

inline Panels panelsOf(const Box &box, int size) {
  return {box.axes[0].bits, box.axes[1].bits, size};
}

/// Starts a load that is a box, by putting a tensor map's window where its mask is on.
void copyAsBox(LoadOp load, const Box &box, mlir::Value tile);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_PRODUCTS_WINDOWS_H
