#ifndef NEREID_LIB_DEVICE_POOL_H
#define NEREID_LIB_DEVICE_POOL_H

#include "nereid/Support/FunctionRef.h"

#include <atomic>

namespace nereid::device {

/// Work that helper threads may join until it is closed, as it must be.
///
/// Starting a thread takes longer than many launches on the CPU do, so helpers stay for a moment
/// after their work. A process that is idle has none, nor has the child of a fork.
class Invitation {
public:
  /// Up to `seats` helpers call `work`, which mustn't throw, each with its own number from 1 up.
  Invitation(int seats, FunctionRef<void(int)> work);
  Invitation(const Invitation &) = delete;
  Invitation &operator=(const Invitation &) = delete;

  /// Lets no more join, and waits for those that have. It calls `meanwhile` now and then.
  void close(FunctionRef<void()> meanwhile);

private:
  struct Pool;
  static Pool &pool();

  FunctionRef<void(int)> work;
  int seats, taken = 0;
  std::atomic<int> working = 0;
};

} // namespace nereid::device

#endif // NEREID_LIB_DEVICE_POOL_H
