// Embedding on a mesh of devices: what each rank computes, and which collective it then owes.
//
// A table of 10 rows is split by rows over 3 ranks, which all see the same ids:
//
//     using namespace nereid::sharding;
//     Mesh mesh({3});
//     TensorSpec table{{10, 64}, Layout{mesh, {Placement::shard(0)}}};
//     TensorSpec ids{{32}, Layout{mesh, {Placement::replicate()}}};
//
//     EmbeddingSpecs specs = inferEmbedding(table, ids);   // the output is [32, 64], Partial(sum)
//     ops::embedding(stream, myRows, myIds, myOutput, optionsForRank(table, rank));
//     // Partial(sum) on axis 0: an all-reduce or a reduce-scatter over that axis completes it.
//
// Nereid moves no data between ranks. Collectives are the caller's.

#ifndef NEREID_SHARDING_H
#define NEREID_SHARDING_H

#include "nereid/Ops.h"

#include <string>

namespace nereid::sharding {

/// Ranks, arranged in a grid.
class NEREID_API Mesh {
public:
  /// `ranks` are distinct and in row-major order. Without them they count from 0.
  explicit Mesh(Sizes shape, Sizes ranks = {});

  const std::vector<std::int64_t> &shape() const { return sizes; }
  /// A rank's index on each axis. Throws if it isn't in the mesh.
  std::vector<std::int64_t> coordinatesOf(std::int64_t rank) const;

  bool operator==(const Mesh &) const = default;

private:
  std::vector<std::int64_t> sizes, members;
};

/// What the ranks along one axis of a mesh hold of a tensor.
struct Placement {
  enum class Kind {
    Replicate, ///< Each has all of it.
    Shard,     ///< Each has a slice of dimension `dim`.
    Partial,   ///< Each has a term, and the tensor is their sum.
  };
  Kind kind = Kind::Replicate;
  int dim = 0; ///< A negative one counts from the end.

  static constexpr Placement replicate() { return {}; }
  static constexpr Placement shard(int dim) { return {Kind::Shard, dim}; }
  static constexpr Placement partial() { return {Kind::Partial}; }

  bool operator==(const Placement &) const = default;
};

struct Layout {
  Mesh mesh;
  std::vector<Placement> placements; ///< One for each axis of the mesh.

  bool operator==(const Layout &) const = default;
};

/// A whole tensor. Without a layout it is on one device.
struct TensorSpec {
  std::vector<std::int64_t> shape;
  std::optional<Layout> layout;
};

/// The part of a tensor that one rank holds.
struct Slice {
  std::vector<std::int64_t> start, shape;
};

/// Cuts as PyTorch's DTensor does: n indices over k ranks give each `ceil(n / k)` while they last,
/// so 10 over 3 is 4, 4, 2, and 2 over 3 is 1, 1, 0. A later axis cuts an earlier one's slices.
NEREID_API Slice sliceOf(const TensorSpec &tensor, std::int64_t rank);

struct EmbeddingSpecs {
  TensorSpec output;     ///< What the ranks' lookups make up.
  TensorSpec outputGrad; ///< What each rank's gradient needs: Replicate in place of Partial.
  TensorSpec tableGrad;  ///< What those make up: Partial on each axis that shards the ids.
};

/// Throws an `Error` that names the cause if the layouts and options can't go together.
NEREID_API EmbeddingSpecs inferEmbedding(const TensorSpec &table, const TensorSpec &ids,
                                         const ops::EmbeddingOptions &options = {});

/// `options`, with `firstRow` and `totalRows` for this rank's `sliceOf` the table. An engine that
/// cuts its rows in another way, such as 4, 3, 3, sets those two itself.
NEREID_API ops::EmbeddingOptions optionsForRank(const TensorSpec &table, std::int64_t rank,
                                                ops::EmbeddingOptions options = {});

} // namespace nereid::sharding

#endif // NEREID_SHARDING_H
