#include "TuningReport.h"

#include <iomanip>
#include <iostream>
#include <sstream>
#include <unistd.h>

namespace nereid::tools {
namespace {

/// One line of a terminal that is rewritten in place, and erased at the end.
class ProgressLine {
public:
  ~ProgressLine() {
    if (shown)
      std::cerr << erase << std::flush;
  }

  void show(const std::string &kernel, const TuningProgress &progress) {
    constexpr int width = 24;
    int filled = width * progress.done / std::max(progress.total, 1);
    std::cerr << erase << kernel << " [" << std::string(filled, '#')
              << std::string(width - filled, '.') << "] "
              << (progress.phase == TuningProgress::Phase::Compiling ? "compiling " : "timing ")
              << progress.done << "/" << progress.total << std::flush;
    shown = true;
  }

private:
  static constexpr const char *erase = "\r\x1b[K";
  bool shown = false;
};

std::string describeConfig(const Kernel &kernel, int config) {
  std::string text;
  if (const Autotune *autotune = kernel.autotune())
    for (const auto &[name, value] : autotune->configs.at(config).constants)
      text += "  " + name + "=" + value.str();
  return text;
}

} // namespace

TuningResult tuneWithProgress(const Kernel &kernel, const Stream &stream, const Grid &grid,
                              std::span<const Argument> arguments, bool fresh) {
  ProgressLine line;
  TuneOptions options{.fresh = fresh};
  if (isatty(STDERR_FILENO))
    options.progress = [&](const TuningProgress &progress) { line.show(kernel.name(), progress); };
  return kernel.tune(stream, grid, arguments, {}, options);
}

void printTrials(std::ostream &out, const Kernel &kernel, const TuningResult &result) {
  auto printRow = [&](bool chosen, auto warps, const std::string &mapping, auto registers,
                      auto time, const std::string &notes) {
    out << (chosen ? "* " : "  ") << std::right << std::setw(7) << warps << "  " << std::left
        << std::setw(34) << mapping << std::right << std::setw(9) << registers << std::setw(14)
        << time << notes << "\n";
  };
  printRow(false, "warps", "mapping", "registers", "time", "");
  for (const Trial &trial : result.trials) {
    std::ostringstream time;
    time << std::fixed << std::setprecision(1) << trial.microseconds << " us";
    printRow(&trial == &result.trials.at(result.best), trial.threads / 32.0, trial.mapping,
             trial.registers ? std::to_string(trial.registers) : "-",
             trial.microseconds > 0 ? time.str() : "-",
             describeConfig(kernel, trial.config) +
                 (trial.failure.empty() ? "" : "  skipped: " + trial.failure));
  }
  if (!result.whyUntuned.empty())
    out << "Not tuned: " << result.whyUntuned << "\n";
  else if (result.fromCache)
    out << "Cache hit: an earlier tuning made this choice.\n";
  else
    out << "Tuned in " << static_cast<int>(result.milliseconds) << " ms.\n";
}

} // namespace nereid::tools
