#include "Grouping.h"

#include <algorithm>

namespace nereid::ops {
namespace {

/// Up to this many ids are sorted by one program.
constexpr std::int64_t kFewIds = 1024;
/// About the most words that one program should clear.
constexpr std::int64_t kZerosEach = 1 << 13;
/// Up to this many counts, each program adds them up itself, which is quicker than a launch.
constexpr std::int64_t kFewCounts = 1 << 15;
constexpr std::int64_t kMarksEach = 1024;
constexpr int kMinDigitBits = 4;
/// A sort's exchanges are cheap only within one thread block, so its team is fixed.
constexpr LaunchOptions kTeam{.threads = 256};

Kernel groupingKernel(std::string_view name) { return builtinKernel("grouping.py", name); }

Pointer arrayAt(const void *data, DType dtype, std::size_t bytes) {
  auto begin = reinterpret_cast<std::uintptr_t>(data);
  return {data, dtype, {begin, begin + bytes}};
}

struct Part {
  Pointer *array;
  DType dtype;
  std::int64_t count;

  std::size_t bytes() const { return count * sizeOf(dtype); }
  std::size_t paddedBytes() const { return (bytes() + 255) / 256 * 256; }
};

/// Makes one allocation for several arrays, in order, each of which keeps the whole's alignment.
Buffer allocateParts(const Stream &stream, std::initializer_list<Part> parts) {
  std::size_t bytes = 0;
  for (const Part &part : parts)
    bytes += part.paddedBytes();
  Buffer memory(stream, bytes);
  auto *next = static_cast<std::byte *>(memory.data());
  for (const Part &part : parts) {
    *part.array = arrayAt(next, part.dtype, part.bytes());
    next += part.paddedBytes();
  }
  return memory;
}

/// The shape of the radix sort.
struct SortPlan {
  SortPlan(std::int64_t count, std::int64_t rows) : count(count) {
    // The row past the last one must fit too.
    int bits = std::max(static_cast<int>(std::bit_width(std::uint64_t(rows))), 1);
    // With 11 bits each entry goes to a sector of its own. For many, that costs more than a pass.
    int mostDigitBits = count < 1 << 20 ? 11 : 10;
    passes = static_cast<int>(divideUp(bits, mostDigitBits));
    digitBits = std::max(static_cast<int>(divideUp(bits, passes)), kMinDigitBits);
    bins = std::int64_t(1) << digitBits;
    // Small tiles are quicker to sort, and large ones have fewer counts.
    tile = count < 1 << 19 ? 1024 : 2048;
    tiles = divideUp(count, tile);
  }

  int passes, digitBits;
  std::int64_t count, bins, tile, tiles;
};

/// Sorts by one digit. The first pass finds its digits already counted.
void moveEntries(const Stream &stream, const SortPlan &plan, int pass, Pointer to, Pointer from,
                 Pointer counts) {
  static const Kernel countDigits = groupingKernel("count_digits");
  static const Kernel accumulateCounts = groupingKernel("accumulate_counts");
  static const Kernel move = groupingKernel("move_entries");
  int shift = 32 + pass * plan.digitBits;
  if (pass > 0)
    countDigits.launch(stream, {plan.tiles}, kTeam, counts, from, plan.count, shift, plan.bins,
                       plan.tile);
  Argument step = std::clamp<std::int64_t>(2 * plan.tile / plan.bins, 1, 32);
  if (plan.tiles * plan.bins > kFewCounts) {
    constexpr int kColumns = 8, kStep = 256;
    accumulateCounts.launch(stream, {plan.bins / kColumns}, {.threads = 128}, counts, plan.tiles,
                            plan.bins, kStep, kColumns);
    step = Constant::None();
  }
  // In a large batch there are warps to spare, and fewer of them exchange less.
  LaunchOptions team{.threads = plan.tile > 1024 ? kTeam.threads / 2 : kTeam.threads};
  move.launch(stream, {plan.tiles}, team, to, from, counts, plan.count, shift, plan.bins, plan.tile,
              step);
}

} // namespace

Groups groupIds(const Stream &stream, const Staged &ids, const TableRows &rows, bool allRuns,
                Room room) {
  static const Kernel groupFew = groupingKernel("group_few");
  static const Kernel makeEntries = groupingKernel("make_entries");
  static const Kernel markRuns = groupingKernel("mark_runs");
  SortPlan plan(ids.size(0), rows.count);
  Groups groups;
  Pointer spare, counts;
  // The first two start as zeros.
  groups.memory = allocateParts(stream, {{&groups.seen, DType::U8, rows.count},
                                         {&groups.counters, DType::I32, room.counters},
                                         {&groups.starts, DType::I32, rows.count},
                                         {&groups.ends, DType::I32, rows.count},
                                         {&groups.entries, DType::U64, plan.count},
                                         {&spare, DType::U64, plan.count},
                                         {&counts, DType::I32, plan.tiles * plan.bins},
                                         {&groups.sums, room.sumType, room.sums}});
  std::size_t zeroBytes = groups.counters.extent.end - groups.seen.extent.begin;
  Pointer zeros = arrayAt(groups.memory.data(), DType::I32, zeroBytes);
  auto zeroCount = static_cast<std::int64_t>(zeroBytes / sizeOf(DType::I32));

  if (plan.count <= kFewIds) {
    if (zeroCount > kZerosEach) {
      stream.fill(groups.memory.data(), 0, zeroBytes);
      zeroCount = 0;
    }
    groupFew.launch(stream, {1}, kTeam, zeros, zeroCount, groups.seen, groups.starts, groups.ends,
                    groups.entries, ids.tensor, ids.stride(0), plan.count, rows.first, rows.count,
                    rows.total, rows.padding, badIdRecord(stream), kWindow, kFewIds);
    return groups;
  }

  Pointer from = groups.entries;
  from.dtype = DType::U32;
  makeEntries.launch(stream, {std::max(plan.tiles, zeroCount / kZerosEach)}, kTeam, zeros,
                     zeroCount, from, counts, ids.tensor, ids.stride(0), plan.count, rows.first,
                     rows.count, rows.total, rows.padding, badIdRecord(stream), plan.bins,
                     plan.tile);
  for (int pass = 0; pass < plan.passes; ++pass) {
    moveEntries(stream, plan, pass, spare, from, counts);
    std::swap(groups.entries, spare);
    from = groups.entries;
  }
  markRuns.launch(stream, {divideUp(plan.count, kMarksEach)}, kTeam, groups.seen, groups.starts,
                  groups.ends, groups.entries, plan.count, rows.count, allRuns, kWindow,
                  kMarksEach);
  return groups;
}

} // namespace nereid::ops
