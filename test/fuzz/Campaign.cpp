#include "Campaign.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <iostream>
#include <map>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace nereid::fuzz {
namespace {

constexpr int kMaxJobs = 256, kMaxFailures = 20, kHangSeconds = 120;
/// A process keeps all the code that it has compiled, so a job makes way after this many seeds.
constexpr int kSeedsPerJob = 1000;

/// In memory that all jobs share.
struct Progress {
  std::atomic<std::uint64_t> next;
  std::atomic<int> passed, failed;
  std::atomic<std::uint64_t> current[kMaxJobs];
};

void *allocateShared(std::size_t bytes) {
  void *shared = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "mmap");
  return shared;
}

} // namespace

std::atomic<int> &makeCounter() {
  return *new (allocateShared(sizeof(std::atomic<int>))) std::atomic<int>(0);
}

std::vector<tools::Option> campaignOptions() {
  return {{"--seed", "N", "the first seed; by default 1"},
          {"--count", "N", "how many seeds to try; by default 100"},
          {"--jobs", "N", "how many to try at once; by default one for each core"},
          {"--seconds", "N", "start no more seeds after this long"}};
}

bool runCampaign(const tools::CommandLine &line, std::string_view what,
                 const std::function<std::string(std::uint64_t seed)> &check,
                 const std::function<std::string(std::uint64_t seed)> &describe,
                 const std::string &options) {
  std::uint64_t first = line.getPositive("--seed").value_or(1);
  int count = line.getPositive("--count").value_or(100);
  int jobs = line.getPositive("--jobs").value_or(std::max(1U, std::thread::hardware_concurrency()));
  std::chrono::seconds allowed(line.getPositive("--seconds").value_or(INT32_MAX));
  auto began = std::chrono::steady_clock::now();
  auto elapsed = [&] { return std::chrono::steady_clock::now() - began; };

  Progress &progress = *new (allocateShared(sizeof(Progress))) Progress{first};
  auto fail = [&](std::uint64_t seed, const std::string &report) {
    ++progress.failed;
    std::cout << "FAILED: --seed " + std::to_string(seed) + " --count 1" + options + "\n" + report +
                     "\n"
              << std::flush;
  };
  auto isOver = [&] {
    return progress.next >= first + count || progress.failed >= kMaxFailures || elapsed() > allowed;
  };

  auto work = [&](int job) {
    for (int done = 0; done < kSeedsPerJob && !isOver(); ++done) {
      std::uint64_t seed = progress.current[job] = progress.next++;
      if (seed >= first + count)
        return;
      alarm(kHangSeconds);
      // A failure may leave the device unusable, so it ends the job.
      if (std::string report = check(seed); !report.empty())
        return fail(seed, report);
      ++progress.passed;
    }
  };
  std::map<pid_t, int> running;
  auto start = [&](int job) {
    pid_t child = fork();
    if (child < 0)
      throw std::system_error(errno, std::generic_category(), "fork");
    if (child == 0) {
      [&]() noexcept { work(job); }();
      _exit(0);
    }
    running[child] = job;
  };

  for (int job = 0; job < std::min({jobs, count, kMaxJobs}); ++job)
    start(job);
  while (!running.empty()) {
    int status = 0;
    auto ended = running.extract(wait(&status));
    if (!ended)
      continue;
    if (std::uint64_t seed = progress.current[ended.mapped()]; status != 0)
      fail(seed, (describe ? describe(seed) : "") +
                     (WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it ended the process"));
    if (!isOver())
      start(ended.mapped());
  }
  std::cout << progress.passed << " " << what << " passed and " << progress.failed << " failed, in "
            << std::chrono::ceil<std::chrono::seconds>(elapsed()).count() << " s\n";
  return progress.failed == 0;
}

} // namespace nereid::fuzz
