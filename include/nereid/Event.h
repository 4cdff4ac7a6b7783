#ifndef NEREID_EVENT_H
#define NEREID_EVENT_H

#include "nereid/Stream.h"

#include <memory>

namespace nereid {

/// A point in a stream's work, for the host or another stream to wait for. Copies share it.
class NEREID_API Event {
public:
  /// Until it is recorded, it is done.
  explicit Event(Device device);

  /// Moves it to the end of the work so far.
  void record(const Stream &stream) const;
  /// Later work in `stream` starts once it is done. The host doesn't wait.
  void precede(const Stream &stream) const;

  bool isDone() const;
  /// Waits until it is done. Faults stay with their stream.
  void synchronize() const;
  /// Waits for both, which have been recorded on one device.
  double microsecondsSince(const Event &earlier) const;

private:
  struct State;
  std::shared_ptr<State> state;
};

} // namespace nereid

#endif // NEREID_EVENT_H
