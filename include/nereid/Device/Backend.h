// What the runtime asks of a device. The CPU and CUDA each implement it.
//
//     CurrentDevice current(stream.device());
//     auto executable = current.backend().load(artifact, current.backend().assemble(artifact));
//     executable->launch(stream.handle(), grid, slots, {});

#ifndef NEREID_DEVICE_BACKEND_H
#define NEREID_DEVICE_BACKEND_H

#include "nereid/Device/Faults.h"
#include "nereid/Device/Recording.h"
#include "nereid/Launch.h"
#include "nereid/Support/Target.h"

namespace nereid::device {

/// How one launch differs from the usual.
struct Manner {
  bool cooperative = false; ///< The device must run all programs at once, or refuse.
  bool silent = false;      ///< It prints nothing, and raises no fault.
  /// Null, or where a silent launch reports bounds checks and is told to stop polling.
  FaultRecord *probe = nullptr;
};

/// The part of a device that a stream's work runs on: all of it, or a green context's share.
struct Partition {
  std::uint64_t id = 0; ///< 0 for the backend's own.
  int multiprocessors = 0;
};

/// An artifact that is loaded on a device.
class Executable {
public:
  virtual ~Executable() = default;

  /// `slots` has one for each of the artifact's parameters. Those of the fault record and of
  /// tensor maps are filled in here.
  virtual void launch(void *stream, GridSize grid, std::span<std::uint64_t> slots,
                      const Manner &manner) const = 0;
  /// How many programs can run at once in this stream. It is 0 for a cluster that doesn't fit.
  virtual std::int64_t capacity(void *stream) const = 0;

  int registers = 0, spilledBytes = 0;

protected:
  explicit Executable(const Artifact &artifact);

  /// The thread blocks of a launch. A persistent kernel's are those that the stream has room for.
  /// Throws if they are past the limit.
  std::array<unsigned, 3> threadBlocksFor(void *stream, GridSize grid) const;
  /// Gives the kernel the record that `manner` calls for, which is usually `own`.
  void fillFaultSlot(std::span<std::uint64_t> slots, const Manner &manner, FaultRecord *own) const;

  Mapping mapping;
  int sharedBytes;
  int faultSlot = -1; ///< Negative if the kernel has no such parameter.
  std::vector<std::pair<std::size_t, MapRecipe>> maps; ///< Each with its slot.
};

/// The multiprocessors of a typical GPU of this target, or the CPU's cores.
int typicalMultiprocessors(Target target);

/// Measures spans of a stream's work without waiting for each.
class Stopwatch {
public:
  virtual ~Stopwatch() = default;

  virtual void start() = 0;
  virtual void stop() = 0;
  /// Waits for the spans since the last call, and returns their lengths in microseconds.
  virtual std::vector<double> read() = 0;
};

/// A point in a stream's work: what a device keeps for an `Event`.
class Marker {
public:
  virtual ~Marker() = default;

  virtual void record(void *stream) = 0;
  virtual void precede(void *stream) = 0;
  virtual bool isDone() = 0;
  virtual void wait() = 0;
  /// Both are done, and of one device.
  virtual double microsecondsSince(Marker &earlier) = 0;
};

/// The handle of an `OwnedStream` that has been moved from.
inline char movedStream;
/// Throws if it is that.
void requireStream(void *stream);

/// A CUDA context, or the CPU under one emulation. It is thread-safe and never destroyed. Only
/// `assemble`, `load`, `destroyStream` and `Executable::capacity` may be called outside a
/// `CurrentDevice` of it.
class Backend {
public:
  virtual ~Backend() = default;

  /// Turns an artifact's code into what `load` takes beside it: a cubin, or nothing on the host.
  virtual std::string assemble(const Artifact &artifact) = 0;
  /// Throws an `Error` of kind `Resources` if the device can't run the artifact. Code is never
  /// unloaded, since a stream or a graph may hold it.
  virtual std::unique_ptr<Executable> load(const Artifact &artifact, const std::string &binary) = 0;

  /// Returns null if there is no room.
  virtual void *allocate(void *stream, std::size_t bytes) = 0;
  virtual void deallocate(void *stream, void *data) = 0;
  /// Addresses that can all be read and written, but take little memory. They hold arbitrary
  /// values, and may not keep what is written. Returns null if the device can't. Dropping them
  /// waits for the stream.
  virtual std::shared_ptr<void> allocateSparse(void *stream, std::size_t bytes) = 0;
  virtual void copy(void *stream, void *to, const void *from, std::size_t bytes) = 0;
  virtual void fill(void *stream, void *to, std::uint8_t byte, std::size_t bytes) = 0;
  virtual void synchronize(void *stream) = 0;
  virtual bool isCapturing(void *stream) = 0;
  virtual Partition partitionOf(void *stream) = 0;
  virtual std::unique_ptr<Stopwatch> makeStopwatch(void *stream) = 0;
  virtual std::unique_ptr<Marker> makeMarker() = 0;
  virtual void *makeStream() = 0;
  /// Its work goes on, and its faults are forgotten.
  virtual void destroyStream(void *stream) noexcept = 0;
  virtual std::shared_ptr<Recording> beginCapture(void *stream) = 0;

  /// Where the operators that are now put in this stream report: see `FaultBoard::operatorRecord`.
  /// It is null if their work is over when they return, so that they can use a record of their own.
  virtual void *operatorRecord(void *stream, FaultBoard::Describe describe) = 0;
  /// Throws the first fault of this stream that hasn't been thrown yet. Cheap if there is none.
  void raiseFaults(void *stream);
  /// What `faults` knows a stream by.
  virtual FaultBoard::Key keyOf(void *stream) { return stream; }

  DeviceInfo info;
  Target target;
  /// Two backends with the same `target` and `machine` can load each other's code and binaries.
  std::string machine;
  FaultBoard faults{[this](std::size_t bytes) { return allocateMapped(bytes); }};

protected:
  /// Memory that both the host and kernels can reach, and that is never freed.
  virtual std::byte *allocateMapped(std::size_t bytes) = 0;
};

/// Makes a device current on this thread, and restores the caller's afterwards.
class CurrentDevice {
public:
  explicit CurrentDevice(Device device);
  /// Also checks the stream, with `requireStream`.
  explicit CurrentDevice(const Stream &stream);
  CurrentDevice(const CurrentDevice &) = delete;
  CurrentDevice &operator=(const CurrentDevice &) = delete;
  ~CurrentDevice();

  Backend &backend() const { return *entered; }

private:
  Backend *entered;
  bool pushed = false;
};

} // namespace nereid::device

#endif // NEREID_DEVICE_BACKEND_H
