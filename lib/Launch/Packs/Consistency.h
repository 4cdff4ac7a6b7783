#ifndef NEREID_LAUNCH_PACKS_CONSISTENCY_H
#define NEREID_LAUNCH_PACKS_CONSISTENCY_H

#include "nereid/Launch/Packs.h"

namespace nereid::runtime {

/// The part of a decoded kernel that has an index or a value out of range, or null. A launch trusts
/// all of them, as it does the code itself.
const char *findInconsistency(const StoredKernel &kernel);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_PACKS_CONSISTENCY_H
