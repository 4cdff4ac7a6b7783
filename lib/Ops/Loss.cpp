#include "Loss.h"

#include "Ids.h"
#include "Scratch.h"

#include <algorithm>

namespace nereid::ops {

Loss::Loss(const OperatorCall &op, const Tensor &targets, std::int64_t rows, std::int64_t classes,
           DType real, const LossOptions &options)
    : op(op), options(options), rows(rows), classes(classes),
      totalClasses(options.totalClasses.value_or(classes)), real(real),
      forTarget(1 - options.labelSmoothing),
      forEach(options.labelSmoothing /
              static_cast<double>(std::max<std::int64_t>(totalClasses, 1))),
      givenTargets(targets) {
  op.requireIds(targets, "targets");
  op.requireShape("targets", targets, {rows});
  std::int64_t first = options.firstClass;
  if (first < 0 || totalClasses < classes || first > totalClasses - classes)
    op.refuse(Error::Kind::Value, "a shard of " + std::to_string(classes) + " classes from class " +
                                      std::to_string(first) + " doesn't fit " +
                                      std::to_string(totalClasses) + " classes");
  if (!(options.labelSmoothing >= 0 && options.labelSmoothing <= 1))
    op.refuse(Error::Kind::Value,
              "label_smoothing must be from 0 to 1, not " + Constant(options.labelSmoothing).str());
  if (options.classWeights) {
    op.requireData("the classes' weights", *options.classWeights);
    op.requireShape("the classes' weights", *options.classWeights, {totalClasses});
    weights = flattenDense(op.stream, *options.classWeights);
  }
  this->targets = flattenDense(op.stream, targets);
}

Tuple Loss::labels(std::int64_t first) const {
  return {targets->tensor, weights ? Argument(weights->tensor) : kNone, options.ignoreIndex,
          options.firstClass + first, totalClasses};
}

void Loss::requireApart(const char *role, const Tensor &output) const {
  op.requireApart(role, output, {&givenTargets, orNull(options.classWeights)});
}

void Loss::expectPartial(const Tensor &partial, Inputs inputs) {
  op.requireDType("partial", partial, real);
  op.requireOutput("partial", partial, {rows, kSummaryWords}, inputs);
  requireApart("partial", partial);
  merged = &partial;
}

void Loss::expectLoss(const Tensor &loss, const Tensor &saved, Inputs inputs) {
  if (classes != totalClasses)
    op.refuse(Error::Kind::Value, "a shard of the classes gives only a partial result");
  op.requireData("loss", loss);
  op.requireOutput("loss", loss, shapeOfLoss(), inputs);
  requireApart("loss", loss);
  op.requireDType("saved", saved, real);
  op.requireOutput("saved", saved, {rows + 1, kSummaryWords}, inputs);
  op.requireApart("saved", saved, {&loss});
  requireApart("saved", saved);
  merged = &saved;
  this->loss = &loss;
}

Tuple Loss::expectGradient(const Tensor &saved, const Tensor &lossGrad) const {
  op.requireDType("saved", saved, real);
  op.requireOutput("saved", saved, {rows + 1, kSummaryWords}, {});
  op.requireData("the loss's gradient", lossGrad);
  op.requireShape("the loss's gradient", lossGrad, shapeOfLoss());
  Pointer divisor = advance(pointerTo(saved), rows * kSummaryWords);
  return {lossGrad, lossGrad.rank() ? lossGrad.strides()[0] : 0,
          options.reduction == Reduction::Mean ? Argument(divisor) : kNone};
}

void Loss::merge(const Argument &summaries, std::int64_t parts) const {
  static const TeamKernel mergeSummaries("cross_entropy.py", "merge_summaries");
  static const TeamKernel reduceLosses("cross_entropy.py", "reduce_losses");
  constexpr std::int64_t kBlock = 256;
  constexpr LaunchOptions kMergers{.threads = 128};
  std::int64_t atOnce = !op.mayAdapt ? 8
                        : parts > 32 ? 32
                        : parts > 1  ? 8
                                     : 1,
               each = kBlock / atOnce;
  std::int64_t programs = std::max<std::int64_t>(divideUp(rows, each), 1);

  bool reduces = loss && options.reduction != Reduction::None;
  Pointer sums;
  Buffer memory = allocateParts(op.stream, {{&sums, real, reduces ? 2 * programs : 0}});
  mergeSummaries.launch(op.stream, {programs}, kMergers, *merged, summaries, parts, rows, labels(),
                        badIdRecord(op.stream), loss && !reduces ? Argument(*loss) : kNone,
                        reduces ? Argument(sums) : kNone, atOnce, each);
  if (reduces)
    reduceLosses.launch(op.stream, {1}, kMergers, *loss,
                        advance(pointerTo(*merged), rows * kSummaryWords), sums, programs,
                        options.reduction == Reduction::Mean, 4 * kBlock);
}

void combineCrossEntropy(const Stream &stream, const Tensor &partials, const Tensor &targets,
                         const Tensor &loss, const Tensor &saved, const LossOptions &options) {
  if (tookForm(combineCrossEntropy, stream, partials, targets, loss, saved, options))
    return;
  OperatorCall op("cross_entropy", stream);
  if (!options.totalClasses)
    op.refuse(Error::Kind::Value, "combining shards needs the total number of classes");
  op.requireDType("partials", partials, realOf(partials.dtype()));
  if (partials.rank() != 3 || partials.shape()[2] != kSummaryWords)
    op.refuse(Error::Kind::Value,
              "partials must be [shards, rows, 4], not " + describe(partials.shape()));
  LossOptions ofAll = options;
  ofAll.firstClass = 0;
  Loss whole(op, targets, partials.shape()[1], std::max<std::int64_t>(*options.totalClasses, 0),
             partials.dtype(), ofAll);
  whole.expectLoss(loss, saved, {&partials});
  whole.merge(flattenDense(stream, partials).tensor, partials.shape()[0]);
  op.finish();
}

} // namespace nereid::ops
