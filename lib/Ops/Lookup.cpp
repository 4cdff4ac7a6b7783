// The embedding lookup. Each kernel here has a fixed team: the heuristic's depends on the grid, and
// a new count of ids must not compile anything.

#include "Lookup.h"

#include <algorithm>
#include <cmath>

namespace nereid::ops {

static constexpr int kThreads = 128;

void checkIds(const Stream &stream, const TableRows &rows, const Staged &ids) {
  static const Kernel kernel = builtinKernel("embedding_lookup.py", "check_ids");
  constexpr int kBlock = 4 * kThreads;
  kernel.launch(stream, {divideUp(ids.size(0), kBlock)}, {.threads = kThreads}, ids.tensor,
                badIdRecord(stream), ids.size(0), ids.stride(0), rows.total, kBlock);
}

/// The widest access, up to 16 bytes, in which every row of both tensors can be copied.
static std::int64_t chunkBytes(const Tensor &table, const Tensor &output) {
  std::uint64_t size = sizeOf(table.dtype());
  if (table.strides()[1] != 1)
    return static_cast<std::int64_t>(size);
  std::uint64_t all = 16 | table.shape()[1] * size | table.strides()[0] * size |
                      reinterpret_cast<std::uintptr_t>(table.data()) |
                      reinterpret_cast<std::uintptr_t>(output.data());
  return static_cast<std::int64_t>(std::max(all & -all, size));
}

void gatherRows(const Stream &stream, const Tensor &table, const TableRows &rows, const Staged &ids,
                const Tensor &output) {
  static const Kernel kernel = builtinKernel("embedding_lookup.py", "gather_rows");
  if (table.shape()[1] == 0)
    return checkIds(stream, rows, ids);

  std::int64_t bytes = chunkBytes(table, output);
  std::int64_t elements = bytes / static_cast<std::int64_t>(sizeOf(table.dtype()));
  DType word = bytes >= 8 ? DType::I64 : bytes == 4 ? DType::I32 : DType::I16;
  auto asWords = [&](const Tensor &tensor) {
    return Pointer{tensor.data(), word, tensor.extent()};
  };
  std::int64_t width = table.shape()[1] / elements, block = kThreads * (bytes == 16 ? 2L : 4L);
  kernel.launch(stream, {divideUp(ids.size(0) * width, block)}, {.threads = kThreads},
                asWords(table), ids.tensor, asWords(output), badIdRecord(stream), ids.size(0),
                ids.stride(0), table.strides()[0] / elements, table.strides()[1], rows.first,
                rows.count, rows.total, width, bytes == 16 ? 2 : 1, block);
}

/// Whether no two elements of a matrix share an address, as far as a simple test can tell.
static bool hasDistinctElements(const Tensor &matrix) {
  auto spans = [&](int outer) {
    std::int64_t stride = std::abs(matrix.strides()[outer]), size = matrix.shape()[1 - outer];
    std::int64_t step = std::abs(matrix.strides()[1 - outer]);
    return (size == 1 || step > 0) && (matrix.shape()[outer] == 1 || stride > (size - 1) * step);
  };
  return spans(0) || spans(1);
}

static void renormalize(const OperatorCall &op, const Tensor &table, const Staged &ids,
                        double maxNorm, double order) {
  static const Kernel kernel = builtinKernel("embedding_lookup.py", "renormalize");
  constexpr int kTeam = 64, kBlock = 8 * kTeam, kMaxPrograms = 1 << 20;
  if (!(order > 0))
    op.refuse(Error::Kind::Value, "norm_type must be positive, not " + Constant(order).str());
  if (!(maxNorm >= 0))
    op.refuse(Error::Kind::Value, "max_norm must be at least 0, not " + Constant(maxNorm).str());
  if (table.elements() == 0)
    return;
  if (!hasDistinctElements(table))
    op.refuse(Error::Kind::Value, "max_norm can't rescale a table whose elements overlap");

  std::int64_t rows = table.shape()[0], words = divideUp(rows, 32);
  Buffer claims(op.stream, words * sizeOf(DType::I32));
  op.stream.fill(claims.data(), 0, claims.bytes());
  bool isSpecial = order == 1 || order == 2 || std::isinf(order);
  kernel.launch(op.stream, {std::min<std::int64_t>(ids.size(0), kMaxPrograms)}, {.threads = kTeam},
                table, ids.tensor, claims.view(DType::I32, {words}), ids.size(0), ids.stride(0),
                rows, table.shape()[1], table.strides()[0], table.strides()[1], maxNorm, order,
                isSpecial ? Argument(order) : Argument(Constant::None()), kBlock);
}

static TableRows checkLookup(const OperatorCall &op, const Tensor &table, const Tensor &ids,
                             const EmbeddingOptions &options) {
  op.requireData("the table", table);
  if (table.rank() != 2)
    op.refuse(Error::Kind::Value, "the table must be 2-D, not " + describe(table.shape()));
  op.requireIds(ids);
  return {op, table.shape()[0], options};
}

void embeddingRenorm(const Stream &stream, const Tensor &table, const Tensor &ids,
                     const EmbeddingOptions &options) {
  OperatorCall op("embedding", stream);
  checkLookup(op, table, ids, options);
  if (options.maxNorm)
    renormalize(op, table, flatten(stream, ids), *options.maxNorm, options.normType);
  op.finish();
}

void embedding(const Stream &stream, const Tensor &table, const Tensor &ids, const Tensor &output,
               const EmbeddingOptions &options) {
  OperatorCall op("embedding", stream);
  TableRows rows = checkLookup(op, table, ids, options);
  op.requireDType("output", output, table.dtype());
  std::array<std::int64_t, Tensor::kMaxRank> shape;
  op.requireOutput("output", output, shapeOfRows(op, ids, table.shape()[1], shape), {&table, &ids});

  Staged flatIds = flatten(stream, ids);
  if (options.maxNorm)
    renormalize(op, table, flatIds, *options.maxNorm, options.normType);
  gatherRows(stream, table, rows, flatIds, output);
  op.finish();
}

} // namespace nereid::ops
