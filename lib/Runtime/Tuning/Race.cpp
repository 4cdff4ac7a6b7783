#include "Tuning/Race.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numeric>

namespace nereid::runtime {
namespace {

struct Heat {
  int rounds;    ///< At most. In a round, each candidate runs once.
  double budget; ///< Microseconds. Slow kernels get fewer rounds, or none.
  double margin; ///< Afterwards, those slower than the leader by this factor drop out.
};

// Nobody drops out for a first run, which may include setting up the kernel.
constexpr Heat kSchedule[kHeats] = {
    {1, INFINITY, INFINITY}, {1, 500e3, 1.2}, {5, 20e3, 1.03}, {16, 15e3, 1}};

/// Differences below this many microseconds may be the timer's.
constexpr double kNoise = 0.25;

/// Interference only ever adds time, so of two runs the faster counts. Of more, the mean of the
/// middle half is steadier than the fastest, and finer than the median of a coarse timer.
double estimate(std::vector<double> times) {
  if (times.size() <= 2)
    return *llvm::min_element(times);
  times.erase(times.begin());
  llvm::sort(times);
  auto middle =
      llvm::ArrayRef(times).drop_front(times.size() / 4).drop_back((times.size() + 2) / 4);
  return std::accumulate(middle.begin(), middle.end(), 0.0) / static_cast<double>(middle.size());
}

} // namespace

std::vector<double> race(int candidates, RunHeat runHeat) {
  std::vector<int> running(candidates);
  std::iota(running.begin(), running.end(), 0);
  std::vector<std::vector<double>> samples(candidates);
  std::vector<double> times(candidates);

  for (int index = 0; index < kHeats && !running.empty(); ++index) {
    const Heat &heat = kSchedule[index];
    double roundTime = 0;
    for (int candidate : running)
      roundTime += times[candidate];
    std::vector<int> order;
    for (int round = 1; round <= heat.rounds && round * roundTime <= heat.budget; ++round) {
      llvm::append_range(order, running);
      std::ranges::reverse(running);
    }
    std::vector<double> measured = runHeat(index, order);
    for (auto [candidate, time] : llvm::zip_equal(order, measured))
      samples[candidate].push_back(time);

    double lead = INFINITY;
    for (int candidate : running) {
      bool failed = std::isinf(samples[candidate].back());
      times[candidate] = failed ? INFINITY : estimate(samples[candidate]);
      lead = std::min(lead, times[candidate]);
    }
    std::erase_if(running, [&](int candidate) {
      return std::isinf(times[candidate]) || times[candidate] > lead * heat.margin + kNoise;
    });
    // A lone leader has had enough runs to be reported.
    if (index >= 2 && running.size() == 1)
      break;
  }
  return times;
}

} // namespace nereid::runtime
