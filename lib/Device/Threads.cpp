#include "nereid/Device/Threads.h"

#include "Pool.h"
#include "nereid/Device/Interrupts.h"
#include "nereid/Settings.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <pthread.h>

namespace nereid::device {

// In a sandbox, asking takes as long as a small launch.
const Cores &allowedCores() {
  thread_local Cores cores;
  thread_local std::chrono::steady_clock::time_point expiry;
  if (auto now = std::chrono::steady_clock::now(); now >= expiry) {
    // Helpers may be reading it.
    if (Cores found{}; sched_getaffinity(0, sizeof found, found.data()) == 0 &&
                       std::memcmp(&found, &cores, sizeof cores) != 0)
      cores = found;
    expiry = now + std::chrono::milliseconds(10);
  }
  return cores;
}

int countCores() { return std::max(CPU_COUNT_S(sizeof(Cores), allowedCores().data()), 1); }

namespace {

/// One call's share of the helpers that the process may have. It never waits for more.
class Allowance {
public:
  explicit Allowance(int wanted) {
    // A child has none of its parent's threads.
    [[maybe_unused]] static int once = pthread_atfork(nullptr, nullptr, [] { taken = 0; });
    int limit = threadLimit(), before = taken;
    do
      helpers = std::max(limit == 0 ? wanted : std::min(wanted, limit - 1 - before), 0);
    while (helpers > 0 && !taken.compare_exchange_weak(before, before + helpers));
  }
  Allowance(const Allowance &) = delete;
  Allowance &operator=(const Allowance &) = delete;
  ~Allowance() { taken -= helpers; }

  int helpers;

private:
  static inline std::atomic<int> taken = 0;
};

} // namespace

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

  Allowance allowance(count - 1);
  auto help = [&](int thread) {
    becomeHelper(failed);
    guard([&] { work(thread, hasFailed); });
  };
  Invitation invitation(allowance.helpers, help);
  guard([&] { work(0, isInterrupted); });
  invitation.close([&] { isInterrupted(); });
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace nereid::device
