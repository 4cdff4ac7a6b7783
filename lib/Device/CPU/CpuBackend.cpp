#include "CpuBackend.h"

#include "Linker.h"
#include "Scheduler.h"
#include "nereid/Device/Threads.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/TargetParser/Host.h"

#include <chrono>
#include <cstring>
#include <set>
#include <unistd.h>

namespace nereid::device::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

class CpuExecutable : public Executable {
public:
  explicit CpuExecutable(const Artifact &artifact)
      : Executable(artifact), entry(link(artifact.code)), frameBytes(artifact.frameBytes),
        faultSites(artifact.faultSites) {}

  void launch(void *stream, GridSize grid, std::span<std::uint64_t> slots,
              bool silent) const override {
    FaultRecord fault{};
    if (faultSlot >= 0)
      slots[faultSlot] = silent ? 0 : reinterpret_cast<std::uintptr_t>(&fault);
    HostLaunch job{.entry = entry,
                   .mapping = mapping,
                   .frameBytes = static_cast<std::size_t>(frameBytes),
                   .sharedBytes = static_cast<std::size_t>(sharedBytes),
                   .parameters = slots.data(),
                   .blocks = {blocksOnX(grid), static_cast<std::uint32_t>(grid.y),
                              static_cast<std::uint32_t>(grid.z)}};

    // Starting a thread takes tens of microseconds, so the last launch says how many would pay.
    constexpr double kMicrosecondsForAThread = 200;
    auto programs = static_cast<double>(grid.x * grid.y * grid.z);
    double worthwhile = programs * programMicroseconds.load() / kMicrosecondsForAThread;
    int threads = worthwhile < 2 ? 1 : static_cast<int>(std::min<double>(worthwhile, countCores()));
    programMicroseconds = run(job, threads) / programs;

    if (faultSlot >= 0)
      std::fflush(stdout); // The kernel may have printed.
    if (fault.site != 0)
      throw describeFault(fault, faultSites);
  }

private:
  HostEntry entry;
  int frameBytes;
  std::vector<FaultSite> faultSites;
  mutable std::atomic<double> programMicroseconds = 100;
};

class CpuStopwatch : public Stopwatch {
public:
  void start() override { began = Clock::now(); }
  void stop() override { times.push_back(Microseconds(Clock::now() - began).count()); }
  std::vector<double> read() override { return std::exchange(times, {}); }

private:
  Clock::time_point began;
  std::vector<double> times;
};

/// Host code may use any instruction of the CPU that it was compiled on.
std::string describeInstructionSet() {
  std::set<std::string> features;
  for (const auto &feature : llvm::sys::getHostCPUFeatures())
    if (feature.getValue())
      features.insert(feature.getKey().str());
  return llvm::sys::getHostCPUName().str() + " " + llvm::join(features, ",");
}

class CpuBackend : public Backend {
public:
  explicit CpuBackend(Target emulated) {
    target = emulated;
    machine = describeInstructionSet();
    info.name = llvm::sys::getHostCPUName().str();
    info.target = nameOf(target);
    info.multiprocessors = typicalMultiprocessors(target);
    info.sharedBytes = target.maxSharedBytes();
    info.memoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  }

  std::string assemble(const Artifact &artifact) override { return {}; }

  std::unique_ptr<Executable> load(const Artifact &artifact, const std::string &binary) override {
    return std::make_unique<CpuExecutable>(artifact);
  }

  void *allocate(void *stream, std::size_t bytes) override {
    return std::aligned_alloc(kHostAlignment, llvm::alignTo(bytes, kHostAlignment));
  }
  void deallocate(void *stream, void *data) override { std::free(data); }
  void copy(void *stream, void *to, const void *from, std::size_t bytes) override {
    std::memmove(to, from, bytes);
  }
  void fill(void *stream, void *to, std::uint8_t byte, std::size_t bytes) override {
    std::memset(to, byte, bytes);
  }
  void synchronize(void *stream) override {}
  bool isCapturing(void *stream) override { return false; }
  std::unique_ptr<Stopwatch> makeStopwatch(void *stream) override {
    return std::make_unique<CpuStopwatch>();
  }

protected:
  std::byte *allocateMapped(std::size_t bytes) override { return new std::byte[bytes]; }
};

Target chooseTarget(Device device) {
  if (device.emulatedSm() != 0)
    return parseTarget("host-sm_" + std::to_string(device.emulatedSm()));
  const char *setting = std::getenv("NEREID_EMULATE");
  if (!setting || !*setting)
    return {0, true};
  try {
    return {parseTarget(setting).sm, true};
  } catch (const Error &error) {
    throw Error(error.kind(), std::string("NEREID_EMULATE: ") + error.what());
  }
}

} // namespace

Backend &backendFor(Device device) {
  Target target = chooseTarget(device);
  static std::mutex mutex;
  static auto &backends = *new std::map<int, CpuBackend>;
  std::scoped_lock lock(mutex);
  return backends.try_emplace(target.sm, target).first->second;
}

} // namespace nereid::device::cpu
