#include "Fixtures.h"

#include <future>
#include <latch>
#include <malloc.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the runtime's name.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace nereid::test {

int freshNumber() {
  static int last = 1000;
  return ++last;
}

std::string addSource(int amount, const std::string &decorator) {
  return decorator + R"(
@triton.jit
def add(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, mask=i < n) + )" +
         std::to_string(amount) + ", mask=i < n)\n";
}

Grid blocksOf(std::int64_t n) {
  return [n](const Config &config) { return GridSize{(n - 1) / config.integer("BLOCK") + 1}; };
}

Log::Log() {
  setLogSink([this](LogLevel level, std::string_view message) {
    std::scoped_lock lock(mutex);
    (level == LogLevel::Warning ? warnings : notes).emplace_back(message);
  });
}

OwnCache::OwnCache(cache::Options options) {
  options.directory = folder.path;
  cache::configure(options);
}

void atOnce(int count, const std::function<void(int)> &work) {
  std::latch ready(count);
  std::vector<std::future<void>> threads(count);
  for (int i = 0; i < count; ++i)
    threads[i] = std::async(std::launch::async, [&, i] {
      ready.arrive_and_wait();
      work(i);
    });
  for (std::future<void> &thread : threads)
    thread.get();
}

// A sanitizer replaces the C library's allocator, whose figures then stand still.
std::int64_t bytesInUse() {
  struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes
                                       ? __sanitizer_get_current_allocated_bytes()
                                       : heap.uordblks + heap.hblkhd);
}

} // namespace nereid::test
