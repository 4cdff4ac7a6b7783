#ifndef NEREID_TOOLS_LATENCY_H
#define NEREID_TOOLS_LATENCY_H

#include "Workloads.h"

namespace nereid::tools {

/// The median milliseconds from a softmax's source to PTX at width 4096, with no cache.
double measureCompilation(const KernelText &softmax);

/// Median microseconds on the host for each launch of a small softmax.
struct LaunchTimes {
  double bare;  ///< `cuLaunchKernel` on the same PTX.
  double fixed; ///< Nereid, with the size of the team given.
  double tuned; ///< Nereid, with the autotuner's choice.
};

/// The stream must be a GPU's.
LaunchTimes measureLaunches(const Kernel &softmax, const Stream &stream);

} // namespace nereid::tools

#endif // NEREID_TOOLS_LATENCY_H
