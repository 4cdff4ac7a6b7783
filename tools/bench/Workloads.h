#ifndef NEREID_TOOLS_WORKLOADS_H
#define NEREID_TOOLS_WORKLOADS_H

#include "DeviceArray.h"
#include "nereid/Kernel.h"

namespace nereid::tools {

/// A kernel as text, so that it can be compiled from scratch.
struct KernelText {
  std::string text, fileName, name;
  std::vector<Config> configs; ///< For a kernel that has none of its own, and needs them.

  /// The project's own kernels, which are built into the program.
  static KernelText softmax();
  static KernelText lookup();
  static KernelText matmul();

  Kernel load() const;
};

/// Inputs for a kernel, and the way to check what it writes.
struct Workload {
  /// For a kernel(x, out, WIDTH, BLOCK).
  static Workload softmax(const Stream &stream, DType type, std::int64_t rows, std::int64_t width);
  /// For a kernel(out, ids, table, WIDTH, BLOCK), with uniformly random i64 ids.
  static Workload lookup(const Stream &stream, DType type, std::int64_t tableRows,
                         std::int64_t width, std::int64_t idCount);
  /// For `KernelText::matmul`, with square operands of `type` and a result of f32.
  static Workload matmul(const Stream &stream, DType type, std::int64_t size);

  void launch(const Kernel &kernel, const LaunchOptions &options = {}) const;
  /// Fills the output with NaN and calls `run`. Then compares the first row, the last and a sample
  /// between them with float64 references, and throws at the first wrong element.
  void check(const std::function<void()> &run) const;

  Stream stream;
  std::int64_t rows; ///< Of the output.
  Grid grid = {rows};
  std::shared_ptr<DeviceArray> output;
  std::vector<Argument> arguments;
  /// Each distinct input is read once, and each output is written once.
  std::size_t leastBytes;
  double tolerance; ///< Relative to each expected value.
  double floor = 0; ///< What a value whose terms cancel may be off by besides.
  /// This also keeps the inputs alive.
  std::function<std::vector<double>(std::int64_t row)> expectedRow;
};

} // namespace nereid::tools

#endif // NEREID_TOOLS_WORKLOADS_H
