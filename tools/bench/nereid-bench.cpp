#include "Latency.h"
#include "TuningReport.h"
#include "nereid/Detail.h"

#include <cstdio>
#include <iostream>
#include <regex>

namespace nereid::tools {
namespace {

KernelText chooseKernel(const CommandLine &line, const std::string &option, KernelText fallback) {
  std::optional<std::string> text = line.get(option);
  if (!text)
    return fallback;
  std::size_t colon = text->rfind(':');
  if (colon == std::string::npos)
    throw UsageError(option + " needs FILE:KERNEL, not '" + *text + "'");
  std::string file = text->substr(0, colon);
  return {detail::readFile(file), file, text->substr(colon + 1)};
}

std::regex parseFilter(const CommandLine &line) {
  try {
    return std::regex(line.get("--only").value_or(""));
  } catch (const std::regex_error &error) {
    throw UsageError(std::string("--only needs a regular expression: ") + error.what());
  }
}

class Benchmark {
public:
  explicit Benchmark(const CommandLine &line)
      : filter(parseFilter(line)), stream(chooseStream(line)),
        inputBytes(std::int64_t{line.getPositive("--megabytes").value_or(256)} << 20),
        timing{.runs = line.getPositive("--runs").value_or(25)},
        options{.threads = line.getPositive("--threads").value_or(0)},
        printsTables(line.get("--tables")),
        softmax(chooseKernel(line, "--softmax", KernelText::softmax())),
        lookup(chooseKernel(line, "--lookup", KernelText::lookup())) {}

  void run() {
    measureCopy();
    for (DType type : {DType::F32, DType::BF16})
      for (std::int64_t width : {32, 128, 1000, 4096, 32000, 128256, 262144})
        runCase("softmax/" + std::string(nameOf(type)) + "/" + std::to_string(width), [&] {
          std::int64_t rows = inputBytes / sizeOf(type) / width;
          measureBandwidth(softmax.load(), Workload::softmax(stream, type, rows, width));
        });
    runCase("lookup/f32/64", [&] {
      std::int64_t ids = inputBytes / 256, tableRows = ids * 1'000'000 >> 20;
      measureBandwidth(lookup.load(), Workload::lookup(stream, DType::F32, tableRows, 64, ids));
    });
    runCase("launch", [&] { reportLaunches(); });
    runCase("compile", [&] {
      std::printf("%10.1f ms  from source to PTX, softmax at width 4096\n",
                  measureCompilation(softmax));
    });
    if (!ran)
      throw std::runtime_error("no case matches --only");
    if (failed)
      throw std::runtime_error(std::to_string(failed) + " of the cases failed");
  }

private:
  /// A case that fails doesn't lose the others.
  void runCase(const std::string &name, const std::function<void()> &measure) {
    if (!std::regex_search(name, filter))
      return;
    ++ran;
    std::printf("%-22s", name.c_str());
    try {
      measure();
    } catch (const std::exception &error) {
      std::printf("FAILED: %s\n", error.what());
      ++failed;
    }
    std::fflush(stdout);
  }

  /// A longer copy is a little faster. Shares are of the faster one, so they never flatter.
  void measureCopy() {
    std::printf("%s", stream.device().info().name.c_str());
    for (std::int64_t bytes : {inputBytes, 4 * inputBytes}) {
      Buffer from(stream, bytes), to(stream, bytes);
      stream.fill(from.data(), 0x5a, bytes);
      double time = stream.time([&] { stream.copy(to.data(), from.data(), bytes); }, timing).median;
      double speed = 2e-3 * static_cast<double>(bytes) / time;
      std::printf(", copy of %d MiB %.0f GB/s", static_cast<int>(bytes >> 20), speed);
      copySpeed = std::max(copySpeed, speed);
    }
    std::printf("\n");
  }

  void measureBandwidth(const Kernel &kernel, const Workload &workload) const {
    auto launch = [&] { workload.launch(kernel, options); };
    launch();
    double time = stream.time(launch, timing).median;
    workload.check(launch);
    double speed = 1e-3 * static_cast<double>(workload.leastBytes) / time;
    CompiledKernel compiled = kernel.warmup(stream, workload.grid, workload.arguments, options);
    std::printf("%10.1f us %6.0f GB/s %6.1f%% of copy  %s", time, speed, 100 * speed / copySpeed,
                compiled.mapping().c_str());
    if (compiled.registers())
      std::printf(", %d registers", compiled.registers());
    if (compiled.spilledBytes())
      std::printf(", %d bytes spilled", compiled.spilledBytes());
    std::printf("\n");
    if (printsTables)
      printTrials(std::cout, kernel,
                  tuneWithProgress(kernel, stream, workload.grid, workload.arguments));
  }

  void reportLaunches() const {
    if (!stream.device().isCuda()) {
      std::printf("skipped: it needs a GPU\n");
      return;
    }
    auto [bare, fixed, tuned] = measureLaunches(softmax.load(), stream);
    std::printf("%10.2f us  for cuLaunchKernel; Nereid %+.2f us, tuned %+.2f us\n", bare,
                fixed - bare, tuned - bare);
  }

  std::regex filter;
  Stream stream;
  std::int64_t inputBytes;
  TimingOptions timing;
  LaunchOptions options;
  bool printsTables;
  KernelText softmax, lookup;
  double copySpeed = 0; ///< In GB/s, counting bytes read and written.
  int ran = 0, failed = 0;
};

} // namespace
} // namespace nereid::tools

int main(int argc, char **argv) {
  using namespace nereid::tools;
  Command command{
      "nereid-bench",
      "",
      "Measures kernels beside a device copy, and the time to launch and to compile.",
      {{"--only", "REGEX", "the cases to run, such as 'softmax/bf16|launch'"},
       {"--softmax", "FILE:KERNEL", "another kernel(x, out, WIDTH, BLOCK), one program a row"},
       {"--lookup", "FILE:KERNEL",
        "another kernel(out, ids, table, WIDTH, BLOCK), one program an id"},
       {"--tables", "", "print each case's tuning table"},
       {"--threads", "N", "the size of each program's team"},
       {"--megabytes", "N", "the size of each input; 256 by default"},
       {"--runs", "N", "how many runs each median is taken over; 25 by default"},
       deviceOption},
      "The L2 cache is cold for each run. A sample of each result's rows is checked in float64.\n",
      [](const CommandLine &line) {
        line.allowOperands(0);
        Benchmark(line).run();
      }};
  return execute(command, {argv + 1, argv + argc});
}
