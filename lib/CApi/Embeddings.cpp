// Lookups and bags, which share their options.

#include "Streams.h"
#include "Values.h"

#include "nereid/Bags.h"

using namespace nereid;
using namespace nereid::capi;

struct nereid_tables {
  Owners owners;
  ops::Tables tables;
};

static ops::EmbeddingOptions optionsOf(const nereid_embedding_options *options) {
  nereid_embedding_options given = readSized(options, "options");
  return {.paddingIdx = numberOf<std::int64_t>(given.padding_idx, "padding_idx"),
          .maxNorm = numberOf<double>(given.max_norm, "max_norm"),
          .normType = given.norm_type != 0 ? given.norm_type : ops::EmbeddingOptions().normType,
          .scaleGradByFreq = given.scale_grad_by_freq != 0,
          .firstRow = given.first_row,
          .totalRows = numberOf<std::int64_t>(given.total_rows, "total_rows"),
          .bits = given.bits};
}

static ops::Bags bagsOf(const nereid_bags *bags) {
  using enum ops::Pooling;
  nereid_bags given = readSized(nonNull(bags, "bags"), "bags");
  return {.ids = tensorOf(given.ids, "ids"),
          .offsets = optionalTensorOf(given.offsets, "offsets"),
          .includeLastOffset = given.include_last_offset != 0,
          .mode = choose(given.mode, {Mean, Sum, Max}, "mode"),
          .weights = optionalTensorOf(given.weights, "weights"),
          .choices = optionalTensorOf(given.choices, "choices"),
          .tables = given.tables ? &given.tables->tables : nullptr};
}

static ops::Step stepOf(const nereid_step *step) {
  nereid_step given = readSized(nonNull(step, "step"), "step");
  std::optional<ops::Setting<double>> rate = settingOf<double>(given.rate, "rate");
  if (!rate)
    reject("rate", "is missing", Error::Kind::Type);
  return {.rate = *rate,
          .state = optionalTensorOf(given.state, "state"),
          .epsilon = numberOf<double>(given.epsilon, "epsilon").value_or(ops::Step().epsilon),
          .seed = settingOf<std::int64_t>(given.seed, "seed")};
}

nereid_status nereid_embedding(const nereid_stream *stream, const nereid_tensor *table,
                               const nereid_tensor *ids, const nereid_tensor *output,
                               const nereid_embedding_options *options) {
  return guard([&] {
    ops::embedding(streamOf(stream), tensorOf(table, "table"), tensorOf(ids, "ids"),
                   tensorOf(output, "output"), optionsOf(options));
  });
}

nereid_status nereid_embedding_backward(const nereid_stream *stream, const nereid_tensor *grad,
                                        const nereid_tensor *ids, const nereid_tensor *table_grad,
                                        const nereid_embedding_options *options) {
  return guard([&] {
    ops::embeddingBackward(streamOf(stream), tensorOf(grad, "grad"), tensorOf(ids, "ids"),
                           tensorOf(table_grad, "table_grad"), optionsOf(options));
  });
}

nereid_status nereid_tables_create(const nereid_stream *stream, const int64_t *shapes,
                                   uint64_t count, nereid_tables **tables) {
  return create(tables, "tables", [&] {
    const Stream &queue = streamOf(stream);
    std::vector<ops::TableShape> all(arrayOf(shapes, count, "shapes").size());
    for (std::size_t table = 0; table < count; ++table)
      all[table] = {shapes[2 * table], shapes[2 * table + 1]};
    return nereid_tables{stream->owners, ops::Tables(queue, all)};
  });
}

void nereid_tables_destroy(nereid_tables *tables) { delete tables; }

nereid_status nereid_embedding_bag(const nereid_stream *stream, const nereid_tensor *table,
                                   const nereid_bags *bags, const nereid_tensor *output,
                                   const nereid_embedding_options *options) {
  return guard([&] {
    ops::embeddingBag(streamOf(stream), tensorOf(table, "table"), bagsOf(bags),
                      tensorOf(output, "output"), optionsOf(options));
  });
}

nereid_status nereid_embedding_bag_backward(const nereid_stream *stream, const nereid_tensor *grad,
                                            const nereid_bags *bags,
                                            const nereid_tensor *table_grad,
                                            const nereid_embedding_options *options) {
  return guard([&] {
    ops::embeddingBagBackward(streamOf(stream), tensorOf(grad, "grad"), bagsOf(bags),
                              tensorOf(table_grad, "table_grad"), optionsOf(options));
  });
}

nereid_status nereid_embedding_bag_weights_backward(const nereid_stream *stream,
                                                    const nereid_tensor *table,
                                                    const nereid_tensor *grad,
                                                    const nereid_bags *bags,
                                                    const nereid_tensor *weights_grad,
                                                    const nereid_embedding_options *options) {
  return guard([&] {
    ops::embeddingBagWeightsBackward(streamOf(stream), tensorOf(table, "table"),
                                     tensorOf(grad, "grad"), bagsOf(bags),
                                     tensorOf(weights_grad, "weights_grad"), optionsOf(options));
  });
}

nereid_status nereid_embedding_bag_step(const nereid_stream *stream, const nereid_tensor *table,
                                        const nereid_tensor *grad, const nereid_bags *bags,
                                        const nereid_step *step,
                                        const nereid_embedding_options *options) {
  return guard([&] {
    ops::embeddingBagStep(streamOf(stream), tensorOf(table, "table"), tensorOf(grad, "grad"),
                          bagsOf(bags), stepOf(step), optionsOf(options));
  });
}
