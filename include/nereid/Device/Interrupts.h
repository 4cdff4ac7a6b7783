#ifndef NEREID_DEVICE_INTERRUPTS_H
#define NEREID_DEVICE_INTERRUPTS_H

#include <chrono>

namespace nereid::device {

/// How often a thread that is busy or waiting should call `checkInterrupt`.
inline constexpr std::chrono::milliseconds kInterruptPeriod{50};

/// Calls what `detail::setInterruptCheck` has set, unless this thread has just done so.
void checkInterrupt();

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
