#include "Streams.h"
#include "Values.h"

#include "nereid/Losses.h"

using namespace nereid;
using namespace nereid::capi;

static ops::LossOptions optionsOf(const nereid_loss_options *options) {
  using enum ops::Reduction;
  nereid_loss_options given = readSized(options, "options");
  return {.classWeights = optionalTensorOf(given.class_weights, "class_weights"),
          .ignoreIndex = numberOf<std::int64_t>(given.ignore_index, "ignore_index")
                             .value_or(ops::LossOptions().ignoreIndex),
          .reduction = choose(given.reduction, {Mean, Sum, None}, "reduction"),
          .labelSmoothing = given.label_smoothing};
}

nereid_status nereid_cross_entropy(const nereid_stream *stream, const nereid_tensor *logits,
                                   const nereid_tensor *targets, const nereid_tensor *loss,
                                   const nereid_tensor *saved, const nereid_loss_options *options) {
  return guard([&] {
    ops::crossEntropy(streamOf(stream), tensorOf(logits, "logits"), tensorOf(targets, "targets"),
                      tensorOf(loss, "loss"), tensorOf(saved, "saved"), optionsOf(options));
  });
}

nereid_status
nereid_cross_entropy_backward(const nereid_stream *stream, const nereid_tensor *logits,
                              const nereid_tensor *targets, const nereid_tensor *saved,
                              const nereid_tensor *loss_grad, const nereid_tensor *logits_grad,
                              const nereid_loss_options *options) {
  return guard([&] {
    ops::crossEntropyBackward(streamOf(stream), tensorOf(logits, "logits"),
                              tensorOf(targets, "targets"), tensorOf(saved, "saved"),
                              tensorOf(loss_grad, "loss_grad"),
                              tensorOf(logits_grad, "logits_grad"), optionsOf(options));
  });
}

nereid_status nereid_linear_cross_entropy(const nereid_stream *stream, const nereid_tensor *hidden,
                                          const nereid_tensor *weight, const nereid_tensor *targets,
                                          const nereid_tensor *loss, const nereid_tensor *saved,
                                          const nereid_loss_options *options) {
  return guard([&] {
    ops::linearCrossEntropy(streamOf(stream), tensorOf(hidden, "hidden"),
                            tensorOf(weight, "weight"), tensorOf(targets, "targets"),
                            tensorOf(loss, "loss"), tensorOf(saved, "saved"), optionsOf(options));
  });
}

nereid_status nereid_linear_cross_entropy_backward(
    const nereid_stream *stream, const nereid_tensor *hidden, const nereid_tensor *weight,
    const nereid_tensor *targets, const nereid_tensor *saved, const nereid_tensor *loss_grad,
    const nereid_tensor *hidden_grad, const nereid_tensor *weight_grad,
    const nereid_loss_options *options) {
  return guard([&] {
    ops::linearCrossEntropyBackward(
        streamOf(stream), tensorOf(hidden, "hidden"), tensorOf(weight, "weight"),
        tensorOf(targets, "targets"), tensorOf(saved, "saved"), tensorOf(loss_grad, "loss_grad"),
        optionalTensorOf(hidden_grad, "hidden_grad"), optionalTensorOf(weight_grad, "weight_grad"),
        optionsOf(options));
  });
}
