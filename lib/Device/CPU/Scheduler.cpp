#include "Scheduler.h"

#include "Queue.h"
#include "Units.h"
#include "nereid/Device/Threads.h"
#include "nereid/Error.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

namespace nereid::device::cpu {
namespace {

/// Memory of a kernel's own. It aligns itself, as the C library's aligned allocations fragment the
/// heap.
class Memory {
public:
  explicit Memory(std::size_t size)
      : bytes(std::make_unique_for_overwrite<std::byte[]>(size + kHostAlignment)) {}
  std::byte *data() {
    return bytes.get() + -reinterpret_cast<std::uintptr_t>(bytes.get()) % kHostAlignment;
  }

private:
  std::unique_ptr<std::byte[]> bytes;
};

/// Looks up from the work after each few milliseconds' worth of instructions.
struct Meter : HostMeter {
  static constexpr std::int64_t kTank = 1 << 22;

  explicit Meter(MustStop mustStop) : HostMeter{kTank, check}, mustStop(mustStop) {}

  void charge(std::size_t instructions) {
    fuel -= static_cast<std::int64_t>(instructions);
    if (fuel < 0)
      check(this);
  }

  static std::uint32_t check(HostMeter *base) {
    auto &meter = *static_cast<Meter *>(base);
    meter.fuel = kTank;
    meter.stopped = meter.mustStop();
    return !meter.stopped;
  }

  MustStop mustStop;
  bool stopped = false;
};

enum class State : std::uint8_t { Running, Polling, Ended };

/// The state of one cluster. Most clusters are a single thread block, whose teams, if it is packed,
/// take turns at the same threads and frames.
class Cluster {
public:
  Cluster(const HostLaunch &launch, Meter &meter)
      : launch(launch), meter(meter), teamSize(launch.mapping.threads),
        warpSize(std::min(teamSize, kWarpSize)),
        threadBlockSize(std::min(teamSize, launch.mapping.threadBlockSize)), threads(teamSize),
        frames(teamSize * launch.frameBytes), shared(sharedBytes()),
        lanes(static_cast<std::size_t>(teamSize / warpSize) * kWarpWords),
        warps(teamSize / warpSize),
        units(threads, {shared.data(), sharedBytes()}, launch.mapping.clusterSize()) {
    for (int i = 0; i < teamSize; ++i) {
      threads[i].parameters = launch.parameters;
      threads[i].frame = frames.data() + i * launch.frameBytes;
      threads[i].shared = shared.data();
      threads[i].lanes = &lanes[i / kWarpSize * kWarpWords];
      threads[i].meter = &meter;
      threads[i].units = &units;
      std::ranges::copy(launch.grid, threads[i].grid);
    }
  }

  /// Becomes the grid's cluster number `index`.
  void reset(std::uint64_t index) {
    std::uint64_t first = index * launch.mapping.clusterSize();
    std::uint64_t row = first / launch.grid[0];
    firstThreadBlock = {static_cast<std::uint32_t>(first % launch.grid[0]),
                        static_cast<std::uint32_t>(row % launch.grid[1]),
                        static_cast<std::uint32_t>(row / launch.grid[1])};
    // As any type this is a huge number, which spoils a maximum as well as a sum.
    constexpr int kPoison = 0x7b;
    std::memset(shared.data(), kPoison, sharedBytes());
    startTeam(0);
  }

  /// Runs the looped programs from `index` to `end`, with little between them, as they may take
  /// only nanoseconds. Returns false if it stops at one that polls.
  bool runLooped(std::uint64_t &index, std::uint64_t end) {
    reset(index);
    HostThread &thread = threads.front();
    for (; index < end && !meter.stopped; thread.resumeAt = 0) {
      ++index;
      meter.charge(launch.codeBytes);
      if (launch.entry(&thread) != HostWait::Done)
        return false;
      for (int axis = 0; axis < 3 && ++thread.threadBlock[axis] == launch.grid[axis]; ++axis)
        thread.threadBlock[axis] = 0;
    }
    return true;
  }

  /// Runs one thread up to its next wait.
  State step() {
    meter.charge(launch.codeBytes);
    HostWait wait = launch.entry(&threads[next]);
    if (meter.stopped)
      return State::Ended;
    raiseMistake();
    int lane = next & (warpSize - 1);
    if (lane > 0 && wait != lanesWait)
      throw Error(Error::Kind::Internal, "the threads of a warp wait for different things");
    lanesWait = wait;
    next += lane + 1 < warpSize ? 1 : -lane;
    return lane + 1 < warpSize || wait == HostWait::Warp ? State::Running : stopWarp(wait);
  }

  /// Returns true when all its programs have ended, and false when one polls.
  bool resume() {
    State state = State::Running;
    while (state == State::Running)
      state = step();
    return state == State::Ended;
  }

private:
  void raiseMistake() const {
    if (units.mistake())
      throw Error(Error::Kind::Internal, units.mistake());
  }

  /// Blocks the warp that has just run, releases those that it was the last for, and picks the
  /// next.
  State stopWarp(HostWait wait) {
    int count = static_cast<int>(warps.size()), own = next / warpSize;
    warps[own] = wait;
    int size = wait == HostWait::ThreadBlock ? threadBlockSize / warpSize : count;
    std::span meeting = std::span(warps).subspan(own - own % size, size);
    // The last warp is usually the last to come, so the search ends at once until it has.
    if (wait != HostWait::Phase &&
        std::all_of(meeting.rbegin(), meeting.rend(), [&](auto other) { return other == wait; })) {
      std::ranges::fill(meeting, std::nullopt);
      next = (own - own % size) * warpSize;
      if (wait != HostWait::Done)
        return wait == HostWait::Poll ? State::Polling : State::Running;
      units.reset();
      raiseMistake();
      if (team + 1 == launch.mapping.programsPerThreadBlock())
        return State::Ended;
      startTeam(team + 1);
      return State::Running;
    }
    for (int tried = 0; tried < count; ++tried)
      if (int warp = (own + tried) % count; canRun(warp)) {
        warps[warp].reset();
        next = warp * warpSize;
        return State::Running;
      }
    throw Error(Error::Kind::Internal, describeDeadlock());
  }

  bool canRun(int warp) {
    if (warps[warp] != HostWait::Phase)
      return !warps[warp];
    for (int lane = 0; lane < warpSize; ++lane)
      if (!units.isReleased(warp * warpSize + lane))
        return false;
    return true;
  }

  std::string describeDeadlock() const {
    constexpr const char *kStates[] = {"has ended",
                                       "",
                                       "waits for its thread block",
                                       "waits for its cluster",
                                       "polls",
                                       "waits for an mbarrier"};
    std::string text = "deadlock";
    for (std::size_t warp = 0; warp < warps.size(); ++warp)
      if (warp == 0 || warps[warp] != warps[warp - 1])
        text += (warp ? ", and warp " : ": warp ") + std::to_string(warp) + " " +
                kStates[static_cast<int>(warps[warp].value_or(HostWait::Done))];
    return text;
  }

  static constexpr std::size_t kWarpWords = std::size_t{kWarpSize} * kHostShuffleWords;

  std::size_t sharedBytes() const { return launch.sharedBytes * launch.mapping.clusterSize(); }

  void startTeam(int number) {
    team = number;
    HostThread *thread = threads.data();
    for (int rank = 0; rank < teamSize / threadBlockSize; ++rank) {
      for (int i = 0; i < threadBlockSize; ++i, ++thread) {
        thread->resumeAt = 0;
        thread->thread = team * teamSize + i;
        std::ranges::copy(firstThreadBlock, thread->threadBlock);
        thread->threadBlock[0] += rank;
      }
    }
  }

  const HostLaunch &launch;
  Meter &meter;
  int teamSize, warpSize,
      threadBlockSize; ///< The team's threads: in all, in a warp, in a thread block.
  std::vector<HostThread> threads;
  Memory frames, shared;
  std::vector<std::uint32_t> lanes;
  std::vector<std::optional<HostWait>> warps; ///< What each is blocked by.
  Units units;
  HostWait lanesWait = HostWait::Done; ///< That of the lanes before `next` in its warp.
  std::array<std::uint32_t, 3> firstThreadBlock{};
  int team = 0, next = 0;
};

/// One CPU thread's share of a launch.
class Worker {
public:
  Worker(const HostLaunch &launch, Queue &queue, int number, MustStop mustStop)
      : launch(launch), queue(queue), share(number), meter(mustStop) {}

  void run() {
    while (!meter.stopped) {
      // Those that poll go first, which keeps few of them alive when they queue for a lock.
      auto ends = [&](const auto &cluster) { return meter.stopped || cluster->resume(); };
      if (std::erase_if(polling, ends) > 0)
        continue;
      if (!polling.empty())
        std::this_thread::yield();
      if (std::optional<std::uint64_t> index = take())
        start(*index);
      else if (polling.empty())
        return;
    }
  }

  void runInterleaved() {
    constexpr std::size_t kLeastLive = 4;
    std::vector<std::unique_ptr<Cluster>> live;
    std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): a failure must repeat.
    for (bool isStuck = false; !meter.stopped;) {
      if (auto index = isStuck || live.size() < kLeastLive ? take() : std::nullopt)
        live.emplace_back(std::make_unique<Cluster>(launch, meter))->reset(*index);
      if (live.empty())
        return;
      auto chosen = live.begin() + static_cast<std::ptrdiff_t>(random() % live.size());
      State state = (*chosen)->step();
      isStuck = state == State::Polling;
      if (state == State::Ended)
        live.erase(chosen);
    }
  }

private:
  std::optional<std::uint64_t> take() {
    if (batch.empty())
      batch = queue.take(share);
    return batch.empty() ? std::nullopt : std::optional(batch.next++);
  }

  void start(std::uint64_t index) {
    if (!spare)
      spare = std::make_unique<Cluster>(launch, meter);
    bool hasEnded = false;
    if (launch.isLooped && polling.empty()) {
      batch.next = index; // The rest of the batch follows, as far as none of it polls.
      hasEnded = spare->runLooped(batch.next, batch.end);
    } else {
      spare->reset(index);
      hasEnded = spare->resume();
    }
    if (!hasEnded) {
      polling.push_back(std::move(spare));
      share = 0; // Programs mostly wait for earlier ones.
    }
  }

  const HostLaunch &launch;
  Queue &queue;
  int share;
  Meter meter;
  Queue::Batch batch;
  std::unique_ptr<Cluster> spare;
  std::vector<std::unique_ptr<Cluster>> polling;
};

} // namespace

double run(const HostLaunch &launch, int threads) {
  std::uint64_t clusters = std::uint64_t{launch.grid[0]} / launch.mapping.clusterSize() *
                           launch.grid[1] * launch.grid[2];
  std::atomic<double> busy = 0;
  int count = launch.interleaves ? 1 : static_cast<int>(std::min<std::uint64_t>(threads, clusters));
  Queue queue(clusters, count, launch.isLooped ? count : 1);
  runOnThreads(count, [&](int number, MustStop mustStop) {
    auto began = std::chrono::steady_clock::now();
    try {
      Worker worker(launch, queue, number, mustStop);
      launch.interleaves ? worker.runInterleaved() : worker.run();
    } catch (const std::bad_alloc &) {
      throw Error(Error::Kind::Resources, "no room on the host for the threads of " +
                                              launch.mapping.str() + ": use smaller blocks");
    }
    auto took = std::chrono::steady_clock::now() - began;
    busy += std::chrono::duration<double, std::micro>(took).count();
  });
  return busy;
}

} // namespace nereid::device::cpu
