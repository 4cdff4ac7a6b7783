// For PTX that has a user's inline assembly in it, which the assembler may reject.

#ifndef NEREID_DEVICE_CUDA_FOREIGNPTX_H
#define NEREID_DEVICE_CUDA_FOREIGNPTX_H

#include "nereid/Support/Artifact.h"

namespace nereid::device::cuda {

/// The same PTX in the newest version that a driver knows, for all that one GPU has: "sm_100a",
/// where Nereid's own code needs only "sm_100". That is what Triton's kernels are written for.
std::string withAllFeatures(std::string ptx, int capability, int driverVersion);

/// The error for the user: the source line of the assembly that the assembler's log is about, and
/// what the log says.
std::string explainRejection(const Artifact &artifact, std::string_view log);

} // namespace nereid::device::cuda

#endif // NEREID_DEVICE_CUDA_FOREIGNPTX_H
