#include "Streams.h"
#include "Values.h"

#include "nereid/Sampling.h"

using namespace nereid;
using namespace nereid::capi;

static ops::SampleOptions optionsOf(const nereid_sample_options *options) {
  nereid_sample_options given = readSized(options, "options");
  ops::SampleOptions preset;
  return {.temperature =
              settingOf<double>(given.temperature, "temperature").value_or(preset.temperature),
          .topK = settingOf<std::int64_t>(given.top_k, "top_k").value_or(preset.topK),
          .topP = settingOf<double>(given.top_p, "top_p").value_or(preset.topP),
          .minP = settingOf<double>(given.min_p, "min_p").value_or(preset.minP),
          .advance = !given.no_advance};
}

nereid_status nereid_sample(const nereid_stream *stream, const nereid_tensor *logits,
                            const nereid_tensor *random, const nereid_tensor *tokens,
                            const nereid_sample_options *options) {
  return guard([&] {
    ops::sample(streamOf(stream), tensorOf(logits, "logits"), tensorOf(random, "random"),
                tensorOf(tokens, "tokens"), optionsOf(options));
  });
}
