// What the runtime's tests share.

#ifndef NEREID_TEST_RUNTIME_FIXTURES_H
#define NEREID_TEST_RUNTIME_FIXTURES_H

#include "Support.h"
#include "nereid/Detail.h"

#include <mutex>

namespace nereid::test {

/// A number that this process hasn't used yet. With it in its source, a kernel is in no cache.
int freshNumber();

/// `add(x, n, BLOCK)`, which adds `amount` to each of the first `n` elements of `x`.
std::string addSource(int amount, const std::string &decorator = "");

/// A decorator for `addSource` that chooses `BLOCK` from 32 and 128.
inline const std::string kTwoBlocks = "@triton.autotune([triton.Config({'BLOCK': 32}), "
                                      "triton.Config({'BLOCK': 128})], key=['n'])";

/// One program for each `BLOCK` of `n` elements.
Grid blocksOf(std::int64_t n);

template <typename T>
std::vector<T> filled(std::size_t count, T value) {
  return std::vector<T>(count, value);
}

/// How much the counters have grown since its construction.
class Counted {
public:
  std::uint64_t operator()(std::uint64_t Counters::*counter) const {
    return counters().*counter - before.*counter;
  }

private:
  Counters before = counters();
};

/// Collects the log while it lives.
class Log {
public:
  Log();
  Log(const Log &) = delete;
  Log &operator=(const Log &) = delete;
  ~Log() { setLogSink(nullptr); }

  std::vector<std::string> warnings, notes;

private:
  std::mutex mutex;
};

/// Gives this process an empty cache on disk while it lives.
class OwnCache {
public:
  explicit OwnCache(cache::Options options = {});
  OwnCache(const OwnCache &) = delete;
  OwnCache &operator=(const OwnCache &) = delete;
  ~OwnCache() { cache::configure(previous); }

  TemporaryFolder folder;

private:
  cache::Options previous = cache::options();
};

/// Sets an environment variable while it lives.
class Setting {
public:
  Setting(const char *name, const char *value) : name(name) { setenv(name, value, 1); }
  Setting(const Setting &) = delete;
  Setting &operator=(const Setting &) = delete;
  ~Setting() { unsetenv(name); }

private:
  const char *name;
};

/// Calls `work` on `count` threads at once, and rethrows what one of them threw.
void atOnce(int count, const std::function<void(int)> &work);

/// Of the heap.
std::int64_t bytesInUse();

} // namespace nereid::test

#endif // NEREID_TEST_RUNTIME_FIXTURES_H
