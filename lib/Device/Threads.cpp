#include "nereid/Device/Threads.h"

#include "llvm/Support/Threading.h"

#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace nereid::device {

int countCores() { return static_cast<int>(llvm::hardware_concurrency().compute_thread_count()); }

void runOnThreads(int count, llvm::function_ref<void(int)> work) {
  std::mutex mutex;
  std::exception_ptr failure;
  auto guarded = [&](int thread) {
    try {
      work(thread);
    } catch (...) {
      std::scoped_lock lock(mutex);
      if (!failure)
        failure = std::current_exception();
    }
  };

  {
    std::vector<std::jthread> helpers;
    for (int thread = 1; thread < count; ++thread) {
      try {
        helpers.emplace_back(guarded, thread);
      } catch (const std::system_error &) {
        break; // The process is at its limit of threads, so those that it has do the work.
      }
    }
    guarded(0);
  }
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace nereid::device
