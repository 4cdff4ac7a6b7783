// The generations of GPUs that code is compiled for.

#ifndef NEREID_DEVICE_TARGETS_H
#define NEREID_DEVICE_TARGETS_H

#include "nereid/Support/Target.h"

#include <optional>
#include <string>

namespace nereid::device {

/// "sm_90", "host" or "host-sm_90", and the inverse, which throws.
std::string nameOf(Target target);
Target parseTarget(std::string_view name);

/// The multiprocessors of a typical GPU of this generation, or the CPU's cores.
int typicalMultiprocessors(Target target);

/// The newest target whose code runs on a GPU of generation `sm`. Nothing if that is too old.
std::optional<Target> targetForGpu(int sm);

} // namespace nereid::device

#endif // NEREID_DEVICE_TARGETS_H
