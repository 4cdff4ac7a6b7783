#ifndef NEREID_STREAM_H
#define NEREID_STREAM_H

#include "nereid/Device.h"

#include <functional>
#include <vector>

namespace nereid {

class Stream;
class Tensor;

// Not a part of the API: see Detail.h.
namespace detail {
class Collection;
struct DryRun;

/// What a stream tells the launches and the operators that go through it.
struct Errand {
  /// How far an operator's kernels are fitted to its tensors.
  enum class Form : std::uint8_t {
    Open,    ///< The operator has yet to choose.
    Exact,   ///< To their widths and alignments.
    Aligned, ///< To an octave of widths, and to their alignments.
    General, ///< To an octave of widths.
  };

  DryRun *dryRun = nullptr;         ///< If not null, nothing runs and no memory is touched.
  Collection *collection = nullptr; ///< What a `PackWriter` holds.
  void *badIds = nullptr;           ///< See `Stream::countingBadIds`.
  Form form = Form::Open;
};

inline Errand &errandOf(Stream &stream);
inline const Errand &errandOf(const Stream &stream);
} // namespace detail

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

  /// The same stream, whose operators add the number of their bad ids, targets and bags of bad
  /// offsets to `counter`, and report no fault for them. That is one i64 on this device.
  Stream countingBadIds(const Tensor &counter) const;

  /// Waits for the work so far, then throws the first fault that it reported, if any.
  void synchronize() const;
  /// Whether work is being recorded in a graph instead of run.
  bool isCapturing() const;

  /// Each side may be on this device or on the host. Synchronize before reading `to` on the host.
  void copy(void *to, const void *from, std::size_t bytes) const;
  void fill(void *to, std::uint8_t byte, std::size_t bytes) const;

  /// How long the device takes for what `work` puts in this stream.
  Timing time(const std::function<void()> &work, const TimingOptions &options = {}) const;

private:
  friend detail::Errand &detail::errandOf(Stream &stream);
  friend const detail::Errand &detail::errandOf(const Stream &stream);

  Device where;
  void *queue;
  Allocator *scratch;
  detail::Errand errand;
};

inline detail::Errand &detail::errandOf(Stream &stream) { return stream.errand; }
inline const detail::Errand &detail::errandOf(const Stream &stream) { return stream.errand; }

/// A new stream, which waits for no other, not even the default one. Dropping it doesn't wait:
/// its work still runs, and its faults are forgotten. `Stream`s that are copied from it don't keep
/// it alive.
class NEREID_API OwnedStream : public Stream {
public:
  explicit OwnedStream(Device device, Allocator *allocator = nullptr);
  OwnedStream(OwnedStream &&other) noexcept;
  OwnedStream &operator=(OwnedStream &&other) noexcept;
  ~OwnedStream();
};

} // namespace nereid

#endif // NEREID_STREAM_H
