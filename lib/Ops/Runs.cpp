#include "Runs.h"

#include "Scratch.h"

#include <algorithm>
#include <numeric>

namespace nereid::ops {

Terms termsOfBags(const OperatorCall &op, const Tensor &grad, const Batch &batch,
                  const StoredTable &table) {
  static const TeamKernel kernel("bag_gradient.py", "locate_ids");
  constexpr std::int64_t kTile = 1024;
  const Bags &bags = batch.given;
  op.requireData("grad", grad);
  op.requireShape("grad", grad, {batch.samples, table.pooledWidth});
  if (bags.mode == Pooling::Max && !bags.choices)
    op.refuse(Error::Kind::Value, "the mode max needs the choices that the forward pass wrote");

  // An id without a gradient gets the row past the last, as if that were another shard's.
  std::int64_t noRow = table.rows.count, count = batch.bags > 0 ? batch.count : 0;
  bool isMean = bags.mode == Pooling::Mean;
  Pointer rows, owners, sizes;
  Buffer memory =
      allocateParts(op.stream, {{&sizes, DType::I32, isMean ? batch.bags : 0},
                                {&rows, noRow > INT32_MAX ? DType::I64 : DType::I32, count},
                                {&owners, DType::I32, count}});
  if (isMean)
    op.stream.fill(memory.data(), 0, sizes.extent.bytes());
  Terms terms{
      .grad = flattenToRows(op.stream, grad),
      .ids = {Tensor(rows.data, rows.dtype, op.stream.device(), {count}), std::move(memory)},
      .rows = TableRows(op, noRow, {.totalRows = noRow + 1}),
      .width = table.width,
      .directory = table.directory(batch.samples),
      .weights = batch.weights ? Argument(batch.weights->tensor) : kNone,
      .sizes = isMean ? Argument(sizes) : kNone,
      .choices = orNone(bags.choices)};
  terms.align = rowAlignment(op.stream, terms.grad.tensor);
  if (table.tables)
    terms.align = std::gcd(terms.align, table.align);
  (batch.weights || bags.choices ? terms.owners : terms.origins) = owners;
  if (batch.bags > 0)
    kernel.launch(op.stream, {divideUp(std::max(count, batch.bags), kTile)}, {.threads = 128},
                  owners, rows, terms.sizes, table.fields(), terms.directory, batch.fields(),
                  badIdRecord(op.stream), noRow, kTile);
  return terms;
}

// A program is usually a warp, and each thread has one access to a row. Narrow rows leave room in
// the warp for several spans of the window.
RunPlan::RunPlan(const Stream &stream, const Terms &terms, DType table, Sink sink)
    : sumType(realOf(table)) {
  constexpr std::int64_t kManyEntries = 1 << 17;
  std::int64_t width = terms.width, size = bytesOf(table), vector = 16 / size;
  columns = ceilPowerOfTwo(width);
  bool isCpu = isPlainCpu(stream);
  if (sink != Sink::UpdatesWholeRows)
    columns = std::min(columns, isCpu ? kCpuColumns : kWarpSize * vector);
  tiles = divideUp(width, columns);
  if (isCpu) {
    spans = batch = 1;
    window = 64;
    windows = divideUp(terms.ids.size(0), window);
    team.threads = kWarpSize; // The launch drops the team, but sizes some blocks by it.
    return;
  }
  std::int64_t aligned = alignmentFor(stream, std::gcd(width, vector));
  std::int64_t lanes = std::min<std::int64_t>(columns / aligned, kWarpSize);
  std::int64_t bytesEach = columns / lanes * size;

  // An update also loads the table's rows.
  batch = sink != Sink::Stores ? 4 : lanes == kWarpSize && bytesEach <= 4 ? 16 : 8;
  if (bytesEach > 16) {
    lanes = std::clamp<std::int64_t>(columns / (2 * vector), kWarpSize, kMaxThreadBlockSize);
    batch = columns > 2 * vector * lanes ? 1 : 2;
  }
  // Longer windows leave fewer pieces, which are twice as wide as rows of 16 bits.
  bool areMany = isExact(stream) && terms.ids.size(0) * tiles >= kManyEntries;
  window = size == 2 && batch == 8 && areMany ? 128 : 64;
  windows = divideUp(terms.ids.size(0), window);
  spans = std::clamp<std::int64_t>(kWarpSize / lanes, 1, window / 8);
  team.threads = static_cast<int>(spans * lanes);
  // Left alone, the assembler takes so many that too few warps fit. Only wide rows need them.
  bool isWide = spans == 1 && terms.align == vector;
  if (sink == Sink::Stores ? !isWide : batch == 4 && size == 4)
    team.wishes.registers = sink != Sink::Stores ? 80 : size == 4 ? 96 : 128;
}

Groups RunPlan::group(const OperatorCall &op, const Terms &terms, GroupingOptions options) const {
  options.origins = terms.origins;
  options.counters = windows * tiles;
  options.sums = 2 * windows * terms.width;
  options.sumType = sumType;
  return groupIds(op, terms.ids, terms.rows, options);
}

} // namespace nereid::ops
