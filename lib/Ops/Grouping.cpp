#include "Grouping.h"

#include "Scratch.h"

#include <algorithm>

namespace nereid::ops {
namespace {

/// Up to this many ids are sorted by one program.
constexpr std::int64_t kFewIds = 1024;
/// About the most words that one program should clear.
constexpr std::int64_t kZerosEach = 1 << 13;
/// Up to this many counts, each program adds them up itself, which is quicker than a launch.
constexpr std::int64_t kFewCounts = 1 << 15;
constexpr int kMinDigitBits = 4;
/// A sort's exchanges are cheap only within one thread block, so its team is fixed.
constexpr LaunchOptions kTeam{.threads = 256};

/// The shape of the radix sort.
struct SortPlan {
  SortPlan(std::int64_t count, std::int64_t rows, bool isExact) : count(count), isExact(isExact) {
    // The row past the last one must fit too.
    int bits = std::max(static_cast<int>(std::bit_width(std::uint64_t(rows))), 1);
    // With 11 bits each entry goes to a sector of its own. For many, that costs more than a pass.
    int mostDigitBits = count >= 1 << 20 ? 10 : count <= 1 << 16 && bits == 12 ? 12 : 11;
    passes = static_cast<int>(divideUp(bits, mostDigitBits));
    digitBits = std::max(static_cast<int>(divideUp(bits, passes)), kMinDigitBits);
    // The first pass and the others have kernels of their own, so a general sort has both.
    if (!isExact) {
      digitBits = 8;
      passes = static_cast<int>(std::max<std::int64_t>(divideUp(bits, digitBits), 2));
    }
    bins = std::int64_t(1) << digitBits;
    // Small tiles are quicker to sort, and large ones have fewer counts.
    tile = count < 1 << 19 || !isExact ? 1024 : 2048;
    tiles = divideUp(count, tile);
  }

  int passes, digitBits;
  std::int64_t count, bins, tile, tiles;
  bool isExact;
};

/// One pass of the sort.
struct Move {
  int pass;
  Pointer to, from;
  Argument origins, seen;
};

/// Sorts by one digit. The first pass finds its digits already counted.
void moveEntries(const Stream &stream, const SortPlan &plan, const Move &move, Pointer counts,
                 std::int64_t rows) {
  static const TeamKernel countDigits("grouping.py", "count_digits");
  static const TeamKernel accumulateCounts("grouping.py", "accumulate_counts");
  static const TeamKernel kernel("grouping.py", "move_entries");
  int shift = move.pass * plan.digitBits;
  if (move.pass > 0)
    countDigits.launch(stream, {plan.tiles}, kTeam, counts, move.from, plan.count, shift, plan.bins,
                       plan.tile);
  Argument step = std::clamp<std::int64_t>(2 * plan.tile / plan.bins, 1, 32);
  if (plan.tiles * plan.bins > kFewCounts || !plan.isExact) {
    constexpr int kColumns = 8;
    int atOnce = plan.tiles > 512 && plan.isExact ? 1024 : 256;
    accumulateCounts.launch(stream, {plan.bins / kColumns}, {.threads = atOnce / 2}, counts,
                            plan.tiles, plan.bins, atOnce, kColumns);
    step = kNone;
  }
  // In a large batch there are warps to spare, and fewer of them exchange less.
  LaunchOptions team{.threads = plan.tile > 1024 ? kTeam.threads / 2 : kTeam.threads};
  kernel.launch(stream, {plan.tiles}, team, move.to, move.from, move.origins, counts, plan.count,
                shift, move.seen, rows, plan.bins, plan.tile, step);
}

} // namespace

Groups groupIds(const OperatorCall &op, const Staged &ids, const TableRows &rows,
                const GroupingOptions &options) {
  static const TeamKernel groupFew("grouping.py", "group_few");
  static const TeamKernel makeEntries("grouping.py", "make_entries");
  static const TeamKernel markRows("grouping.py", "mark_rows");
  static const TeamKernel measureRuns("grouping.py", "measure_runs");
  constexpr std::int64_t kMaxRows = (std::int64_t(1) << 32) - 1;
  if (ids.size(0) > kMaxIds || rows.count > kMaxRows)
    op.refuse(Error::Kind::Value, "it takes at most " + std::to_string(kMaxIds) + " ids and " +
                                      std::to_string(kMaxRows) + " rows");
  const Stream &stream = op.stream;
  SortPlan plan(ids.size(0), rows.count, isExact(stream));
  Groups groups;
  Pointer seen, lengths, other, counts;
  // The first two start as zeros.
  groups.memory =
      allocateParts(stream, {{&seen, DType::U8, options.findsSeen ? rows.count : 0},
                             {&groups.counters, DType::I32, options.counters},
                             {&lengths, DType::I32, options.findsLengths ? plan.count : 0},
                             {&groups.entries, DType::U64, plan.count},
                             {&other, DType::U64, plan.count},
                             {&counts, DType::I32, plan.tiles * plan.bins},
                             {&groups.sums, options.sumType, options.sums}});
  groups.seen = options.findsSeen ? Argument(seen) : kNone;
  std::size_t zeroBytes = lengths.extent.begin - seen.extent.begin;
  Pointer zeros = arrayAt(groups.memory.data(), DType::I32, zeroBytes);
  auto zeroCount = static_cast<std::int64_t>(zeroBytes / sizeOf(DType::I32));

  if (plan.count <= kFewIds && plan.isExact) {
    if (zeroCount > kZerosEach) {
      stream.fill(groups.memory.data(), 0, zeroBytes);
      zeroCount = 0;
    }
    groupFew.launch(stream, {1}, kTeam, zeros, zeroCount, groups.entries, options.origins,
                    groups.seen, ids.tensor, ids.stride(0), plan.count, rows.first, rows.count,
                    rows.total, rows.padding, badIdRecord(stream), kFewIds);
  } else {
    Pointer from = groups.entries;
    from.dtype = DType::U32;
    std::int64_t programs = std::max(plan.tiles, zeroCount / kZerosEach);
    makeEntries.launch(stream, {programs}, kTeam, zeros, zeroCount,
                       divideUp(zeroCount, 32 * programs) * 32, from, counts, ids.tensor,
                       ids.stride(0), plan.count, rows.first, rows.count, rows.total, rows.padding,
                       badIdRecord(stream), plan.bins, plan.tile);
    // The last pass marks the rows, unless they are many and it would scatter them widely.
    bool marksApart =
        options.findsSeen && (!plan.isExact || (plan.count > 1 << 18 && plan.digitBits > 8));
    for (int pass = 0; pass < plan.passes; ++pass) {
      bool marks = pass + 1 == plan.passes && !marksApart;
      moveEntries(
          stream, plan,
          {pass, other, from, pass == 0 ? options.origins : kNone, marks ? groups.seen : kNone},
          counts, rows.count);
      std::swap(groups.entries, other);
      from = groups.entries;
    }
    if (marksApart)
      markRows.launch(stream, {divideUp(plan.count, kFewIds)}, kTeam, seen, groups.entries,
                      plan.count, rows.count, kFewIds);
  }
  if (options.findsLengths) {
    measureRuns.launch(stream, {divideUp(plan.count, kFewIds)}, kTeam, lengths, groups.entries,
                       plan.count, kFewIds);
    groups.lengths = lengths;
  }
  return groups;
}

} // namespace nereid::ops
