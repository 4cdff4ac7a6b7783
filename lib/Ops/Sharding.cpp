#include "nereid/Sharding.h"

#include "OperatorCall.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace nereid::sharding {

using Kind = Placement::Kind;

[[noreturn]] static void refuse(const std::string &cause) {
  throw Error(Error::Kind::Value, "sharded embedding: " + cause);
}

Mesh::Mesh(Sizes shape, Sizes ranks)
    : sizes(shape.begin(), shape.end()), members(ranks.begin(), ranks.end()) {
  constexpr std::int64_t kMaxRanks = 1 << 24;
  std::int64_t count = 1;
  for (std::int64_t size : sizes) {
    if (size < 1 || size > kMaxRanks / count)
      refuse("a mesh has 1 to " + std::to_string(kMaxRanks) + " ranks, so its shape can't be " +
             describe(sizes));
    count *= size;
  }
  if (members.empty()) {
    members.resize(count);
    std::iota(members.begin(), members.end(), 0);
  } else if (std::ssize(members) != count ||
             std::set(members.begin(), members.end()).size() != members.size()) {
    refuse("a mesh of shape " + describe(sizes) + " needs " + std::to_string(count) +
           " distinct ranks, not " + describe(members));
  }
}

std::vector<std::int64_t> Mesh::coordinatesOf(std::int64_t rank) const {
  std::int64_t index = std::ranges::find(members, rank) - members.begin();
  if (index == std::ssize(members))
    refuse("rank " + std::to_string(rank) + " isn't in the mesh");
  std::vector<std::int64_t> coordinates(sizes.size());
  for (std::size_t axis = sizes.size(); axis-- > 0; index /= sizes[axis])
    coordinates[axis] = index % sizes[axis];
  return coordinates;
}

/// The placements of a tensor, checked, with dimensions that count from the start.
static std::vector<Placement> placementsOf(const std::string &role, const TensorSpec &tensor) {
  if (std::ranges::any_of(tensor.shape, [](std::int64_t size) { return size < 0; }))
    refuse(role + " can't have the shape " + describe(tensor.shape));
  if (!tensor.layout)
    return {};
  auto [mesh, placements] = *tensor.layout;
  if (placements.size() != mesh.shape().size())
    refuse("the layout of " + role + " has " + std::to_string(placements.size()) +
           " placements, but its mesh has " + std::to_string(mesh.shape().size()) + " axes");
  auto rank = static_cast<int>(tensor.shape.size());
  for (Placement &placement : placements) {
    if (placement.kind != Kind::Shard)
      continue;
    if (placement.dim < -rank || placement.dim >= rank)
      refuse(role + " of shape " + describe(tensor.shape) + " can't be sharded on dimension " +
             std::to_string(placement.dim));
    placement.dim += placement.dim < 0 ? rank : 0;
  }
  return placements;
}

Slice sliceOf(const TensorSpec &tensor, std::int64_t rank) {
  std::vector<Placement> placements = placementsOf("a tensor", tensor);
  Slice slice{std::vector<std::int64_t>(tensor.shape.size()), tensor.shape};
  if (!tensor.layout)
    return slice;
  const Mesh &mesh = tensor.layout->mesh;
  std::vector<std::int64_t> coordinates = mesh.coordinatesOf(rank);
  for (std::size_t axis = 0; axis < placements.size(); ++axis) {
    auto [kind, dim] = placements[axis];
    if (kind != Kind::Shard)
      continue;
    std::int64_t &size = slice.shape[dim], each = ops::divideUp(size, mesh.shape()[axis]);
    std::int64_t before = std::min(coordinates[axis] * each, size);
    slice.start[dim] += before;
    size = std::min(each, size - before);
  }
  return slice;
}

static void requireMatrix(const TensorSpec &table) {
  if (table.shape.size() != 2)
    refuse("the table must be 2-D, not " + describe(table.shape));
}

/// The output's placement on one axis of the mesh.
static Placement inferAxis(std::size_t axis, Placement table, Placement ids, int idsRank,
                           const ops::EmbeddingOptions &options) {
  std::string where = " (mesh axis " + std::to_string(axis) + ")";
  if (table.kind == Kind::Partial || ids.kind == Kind::Partial)
    refuse(std::string(table.kind == Kind::Partial ? "the table is" : "the ids are") +
           " Partial, and must be reduced first" + where);
  if (table.kind == Kind::Shard && ids.kind == Kind::Shard)
    refuse("the ids and the table are sharded on the same mesh axis" + where);
  if (table.kind == Kind::Replicate && ids.kind == Kind::Replicate)
    return Placement::replicate();

  // Norms need whole rows, and replicas that see the same ids. Counts need all of the ids.
  bool byColumns = table == Placement::shard(1);
  std::string sharding = ids.kind == Kind::Shard ? "sharded ids"
                         : byColumns             ? "column sharding"
                                                 : "row sharding";
  if (options.maxNorm)
    refuse("max_norm isn't supported with " + sharding + where);
  if (options.scaleGradByFreq && !byColumns)
    refuse("scale_grad_by_freq isn't supported with " + sharding + where);

  if (ids.kind == Kind::Shard)
    return ids;
  return byColumns ? Placement::shard(idsRank) : Placement::partial();
}

EmbeddingSpecs inferEmbedding(const TensorSpec &table, const TensorSpec &ids,
                              const ops::EmbeddingOptions &options) {
  requireMatrix(table);
  std::vector<Placement> ofTable = placementsOf("the table", table);
  std::vector<Placement> ofIds = placementsOf("the ids", ids);
  std::vector<std::int64_t> shape = ids.shape;
  shape.push_back(table.shape[1]);
  if (!table.layout && !ids.layout)
    return {{shape}, {shape}, table};
  if (!table.layout || !ids.layout)
    refuse(std::string(table.layout ? "the table has a layout and the ids have none"
                                    : "the ids have a layout and the table has none") +
           ": give both one, on the same mesh");
  const Mesh &mesh = table.layout->mesh;
  if (mesh != ids.layout->mesh)
    refuse("the ids and the table are on different meshes");

  Layout output{mesh}, outputGrad{mesh}, tableGrad{mesh};
  for (std::size_t axis = 0; axis < ofTable.size(); ++axis) {
    Placement placement =
        inferAxis(axis, ofTable[axis], ofIds[axis], static_cast<int>(ids.shape.size()), options);
    output.placements.push_back(placement);
    outputGrad.placements.push_back(placement.kind == Kind::Partial ? Placement::replicate()
                                                                    : placement);
    tableGrad.placements.push_back(ofIds[axis].kind == Kind::Shard ? Placement::partial()
                                                                   : ofTable[axis]);
  }
  return {{shape, output}, {shape, outputGrad}, {table.shape, tableGrad}};
}

ops::EmbeddingOptions optionsForRank(const TensorSpec &table, std::int64_t rank,
                                     ops::EmbeddingOptions options) {
  requireMatrix(table);
  options.firstRow = sliceOf(table, rank).start[0];
  options.totalRows = table.shape[0];
  return options;
}

} // namespace nereid::sharding
