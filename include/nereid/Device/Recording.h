// What a device keeps for a `Graph`, and which streams are being captured for one.

#ifndef NEREID_DEVICE_RECORDING_H
#define NEREID_DEVICE_RECORDING_H

#include "nereid/Device.h"

#include <memory>
#include <mutex>
#include <vector>

namespace nereid::device {

/// The work of one `Graph::capture`. Its destructor waits for its launches if it keeps anything.
class Recording {
public:
  virtual ~Recording() = default;

  /// One of these two ends the capture, on the thread that began it.
  virtual void finish() = 0;
  virtual void abandon() noexcept = 0;
  /// Needs a `CurrentDevice`.
  virtual void launch(void *stream) = 0;

  /// Holds something that the captured work uses for as long as it may run.
  void keep(std::shared_ptr<void> thing);
  /// Undoes `keep`. Returns false if it doesn't hold that.
  bool drop(const void *thing);

protected:
  bool keepsAny() const { return !kept.empty(); }

private:
  std::mutex keeping;
  std::vector<std::shared_ptr<void>> kept;
};

/// What this stream's work goes to. It is null outside a capture, and in one that isn't Nereid's.
/// While nothing is captured, asking costs one read.
std::shared_ptr<Recording> recordingOf(Device device, void *stream);
/// Returns false if the stream already has one.
bool divert(Device device, void *stream, std::shared_ptr<Recording> recording);
bool isDivertedTo(const Recording &recording);
/// Frees all streams that go to `recording`.
void endDiversions(const Recording &recording);

/// Null, or one of CUDA's two other names for a default stream.
inline bool isDefaultStream(void *stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 2; }

} // namespace nereid::device

#endif // NEREID_DEVICE_RECORDING_H
