#include "nereid/Support/Settings.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"
#include "nereid/Settings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <strings.h>

namespace nereid {

std::string settingOf(const char *variable) {
  const char *value = std::getenv(variable);
  return value ? value : "";
}

bool isSwitchedOn(const char *variable) {
  std::string value = settingOf(variable);
  return std::ranges::none_of(std::array{"", "0", "false", "no", "off"},
                              [&](const char *off) { return !strcasecmp(value.c_str(), off); });
}

static std::atomic<bool> &reproducibleSetting() {
  static std::atomic<bool> setting = isSwitchedOn("NEREID_REPRODUCIBLE");
  return setting;
}

void setReproducible(bool reproducible) { reproducibleSetting() = reproducible; }
bool isReproducible() { return reproducibleSetting().load(std::memory_order_relaxed); }

/// Negative until it is set or read from the environment.
static std::atomic<int> threadSetting = -1;

static int readThreadLimit() {
  std::string text = settingOf("NEREID_THREADS");
  int threads = text.empty() ? 0 : detail::parseNumber<int>(text).value_or(-1);
  if (threads < 0)
    throw Error(Error::Kind::Value, "NEREID_THREADS is '" + text +
                                        "': expected a number of threads, or 0 for no limit");
  return threads;
}

void setThreadLimit(int threads) {
  if (threads < 0)
    throw Error(Error::Kind::Value,
                "the limit on threads is a number of them, or 0 for none, not " +
                    std::to_string(threads));
  threadSetting = threads;
}

int threadLimit() {
  if (int unread = threadSetting; unread < 0)
    threadSetting.compare_exchange_strong(unread, readThreadLimit());
  return threadSetting;
}

} // namespace nereid
