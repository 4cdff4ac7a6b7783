#include "nereid/Device/Interrupts.h"

#include "nereid/Detail.h"
#include "nereid/Device/Faults.h"

#include <future>
#include <thread>

namespace nereid {

static std::atomic<void (*)()> interruptCheck;
static thread_local int undisturbed = 0;
static thread_local const std::atomic<bool> *isAbandoned = nullptr;

void detail::setInterruptCheck(void (*check)()) { interruptCheck = check; }

void device::becomeHelper(const std::atomic<bool> &abandoned) { isAbandoned = &abandoned; }

void device::checkInterrupt() {
  if (isAbandoned) {
    if (*isAbandoned)
      throw Error(Error::Kind::Internal, "a helper's work was abandoned");
    return;
  }
  thread_local std::chrono::steady_clock::time_point last;
  auto now = std::chrono::steady_clock::now();
  if (auto *check = interruptCheck.load();
      check && undisturbed == 0 && now - last >= kInterruptPeriod) {
    last = now;
    check();
  }
}

void device::runInterruptibly(std::function<void()> work) {
  if (!interruptCheck) {
    work();
    return;
  }
  auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  std::future<void> done = task->get_future();
  std::thread thread;
  try {
    thread = std::thread([task] { (*task)(); });
  } catch (const std::system_error &) {
    (*task)(); // The process is at its limit of threads.
    done.get();
    return;
  }
  try {
    while (done.wait_for(kInterruptPeriod) != std::future_status::ready)
      checkInterrupt();
  } catch (...) {
    thread.detach();
    throw;
  }
  thread.join();
  done.get();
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
