#include "nereid/Support/Settings.h"

#include "nereid/Settings.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <strings.h>

namespace nereid {

bool isSwitchedOn(const char *variable) {
  const char *value = std::getenv(variable);
  return value && std::ranges::none_of(std::array{"", "0", "false", "no", "off"},
                                       [&](const char *off) { return !strcasecmp(value, off); });
}

static std::atomic<bool> &reproducibleSetting() {
  static std::atomic<bool> setting = isSwitchedOn("NEREID_REPRODUCIBLE");
  return setting;
}

void setReproducible(bool reproducible) { reproducibleSetting() = reproducible; }
bool isReproducible() { return reproducibleSetting().load(std::memory_order_relaxed); }

} // namespace nereid
