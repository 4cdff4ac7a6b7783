#ifndef NEREID_MONITORING_H
#define NEREID_MONITORING_H

#include "nereid/Export.h"

#include <cstdint>
#include <functional>
#include <string_view>

namespace nereid {

/// Totals since the process began.
struct Counters {
  std::uint64_t memoryHits = 0; ///< Launches that found their kernel ready.
  std::uint64_t diskHits = 0;   ///< Compiled kernels and tuning choices that came from disk.
  std::uint64_t analyses = 0;   ///< Runs of the front end to choose a mapping.
  std::uint64_t compiles = 0;
  std::uint64_t tunings = 0;
  double compileSeconds = 0; ///< With analyses and the driver's assembler, summed over threads.
  double tuningSeconds = 0;  ///< With the compilation of the candidates.
};

NEREID_API Counters counters();

enum class LogLevel { Info, Warning };
using LogSink = std::function<void(LogLevel, std::string_view message)>;

/// Sends every message to `sink`, from any thread. Without one, warnings go to standard error, and
/// so does the rest under `NEREID_LOG=1`.
NEREID_API void setLogSink(LogSink sink);

/// The library's version, such as "0.2.0".
NEREID_API std::string_view version();

} // namespace nereid

#endif // NEREID_MONITORING_H
