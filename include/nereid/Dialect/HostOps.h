#ifndef NEREID_DIALECT_HOSTOPS_H
#define NEREID_DIALECT_HOSTOPS_H

#include "nereid/Dialect/Dialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/HostOps.h.inc"

#endif // NEREID_DIALECT_HOSTOPS_H
