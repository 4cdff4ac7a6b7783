#ifndef NEREID_DIALECT_TILEOPS_H
#define NEREID_DIALECT_TILEOPS_H

#include "nereid/Dialect/BlockOps.h"

#define GET_OP_CLASSES
#include "nereid/Dialect/TileOps.h.inc"

#endif // NEREID_DIALECT_TILEOPS_H
