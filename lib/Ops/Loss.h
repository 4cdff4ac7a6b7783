// What the two losses share: their labels, and the way from summaries to a loss.
// cross_entropy.py says what a summary is.

#ifndef NEREID_LIB_OPS_LOSS_H
#define NEREID_LIB_OPS_LOSS_H

#include "Flatten.h"
#include "OperatorCall.h"
#include "nereid/Losses.h"

namespace nereid::ops {

inline constexpr std::int64_t kSummaryWords = 4;

class Loss {
public:
  /// Checks the labels of a shard of `rows` x `classes` logits, which are computed in `real`.
  Loss(const OperatorCall &op, const Tensor &targets, std::int64_t rows, std::int64_t classes,
       DType real, const LossOptions &options);

  /// `Labels`, for the shard's classes from `first` on.
  Tuple labels(std::int64_t first = 0) const;

  // Each of these checks its tensors, of which the outputs overlap none of `inputs`.
  using Inputs = std::initializer_list<const Tensor *>;
  void expectPartial(const Tensor &partial, Inputs inputs);
  void expectLoss(const Tensor &loss, const Tensor &saved, Inputs inputs);
  /// Returns an `Incoming`.
  Tuple expectGradient(const Tensor &saved, const Tensor &lossGrad) const;
  /// It overlaps no label.
  void requireApart(const char *role, const Tensor &output) const;

  /// Makes what is expected from `parts` x `rows` summaries.
  void merge(const Argument &summaries, std::int64_t parts) const;

  const OperatorCall &op;
  const LossOptions &options;
  std::int64_t rows, classes, totalClasses;
  DType real;
  double forTarget, forEach; ///< How label smoothing shares out a row's 1.

private:
  Sizes shapeOfLoss() const { return {&rows, options.reduction == Reduction::None ? 1U : 0U}; }

  const Tensor &givenTargets;
  std::optional<Staged> targets, weights;
  const Tensor *merged = nullptr, *loss = nullptr;
};

} // namespace nereid::ops

#endif // NEREID_LIB_OPS_LOSS_H
