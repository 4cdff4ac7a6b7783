// The dense gradients of a lookup and of bags, and that of the bags' weights.

#include "Lookup.h"
#include "Runs.h"

#include <algorithm>

namespace nereid::ops {

static void sumRows(const OperatorCall &op, const Terms &terms, const StoredTable &table,
                    bool scaleByFrequency) {
  static const TeamKernel kernel("embedding_gradient.py", "sum_rows");
  const Tensor &out = table.tensor;
  bool isEmpty = terms.ids.size(0) == 0 || out.elements() == 0;
  if (isEmpty || table.tables)
    op.stream.fill(out.data(), 0, out.extent().bytes());
  if (isEmpty)
    return;

  RunPlan plan(op.stream, terms, out.dtype(), RunPlan::Sink::Stores);
  Groups groups =
      plan.group(op, terms, {.findsLengths = scaleByFrequency, .findsSeen = !table.tables});
  // Where ids are dense, the windows' programs write all zeros too. Those then lie among their
  // sums, and the cache merges them. Otherwise further programs follow, since the memory is
  // quickest when it only writes.
  constexpr std::int64_t kMostBesideSums = 8 << 10, kBytesEach = 6 << 10;
  std::int64_t programs = plan.windows * plan.tiles;
  auto bytes = static_cast<std::int64_t>(out.extent().bytes());
  if (!table.tables && bytes > kMostBesideSums * programs)
    programs = divideUp(bytes, kBytesEach);
  std::int64_t each = divideUp(out.elements() / table.align, programs * 16) * 16;
  kernel.launch(op.stream, {programs}, plan.team, out, terms.fields(), terms.directory,
                RunPlan::runsOf(terms, groups), groups.sums, groups.counters, groups.seen, each,
                terms.align, widthFor(op.stream, terms.width), plan.window, plan.spans, plan.batch,
                table.align, (plan.spans > 1 ? 16 : 8) * plan.team.threads, plan.columns);
}

static StoredTable checkTableGradient(const OperatorCall &op, const Tensor &tableGrad,
                                      const Tensor &grad, const Tensor &ids,
                                      const EmbeddingOptions &options, const Tables *tables) {
  const char *role = "the table's gradient";
  op.requireData(role, tableGrad);
  StoredTable table(op, tableGrad, options, tables, role);
  op.requireOutput(role, tableGrad, tableGrad.shape(), {&grad, &ids});
  return table;
}

void embeddingBackward(const Stream &stream, const Tensor &grad, const Tensor &ids,
                       const Tensor &tableGrad, const EmbeddingOptions &options) {
  if (tookForm(embeddingBackward, stream, grad, ids, tableGrad, options))
    return;
  OperatorCall op("embedding backward", stream);
  StoredTable table = checkTableGradient(op, tableGrad, grad, ids, options, nullptr);
  requireGradient(op, grad, ids, table.width);
  Terms terms{flattenToRows(stream, grad), flatten(stream, ids), table.rows, table.width};
  terms.align = rowAlignment(stream, terms.grad.tensor);
  if (tableGrad.elements() == 0)
    checkIds(stream, table.rows, terms.ids);
  sumRows(op, terms, table, options.scaleGradByFreq);
  op.finish();
}

void embeddingBagBackward(const Stream &stream, const Tensor &grad, const Bags &bags,
                          const Tensor &tableGrad, const EmbeddingOptions &options) {
  if (tookForm(embeddingBagBackward, stream, grad, bags, tableGrad, options))
    return;
  OperatorCall op("embedding_bag backward", stream);
  StoredTable table = checkTableGradient(op, tableGrad, grad, bags.ids, options, bags.tables);
  Batch batch(op, bags, table);
  batch.requireApart(op, "the table's gradient", tableGrad);
  sumRows(op, termsOfBags(op, grad, batch, table), table, options.scaleGradByFreq);
  op.finish();
}

void embeddingBagWeightsBackward(const Stream &stream, const Tensor &table, const Tensor &grad,
                                 const Bags &bags, const Tensor &weightsGrad,
                                 const EmbeddingOptions &options) {
  if (tookForm(embeddingBagWeightsBackward, stream, table, grad, bags, weightsGrad, options))
    return;
  static const TeamKernel kernel("bag_gradient.py", "differentiate_weights");
  constexpr std::int64_t kThreads = 128;
  const char *role = "the weights' gradient";
  OperatorCall op("embedding_bag backward", stream);
  if (bags.mode != Pooling::Sum)
    op.refuse(Error::Kind::Value, "only the mode sum has per_sample_weights");
  StoredTable stored(op, table, options, bags.tables);
  Bags plain = bags;
  plain.weights.reset();
  Batch batch(op, plain, stored);
  op.requireData(role, weightsGrad);
  op.requireOutput(role, weightsGrad, bags.ids.shape(), {&table, &grad});
  batch.requireApart(op, role, weightsGrad);

  Terms terms = termsOfBags(op, grad, batch, stored);
  std::int64_t count = terms.ids.size(0), block = 2 * stored.vector * kThreads;
  if (count == 0)
    stream.fill(weightsGrad.data(), 0, weightsGrad.extent().bytes());
  std::int64_t columns = std::clamp<std::int64_t>(ceilPowerOfTwo(stored.width), 2, block / 8);
  std::int64_t rows = block / columns;
  kernel.launch(stream, {divideUp(count, rows)}, {.threads = kThreads}, weightsGrad,
                stored.fields(), terms.fields(), terms.directory, terms.origins, terms.ids.tensor,
                count, terms.rows.count, stored.bits, stored.align, terms.align,
                widthFor(stream, stored.width), rows, columns);
  op.finish();
}

} // namespace nereid::ops
