#include "nereid/Launch/Monitoring.h"

#include "nereid/Support/Settings.h"

#include <cstdio>
#include <memory>
#include <mutex>

namespace nereid {

using runtime::totals;

Counters counters() {
  return {totals.memoryHits, totals.diskHits,       totals.analyses,     totals.compiles,
          totals.tunings,    totals.compileSeconds, totals.tuningSeconds};
}

std::string_view version() { return NEREID_VERSION; }

static std::mutex sinkMutex;

/// Never destroyed: a sink may belong to an interpreter that is gone by the time of exit.
static std::shared_ptr<const LogSink> &currentSink() {
  static auto &sink = *new std::shared_ptr<const LogSink>;
  return sink;
}

void setLogSink(LogSink sink) {
  auto replacement = sink ? std::make_shared<const LogSink>(std::move(sink)) : nullptr;
  std::scoped_lock lock(sinkMutex);
  currentSink().swap(replacement);
}

void runtime::log(LogLevel level, const std::string &message) {
  std::unique_lock lock(sinkMutex);
  std::shared_ptr<const LogSink> sink = currentSink();
  lock.unlock();
  if (sink)
    (*sink)(level, message);
  else if (level == LogLevel::Warning)
    std::fprintf(stderr, "nereid: warning: %s\n", message.c_str());
  else if (isSwitchedOn("NEREID_LOG"))
    std::fprintf(stderr, "nereid: %s\n", message.c_str());
}

} // namespace nereid
