// The sparse gradient: list the ids that count, then look up their rows of the incoming gradient.

#include "Lookup.h"

namespace nereid::ops {

/// Writes each entry's row and its position among the ids, and returns the number of entries.
static std::int64_t listEntries(const Stream &stream, const Staged &ids, const TableRows &table,
                                const Tensor &rows, const Tensor &positions) {
  static const Kernel kernel = builtinKernel("embedding_sparse.py", "list_entries");
  constexpr std::int64_t kBlock = 1024;
  std::int64_t span = divideUp(ids.size(0), kBlock * kBlock) * kBlock;
  std::int64_t programs = divideUp(ids.size(0), span);

  Buffer counts(stream, programs * sizeOf(DType::I64)), total(stream, sizeOf(DType::I64));
  auto launch = [&](const auto &...rest) {
    kernel.launch(stream, {programs}, {.threads = 256}, ids.tensor, ids.size(0), ids.stride(0),
                  span, table.first, table.count, table.total, table.padding,
                  counts.view(DType::I64, {programs}), rest..., kBlock);
  };
  Constant::None none;
  launch(badIdRecord(stream), none, none, none);
  launch(none, rows, positions, total.view(DType::I64, {1}));

  std::int64_t entries = 0;
  stream.copy(&entries, total.data(), sizeof entries);
  stream.synchronize();
  return entries;
}

std::int64_t embeddingBackwardSparse(const Stream &stream, const Tensor &grad, const Tensor &ids,
                                     std::int64_t tableRows, const Tensor &rows,
                                     const Tensor &values, const EmbeddingOptions &options) {
  OperatorCall op("sparse embedding backward", stream);
  if (options.scaleGradByFreq)
    op.refuse(Error::Kind::Value, "scale_grad_by_freq isn't supported with a sparse gradient");
  std::int64_t count = ids.elements(), width = grad.rank() > 0 ? grad.shape().back() : 0;
  requireGradient(op, grad, ids, width);
  op.requireDType("rows", rows, DType::I64);
  op.requireOutput("rows", rows, {count}, {&grad, &ids});
  op.requireDType("values", values, grad.dtype());
  op.requireOutput("values", values, {count, width}, {&grad, &ids, &rows});
  TableRows table(op, tableRows, options);
  if (stream.isCapturing())
    op.refuse(Error::Kind::Value, "it waits for the stream, so it can't be captured in a graph");
  if (count == 0)
    return 0;

  Buffer positions(stream, count * sizeOf(DType::I64));
  std::int64_t entries =
      listEntries(stream, flatten(stream, ids), table, rows, positions.view(DType::I64, {count}));
  gatherRows(stream, flattenToRows(stream, grad).tensor, TableRows(op, count, {}),
             {positions.view(DType::I64, {entries})}, values);
  op.finish();
  return entries;
}

} // namespace nereid::ops
