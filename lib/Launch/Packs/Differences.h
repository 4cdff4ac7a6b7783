#ifndef NEREID_LAUNCH_PACKS_DIFFERENCES_H
#define NEREID_LAUNCH_PACKS_DIFFERENCES_H

#include "nereid/Launch/KernelCall.h"
#include "nereid/Launch/Packs.h"

namespace nereid::runtime {

/// Each fact for which a stored variant isn't valid for a launch, in words. All of them follow from
/// the launch's `planKey`, and from the ranges of its integers.
std::vector<std::string> differences(const KernelCall &call, const StoredVariant &stored,
                                     const device::Backend &backend);

/// "sm_90", "x86-64-v3", or "x86-64-v3 as sm_90" for an emulation.
std::string spellTarget(std::string_view architecture, int level);

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_PACKS_DIFFERENCES_H
