#include "CpuBackend.h"

#include "CpuRecording.h"
#include "Linker.h"
#include "Scheduler.h"
#include "nereid/Device/Threads.h"
#include "nereid/Support/Settings.h"

#include <chrono>
#include <cpuid.h>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace nereid::device::cpu {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

class CpuExecutable : public Executable {
public:
  CpuExecutable(const Artifact &artifact, Target target)
      : Executable(artifact), entry(link(artifact.code)), frameBytes(artifact.frameBytes),
        codeBytes(artifact.code.size()), faultSites(artifact.faultSites), target(target),
        isLooped(artifact.entry == kHostProgram) {
    if (isLooped)
      mapping = {1, 1};
  }

  /// A program that polls gives way to others, so any number can be under way. An emulated GPU has
  /// room for as many as its threads allow.
  std::int64_t capacity(void *stream) const override {
    // So few that even a test's grid gives each several programs.
    if (mapping.persistent)
      return mapping.paired ? 4 : 3;
    if (!target->isGpu())
      return INT64_MAX;
    return std::int64_t{target->multiprocessors} * mapping.programsPerThreadBlock() *
           target.maxResidents(mapping.threadBlockSize) / mapping.clusterSize();
  }

  void launch(void *stream, GridSize grid, std::span<std::uint64_t> slots,
              const Manner &manner) const override {
    std::array<unsigned, 3> threadBlocks = threadBlocksFor(stream, grid);
    if (auto recording = CpuRecording::of(stream))
      recording->add(
          [*this, grid, threadBlocks, manner, given = std::vector(slots.begin(), slots.end())] {
            std::vector<std::uint64_t> copy = given;
            return execute(grid, threadBlocks, copy, manner);
          });
    else if (std::optional<Error> fault = execute(grid, threadBlocks, slots, manner))
      throw Error(*fault);
  }

private:
  std::optional<Error> execute(GridSize grid, std::array<unsigned, 3> threadBlocks,
                               std::span<std::uint64_t> slots, const Manner &manner) const {
    std::uint32_t alarm = 0;
    FaultRecord fault{.alarm = &alarm};
    fillFaultSlot(slots, manner, &fault);
    std::vector<TensorMap> made;
    made.reserve(maps.size());
    for (const auto &[slot, recipe] : maps)
      slots[slot] = reinterpret_cast<std::uintptr_t>(&made.emplace_back(recipe.make(slots)));
    HostLaunch job{.entry = entry,
                   .mapping = mapping.asLaunched(),
                   .frameBytes = static_cast<std::size_t>(frameBytes),
                   .sharedBytes = static_cast<std::size_t>(sharedBytes),
                   .codeBytes = codeBytes,
                   .parameters = slots.data(),
                   .grid = threadBlocks,
                   .isLooped = isLooped,
                   .interleaves = isSwitchedOn("NEREID_INTERLEAVE")};

    // Waking a thread takes tens of microseconds, so the last launch says how many would pay.
    constexpr double kMicrosecondsForAThread = 30;
    auto programs = static_cast<double>(grid.x * grid.y * grid.z);
    double worthwhile = programs * programMicroseconds->load() / kMicrosecondsForAThread;
    int threads = worthwhile < 2 ? 1 : static_cast<int>(std::min<double>(worthwhile, countCores()));
    *programMicroseconds = run(job, threads) / programs;

    if (faultSlot >= 0)
      std::fflush(stdout); // The kernel may have printed.
    return fault.site != 0 ? std::optional(describeFault(fault, faultSites)) : std::nullopt;
  }

  HostEntry entry;
  int frameBytes;
  std::size_t codeBytes;
  std::vector<FaultSite> faultSites;
  Target target;
  bool isLooped;
  /// Shared with the copies in graphs.
  std::shared_ptr<std::atomic<double>> programMicroseconds =
      std::make_shared<std::atomic<double>>(100);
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

class CpuMarker : public Marker {
public:
  void record(void *stream) override { time = Clock::now(); }
  void precede(void *stream) override {}
  bool isDone() override { return true; }
  void wait() override {}
  double microsecondsSince(Marker &earlier) override {
    return Microseconds(time.load() - static_cast<CpuMarker &>(earlier).time.load()).count();
  }

private:
  std::atomic<Clock::time_point> time;
};

/// For work that reports no fault.
template <typename Work>
void runOrRecord(void *stream, Work work) {
  if (auto recording = CpuRecording::of(stream))
    recording->add([work] {
      work();
      return std::nullopt;
    });
  else
    work();
}

/// "AMD EPYC 9R14".
std::string readBrand() {
  constexpr unsigned kFirstLeaf = 0x80000002, kLeaves = 3;
  std::array<unsigned, 4 * kLeaves + 1> words{};
  for (std::size_t leaf = 0; leaf < kLeaves; ++leaf) {
    unsigned *part = &words[4 * leaf];
    __get_cpuid(kFirstLeaf + leaf, part, part + 1, part + 2, part + 3);
  }
  std::string brand = reinterpret_cast<const char *>(words.data());
  brand.erase(0, brand.find_first_not_of(' '));
  brand.erase(brand.find_last_not_of(' ') + 1);
  return brand.empty() ? "x86-64" : brand;
}

class CpuBackend : public Backend {
public:
  explicit CpuBackend(Target emulated) {
    target = emulated;
    machine = target.levelName();
    info.name = readBrand();
    info.target = target.name();
    info.multiprocessors = typicalMultiprocessors(target);
    info.sharedBytes = target->sharedBytes;
    info.memoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  }

  std::string assemble(const Artifact &artifact) override { return {}; }

  std::unique_ptr<Executable> load(const Artifact &artifact, const std::string &binary) override {
    return std::make_unique<CpuExecutable>(artifact, target);
  }

  // The C library's `aligned_alloc` can't reuse memory of the same size, so the heap would grow.
  void *allocate(void *stream, std::size_t bytes) override {
    auto *memory = static_cast<std::uint8_t *>(std::malloc(bytes + kHostAlignment));
    if (!memory)
      return nullptr;
    std::uint8_t gap = kHostAlignment - reinterpret_cast<std::uintptr_t>(memory) % kHostAlignment;
    memory[gap - 1] = gap;
    return memory + gap;
  }
  void deallocate(void *stream, void *data) override {
    auto *aligned = static_cast<std::uint8_t *>(data);
    std::free(aligned - aligned[-1]);
  }
  std::shared_ptr<void> allocateSparse(void *stream, std::size_t bytes) override {
    void *data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
      return nullptr;
    madvise(data, bytes, MADV_NOHUGEPAGE);
    return {data, [bytes](void *mapped) { munmap(mapped, bytes); }};
  }
  void copy(void *stream, void *to, const void *from, std::size_t bytes) override {
    runOrRecord(stream, [=] { std::memmove(to, from, bytes); });
  }
  void fill(void *stream, void *to, std::uint8_t byte, std::size_t bytes) override {
    runOrRecord(stream, [=] { std::memset(to, byte, bytes); });
  }
  void synchronize(void *stream) override {}
  bool isCapturing(void *stream) override { return CpuRecording::of(stream) != nullptr; }
  Partition partitionOf(void *stream) override { return {0, info.multiprocessors}; }
  std::unique_ptr<Stopwatch> makeStopwatch(void *stream) override {
    return std::make_unique<CpuStopwatch>();
  }
  std::unique_ptr<Marker> makeMarker() override { return std::make_unique<CpuMarker>(); }
  // A stream has no state, so its handle is just an address that nothing else has.
  void *makeStream() override { return new std::byte; }
  void destroyStream(void *stream) noexcept override { delete static_cast<std::byte *>(stream); }
  std::shared_ptr<Recording> beginCapture(void *stream) override {
    return std::make_shared<CpuRecording>();
  }
  void *operatorRecord(void *stream, FaultBoard::Describe describe) override {
    auto recording = CpuRecording::of(stream);
    return recording ? recording->operatorRecord(describe) : nullptr;
  }

protected:
  std::byte *allocateMapped(std::size_t bytes) override { return new std::byte[bytes]; }
};

Target chooseTarget(Device device) {
  if (int capability = device.emulatedSm())
    return Target::parse("host-sm_" + std::to_string(capability));
  const char *setting = std::getenv("NEREID_EMULATE");
  if (!setting || !*setting)
    return {};
  try {
    Target target = Target::parse(setting).onHost();
    if (target.level() > Target().level())
      throw Error(Error::Kind::Value, "this CPU has only " + std::string(Target().levelName()));
    return target;
  } catch (const Error &error) {
    throw Error(error.kind(), std::string("NEREID_EMULATE: ") + error.what());
  }
}

} // namespace

Backend &backendFor(Device device) {
  Target target = chooseTarget(device);
  static std::mutex mutex;
  static auto &backends = *new std::map<std::pair<std::string_view, int>, CpuBackend>;
  std::scoped_lock lock(mutex);
  return backends.try_emplace({target->name, target.level()}, target).first->second;
}

} // namespace nereid::device::cpu
