#include "nereid/Device/Threads.h"

#include "nereid/Device/Interrupts.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <future>
#include <system_error>
#include <vector>

namespace nereid::device {

int countCores() { return static_cast<int>(llvm::hardware_concurrency().compute_thread_count()); }

void runOnThreads(int count, llvm::function_ref<void(int, MustStop)> work) {
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  auto guard = [&](llvm::function_ref<void()> part) {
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
      guard(checkInterrupt);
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
