#include "Scheduler.h"

#include "nereid/Device/Threads.h"
#include "nereid/Error.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

namespace nereid::device::cpu {
namespace {

/// Memory of a kernel's own, in lines so that it is aligned.
class Memory {
public:
  explicit Memory(std::size_t bytes) : lines(bytes / kHostAlignment + 1) {}
  std::byte *data() { return lines.front().bytes; }

private:
  struct alignas(kHostAlignment) Line {
    std::byte bytes[kHostAlignment];
  };
  std::vector<Line> lines;
};

/// The state of one cluster. Most clusters are a single thread block, whose teams, if it is packed,
/// take turns at the same threads and frames.
class Cluster {
public:
  explicit Cluster(const HostLaunch &launch)
      : launch(launch), teamSize(launch.mapping.threads), warpSize(std::min(teamSize, kWarpSize)),
        blockSize(std::min(teamSize, launch.mapping.blockThreads)), threads(teamSize),
        frames(teamSize * launch.frameBytes), shared(sharedBytes()),
        lanes(static_cast<std::size_t>(teamSize / warpSize) * kWarpWords) {
    for (int i = 0; i < teamSize; ++i) {
      threads[i].parameters = launch.parameters;
      threads[i].frame = frames.data() + i * launch.frameBytes;
      threads[i].shared = shared.data();
      threads[i].lanes = &lanes[i / kWarpSize * kWarpWords];
      std::ranges::copy(launch.blocks, threads[i].grid);
    }
  }

  /// Becomes the grid's cluster number `index`.
  void reset(std::uint64_t index) {
    std::uint64_t block = index * launch.mapping.blocksPerProgram();
    std::uint64_t row = block / launch.blocks[0];
    firstBlock = {static_cast<std::uint32_t>(block % launch.blocks[0]),
                  static_cast<std::uint32_t>(row % launch.blocks[1]),
                  static_cast<std::uint32_t>(row / launch.blocks[1])};
    // As any type this is a huge number, which spoils a maximum as well as a sum.
    constexpr int kPoison = 0x7b;
    std::memset(shared.data(), kPoison, sharedBytes());
    startTeam(0);
  }

  /// Returns true when all its programs have ended, and false when one polls.
  bool resume() {
    while (runTeam() == HostWait::Done) {
      if (team + 1 == launch.mapping.programsPerBlock())
        return true;
      startTeam(team + 1);
    }
    return false;
  }

private:
  static constexpr std::size_t kWarpWords = std::size_t{kWarpSize} * kHostShuffleWords;

  std::size_t sharedBytes() const { return launch.sharedBytes * launch.mapping.blocksPerProgram(); }

  void startTeam(int number) {
    team = number;
    HostThread *thread = threads.data();
    for (int block = 0; block < teamSize / blockSize; ++block) {
      for (int i = 0; i < blockSize; ++i, ++thread) {
        thread->resumeAt = 0;
        thread->thread = team * teamSize + i;
        std::ranges::copy(firstBlock, thread->block);
        thread->block[0] += block;
      }
    }
  }

  /// Runs the parts of a group in turn, and again for as long as they wait for just that `scope`.
  template <typename RunPart>
  static HostWait runGroup(HostWait scope, int first, int size, int partSize, RunPart runPart) {
    while (true) {
      HostWait wait = runPart(first);
      for (int part = first + partSize; part < first + size; part += partSize)
        if (runPart(part) != wait)
          throw Error(Error::Kind::Internal, "the threads of a team wait for different things");
      if (wait != scope)
        return wait;
    }
  }

  HostWait runWarp(int first) {
    return runGroup(HostWait::Warp, first, warpSize, 1,
                    [&](int thread) { return launch.entry(&threads[thread]); });
  }
  HostWait runBlock(int first) {
    return runGroup(HostWait::Block, first, blockSize, warpSize,
                    [&](int warp) { return runWarp(warp); });
  }
  HostWait runTeam() {
    return runGroup(HostWait::Cluster, 0, teamSize, blockSize,
                    [&](int block) { return runBlock(block); });
  }

  const HostLaunch &launch;
  int teamSize, warpSize, blockSize; ///< The team's threads: in all, in a warp, in a thread block.
  std::vector<HostThread> threads;
  Memory frames, shared;
  std::vector<std::uint32_t> lanes;
  std::array<std::uint32_t, 3> firstBlock{};
  int team = 0;
};

/// The clusters that no worker has taken yet.
struct Queue {
  std::uint64_t size, batch;
  std::atomic<std::uint64_t> next = 0;
  std::atomic<bool> abandoned = false;
};

/// One CPU thread's share of a launch.
class Worker {
public:
  Worker(const HostLaunch &launch, Queue &queue) : launch(launch), queue(queue) {}

  void run() {
    while (!queue.abandoned) {
      // Those that poll go first, which keeps few of them alive when they queue for a lock.
      if (std::erase_if(polling, [](const auto &cluster) { return cluster->resume(); }) > 0)
        continue;
      if (!polling.empty())
        std::this_thread::yield();
      if (std::optional<std::uint64_t> index = take())
        start(*index);
      else if (polling.empty())
        return;
    }
  }

private:
  std::optional<std::uint64_t> take() {
    if (next == end) {
      if (queue.next >= queue.size)
        return std::nullopt;
      next = std::min(queue.next.fetch_add(queue.batch), queue.size);
      end = std::min(next + queue.batch, queue.size);
    }
    return next < end ? std::optional(next++) : std::nullopt;
  }

  void start(std::uint64_t index) {
    if (!spare)
      spare = std::make_unique<Cluster>(launch);
    spare->reset(index);
    if (!spare->resume())
      polling.push_back(std::move(spare));
  }

  const HostLaunch &launch;
  Queue &queue;
  std::uint64_t next = 0, end = 0;
  std::unique_ptr<Cluster> spare;
  std::vector<std::unique_ptr<Cluster>> polling;
};

} // namespace

double run(const HostLaunch &launch, int threads) {
  std::uint64_t clusters = std::uint64_t{launch.blocks[0]} / launch.mapping.blocksPerProgram() *
                           launch.blocks[1] * launch.blocks[2];
  // Batches keep the workers off the queue's cache line, and small ones let them finish together.
  Queue queue{.size = clusters,
              .batch = std::clamp<std::uint64_t>(clusters / threads / 16, 1, 256)};
  std::atomic<double> busy = 0;
  runOnThreads(static_cast<int>(std::min<std::uint64_t>(threads, clusters)), [&](int) {
    auto began = std::chrono::steady_clock::now();
    try {
      Worker(launch, queue).run();
    } catch (const std::bad_alloc &) {
      queue.abandoned = true;
      throw Error(Error::Kind::Resources, "no room on the host for the threads of " +
                                              launch.mapping.str() + ": use smaller blocks");
    } catch (...) {
      queue.abandoned = true; // Others may be polling for a program that will never end.
      throw;
    }
    auto took = std::chrono::steady_clock::now() - began;
    busy += std::chrono::duration<double, std::micro>(took).count();
  });
  return busy;
}

} // namespace nereid::device::cpu
