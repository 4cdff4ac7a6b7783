#ifndef NEREID_DEVICE_CPU_LINKER_H
#define NEREID_DEVICE_CPU_LINKER_H

#include "nereid/Support/KernelABI.h"

#include <string>

namespace nereid::device::cpu {

/// Links an object file into this process for good, and returns its `kHostEntry`. Throws an
/// `Error` of kind `File` if it is malformed, or needs what this process lacks.
HostEntry link(const std::string &object);

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_LINKER_H
