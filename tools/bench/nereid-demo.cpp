#include "TuningReport.h"
#include "Workloads.h"
#include "nereid/Cache.h"
#include "nereid/Monitoring.h"

#include <filesystem>
#include <iostream>
#include <random>

namespace nereid::tools {
namespace {

/// An empty cache for this run, so that the demo always compiles and leaves nothing behind.
class TemporaryCache {
public:
  TemporaryCache() { cache::configure({.directory = folder}); }
  ~TemporaryCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

private:
  std::filesystem::path folder = std::filesystem::temp_directory_path() /
                                 ("nereid-demo-" + std::to_string(std::random_device()()));
};

/// Runs `step`, and prints what the runtime had to do for it.
void showCounters(const std::string &title, const std::function<void()> &step) {
  Counters before = counters();
  step();
  Counters after = counters();
  std::uint64_t compiles = after.compiles - before.compiles;
  std::uint64_t tunings = after.tunings - before.tunings;
  std::cout << title << ": " << compiles << " compiled, " << tunings << " tuned"
            << (compiles + tunings == 0 ? " (a cache hit)\n" : "\n");
}

void show(const KernelText &text, const Workload &workload, const std::string &what) {
  std::cout << "\n" << text.fileName << ": " << what << "\n";
  auto loadTuned = [&] {
    Kernel kernel = text.load();
    return kernel.autotune() ? kernel : kernel.withAutotune(Autotune{});
  };
  auto runAndCheck = [&](const Kernel &kernel) {
    workload.check([&] { workload.launch(kernel); });
  };

  Kernel kernel = loadTuned();
  showCounters("First launch", [&] {
    printTrials(std::cout, kernel,
                tuneWithProgress(kernel, workload.stream, workload.grid, workload.arguments));
    runAndCheck(kernel);
  });
  showCounters("Second launch", [&] { runAndCheck(kernel); });
  showCounters("After reading the source again", [&] { runAndCheck(loadTuned()); });
  std::cout << "The results match float64 references.\n";
}

void demo(const CommandLine &line) {
  line.allowOperands(0);
  Stream stream = chooseStream(line);
  TemporaryCache cache;
  std::cout << "Nereid " << version() << " on " << stream.device().str() << " ("
            << stream.device().info().name << ")\n";
  std::int64_t scale = stream.device().isCuda() ? 256 : 1;
  std::int64_t rows = 256 * scale, ids = 4096 * scale;
  show(KernelText::softmax(), Workload::softmax(stream, DType::F32, rows, 1000),
       "softmax of " + std::to_string(rows) + " x 1000 f32");
  show(KernelText::lookup(), Workload::lookup(stream, DType::F32, ids, 64, ids),
       "lookup of " + std::to_string(ids) + " rows of 64 f32");
  std::int64_t size = stream.device().isCuda() ? 2000 : 500;
  show(KernelText::matmul(), Workload::matmul(stream, DType::F16, size),
       "matrix product of " + std::to_string(size) + " x " + std::to_string(size) + " f16");
}

} // namespace
} // namespace nereid::tools

int main(int argc, char **argv) {
  using namespace nereid::tools;
  Command command{"nereid-demo",
                  "",
                  "Compiles, tunes, runs and checks a softmax, a lookup and a matrix product.",
                  {deviceOption},
                  "",
                  demo};
  return execute(command, {argv + 1, argv + argc});
}
