// What holds for the whole process: its settings, its log, its counters and its devices.

#include "Boundary.h"

#include "nereid/Cache.h"
#include "nereid/DLPack.h"
#include "nereid/Monitoring.h"
#include "nereid/Settings.h"

using namespace nereid;
using namespace nereid::capi;

// The view is of a literal, so a zero follows it.
const char *nereid_version() {
  return version().data(); // NOLINT(bugprone-suspicious-stringview-data-usage)
}

nereid_status nereid_set_reproducible(int32_t reproducible) {
  return guard([&] { setReproducible(reproducible != 0); });
}

nereid_status nereid_set_thread_limit(int32_t threads) {
  return guard([&] { setThreadLimit(threads); });
}

nereid_status nereid_set_log_sink(nereid_log_function sink, void *context) {
  return guard([&] {
    auto forward = [=](LogLevel level, std::string_view message) {
      sink(context, level == LogLevel::Warning ? NEREID_LOG_WARNING : NEREID_LOG_INFO,
           std::string(message).c_str());
    };
    setLogSink(sink ? LogSink(forward) : nullptr);
  });
}

nereid_status nereid_read_counters(nereid_counters *counters) {
  return guard([&] {
    Counters totals = nereid::counters();
    writeSized(counters,
               {.memory_hits = totals.memoryHits,
                .disk_hits = totals.diskHits,
                .analyses = totals.analyses,
                .compiles = totals.compiles,
                .tunings = totals.tunings,
                .compile_seconds = totals.compileSeconds,
                .tuning_seconds = totals.tuningSeconds},
               "counters");
  });
}

nereid_status nereid_cache_configure(const nereid_cache_options *options) {
  return guard([&] {
    nereid_cache_options given = readSized(options, "options");
    cache::Options chosen{.readOnly = given.read_only != 0,
                          .missIsError = given.miss_is_error != 0};
    if (given.directory)
      chosen.directory = given.directory;
    if (given.max_bytes)
      chosen.maxBytes = given.max_bytes;
    cache::configure(chosen);
  });
}

nereid_status nereid_device_preferred(nereid_device *device) {
  return guard([&] { *nonNull(device, "device") = detail::toDLPack(Device::preferred()); });
}

nereid_status nereid_device_cuda_count(int32_t *count) {
  return guard([&] { *nonNull(count, "count") = Device::cudaCount(); });
}
