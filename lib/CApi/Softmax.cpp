#include "Streams.h"
#include "Values.h"

using namespace nereid;
using namespace nereid::capi;

static ops::SoftmaxOptions optionsOf(const nereid_softmax_options *options) {
  nereid_softmax_options given = readSized(options, "options");
  ops::SoftmaxOptions preset;
  return {.dim = numberOf<int>(given.dim, "dim").value_or(preset.dim),
          .log = given.log != 0,
          .scale = numberOf<double>(given.scale, "scale").value_or(preset.scale)};
}

nereid_status nereid_softmax(const nereid_stream *stream, const nereid_tensor *input,
                             const nereid_tensor *output, const nereid_softmax_options *options) {
  return guard([&] {
    ops::softmax(streamOf(stream), tensorOf(input, "input"), tensorOf(output, "output"),
                 optionsOf(options));
  });
}

nereid_status nereid_softmax_backward(const nereid_stream *stream, const nereid_tensor *output,
                                      const nereid_tensor *output_grad,
                                      const nereid_tensor *input_grad,
                                      const nereid_softmax_options *options) {
  return guard([&] {
    ops::softmaxBackward(streamOf(stream), tensorOf(output, "output"),
                         tensorOf(output_grad, "output_grad"), tensorOf(input_grad, "input_grad"),
                         optionsOf(options));
  });
}
