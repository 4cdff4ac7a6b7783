// Small changes to a kernel that let its groups of blocks take better layouts.

#ifndef NEREID_LIB_TRANSFORMS_LAYOUT_UNTYING_H
#define NEREID_LIB_TRANSFORMS_LAYOUT_UNTYING_H

#include "Groups.h"

namespace nereid::ir {

/// Puts a conversion between an access and its data, so that they can be in different groups.
ConvertLayoutOp cutOff(AccessOpInterface access);

/// Gives each user of a broadcast of loaded indices or flags its own. Otherwise one mask of rows
/// would tie the load of an operand to the store of a sum.
void separateBroadcasts(mlir::Operation *kernel);

/// Loads a broadcast's source once more for it, where that spares a conversion and its barriers.
/// Says whether there was any such.
bool reloadForBroadcasts(const Grouping &grouping);

/// Loads the indices of a tied copy once more before its loop, so that it is tied to them no more.
/// Says whether there was any such.
bool reloadForCopies(const Grouping &grouping);

} // namespace nereid::ir

#endif // NEREID_LIB_TRANSFORMS_LAYOUT_UNTYING_H
