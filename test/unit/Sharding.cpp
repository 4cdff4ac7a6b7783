// The rules of sharded embedding, and its shards run in turn on one device.

#include "RealArray.h"

using namespace nereid;
using namespace nereid::sharding;
using namespace nereid::test;

namespace {

using Placements = std::vector<Placement>;
constexpr Placement R = Placement::replicate(), P = Placement::partial();
constexpr Placement S0 = Placement::shard(0), S1 = Placement::shard(1), S2 = Placement::shard(2);

TensorSpec spec(Integers shape, const Placements &placements, const Integers &mesh = {}) {
  return {std::move(shape),
          Layout{Mesh(mesh.empty() ? Integers(placements.size(), 2) : mesh), placements}};
}

Placements placementsOf(const TensorSpec &tensor) {
  return tensor.layout ? tensor.layout->placements : Placements();
}

/// The row-major offsets, in the whole tensor, of a rank's elements.
Integers offsetsAt(const TensorSpec &tensor, std::int64_t rank) {
  Slice slice = sliceOf(tensor, rank);
  Integers strides(tensor.shape.size(), 1);
  std::int64_t first = slice.start.back();
  for (std::size_t axis = strides.size() - 1; axis-- > 0;) {
    strides[axis] = strides[axis + 1] * tensor.shape[axis + 1];
    first += slice.start[axis] * strides[axis];
  }
  return offsetsOf(slice.shape, strides, first);
}

template <typename T>
std::vector<T> partOf(const std::vector<T> &whole, const TensorSpec &tensor, std::int64_t rank) {
  std::vector<T> part;
  for (std::int64_t offset : offsetsAt(tensor, rank))
    part.push_back(whole[offset]);
  return part;
}

/// Does what the collectives would: joins shards, sums terms, and averages replicas.
void addPart(Doubles &whole, const Doubles &part, const TensorSpec &tensor, std::int64_t rank,
             const Integers &mesh) {
  double replicas = 1;
  for (std::size_t axis = 0; axis < mesh.size(); ++axis)
    replicas *= placementsOf(tensor)[axis] == R ? double(mesh[axis]) : 1;
  Integers offsets = offsetsAt(tensor, rank);
  for (std::size_t i = 0; i < offsets.size(); ++i)
    whole[offsets[i]] += part[i] / replicas;
}

} // namespace

TEST_CASE("the output's and the gradients' layouts follow from the inputs'", "[sharding]") {
  struct Rule {
    Placements table, ids, output, outputGrad, tableGrad;
  };
  for (const Rule &rule : {Rule{{R}, {R}, {R}, {R}, {R}}, Rule{{S0}, {R}, {P}, {R}, {S0}},
                           Rule{{S1}, {R}, {S2}, {S2}, {S1}}, Rule{{R}, {S1}, {S1}, {S1}, {P}},
                           Rule{{Placement::shard(-1)}, {R}, {S2}, {S2}, {S1}},
                           Rule{{R}, {Placement::shard(-1)}, {S1}, {S1}, {P}},
                           Rule{{S0, S1}, {R, R}, {P, S2}, {R, S2}, {S0, S1}},
                           Rule{{R, S0}, {S0, R}, {S0, P}, {S0, R}, {P, S0}}}) {
    EmbeddingSpecs specs = inferEmbedding(spec({10, 6}, rule.table), spec({4, 5}, rule.ids));
    CHECK(specs.output.shape == Integers{4, 5, 6});
    CHECK(placementsOf(specs.output) == rule.output);
    CHECK(placementsOf(specs.outputGrad) == rule.outputGrad);
    CHECK(placementsOf(specs.tableGrad) == rule.tableGrad);
  }
  EmbeddingSpecs plain = inferEmbedding({{10, 6}}, {{4}}, {.maxNorm = 1});
  CHECK((plain.output.shape == Integers{4, 6} && !plain.output.layout));
}

TEST_CASE("layouts that can't go together are refused with the cause", "[sharding]") {
  auto refuses = [](const TensorSpec &table, const TensorSpec &ids,
                    const ops::EmbeddingOptions &options, std::string_view cause) {
    checkError([&] { inferEmbedding(table, ids, options); }, Error::Kind::Value, {cause});
  };
  auto table = [](const Placements &placements) { return spec({10, 6}, placements); };
  auto ids = [](const Placements &placements) { return spec({4}, placements); };
  ops::EmbeddingOptions norm{.maxNorm = 1}, scale{.scaleGradByFreq = true};
  refuses(table({S0}), {{4}}, {}, "the ids have none");
  refuses({{10, 6}}, ids({R}), {}, "the table has none");
  refuses(table({P}), ids({R}), {}, "the table is Partial");
  refuses(table({R}), ids({P}), {}, "the ids are Partial");
  refuses(table({R}), spec({4}, {R}, {3}), {}, "different meshes");
  refuses(table({R}), {{4}, Layout{Mesh({2}, {1, 0}), {R}}}, {}, "different meshes");
  refuses(spec({10}, {R}), ids({R}), {}, "2-D");
  refuses(table({R, S1}), ids({R, S0}), {}, "same mesh axis (mesh axis 1)");
  refuses(table({S0}), ids({R}), norm, "max_norm isn't supported with row sharding");
  refuses(table({S1}), ids({R}), norm, "max_norm isn't supported with column sharding");
  refuses(table({R}), ids({S0}), norm, "max_norm isn't supported with sharded ids");
  refuses(table({S0}), ids({R}), scale, "scale_grad_by_freq isn't supported with row sharding");
  refuses(table({R}), ids({S0}), scale, "scale_grad_by_freq isn't supported with sharded ids");
  refuses(table({S2}), ids({R}), {}, "dimension 2");
  refuses(spec({10, 6}, {R}, {2, 2}), ids({R, R}), {}, "2 axes");
  CHECK(placementsOf(inferEmbedding(table({S1}), ids({R}), scale).output) == Placements{S1});
  CHECK(placementsOf(inferEmbedding(table({R}), ids({R}), norm).output) == Placements{R});

  checkError([] { Mesh({2, 0}); }, Error::Kind::Value, {"[2, 0]"});
  checkError([] { Mesh({2}, {3, 3}); }, Error::Kind::Value, {"distinct"});
  checkError([&] { sliceOf(table({S0}), 2); }, Error::Kind::Value, {"rank 2"});
}

TEST_CASE("slices may be uneven or empty, and nest", "[sharding]") {
  auto rowsAt = [](const TensorSpec &table, std::int64_t rank) {
    return Integers{optionsForRank(table, rank).firstRow, sliceOf(table, rank).shape[0]};
  };
  CHECK(rowsAt(spec({10, 6}, {S0}, {3}), 1) == Integers{4, 4});
  CHECK(rowsAt(spec({10, 6}, {S0}, {3}), 2) == Integers{8, 2});
  CHECK(rowsAt(spec({5, 6}, {S0}, {4}), 3) == Integers{5, 0});
  CHECK(rowsAt(spec({10, 6}, {S0, S0}), 3) == Integers{8, 2});
  CHECK(rowsAt({{10, 6}, Layout{Mesh({2}, {7, 3}), {S0}}}, 3) == Integers{5, 5});
}

TEST_CASE("shards, run in turn and combined, give the unsharded result", "[sharding]") {
  Stream stream(GENERATE(devices()));
  constexpr std::int64_t kRows = 10, kWidth = 6, kPadding = 1;
  const Integers ids{9, 5, 1, 0, 5, 8, 4, 3, 1, 7};
  const Doubles weights = randomDoubles(kRows * kWidth), grad = randomDoubles(kRows * kWidth, 1);
  Doubles expected, expectedGrad(weights.size());
  for (std::size_t at = 0; at < ids.size(); ++at)
    for (std::int64_t column = 0; column < kWidth; ++column) {
      expected.push_back(weights[ids[at] * kWidth + column]);
      expectedGrad[ids[at] * kWidth + column] +=
          ids[at] == kPadding ? 0 : grad[at * kWidth + column];
    }

  using Case = std::tuple<Integers, Placements, Placements>;
  for (const auto &[mesh, ofTable, ofIds] :
       {Case{{3, 1}, {S0, R}, {R, R}}, Case{{6, 1}, {S0, R}, {R, R}}, Case{{2, 2}, {S1, R}, {R, R}},
        Case{{2, 2}, {S0, S1}, {R, R}}, Case{{2, 3}, {R, S0}, {S0, R}}}) {
    TensorSpec table = spec({kRows, kWidth}, ofTable, mesh), input = spec({10}, ofIds, mesh);
    EmbeddingSpecs specs = inferEmbedding(table, input);
    Doubles output(expected.size()), tableGrad(weights.size());
    for (std::int64_t rank = 0; rank < mesh[0] * mesh[1]; ++rank) {
      auto options = optionsForRank(table, rank, {.paddingIdx = kPadding - kRows});
      Integers tableShape = sliceOf(table, rank).shape, shape = sliceOf(specs.output, rank).shape;
      Array myIds(stream, partOf(ids, input, rank));
      RealArray mine(stream, partOf(weights, table, rank)),
          out(stream, Doubles(shape[0] * shape[1]));
      ops::embedding(stream, mine.tensor(tableShape), myIds.tensor(), out.tensor(shape), options);
      addPart(output, out.read(), specs.output, rank, mesh);

      RealArray incoming(stream, partOf(grad, specs.outputGrad, rank));
      ops::embeddingBackward(stream, incoming.tensor(shape), myIds.tensor(),
                             mine.tensor(tableShape), options);
      addPart(tableGrad, mine.read(), specs.tableGrad, rank, mesh);
    }
    CHECK(output == expected);
    CHECK(tableGrad == expectedGrad);
  }
}
