// The dense gradient of an embedding.

#include "Grouping.h"

#include <algorithm>

namespace nereid::embedded {
std::string_view embeddingGradientKernels();
} // namespace nereid::embedded

namespace nereid::ops {

/// An entry has 32 bits for each of these, and kernels count a little past them.
static constexpr std::int64_t kMaxIds = (std::int64_t(1) << 31) - (1 << 13);
static constexpr std::int64_t kMaxRows = (std::int64_t(1) << 32) - 1;

static void sumRows(const Stream &stream, const Staged &grad, const Staged &ids,
                    const Tensor &tableGrad, const TableRows &rows, bool average) {
  static const Kernel kernel = builtinKernel(embedded::embeddingGradientKernels(), "sum_rows");
  std::int64_t count = ids.size(0), width = grad.size(1);
  auto size = static_cast<std::int64_t>(sizeOf(tableGrad.dtype()));
  // A thread has 16 bytes of each of a few rows, so a program needs no other thread's values.
  std::int64_t columns = std::min(ceilPowerOfTwo(width), 512 / size);
  std::int64_t threads = divideUp(columns * size, 16), tiles = divideUp(width, columns);
  std::int64_t rowStep = 8, batch = 8;
  // A span is a little less than a batch, so that its last run usually ends within that.
  std::int64_t span = 6;
  std::int64_t parts = std::max(divideUp(count, span), divideUp(rows.count, 16));
  std::int64_t rowsEach = divideUp(rows.count, parts);
  // About as many threads as a GPU holds go through the pieces, however many there turn out to be.
  std::int64_t piecePrograms = std::min(mostPieces(count), divideUp(1 << 18, threads * tiles));

  std::int64_t windows = divideUp(count, kWindow);
  Groups groups = groupIds(stream, ids, rows, windows * tiles);
  DType sumType = tableGrad.dtype() == DType::F64 ? DType::F64 : DType::F32;
  Buffer partials(stream, 2 * windows * width * sizeOf(sumType));

  const Carver &scratch = groups.scratch;
  kernel.launch(stream, {(piecePrograms + parts) * tiles},
                LaunchOptions{.threads = static_cast<int>(threads)}, tableGrad, grad.tensor,
                scratch[groups.entries], scratch[groups.starts], scratch[groups.ends],
                scratch[groups.pieces], scratch[groups.pieceCount],
                partials.view(sumType, {2 * windows, width}), scratch[groups.counters], count,
                rows.count, piecePrograms, rowsEach, grad.stride(0), grad.stride(1), width, average,
                kLongRun, kWindow, span, rowStep, columns, batch);
}

void embeddingBackward(const Stream &stream, const Tensor &grad, const Tensor &ids,
                       const Tensor &tableGrad, const EmbeddingOptions &options) {
  Operator op("embeddingBackward", stream);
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
    groupIds(stream, flatten(stream, ids), rows, 0); // Bad ids are still reported.
  else
    sumRows(stream, flattenToRows(stream, grad), flatten(stream, ids), tableGrad, rows,
            options.scaleGradByFreq);
  op.finish();
}

} // namespace nereid::ops
