#include "Grouping.h"

#include <algorithm>

namespace nereid::embedded {
std::string_view groupingKernels();
} // namespace nereid::embedded

namespace nereid::ops {

int Carver::add(DType dtype, std::int64_t count) {
  arrays.push_back({dtype, count, bytes});
  bytes += divideUp(count * static_cast<std::int64_t>(sizeOf(dtype)), 256) * 256;
  return static_cast<int>(arrays.size()) - 1;
}

Tensor Carver::operator[](int array) const {
  const Array &found = arrays[array];
  return {static_cast<std::byte *>(memory.data()) + found.offset,
          found.dtype,
          memory.device(),
          {found.count}};
}

void Carver::zeroThrough(const Stream &stream, int array) const {
  const Array &last = arrays[array];
  stream.fill(memory.data(), 0, last.offset + last.count * sizeOf(last.dtype));
}

namespace {

/// Up to this many ids are sorted by one program.
constexpr std::int64_t kFewIds = 1024;
/// Up to this many counts, each program adds them up itself, which is quicker than a launch.
constexpr std::int64_t kFewCounts = 1 << 15;
constexpr int kMaxDigitBits = 11, kMinDigitBits = 4;

struct Kernels {
  static Kernel get(std::string_view name) {
    return builtinKernel(embedded::groupingKernels(), name);
  }
  Kernel makeEntries = get("make_entries"), countDigits = get("count_digits"),
         accumulateCounts = get("accumulate_counts"), moveEntries = get("move_entries"),
         markRuns = get("mark_runs");
};

/// The shape of the radix sort.
struct Plan {
  Plan(std::int64_t count, std::int64_t rows) {
    // The row past the last one must fit too.
    int bits = std::max(static_cast<int>(std::bit_width(std::uint64_t(rows))), 1);
    passes = count <= kFewIds ? 0 : static_cast<int>(divideUp(bits, kMaxDigitBits));
    digitBits = passes ? std::max(static_cast<int>(divideUp(bits, passes)), kMinDigitBits) : 0;
    // Small tiles reach more of the GPU, and large ones have fewer counts.
    tile = passes == 0 ? kFewIds : count <= 1 << 18 ? 1024 : 2048;
    tiles = divideUp(count, tile);
  }
  std::int64_t bins() const { return std::int64_t(1) << digitBits; }

  int passes, digitBits;
  std::int64_t tile, tiles;
};

} // namespace

Groups groupIds(const Stream &stream, const Staged &ids, const TableRows &rows,
                std::int64_t counters) {
  static const Kernels kernels;
  std::int64_t count = ids.size(0);
  Plan plan(count, rows.count);

  Groups groups;
  Carver &scratch = groups.scratch;
  groups.starts = scratch.add(DType::I32, rows.count);
  groups.pieceCount = scratch.add(DType::I32, 1);
  groups.counters = scratch.add(DType::I32, counters);
  groups.ends = scratch.add(DType::I32, rows.count);
  groups.pieces = scratch.add(DType::I32, mostPieces(count));
  groups.entries = scratch.add(DType::U64, count);
  int spare = scratch.add(DType::U64, count);
  int counted = scratch.add(DType::I32, plan.tiles * plan.bins());
  scratch.allocate(stream);
  scratch.zeroThrough(stream, groups.counters);

  // A sort's exchanges are cheap only within one thread block, so its team is fixed.
  LaunchOptions team{.threads = static_cast<int>(plan.tile / 8)};
  Tensor counts = scratch[counted];
  kernels.makeEntries.launch(stream, {plan.tiles}, team, scratch[groups.entries],
                             plan.passes ? Argument(counts) : Constant::None(), ids.tensor,
                             ids.stride(0), count, rows.first, rows.count, rows.total, rows.padding,
                             badIdRecord(stream), plan.bins(), plan.tile);

  for (int pass = 0; pass < plan.passes; ++pass) {
    int shift = 32 + pass * plan.digitBits;
    if (pass > 0)
      kernels.countDigits.launch(stream, {plan.tiles}, team, counts, scratch[groups.entries], count,
                                 shift, plan.bins(), plan.tile);
    Argument step = std::clamp<std::int64_t>(2 * plan.tile / plan.bins(), 1, 32);
    if (plan.tiles * plan.bins() > kFewCounts) {
      constexpr int kColumns = 8, kStep = 256;
      kernels.accumulateCounts.launch(stream, {plan.bins() / kColumns},
                                      LaunchOptions{.threads = 128}, counts, plan.tiles,
                                      plan.bins(), kStep, kColumns);
      step = Constant::None();
    }
    kernels.moveEntries.launch(stream, {plan.tiles}, team, scratch[spare], scratch[groups.entries],
                               counts, count, shift, plan.bins(), plan.tile, step);
    std::swap(groups.entries, spare);
  }

  constexpr int kMarkTile = 512;
  kernels.markRuns.launch(stream, {divideUp(count, kMarkTile)}, LaunchOptions{.threads = 128},
                          scratch[groups.starts], scratch[groups.ends], scratch[groups.pieces],
                          scratch[groups.pieceCount], scratch[groups.entries], count, rows.count,
                          kLongRun, kWindow, kMarkTile);
  return groups;
}

} // namespace nereid::ops
