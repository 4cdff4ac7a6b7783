#include "Fixtures.h"

#include <atomic>
#include <sys/wait.h>
#include <unistd.h>

namespace nereid::test {
namespace {

class LimitedThreads {
public:
  explicit LimitedThreads(int limit) { setThreadLimit(limit); }
  LimitedThreads(const LimitedThreads &) = delete;
  LimitedThreads &operator=(const LimitedThreads &) = delete;
  ~LimitedThreads() { setThreadLimit(before); }

private:
  int before = threadLimit();
};

/// Counts the threads that Nereid starts, from their first line in the log to their end.
struct StartedThread {
  static inline thread_local bool isCaller = false;
  static inline std::atomic<int> live = 0, most = 0;

  StartedThread() {
    int now = ++live, seen = most;
    while (seen < now && !most.compare_exchange_weak(seen, now))
      ;
  }
  ~StartedThread() { --live; }
};

} // namespace

TEST_CASE("all callers share the limit on threads", "[limit]") {
  int limit = GENERATE(1, 2);
  LimitedThreads limited(limit);
  CHECK(threadLimit() == limit);
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(3 * 64, 0));
  std::vector amounts{freshNumber(), freshNumber(), freshNumber()};
  StartedThread::most = 0;
  setLogSink([](LogLevel, std::string_view) {
    if (!StartedThread::isCaller)
      thread_local StartedThread counted;
  });
  atOnce(3, [&](int thread) {
    StartedThread::isCaller = true;
    kernelFrom(addSource(amounts[thread], kTwoBlocks))
        .launch(stream, blocksOf(64), x.slice(thread * 64L, 64), 64);
  });
  setLogSink(nullptr);
  CHECK(StartedThread::most < limit);
  for (int thread = 0; thread < 3; ++thread)
    CHECK(x.read()[thread * 64L] == amounts[thread]);
}

TEST_CASE("the limit on threads changes no kernel, and holds after a fork", "[limit]") {
  constexpr int kCount = 1 << 16;
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(kCount, 0));
  Kernel add = kernelFrom(addSource(1));
  auto launch = [&] { add.launch(stream, {kCount / 64}, x.tensor(), kCount, 64); };
  launch();
  int cores = stream.device().info().multiprocessors;
  Counted counted;
  for (int limit : {1, 2}) {
    LimitedThreads limited(limit);
    launch();
    CHECK(stream.device().info().multiprocessors == cores);
  }
  CHECK(counted(&Counters::compiles) == 0);
  CHECK(x.read() == filled(kCount, 3));

  LimitedThreads limited(2);
  pid_t child = fork();
  if (child == 0) {
    launch();
    _exit(threadLimit() == 2 && x.read() == filled(kCount, 4) ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  checkError([] { setThreadLimit(-1); }, Error::Kind::Value, {"-1"});
  CHECK(threadLimit() == 2);
}

} // namespace nereid::test
