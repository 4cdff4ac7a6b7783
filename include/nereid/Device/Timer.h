#ifndef NEREID_DEVICE_TIMER_H
#define NEREID_DEVICE_TIMER_H

#include "nereid/Buffer.h"
#include "nereid/Device/Backend.h"
#include "nereid/Support/FunctionRef.h"

namespace nereid::device {

/// Times a batch of runs in a stream, with one wait at its end.
///
/// Evicting the L2 before a run also keeps the GPU busy while the host enqueues that run, so the
/// time of the launch itself isn't measured.
class Timer {
public:
  /// Throws an `Error` of kind `Resources` if there is no room for what evicts the cache.
  Timer(const Stream &stream, bool coldCache);

  void measure(FunctionRef<void()> work);
  /// Waits, and returns the microseconds of each `measure` since the last call.
  std::vector<double> read() { return stopwatch->read(); }

private:
  Stream stream;
  CurrentDevice current;
  Buffer evictor;
  std::unique_ptr<Stopwatch> stopwatch;
};

} // namespace nereid::device

#endif // NEREID_DEVICE_TIMER_H
