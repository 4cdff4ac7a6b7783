#include "nereid/Device/Timer.h"

namespace nereid::device {

Timer::Timer(const Stream &stream, bool coldCache) : stream(stream), current(stream) {
  Backend &backend = current.backend();
  if (backend.isCapturing(stream.handle()))
    throw Error(Error::Kind::Value, "a stream can't be timed while a graph is captured from it");
  // The L2 isn't strictly least-recently-used, so writing its size once isn't enough.
  if (coldCache && backend.info.cacheBytes > 0)
    evictor = Buffer(stream, std::max(4 * backend.info.cacheBytes, std::size_t{32} << 20));
  stopwatch = backend.makeStopwatch(stream.handle());
}

void Timer::measure(FunctionRef<void()> work) {
  stream.fill(evictor.data(), 0, evictor.bytes());
  stopwatch->start();
  work();
  stopwatch->stop();
}

} // namespace nereid::device
