#include "nereid/Device/Threads.h"

#include "nereid/Device/Interrupts.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <sched.h>
#include <system_error>
#include <thread>
#include <vector>

namespace nereid::device {

int countCores() {
  // One set has 1024 cores, and the call fails if the machine may have more than it is given.
  std::array<cpu_set_t, 8> allowed;
  if (sched_getaffinity(0, sizeof allowed, allowed.data()) == 0)
    return CPU_COUNT_S(sizeof allowed, allowed.data());
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

void runOnThreads(int count, FunctionRef<void(int, MustStop)> work) {
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  auto guard = [&](FunctionRef<void()> part) {
    try {
      part();
    } catch (...) {
      if (!failed.exchange(true))
        failure = std::current_exception();
    }
  };
  auto hasFailed = [&] { return failed.load(); };
  auto isInterrupted = [&] {
    if (!failed)
      guard([] { checkInterrupt(); });
    return failed.load();
  };

  std::vector<std::future<void>> helpers;
  for (int thread = 1; thread < count; ++thread) {
    try {
      helpers.push_back(std::async(std::launch::async, [&, thread] {
        becomeHelper(failed);
        guard([&] { work(thread, hasFailed); });
      }));
    } catch (const std::system_error &) {
      break; // The process is at its limit of threads, so those that it has do the work.
    }
  }
  guard([&] { work(0, isInterrupted); });
  for (const std::future<void> &helper : helpers)
    while (helper.wait_for(kInterruptPeriod) != std::future_status::ready)
      isInterrupted();
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace nereid::device
