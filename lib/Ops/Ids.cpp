#include "Ids.h"

#include "Scratch.h"
#include "nereid/Device/Backend.h"

#include <algorithm>
#include <utility>

namespace nereid::ops {

TableRows::TableRows(const OperatorCall &op, std::int64_t count, const EmbeddingOptions &options)
    : first(options.firstRow), count(count), total(options.totalRows.value_or(count)) {
  if (first < 0 || count < 0 || total < count || first > total - count)
    op.refuse(Error::Kind::Value, "a shard of " + std::to_string(count) + " rows from row " +
                                      std::to_string(first) + " doesn't fit a table of " +
                                      std::to_string(total));
  if (count < total && (options.maxNorm || options.scaleGradByFreq))
    op.refuse(Error::Kind::Value, std::string(options.maxNorm ? "max_norm" : "scale_grad_by_freq") +
                                      " isn't supported with row sharding");
  if (!options.paddingIdx)
    return;
  std::int64_t id = *options.paddingIdx;
  if (id < -total || id >= total)
    op.refuse(Error::Kind::Value, "padding_idx " + std::to_string(id) + " is outside a table of " +
                                      std::to_string(total) + " rows");
  paddingId = id < 0 ? id + total : id;
  if (std::int64_t row = paddingId - first; row >= 0 && row < count)
    padding = row;
}

Sizes shapeOfRows(const OperatorCall &op, const Tensor &ids, std::int64_t width,
                  std::array<std::int64_t, Tensor::kMaxRank> &storage) {
  if (ids.rank() == Tensor::kMaxRank)
    op.refuse(Error::Kind::Value,
              "ids have at most " + std::to_string(Tensor::kMaxRank - 1) + " dimensions");
  *std::ranges::copy(ids.shape(), storage.begin()).out = width;
  return {storage.data(), ids.shape().size() + 1};
}

void requireGradient(const OperatorCall &op, const Tensor &grad, const Tensor &ids,
                     std::int64_t width) {
  op.requireIds(ids);
  op.requireData("grad", grad);
  std::array<std::int64_t, Tensor::kMaxRank> storage;
  op.requireShape("grad", grad, shapeOfRows(op, ids, width, storage));
}

namespace {
/// What common.py reports.
struct BadInput {
  enum Kind : std::int64_t { Nothing, Id, Target, Offsets } kind;
  std::int64_t value, limit, bag;
};
static_assert(sizeof(BadInput) <= device::FaultBoard::kRecordBytes);
} // namespace

static Error describeBadId(const void *record) {
  const auto &bad = *static_cast<const BadInput *>(record);
  std::string value = std::to_string(bad.value), limit = std::to_string(bad.limit);
  if (bad.kind == BadInput::Offsets)
    return {Error::Kind::Index, "embedding_bag: bag " + std::to_string(bad.bag) +
                                    " has bad offsets: they must start at 0, never fall, and not "
                                    "pass the ids"};
  if (bad.kind == BadInput::Target)
    return {Error::Kind::Index,
            "cross_entropy: target " + value + " is outside the " + limit + " classes"};
  return {Error::Kind::Index,
          "embedding: id " + value + " is outside a table of " + limit + " rows"};
}

/// The CPU's work is over when a call returns, so each thread's calls get their own errors.
static thread_local BadInput onHost;

std::optional<Error> takeBadIdOnHost() {
  BadInput bad = std::exchange(onHost, {});
  return bad.kind ? std::optional(describeBadId(&bad)) : std::nullopt;
}

Pointer badIdRecord(const Stream &stream) {
  // Kernels tell a counter by its type.
  if (void *counter = detail::errandOf(stream).badIds)
    return arrayAt(counter, DType::U64, sizeOf(DType::U64));
  void *record = nullptr;
  if (!detail::errandOf(stream).dryRun)
    record = device::CurrentDevice(stream).backend().operatorRecord(stream.handle(), describeBadId);
  return arrayAt(record ? record : &onHost, DType::I64, sizeof(BadInput));
}

} // namespace nereid::ops
