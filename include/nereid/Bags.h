// Pooled embeddings: each bag of ids becomes the sum, the mean or the maximum of its rows.
//
//     ops::Bags bags{.ids = ids, .offsets = offsets, .mode = ops::Pooling::Sum};
//     ops::embeddingBag(stream, table, bags, pooled);
//     ops::embeddingBagStep(stream, table, pooledGrad, bags, {.rate = 0.1});
//
// Ops.h has the rules for tensors, and the options. Every result is the same bit for bit on every
// run. Offsets that don't start at 0, fall or pass the ids are reported as bad ids are. They touch
// no memory outside the tensors, and leave the results for the other bags unspecified.

#ifndef NEREID_BAGS_H
#define NEREID_BAGS_H

#include "nereid/Buffer.h"
#include "nereid/Ops.h"

namespace nereid::ops {

struct TableShape {
  std::int64_t rows = 0, width = 0;
};

/// Several row-major tables that lie back to back in one vector, and are pooled in one launch.
///
/// Each table gets an equal share of the bags, in order, and its ids count from its own first row.
/// Pooled rows lie side by side: the output is `[bags / tables, width()]`.
class NEREID_API Tables {
public:
  /// Copies the shapes to the device, and waits for that. Like a `Buffer`, the object must not
  /// outlive `stream`, and must outlive the work that other streams and graphs do with it.
  Tables(const Stream &stream, std::span<const TableShape> shapes);

  std::span<const TableShape> shapes() const { return all; }
  std::int64_t rows() const { return rowCount; }         ///< Of all tables together.
  std::int64_t width() const { return columnCount; }     ///< The sum of theirs.
  std::int64_t elements() const { return elementCount; } ///< The length of the vector.

private:
  friend struct StoredTable;

  std::vector<TableShape> all;
  std::int64_t rowCount = 0, columnCount = 0, elementCount = 0, widest = 0, commonWidth = 0;
  Buffer directory;
};

enum class Pooling { Sum, Mean, Max };

/// A batch of bags, and how they are pooled. An empty bag gives zeros, and padding is in no bag.
struct Bags {
  /// i32 or i64: a vector with `offsets`, or else a matrix with a bag in each row.
  Tensor ids;
  /// i32 or i64: where each bag starts. It ends where the next one starts, or else with the ids.
  std::optional<Tensor> offsets;
  /// The last offset is the end of the last bag. Ids beyond it are ignored.
  bool includeLastOffset = false;
  Pooling mode = Pooling::Mean;
  /// For `Sum`: data in the shape of `ids`, which multiplies each row.
  std::optional<Tensor> weights;
  /// For `Max`: i32 in the shape of the output. `embeddingBag` writes there which of the ids gave
  /// each maximum, or -1, and the gradients need it. Row shards are combined by it too: their
  /// sums and means add up, but a shard's maximum counts only where it has a choice.
  std::optional<Tensor> choices;
  /// If not null, the table is the vector of these. `paddingIdx` then applies to each of them.
  const Tables *tables = nullptr;
};

/// `output` is `[bags, width]`. Its dtype, and where the table may be, are as for `embedding`.
NEREID_API void embeddingBag(const Stream &stream, const Tensor &table, const Bags &bags,
                             const Tensor &output, const EmbeddingOptions &options = {});

/// Writes all of `tableGrad`, from the output's gradient `grad`.
NEREID_API void embeddingBagBackward(const Stream &stream, const Tensor &grad, const Bags &bags,
                                     const Tensor &tableGrad, const EmbeddingOptions &options = {});

/// The same for a single table, as `embeddingBackwardSparse` gives it. It waits for the stream.
NEREID_API std::int64_t embeddingBagBackwardSparse(const Stream &stream, const Tensor &grad,
                                                   const Bags &bags, std::int64_t tableRows,
                                                   const Tensor &rows, const Tensor &values,
                                                   const EmbeddingOptions &options = {});

/// The gradient of `bags.weights`, in the shape of the ids.
NEREID_API void embeddingBagWeightsBackward(const Stream &stream, const Tensor &table,
                                            const Tensor &grad, const Bags &bags,
                                            const Tensor &weightsGrad,
                                            const EmbeddingOptions &options = {});

/// With g a row's whole gradient, SGD is `row -= rate * g`. Row-wise Adagrad is
/// `state += mean(g * g)`, and then `row -= rate * g / (sqrt(state) + epsilon)`.
struct Step {
  /// A tensor has one number, so that a graph can follow a schedule.
  Setting<double> rate = 0.0;
  /// For Adagrad: a vector of f32 with a value for each row. It may be pinned, like the table.
  std::optional<Tensor> state;
  double epsilon = 1e-10;
  /// A table of 16 bits rounds stochastically if there is one, which should be new at each step.
  /// A tensor has one i64.
  std::optional<Setting<std::int64_t>> seed;
};

/// Updates the table in place, from the output's gradient. It writes each row that an id names
/// once, and no other. Its scratch memory follows the ids, and not the table.
NEREID_API void embeddingBagStep(const Stream &stream, const Tensor &table, const Tensor &grad,
                                 const Bags &bags, const Step &step,
                                 const EmbeddingOptions &options = {});

} // namespace nereid::ops

#endif // NEREID_BAGS_H
