#ifndef NEREID_LIB_DEVICE_POOL_H
#define NEREID_LIB_DEVICE_POOL_H

#include "nereid/Device/Threads.h"
#include "nereid/Support/FunctionRef.h"

#include <vector>

namespace nereid::device {

/// Work that helper threads may join until it is closed, as it must be.
///
/// Starting a thread takes longer than many launches on the CPU do, so helpers stay for a moment
/// after their work. A process that is idle has none, nor has the child of a fork.
class Invitation {
public:
  /// Up to `count` helpers call `work`, which mustn't throw, each with its own number from 1 up. A
  /// number usually goes to the thread that had it last, whose caches may still hold its data.
  Invitation(int count, FunctionRef<void(int)> work);
  Invitation(const Invitation &) = delete;
  Invitation &operator=(const Invitation &) = delete;

  /// Lets no more join, and waits for those that have. It calls `meanwhile` now and then.
  void close(FunctionRef<void()> meanwhile);

private:
  struct Helper;

  FunctionRef<void(int)> work;
  std::vector<Helper *> helpers;
  /// What a new thread would inherit from the caller.
  unsigned floatMode = 0;
  const Cores *cores = nullptr;
};

} // namespace nereid::device

#endif // NEREID_LIB_DEVICE_POOL_H
