#include "nereid/Stream.h"

#include "nereid/Device/Timer.h"

#include <algorithm>

namespace nereid {

using device::CurrentDevice;

Allocator::~Allocator() = default;

Stream Stream::countingBadIds(const Tensor &counter) const {
  if (counter.dtype() != DType::I64 || counter.elements() != 1 || counter.device() != where)
    throw Error(Error::Kind::Value, "the counter of bad ids must be one i64 on " + where.str());
  Stream counting = *this;
  counting.errand.badIds = counter.data();
  return counting;
}

void Stream::synchronize() const {
  if (errand.dryRun)
    return;
  CurrentDevice current(*this);
  if (current.backend().isCapturing(queue))
    throw Error(Error::Kind::Value,
                "a stream can't be synchronized while a graph is captured from it");
  current.backend().synchronize(queue);
  current.backend().raiseFaults(queue);
}

bool Stream::isCapturing() const {
  return !errand.dryRun && CurrentDevice(*this).backend().isCapturing(queue);
}

void Stream::copy(void *to, const void *from, std::size_t bytes) const {
  if (bytes > 0 && !errand.dryRun)
    CurrentDevice(*this).backend().copy(queue, to, from, bytes);
}

void Stream::fill(void *to, std::uint8_t byte, std::size_t bytes) const {
  if (bytes > 0 && !errand.dryRun)
    CurrentDevice(*this).backend().fill(queue, to, byte, bytes);
}

Timing Stream::time(const std::function<void()> &work, const TimingOptions &options) const {
  if (options.runs < 1)
    throw Error(Error::Kind::Value, "timing needs at least one run");
  device::Timer timer(*this, options.coldCache);
  for (int run = 0; run < options.warmups; ++run)
    work();
  for (int run = 0; run < options.runs; ++run)
    timer.measure(work);
  std::vector<double> times = timer.read();
  synchronize();
  std::ranges::sort(times);
  double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return {median, times.front(), times.back()};
}

} // namespace nereid
