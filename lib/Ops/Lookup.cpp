// The embedding lookup. Each kernel here has a fixed team: the heuristic's depends on the grid, and
// a new count of ids must not compile anything.

#include "Lookup.h"

#include "StoredTable.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nereid::ops {

static constexpr int kThreads = 128;

void checkIds(const Stream &stream, const TableRows &rows, const Staged &ids) {
  static const TeamKernel kernel("embedding_lookup.py", "check_ids");
  constexpr int kBlock = 4 * kThreads;
  kernel.launch(stream, {divideUp(ids.size(0), kBlock)}, {.threads = kThreads}, ids.tensor,
                badIdRecord(stream), ids.size(0), ids.stride(0), rows.total, kBlock);
}

/// The widest access, up to 16 bytes, in which every row of both tensors can be copied.
static std::int64_t chunkBytes(const Stream &stream, const Tensor &table, const Tensor &output) {
  std::uint64_t size = sizeOf(table.dtype());
  if (table.strides()[1] != 1)
    return static_cast<std::int64_t>(size);
  std::uint64_t all = 16 | table.shape()[1] * size | table.strides()[0] * size |
                      reinterpret_cast<std::uintptr_t>(table.data()) |
                      reinterpret_cast<std::uintptr_t>(output.data());
  auto elements = static_cast<std::int64_t>(std::max(all & -all, size) / size);
  return alignmentFor(stream, elements) * bytesOf(table.dtype());
}

void gatherRows(const Stream &stream, const Tensor &table, const TableRows &rows, const Staged &ids,
                const Tensor &output) {
  static const TeamKernel kernel("embedding_lookup.py", "gather_rows");
  if (table.shape()[1] == 0)
    return checkIds(stream, rows, ids);

  std::int64_t bytes = chunkBytes(stream, table, output);
  std::int64_t elements = bytes / bytesOf(table.dtype());
  DType word = bytes >= 8 ? DType::I64 : bytes == 4 ? DType::I32 : DType::I16;
  auto asWords = [&](const Tensor &tensor) {
    return Pointer{tensor.data(), word, tensor.extent()};
  };
  std::int64_t width = table.shape()[1] / elements, block = kThreads * (bytes == 16 ? 2L : 4L);
  kernel.launch(stream, {divideUp(ids.size(0) * width, block)}, {.threads = kThreads},
                asWords(table), ids.tensor, asWords(output), badIdRecord(stream), ids.size(0),
                ids.stride(0), table.strides()[0] / elements, table.strides()[1], rows.first,
                rows.count, rows.total, widthFor(stream, width),
                width * block > INT32_MAX ? DType::I64 : DType::I32, bytes == 16 ? 2 : 1, block);
}

/// Looks up the ids of some outer indices. The kernel takes two dimensions of them, and any further
/// ones, which are rare, take a launch for each index.
static void convertRows(const Stream &stream, const StoredTable &table, Pointer ids,
                        std::int64_t idStride, Pointer output, std::int64_t step,
                        std::span<const Dimension> outer) {
  static const TeamKernel kernel("embedding_lookup.py", "convert_rows");
  std::int64_t count = 1;
  for (Dimension dimension : outer)
    count *= dimension.size;
  if (outer.size() > 2) {
    auto [size, stride] = outer.front();
    for (std::int64_t i = 0; i < size; ++i)
      convertRows(stream, table, advance(ids, i * (count / size) * idStride), idStride,
                  advance(output, i * stride), step, outer.subspan(1));
    return;
  }

  std::array<Dimension, 2> d{Dimension{1, 0}, Dimension{1, 0}};
  std::ranges::copy(outer, d.end() - outer.size());
  std::int64_t most = 16 / bytesOf(output.dtype);
  std::int64_t align = alignmentFor(stream, std::gcd(std::gcd(d[0].stride, d[1].stride), most));
  // With one row for each program, the CPU can prefetch those of the next ids.
  bool isCpu = isPlainCpu(stream);
  std::int64_t block = 2 * table.vector * kThreads;
  std::int64_t columns =
      std::clamp<std::int64_t>(ceilPowerOfTwo(table.width), 2, isCpu ? kCpuColumns : block / 4);
  std::int64_t rows = isCpu ? 1 : block / columns;
  kernel.launch(stream, {divideUp(count, rows) * divideUp(table.width, columns)},
                {.threads = kThreads}, table.fields(), ids, output, badIdRecord(stream), count,
                idStride, d[1].size, d[0].stride, d[1].stride, step, table.bits, table.align, align,
                widthFor(stream, table.width), rows, columns);
}

void renormalize(const OperatorCall &op, const Tensor &table, const Staged &ids,
                 const EmbeddingOptions &options) {
  if (!options.maxNorm)
    return;
  double maxNorm = *options.maxNorm, order = options.normType;
  static const TeamKernel kernel("embedding_lookup.py", "renormalize");
  constexpr int kTeam = 64, kBlock = 8 * kTeam, kMaxPrograms = 1 << 20;
  if (!(order > 0))
    op.refuse(Error::Kind::Value, "norm_type must be positive, not " + Constant(order).str());
  if (!(maxNorm >= 0))
    op.refuse(Error::Kind::Value, "max_norm must be at least 0, not " + Constant(maxNorm).str());
  if (table.elements() == 0)
    return;
  op.requireDistinct("the table for max_norm", table);

  std::int64_t rows = table.shape()[0], words = divideUp(rows, 32);
  Buffer claims(op.stream, words * sizeOf(DType::I32));
  op.stream.fill(claims.data(), 0, claims.bytes());
  bool isSpecial = order == 1 || order == 2 || std::isinf(order);
  kernel.launch(op.stream, {std::min<std::int64_t>(ids.size(0), kMaxPrograms)}, {.threads = kTeam},
                table, ids.tensor, claims.view(DType::I32, {words}), ids.size(0), ids.stride(0),
                rows, table.shape()[1], table.strides()[0], table.strides()[1], maxNorm, order,
                isSpecial ? Argument(order) : kNone, kBlock);
}

void embeddingRenorm(const Stream &stream, const Tensor &table, const Tensor &ids,
                     const EmbeddingOptions &options) {
  if (tookForm(embeddingRenorm, stream, table, ids, options))
    return;
  OperatorCall op("embedding", stream);
  StoredTable stored(op, table, options);
  op.requireIds(ids);
  renormalize(op, stored.tensor, flatten(stream, ids), options);
  op.finish();
}

void embedding(const Stream &stream, const Tensor &table, const Tensor &ids, const Tensor &output,
               const EmbeddingOptions &options) {
  if (tookForm(embedding, stream, table, ids, output, options))
    return;
  OperatorCall op("embedding", stream);
  StoredTable stored(op, table, options);
  op.requireIds(ids);
  stored.requireResult(op, output);
  std::array<std::int64_t, Tensor::kMaxRank> shape;
  op.requireShape("output", output, shapeOfRows(op, ids, stored.width, shape));
  op.requireApart("output", output, {&table, &ids});
  bool isRowMajor = output.isContiguous();
  if (!isRowMajor)
    op.requireDistinct("output", output);

  Staged flat = flatten(stream, ids);
  renormalize(op, table, flat, options);
  if (stored.width == 0)
    checkIds(stream, stored.rows, flat);
  else if (isRowMajor && output.dtype() == table.dtype() && op.target->isGpu())
    gatherRows(stream, table, stored.rows, flat, output);
  else if (flat.size(0) > 0)
    convertRows(stream, stored, pointerTo(flat.tensor), flat.stride(0), pointerTo(output),
                output.strides().back(), merge(output, 0, ids.rank()));
  op.finish();
}

} // namespace nereid::ops
