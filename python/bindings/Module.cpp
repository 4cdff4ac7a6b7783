#include "nereid/Module.h"
#include "Bindings.h"
#include "nereid/Cache.h"
#include "nereid/Detail.h"
#include "nereid/Monitoring.h"
#include "nereid/Settings.h"
#include "nereid/Stream.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

using namespace nereid;
using namespace nereid::python;

static void bindDevices(nb::module_ &module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("target", &DeviceInfo::target)
      .def_ro("multiprocessors", &DeviceInfo::multiprocessors)
      .def_ro("shared_bytes", &DeviceInfo::sharedBytes);
  nb::class_<detail::Architecture>(module, "Architecture")
      .def_ro("capability", &detail::Architecture::capability)
      .def_ro("registers", &detail::Architecture::registers);
  module.def("architecture",
             [](std::string_view device) { return detail::architectureOf(Device::parse(device)); });
  module.def("preferred_device", [] { return Device::preferred().str(); });
  module.def("device_info", [](std::string_view device) { return Device::parse(device).info(); });
  module.def("is_capturing", [](int index, std::uintptr_t handle) {
    return Stream(Device::cuda(index), reinterpret_cast<void *>(handle)).isCapturing();
  });
  module.def("synchronize", [](std::string_view device, std::uintptr_t handle) {
    Stream stream(Device::parse(device), reinterpret_cast<void *>(handle));
    Unlocked unlock;
    stream.synchronize();
  });
  module.def("raise_any_fault",
             [](std::string_view device) { detail::raiseAnyFault(Device::parse(device)); });
  module.def("milliseconds", [](nb::callable work, std::string_view device, std::uintptr_t handle) {
    ExitGuard guard;
    Stream stream(Device::parse(device), reinterpret_cast<void *>(handle));
    return stream.time([&] { work(); }, {.warmups = 0, .runs = 1}).median / 1e3;
  });
}

static void bindCounters(nb::module_ &module) {
  nb::class_<Counters>(module, "Counters")
      .def_ro("memory_hits", &Counters::memoryHits)
      .def_ro("disk_hits", &Counters::diskHits)
      .def_ro("analyses", &Counters::analyses)
      .def_ro("compiles", &Counters::compiles)
      .def_ro("tunings", &Counters::tunings)
      .def_ro("compile_seconds", &Counters::compileSeconds)
      .def_ro("tuning_seconds", &Counters::tuningSeconds);
  module.def("counters", &counters, "What the runtime has done since the process began.");
}

/// `sink` gets whether a message is a warning, and its text.
static void routeLog(nb::object sink) {
  if (sink.is_none())
    return setLogSink(nullptr);
  // The runtime may drop a sink on any thread, so the reference is never given back.
  setLogSink([sink = sink.release()](LogLevel level, std::string_view message) {
    // An exiting interpreter would stop this thread, which its main thread may be waiting for.
    if (!Py_IsInitialized())
      return;
    ExitGuard guard;
    nb::gil_scoped_acquire lock;
    try {
      sink(level == LogLevel::Warning, nb::bytes(message.data(), message.size()));
    } catch (nb::python_error &error) {
      error.discard_as_unraisable(sink);
    }
  });
}

static void bindSettings(nb::module_ &module) {
  nb::class_<cache::Options>(module, "CacheOptions")
      .def_rw("directory", &cache::Options::directory)
      .def_rw("max_bytes", &cache::Options::maxBytes)
      .def_rw("read_only", &cache::Options::readOnly)
      .def_rw("miss_is_error", &cache::Options::missIsError);
  module.def("cache_options", &cache::options);
  module.def("configure_cache", &cache::configure);
  module.def("load_pack", [](const std::string &path) { Module::fromPack(path); });
  module.def("set_thread_limit", &setThreadLimit);
  module.def("set_reproducible", &setReproducible);
  module.def("is_reproducible", &isReproducible, "Whether `set_reproducible` is in effect.");
  module.def("route_log", &routeLog, nb::arg().none());
}

NB_MODULE(_core, module) {
  // Kernels are usually globals, which outlive the interpreter's last collection.
  nb::set_leak_warnings(false);
  module.attr("version") = version();
  bindErrors();
  bindDevices(module);
  bindCounters(module);
  bindSettings(module);
  bindArguments(module);
  bindKernels(module);
  bindGuards(module);
  bindLauncher(module);
  bindOperators(module);
  bindBags(module);
  bindLosses(module);
  bindSharding(module);
  bindTracing(module);
}
