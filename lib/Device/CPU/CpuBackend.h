#ifndef NEREID_DEVICE_CPU_CPUBACKEND_H
#define NEREID_DEVICE_CPU_CPUBACKEND_H

#include "nereid/Device/Backend.h"

namespace nereid::device::cpu {

/// The CPU, emulating what `device` or else `NEREID_EMULATE` asks for.
Backend &backendFor(Device device);

} // namespace nereid::device::cpu

#endif // NEREID_DEVICE_CPU_CPUBACKEND_H
