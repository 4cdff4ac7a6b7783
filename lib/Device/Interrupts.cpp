#include "nereid/Device/Interrupts.h"

#include "nereid/Detail.h"
#include "nereid/Device/Faults.h"

#include <atomic>

namespace nereid {

static std::atomic<void (*)()> interruptCheck;
static thread_local int undisturbed = 0;

void detail::setInterruptCheck(void (*check)()) { interruptCheck = check; }

void device::checkInterrupt() {
  thread_local std::chrono::steady_clock::time_point last;
  auto now = std::chrono::steady_clock::now();
  if (auto *check = interruptCheck.load();
      check && undisturbed == 0 && now - last >= kInterruptPeriod) {
    last = now;
    check();
  }
}

device::Undisturbed::Undisturbed() {
  ++undisturbed;
  holdFaults();
}

device::Undisturbed::~Undisturbed() {
  releaseFaults();
  --undisturbed;
}

} // namespace nereid
