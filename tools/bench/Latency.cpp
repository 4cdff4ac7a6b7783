#include "Latency.h"

#include "nereid/Cache.h"
#include "nereid/Monitoring.h"

#include <algorithm>
#include <chrono>
#include <dlfcn.h>
#include <regex>

namespace nereid::tools {
namespace {

template <typename Work>
double secondsFor(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// A function of the CUDA driver, which the comparison must reach without Nereid.
template <typename... Arguments>
class DriverFunction {
public:
  explicit DriverFunction(const char *name) : name(name) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    function = reinterpret_cast<int (*)(Arguments...)>(driver ? dlsym(driver, name) : nullptr);
    if (!function)
      throw std::runtime_error(std::string("can't find ") + name + " in libcuda.so.1");
  }
  void operator()(Arguments... arguments) const {
    if (int status = function(arguments...))
      throw std::runtime_error(name + (" failed with error " + std::to_string(status)));
  }

private:
  const char *name;
  int (*function)(Arguments...);
};

/// A kernel(x, out) whose programs each have one thread block, launched straight from its PTX.
class BareKernel {
public:
  BareKernel(const std::string &ptx, const Workload &workload, unsigned threads)
      : threadBlocks(workload.rows), threads(threads) {
    std::size_t entry = ptx.find(".entry ") + 7, open = ptx.find('(', entry);
    // After the two pointers a kernel may take its grid's size, or an address for faults.
    for (const std::string &parameter : split(ptx.substr(open, ptx.find(')', open) - open), ','))
      slots.push_back(slots.size() < 2 ? workload.arguments[slots.size()].bits()
                      : parameter.find("32 ") != std::string::npos ? threadBlocks
                                                                   : 0);
    for (std::uint64_t &slot : slots)
      parameters.push_back(&slot);

    int device = 0;
    void *context = nullptr, *module = nullptr;
    DriverFunction<int *, int>("cuDeviceGet")(&device, workload.stream.device().index());
    DriverFunction<void **, int>("cuDevicePrimaryCtxRetain")(&context, device);
    DriverFunction<void *>("cuCtxSetCurrent")(context);
    DriverFunction<void **, const void *>("cuModuleLoadData")(&module, ptx.c_str());
    DriverFunction<void **, void *, const char *>("cuModuleGetFunction")(
        &function, module, ptx.substr(entry, open - entry).c_str());
  }

  void launch(unsigned sharedBytes) {
    launchKernel(function, threadBlocks, 1, 1, threads, 1, 1, sharedBytes, nullptr,
                 parameters.data(), nullptr);
  }

private:
  unsigned threadBlocks, threads;
  void *function = nullptr;
  std::vector<std::uint64_t> slots;
  std::vector<void *> parameters;
  DriverFunction<void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                 void *, void **, void **>
      launchKernel{"cuLaunchKernel"};
};

} // namespace

double measureCompilation(const KernelText &softmax) {
  constexpr int runs = 15;
  const cache::Options saved = cache::options();
  cache::configure({.directory = ""});
  const Argument pointer = Argument::anyPointer(DType::F32);
  const std::array<Argument, 4> arguments{pointer, pointer, 4096, 4096};
  std::uint64_t compilesBefore = counters().compiles;
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    // Under a new name, the kernel is new to the cache in memory too.
    KernelText renamed = softmax;
    renamed.name += std::to_string(run);
    renamed.text = std::regex_replace(softmax.text, std::regex("\\bdef\\s+" + softmax.name + "\\b"),
                                      "def " + renamed.name);
    times.push_back(1e3 * secondsFor([&] { renamed.load().compile("sm_90", arguments); }));
  }
  cache::configure(saved);
  if (counters().compiles - compilesBefore != runs)
    throw std::runtime_error("a cache answered in place of the compiler");
  return median(times);
}

LaunchTimes measureLaunches(const Kernel &softmax, const Stream &stream) {
  constexpr int rounds = 41, burst = 500;
  const Workload workload = Workload::softmax(stream, DType::F32, 64, 512);
  const Kernel untuned = softmax.withAutotune(std::nullopt);
  const Kernel tuned = softmax.autotune() ? softmax : softmax.withAutotune(Autotune{});
  const LaunchOptions team{.threads = 128};
  CompiledKernel compiled = untuned.warmup(stream, workload.grid, workload.arguments, team);
  BareKernel bare(compiled.text(CompiledKernel::Level::PTX), workload, team.threads);
  const int sharedBytes = compiled.sharedBytes();

  const std::function<void()> ways[] = {[&] { bare.launch(sharedBytes); },
                                        [&] { workload.launch(untuned, team); },
                                        [&] { workload.launch(tuned); }};
  for (const auto &launch : ways)
    workload.check(launch);
  // The ways take turns, so that a change in the machine's speed touches them alike.
  std::vector<double> times[std::size(ways)];
  for (int round = 0; round < rounds; ++round)
    for (std::size_t way = 0; way < std::size(ways); ++way) {
      times[way].push_back(1e6 / burst * secondsFor([&] {
                             for (int i = 0; i < burst; ++i)
                               ways[way]();
                           }));
      stream.synchronize();
    }
  return {median(times[0]), median(times[1]), median(times[2])};
}

} // namespace nereid::tools
