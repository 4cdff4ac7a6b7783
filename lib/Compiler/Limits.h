#ifndef NEREID_LIB_COMPILER_LIMITS_H
#define NEREID_LIB_COMPILER_LIMITS_H

#include "nereid/Support/Mapping.h"
#include "nereid/Support/Target.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nereid::compiler {

/// What a kernel in thread IR has too much of, to go after its name in an error, or nothing.
std::string findExcess(mlir::FunctionOpInterface kernel, Mapping mapping, Target target);

} // namespace nereid::compiler

#endif // NEREID_LIB_COMPILER_LIMITS_H
