// The dense gradient of an embedding.

#include "Grouping.h"
#include "Lookup.h"
#include "nereid/Support/Mapping.h"

#include <algorithm>
#include <numeric>

namespace nereid::ops {

/// An entry has 32 bits for each of these, and kernels count a little past them.
static constexpr std::int64_t kMaxIds = (std::int64_t(1) << 31) - (1 << 13);
static constexpr std::int64_t kMaxRows = (std::int64_t(1) << 32) - 1;

/// The parts that share the table's rows, for writing zeros. Where ids are dense, these are the
/// windows: a program's zeros then lie among its sums, and the cache merges them.
static std::int64_t countParts(std::int64_t windows, std::int64_t tileBytes) {
  constexpr std::int64_t kBytesEach = 4 << 10;
  return tileBytes <= 2 * kBytesEach * windows ? windows : divideUp(tileBytes, kBytesEach);
}

static void sumRows(const Stream &stream, const Staged &grad, const Staged &ids,
                    const Tensor &tableGrad, const TableRows &rows, bool average) {
  static const Kernel kernel = builtinKernel("embedding_gradient.py", "sum_rows");
  std::int64_t count = ids.size(0), width = grad.size(1);
  auto size = static_cast<std::int64_t>(sizeOf(tableGrad.dtype())), vector = 16 / size;

  // A program is a warp or less, and each thread has about one access to a row. Narrow rows leave
  // room in the warp for several spans of the window.
  constexpr std::int64_t kBatch = 8, kZerosAtOnce = 8;
  std::int64_t columns = std::min(ceilPowerOfTwo(width), kWarpSize * vector);
  std::int64_t lanes = std::min<std::int64_t>(columns / std::gcd(width, vector), kWarpSize);
  std::int64_t spans = std::min(kWarpSize / lanes, kWindow / kBatch);
  std::int64_t align = grad.stride(1) == 1 ? std::gcd(std::gcd(grad.stride(0), width), vector) : 1;

  std::int64_t windows = divideUp(count, kWindow), tiles = divideUp(width, columns);
  DType sumType = tableGrad.dtype() == DType::F64 ? DType::F64 : DType::F32;
  Groups groups =
      groupIds(stream, ids, rows, average, {windows * tiles, 2 * windows * width, sumType});

  std::int64_t parts = countParts(windows, rows.count * columns * size);
  kernel.launch(stream, {parts * tiles}, {.threads = static_cast<int>(spans * lanes)}, tableGrad,
                grad.tensor, groups.entries, groups.seen, groups.starts, groups.ends, groups.sums,
                groups.counters, count, rows.count, divideUp(rows.count, parts), grad.stride(0),
                grad.stride(1), align, width, average, kWindow, spans, kBatch, spans * kZerosAtOnce,
                columns);
}

void embeddingBackward(const Stream &stream, const Tensor &grad, const Tensor &ids,
                       const Tensor &tableGrad, const EmbeddingOptions &options) {
  OperatorCall op("embedding backward", stream);
  op.requireData("the table's gradient", tableGrad);
  if (tableGrad.rank() != 2)
    op.refuse(Error::Kind::Value,
              "the table's gradient must be 2-D, not " + describe(tableGrad.shape()));
  op.requireOutput("the table's gradient", tableGrad, tableGrad.shape(), {&grad, &ids});
  requireGradient(op, grad, ids, tableGrad.shape()[1]);
  TableRows rows(op, tableGrad.shape()[0], options);
  if (ids.elements() > kMaxIds || rows.count > kMaxRows)
    op.refuse(Error::Kind::Value, "the dense gradient takes at most " + std::to_string(kMaxIds) +
                                      " ids and " + std::to_string(kMaxRows) + " rows");

  if (ids.elements() == 0)
    stream.fill(tableGrad.data(), 0, tableGrad.extent().bytes());
  else if (tableGrad.elements() == 0)
    checkIds(stream, rows, flatten(stream, ids));
  else
    sumRows(stream, flattenToRows(stream, grad), flatten(stream, ids), tableGrad, rows,
            options.scaleGradByFreq);
  op.finish();
}

} // namespace nereid::ops
