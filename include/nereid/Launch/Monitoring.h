#ifndef NEREID_LAUNCH_MONITORING_H
#define NEREID_LAUNCH_MONITORING_H

#include "nereid/Monitoring.h"

#include <atomic>
#include <chrono>
#include <string>

namespace nereid::runtime {

/// What `counters()` reads.
struct Totals {
  std::atomic<std::uint64_t> memoryHits, diskHits, analyses, compiles, tunings;
  std::atomic<double> compileSeconds, tuningSeconds;
};
inline constinit Totals totals{};

void log(LogLevel level, const std::string &message);

/// The time since its construction.
class Elapsed {
public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  }
  /// Such as "12 ms".
  std::string str() const { return std::to_string(static_cast<long>(1e3 * seconds())) + " ms"; }

private:
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
};

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_MONITORING_H
