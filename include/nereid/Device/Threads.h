#ifndef NEREID_DEVICE_THREADS_H
#define NEREID_DEVICE_THREADS_H

#include "nereid/Support/FunctionRef.h"

#include <array>
#include <sched.h>

namespace nereid::device {

/// One set has 1024 cores, and asking fails if the machine may have more than there is room for.
using Cores = std::array<cpu_set_t, 8>;

/// The cores that this thread may use, as of the last few milliseconds.
const Cores &allowedCores();
int countCores();

/// Tells a thread that another has failed, or that the caller is interrupted. It never throws.
using MustStop = FunctionRef<bool()>;

/// Calls `work` on up to `count` threads, of which the caller's is number 0, waits for all and
/// rethrows the first exception. The threads should share a queue, as fewer may start: all calls
/// together keep to `threadLimit`.
void runOnThreads(int count, FunctionRef<void(int thread, MustStop mustStop)> work);

} // namespace nereid::device

#endif // NEREID_DEVICE_THREADS_H
