// Pools bags. Each thread adds up whole columns, so a bag's bits don't depend on its batch.

#include "Batch.h"
#include "Lookup.h"
#include "Scratch.h"

#include <algorithm>

namespace nereid::ops {

namespace {

/// How programs share out the bags: by columns, and by pieces of so many ids.
struct PoolPlan {
  std::int64_t columns, longestPiece, idsInTurn;
  LaunchOptions team;
};

PoolPlan planForGpu(const Stream &stream, const StoredTable &table, const Batch &batch) {
  // A longer piece would still be at work when all others have ended.
  constexpr std::int64_t kLongestPiece = 128;
  bool areShort = isExact(stream) && !table.bits && batch.count <= 8 * batch.bags;

  // Of several tables, the wide ones take more programs, so that the narrow ones waste few lanes.
  // A short bag has few rows to load at once, so its threads take more of each.
  std::int64_t usual = table.tables && isExact(stream)
                           ? table.pooledWidth / std::ssize(table.tables->shapes())
                           : table.width;
  bool isDoubled = areShort && usual > kWarpSize * table.vector;
  std::int64_t vector = table.vector * (isDoubled ? 2 : 1);
  std::int64_t columns =
      std::clamp<std::int64_t>(ceilPowerOfTwo(usual), table.bits == 4 ? 2 : 1, kWarpSize * vector);
  LaunchOptions team{.threads = static_cast<int>(divideUp(columns, vector))};
  // Left alone, the assembler takes so many that too few bags are under way.
  bool isUsual = batch.given.mode != Pooling::Max && !batch.weights && !table.bits &&
                 table.real == DType::F32 && table.align == table.vector && team.threads >= 4;
  if (isUsual)
    team.wishes.registers = areShort ? (isDoubled ? 64 : 48) : vector > 4 ? 80 : 56;
  return {columns, kLongestPiece, areShort ? 4 : 8, team};
}

PoolPlan planForCpu(const StoredTable &table) {
  constexpr std::int64_t kInRegisters = 256;
  return {.columns = std::clamp<std::int64_t>(ceilPowerOfTwo(table.width), 2, kInRegisters),
          .longestPiece = 1024,
          .idsInTurn = 1};
}

} // namespace

static void poolBags(const OperatorCall &op, const StoredTable &table, const Batch &batch,
                     const Argument &output, const Argument &choices) {
  static const TeamKernel kernel("bags.py", "pool");
  static const Argument modes[] = {"sum", "mean", "max"};
  auto [columns, longestPiece, turn, team] =
      op.target->isGpu() ? planForGpu(op.stream, table, batch) : planForCpu(table);
  std::int64_t tiles = std::max<std::int64_t>(divideUp(table.width, columns), 1);

  std::int64_t marks = batch.longest > longestPiece ? divideUp(batch.count, longestPiece) : 0;
  std::int64_t windows = marks ? marks + 1 : 0, slots = 2 * windows * table.width;
  Pointer partials, extras, arrivals;
  Buffer memory = allocateParts(
      op.stream, {{&arrivals, DType::I32, windows * tiles},
                  {&partials, table.real, slots},
                  {&extras, DType::I32, batch.given.mode == Pooling::Sum ? 0 : slots}});
  if (marks)
    op.stream.fill(memory.data(), 0, arrivals.extent.bytes());
  kernel.launch(op.stream, {(marks + batch.bags) * tiles}, team, output, choices, table.fields(),
                table.directory(batch.samples), batch.fields(), badIdRecord(op.stream), partials,
                extras, arrivals, marks, table.pooledWidth, widthFor(op.stream, table.width),
                modes[static_cast<int>(batch.given.mode)], table.bits, table.align, longestPiece,
                turn, std::max(team.threads, 4), columns);
}

void embeddingBag(const Stream &stream, const Tensor &table, const Bags &bags, const Tensor &output,
                  const EmbeddingOptions &options) {
  if (tookForm(embeddingBag, stream, table, bags, output, options))
    return;
  OperatorCall op("embedding_bag", stream);
  StoredTable stored(op, table, options, bags.tables);
  Batch batch(op, bags, stored);
  stored.requireResult(op, output);
  op.requireOutput("output", output, {batch.samples, stored.pooledWidth},
                   {&table, orNull(bags.choices)});
  batch.requireApart(op, "output", output);
  renormalize(op, table, batch.ids, options);
  if (batch.bags > 0)
    poolBags(op, stored, batch, output, orNone(bags.choices));
  op.finish();
}

} // namespace nereid::ops
