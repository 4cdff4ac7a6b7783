// Sparse gradients: list the ids that count, then look up their rows of the incoming gradient.

#include "Lookup.h"
#include "Runs.h"

#include <algorithm>

namespace nereid::ops {

/// Writes each entry's row and its position among the ids, and returns the number of entries.
static std::int64_t listEntries(const Stream &stream, const Staged &ids, const TableRows &table,
                                const Tensor &rows, const Tensor &positions) {
  static const TeamKernel kernel("embedding_sparse.py", "list_entries");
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

  // A dry run goes on as if all ids counted.
  std::int64_t entries = ids.size(0);
  stream.copy(&entries, total.data(), sizeof entries);
  stream.synchronize();
  return entries;
}

static void checkEntries(const OperatorCall &op, const Tensor &grad, const Tensor &ids,
                         const Tensor &rows, const Tensor &values,
                         const EmbeddingOptions &options) {
  if (options.scaleGradByFreq)
    op.refuse(Error::Kind::Value, "scale_grad_by_freq isn't supported with a sparse gradient");
  op.requireDType("rows", rows, DType::I64);
  op.requireOutput("rows", rows, {ids.elements()}, {&grad, &ids});
  op.requireDType("values", values, grad.dtype());
  op.requireOutput("values", values, {ids.elements(), grad.shape().back()}, {&grad, &ids, &rows});
  if (op.stream.isCapturing())
    op.refuse(Error::Kind::Value, "it waits for the stream, so it can't be captured in a graph");
}

/// `tookForm` for the operators that count their entries.
static std::int64_t countInForms(auto again, const Stream &stream, const auto &...arguments) {
  std::int64_t entries = 0;
  callInForms(stream, [&](const Stream &formed) {
    std::int64_t counted = again(formed, arguments...);
    entries = detail::errandOf(formed).dryRun ? entries : counted;
  });
  return entries;
}

std::int64_t embeddingBackwardSparse(const Stream &stream, const Tensor &grad, const Tensor &ids,
                                     std::int64_t tableRows, const Tensor &rows,
                                     const Tensor &values, const EmbeddingOptions &options) {
  if (hasForms(stream))
    return countInForms(embeddingBackwardSparse, stream, grad, ids, tableRows, rows, values,
                        options);
  OperatorCall op("sparse embedding backward", stream);
  std::int64_t count = ids.elements();
  requireGradient(op, grad, ids, grad.rank() > 0 ? grad.shape().back() : 0);
  checkEntries(op, grad, ids, rows, values, options);
  TableRows table(op, tableRows, options);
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

std::int64_t embeddingBagBackwardSparse(const Stream &stream, const Tensor &grad, const Bags &bags,
                                        std::int64_t tableRows, const Tensor &rows,
                                        const Tensor &values, const EmbeddingOptions &options) {
  if (hasForms(stream))
    return countInForms(embeddingBagBackwardSparse, stream, grad, bags, tableRows, rows, values,
                        options);
  static const TeamKernel spread("bag_gradient.py", "spread");
  OperatorCall op("sparse embedding_bag backward", stream);
  if (bags.tables)
    op.refuse(Error::Kind::Value, "several tables have no sparse gradient");
  op.requireData("grad", grad);
  op.requireMatrix("grad", grad);
  checkEntries(op, grad, bags.ids, rows, values, options);
  // It is never read, and only gives the table's shape.
  std::int64_t width = grad.shape()[1];
  const void *anywhere = values.data() ? values.data() : &width;
  Tensor shape(anywhere, values.dtype(), values.device(),
               {TableRows(op, tableRows, options).count, width}, {0, 0});
  StoredTable table(op, shape, options);
  Batch batch(op, bags, table);
  batch.requireApart(op, "rows", rows);
  batch.requireApart(op, "values", values);
  Terms terms = termsOfBags(op, grad, batch, table);

  std::int64_t count = terms.ids.size(0), entries = 0;
  if (count > 0) {
    Buffer positions(stream, count * sizeOf(DType::I64));
    Tensor listed = positions.view(DType::I64, {count});
    entries = listEntries(stream, terms.ids, terms.rows, rows, listed);
    if (terms.owners.kind() == Argument::Kind::None)
      terms.owners = terms.origins;
    constexpr std::int64_t kBlock = 2048;
    std::int64_t columns = std::min(ceilPowerOfTwo(width), kBlock / 4), each = kBlock / columns;
    spread.launch(stream, {divideUp(entries, each)}, {.threads = 128}, values, terms.fields(),
                  listed, entries, terms.align, widthFor(stream, width), each, columns);
  }
  op.finish();
  return entries;
}

} // namespace nereid::ops
