// What the readers of Python and of MLIR have in common.

#ifndef NEREID_FRONTEND_KERNELS_H
#define NEREID_FRONTEND_KERNELS_H

#include "nereid/Frontend/Source.h"

namespace nereid::frontend {

/// Loads every dialect that block IR may use.
void loadDialects(mlir::MLIRContext &context);

/// A short text that changes whenever `text` does.
std::string digest(std::string_view text);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_KERNELS_H
