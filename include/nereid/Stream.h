#ifndef NEREID_STREAM_H
#define NEREID_STREAM_H

#include "nereid/Device.h"

#include <functional>
#include <vector>

namespace nereid {

class Stream;

/// Where a `Buffer`, and so all of Nereid's scratch memory, comes from. Both functions are in
/// stream order, and are called on the thread that called Nereid.
class NEREID_API Allocator {
public:
  virtual ~Allocator();

  /// Returns memory aligned to 16 bytes or more, or null if there is no room.
  virtual void *allocate(std::size_t bytes, const Stream &stream) = 0;
  /// Work that is already in the stream may still use the memory.
  virtual void deallocate(void *data, std::size_t bytes, const Stream &stream) noexcept = 0;
};

struct TimingOptions {
  int warmups = 3;
  int runs = 25;
  bool coldCache = true; ///< Evict the GPU's L2 before each run.
};

/// Times in microseconds.
struct Timing {
  double median = 0, minimum = 0, maximum = 0;
};

/// A device and a queue of work on it. It owns neither, and is cheap to make and to copy.
///
/// Work on a GPU goes to the thread's current CUDA context if that is on this device, and else to
/// the device's primary context. Work on the CPU is finished when the call returns.
class NEREID_API Stream {
public:
  /// `handle` is the caller's `CUstream` or `cudaStream_t`; null is the default stream. Without an
  /// `allocator`, memory comes from the device's own pool.
  explicit Stream(Device device, void *handle = nullptr, Allocator *allocator = nullptr)
      : where(device), queue(handle), scratch(allocator) {}

  Device device() const { return where; }
  void *handle() const { return queue; }
  Allocator *allocator() const { return scratch; }

  /// Waits for the work so far, then throws the first fault that a kernel reported, if any.
  void synchronize() const;
  /// Whether work is being recorded in a CUDA graph instead of run.
  bool isCapturing() const;

  /// Each side may be on this device or on the host. Synchronize before reading `to` on the host.
  void copy(void *to, const void *from, std::size_t bytes) const;
  void fill(void *to, std::uint8_t byte, std::size_t bytes) const;

  /// How long the device takes for what `work` puts in this stream.
  Timing time(const std::function<void()> &work, const TimingOptions &options = {}) const;

private:
  Device where;
  void *queue;
  Allocator *scratch;
};

} // namespace nereid

#endif // NEREID_STREAM_H
