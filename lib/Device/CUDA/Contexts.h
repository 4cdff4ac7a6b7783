// Which GPUs there are, and which context a thread's work goes to.

#ifndef NEREID_DEVICE_CUDA_CONTEXTS_H
#define NEREID_DEVICE_CUDA_CONTEXTS_H

#include "nereid/Device/Backend.h"

namespace nereid::device::cuda {

struct Gpu {
  int handle = 0; ///< Its `CUdevice`.
  DeviceInfo info;
  Target target;
  int capability = 0; ///< Its own, which may be newer than the target's.
  bool hasMemoryPools = false;
};

/// Needs no context. Throws if there is no such GPU.
Gpu describeGpu(int index);

/// Returns the thread's current context if it is on this GPU. Otherwise pushes the GPU's primary
/// context and sets `pushed`, and then `leave` must follow.
Backend &enter(int index, bool &pushed);
void leave() noexcept;

} // namespace nereid::device::cuda

#endif // NEREID_DEVICE_CUDA_CONTEXTS_H
