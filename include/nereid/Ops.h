// Finished operators, on any device: softmax and embedding here, and more in Bags.h, Losses.h and
// Sampling.h.
//
//     nereid::Stream stream(nereid::Device::cuda(), myCudaStream);
//     nereid::ops::embedding(stream, table, ids, vectors);
//     nereid::ops::softmax(stream, vectors, weights);
//
// Tensors are views of the caller's memory, on the stream's device. An input may have any strides.
// An output is provided by the caller. Data is f16, bf16, f32 or f64; arithmetic is f32, or f64 for
// f64 data. Scratch memory comes from the stream's allocator. Unless an operator says otherwise,
// its outputs are row-major and overlap no input, it only enqueues work, and a CUDA graph can
// capture it.

#ifndef NEREID_OPS_H
#define NEREID_OPS_H

#include "nereid/Stream.h"
#include "nereid/Tensor.h"

#include <optional>

namespace nereid::ops {

/// A number, or a tensor on the device, which is read when the work runs.
template <typename Number>
struct Setting {
  Setting(Number number) : number(number) {}
  Setting(const Tensor &tensor) : tensor(tensor) {}

  Number number = 0;
  std::optional<Tensor> tensor;
};

/// Compiles what operators need for rows of `least` to `most` elements, and for any number of rows:
/// into the caches, and into the pack if the stream is a `PackWriter`'s. `call` uses them for one
/// width, in the stream that it is given. Nothing runs there, and its `Buffer`s are only addresses.
NEREID_API void prepare(const Stream &stream, std::int64_t least, std::int64_t most,
                        const std::function<void(const Stream &, std::int64_t width)> &call);

struct SoftmaxOptions {
  int dim = -1;     ///< A negative one counts from the end.
  bool log = false; ///< Log-softmax instead.
  double scale = 1; ///< Multiplies the input first.
};

/// `output` has the shape of `input`, and may have another dtype. It may also be `input` itself.
NEREID_API void softmax(const Stream &stream, const Tensor &input, const Tensor &output,
                        const SoftmaxOptions &options = {});

/// The gradient of `softmax`'s input, from its `output` under the same options and the gradient of
/// that. All three have one shape, and their dtypes may differ. The result may replace either.
NEREID_API void softmaxBackward(const Stream &stream, const Tensor &output,
                                const Tensor &outputGrad, const Tensor &inputGrad,
                                const SoftmaxOptions &options = {});

/// One set of options serves a lookup and its gradients. Each ignores those that aren't its own.
struct EmbeddingOptions {
  /// The id whose row gets no gradient. A negative one counts from the end of the whole table.
  std::optional<std::int64_t> paddingIdx;
  /// Before the lookup, each row that it names is scaled down, in place, to at most this norm.
  std::optional<double> maxNorm;
  double normType = 2; ///< Positive, or infinity.
  /// Divides each row of the dense gradient by the number of times that its id occurs.
  bool scaleGradByFreq = false;

  /// For a row shard: the table holds the rows from `firstRow` on, of `totalRows` in all. An id
  /// that belongs to another shard yields zeros and no gradient.
  std::int64_t firstRow = 0;
  std::optional<std::int64_t> totalRows;

  /// 8 or 4 for a table of u8 whose rows end in a scale and a bias, as PyTorch's
  /// `embedding_bag_byte_prepack` and `embedding_bag_4bit_prepack` make them. It has no gradient.
  int bits = 0;
};

/// `output[i] = table[ids[i]]`, for i32 or i64 `ids` of any shape. `output` is `[*ids, width]`,
/// with any strides that keep its elements apart. It has the table's dtype or a wider one, or any
/// float for a table of `bits`. On a GPU, the table may also be in pinned host memory.
///
/// An id outside the whole table yields zeros and no gradient, and is an `Error` of kind `Index`.
/// The CPU throws it from the same call, once the output is complete; a GPU throws it from a later
/// call or from `Stream::synchronize`. The device stays usable.
NEREID_API void embedding(const Stream &stream, const Tensor &table, const Tensor &ids,
                          const Tensor &output, const EmbeddingOptions &options = {});

/// Applies `options.maxNorm`, as `embedding` does first, and looks nothing up. It skips bad ids.
NEREID_API void embeddingRenorm(const Stream &stream, const Tensor &table, const Tensor &ids,
                                const EmbeddingOptions &options);

/// Writes every row of `tableGrad`: the sum of the rows of `grad`, which is `[*ids, width]`, at
/// the positions of its id. The result is the same bit for bit on every run.
NEREID_API void embeddingBackward(const Stream &stream, const Tensor &grad, const Tensor &ids,
                                  const Tensor &tableGrad, const EmbeddingOptions &options = {});

/// The same gradient, for a table of `tableRows` rows, as a list of entries in the order of `ids`:
/// row `rows[k]` of the table gets `values[k]`. `rows` is i64 `[n]` and `values` is `[n, width]`,
/// where n is the number of ids. Returns the number of entries, which leave out padding, bad ids
/// and those of other shards. Counting them waits for the stream.
NEREID_API std::int64_t embeddingBackwardSparse(const Stream &stream, const Tensor &grad,
                                                const Tensor &ids, std::int64_t tableRows,
                                                const Tensor &rows, const Tensor &values,
                                                const EmbeddingOptions &options = {});

} // namespace nereid::ops

#endif // NEREID_OPS_H
