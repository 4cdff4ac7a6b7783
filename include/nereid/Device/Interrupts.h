#ifndef NEREID_DEVICE_INTERRUPTS_H
#define NEREID_DEVICE_INTERRUPTS_H

#include <atomic>
#include <chrono>
#include <functional>

namespace nereid::device {

/// How often a thread that is busy or waiting should call `checkInterrupt`.
inline constexpr std::chrono::milliseconds kInterruptPeriod{50};

/// Calls what `detail::setInterruptCheck` has set, unless this thread has just done so.
void checkInterrupt();

/// Makes this thread a helper, whose `checkInterrupt` throws once `abandoned` is set instead.
void becomeHelper(const std::atomic<bool> &abandoned);

/// Runs work that can't look for interrupts itself, and rethrows what it throws. After an interrupt
/// it goes on alone on another thread, so it must own all that it uses.
void runInterruptibly(std::function<void()> work);

/// While it lives, neither an interrupt nor an earlier kernel's fault ends this thread's launches.
class Undisturbed {
public:
  Undisturbed();
  Undisturbed(const Undisturbed &) = delete;
  Undisturbed &operator=(const Undisturbed &) = delete;
  ~Undisturbed();
};

} // namespace nereid::device

#endif // NEREID_DEVICE_INTERRUPTS_H
