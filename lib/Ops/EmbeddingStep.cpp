// A step of SGD or Adagrad on a table, from the gradient of its bags.

#include "Runs.h"

#include <cmath>

namespace nereid::ops {

static void requireOneElement(const OperatorCall &op, const std::string &role,
                              const Tensor &tensor) {
  if (tensor.elements() != 1)
    op.refuse(Error::Kind::Value,
              role + " must have one element, not the shape " + describe(tensor.shape()));
}

static void checkStep(const OperatorCall &op, const Step &step, const StoredTable &table,
                      const Tensor &grad) {
  // One team holds a row's sums, for their mean square.
  constexpr std::int64_t kWidest = 1 << 16;
  if (table.bits)
    op.refuse(Error::Kind::Value, "a table of " + std::to_string(table.bits) + " bits can't learn");
  op.requireDistinct("the table", table.tensor);
  op.requireApart("the table", table.tensor, {&grad});
  if (!std::isfinite(step.rate.number))
    op.refuse(Error::Kind::Value, "lr must be finite, not " + Constant(step.rate.number).str());
  if (step.rate.tensor) {
    op.requireData("lr", *step.rate.tensor);
    requireOneElement(op, "lr", *step.rate.tensor);
  }
  if (step.seed && step.seed->tensor) {
    op.requireDType("seed", *step.seed->tensor, DType::I64);
    requireOneElement(op, "seed", *step.seed->tensor);
  }
  if (!step.state)
    return;
  const Tensor &state = *step.state;
  op.requireReachable("state", state);
  if (state.dtype() != DType::F32)
    op.refuse(Error::Kind::Type, "state must be f32, not " + std::string(nameOf(state.dtype())));
  if (state.rank() != 1 || state.shape()[0] != table.rows.count || !state.isContiguous())
    op.refuse(Error::Kind::Value, "state must be a contiguous vector with a value for each of " +
                                      std::to_string(table.rows.count) + " rows, not " +
                                      describe(state.shape()));
  op.requireApart("state", state, {&table.tensor, &grad});
  if (!(step.epsilon >= 0))
    op.refuse(Error::Kind::Value, "eps must be at least 0, not " + Constant(step.epsilon).str());
  if (table.width > kWidest)
    op.refuse(Error::Kind::Value, "Adagrad takes rows of at most " + std::to_string(kWidest) +
                                      " columns, not " + std::to_string(table.width));
}

void embeddingBagStep(const Stream &stream, const Tensor &table, const Tensor &grad,
                      const Bags &bags, const Step &step, const EmbeddingOptions &options) {
  if (tookForm(embeddingBagStep, stream, table, grad, bags, step, options))
    return;
  static const TeamKernel kernel("embedding_step.py", "update_rows");
  OperatorCall op("embedding_bag_step", stream);
  StoredTable stored(op, table, options, bags.tables);
  checkStep(op, step, stored, grad);
  Batch batch(op, bags, stored);
  batch.requireApart(op, "the table", table);
  if (step.state)
    batch.requireApart(op, "state", *step.state);

  Terms terms = termsOfBags(op, grad, batch, stored);
  if (terms.ids.size(0) > 0 && table.elements() > 0) {
    RunPlan plan(stream, terms, table.dtype(),
                 step.state ? RunPlan::Sink::UpdatesWholeRows : RunPlan::Sink::Updates);
    Groups groups = plan.group(op, terms, {.findsLengths = options.scaleGradByFreq});
    Argument seed = kNone;
    if (step.seed && sizeOf(table.dtype()) == 2)
      seed = step.seed->tensor ? Argument(*step.seed->tensor) : Argument(step.seed->number);
    kernel.launch(stream, {plan.windows * plan.tiles}, plan.team, stored.fields(), terms.fields(),
                  terms.directory, RunPlan::runsOf(terms, groups), groups.sums, groups.counters,
                  step.rate.number, orNone(step.rate.tensor), orNone(step.state), step.epsilon,
                  seed, stored.align, terms.align, widthFor(stream, terms.width), plan.window,
                  plan.spans, plan.batch, plan.columns);
  }
  op.finish();
}

} // namespace nereid::ops
