// Cross-entropy of class indices, from logits or straight from the output projection.
//
//     ops::crossEntropy(stream, logits, targets, loss, saved);
//     ops::crossEntropyBackward(stream, logits, targets, saved, one, logitsGrad);
//
// With the classes sharded over ranks, each has `options.firstClass` and `options.totalClasses`:
//
//     ops::crossEntropyPartial(stream, myLogits, targets, partial, options);
//     // An all-gather of `partial`, which is the caller's, gives `partials`.
//     ops::combineCrossEntropy(stream, partials, targets, loss, saved, options);
//     ops::crossEntropyBackward(stream, myLogits, targets, saved, one, myLogitsGrad, options);
//
// Ops.h has the rules for tensors. For n rows:
//
//     targets     [n]               i32 or i64. One outside the classes is reported as a bad id is
//     loss        [], or [n]        data, by the reduction. Its gradient has its shape
//     saved       [n + 1, 4]        what the backward pass needs, and may use many times
//     partial     [n, 4]            a shard's share
//     partials    [shards, n, 4]    in any order
//
// The last three are f32, or f64 for f64 data. What they hold may change from release to release.

#ifndef NEREID_LOSSES_H
#define NEREID_LOSSES_H

#include "nereid/Ops.h"

namespace nereid::ops {

enum class Reduction { None, Sum, Mean };

/// One set of options serves a loss and its gradients. They mean what they do in PyTorch.
struct LossOptions {
  /// A vector with one for each of all classes, on a shard too. The linear loss takes none.
  std::optional<Tensor> classWeights;
  std::int64_t ignoreIndex = -100;
  Reduction reduction = Reduction::Mean;
  double labelSmoothing = 0;

  /// For a shard: it has the classes from `firstClass` on, of `totalClasses` in all.
  std::int64_t firstClass = 0;
  std::optional<std::int64_t> totalClasses;
};

/// `logits` are `[n, classes]`.
NEREID_API void crossEntropy(const Stream &stream, const Tensor &logits, const Tensor &targets,
                             const Tensor &loss, const Tensor &saved,
                             const LossOptions &options = {});

NEREID_API void crossEntropyPartial(const Stream &stream, const Tensor &logits,
                                    const Tensor &targets, const Tensor &partial,
                                    const LossOptions &options);

/// Finishes either loss from its shards' partial results. It needs `options.totalClasses`.
NEREID_API void combineCrossEntropy(const Stream &stream, const Tensor &partials,
                                    const Tensor &targets, const Tensor &loss, const Tensor &saved,
                                    const LossOptions &options);

NEREID_API void crossEntropyBackward(const Stream &stream, const Tensor &logits,
                                     const Tensor &targets, const Tensor &saved,
                                     const Tensor &lossGrad, const Tensor &logitsGrad,
                                     const LossOptions &options = {});

/// The loss of `hidden @ weight.T`, for `[n, width]` and `[classes, width]` of one dtype. The
/// logits never exist whole: from 1024 classes on, either pass takes at most a quarter of their
/// memory.
NEREID_API void linearCrossEntropy(const Stream &stream, const Tensor &hidden, const Tensor &weight,
                                   const Tensor &targets, const Tensor &loss, const Tensor &saved,
                                   const LossOptions &options = {});

NEREID_API void linearCrossEntropyPartial(const Stream &stream, const Tensor &hidden,
                                          const Tensor &weight, const Tensor &targets,
                                          const Tensor &partial, const LossOptions &options);

/// Either gradient may be left out. Those of `hidden` from all shards must be added up.
NEREID_API void linearCrossEntropyBackward(const Stream &stream, const Tensor &hidden,
                                           const Tensor &weight, const Tensor &targets,
                                           const Tensor &saved, const Tensor &lossGrad,
                                           const std::optional<Tensor> &hiddenGrad,
                                           const std::optional<Tensor> &weightGrad,
                                           const LossOptions &options = {});

} // namespace nereid::ops

#endif // NEREID_LOSSES_H
