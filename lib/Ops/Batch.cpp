#include "Batch.h"

namespace nereid::ops {

/// Returns the number of bags.
static std::int64_t checkBags(const OperatorCall &op, const Bags &bags) {
  op.requireIds(bags.ids);
  if (bags.ids.rank() != (bags.offsets ? 1 : 2))
    op.refuse(Error::Kind::Value, std::string("ids are 1-D with offsets or 2-D without, not ") +
                                      describe(bags.ids.shape()) +
                                      (bags.offsets ? " with offsets" : " without"));
  if (bags.weights) {
    if (bags.mode != Pooling::Sum)
      op.refuse(Error::Kind::Value, "per_sample_weights are only supported with the mode sum");
    op.requireData("per_sample_weights", *bags.weights);
    op.requireShape("per_sample_weights", *bags.weights, bags.ids.shape());
  }
  std::int64_t count = bags.ids.shape()[0];
  if (bags.offsets) {
    op.requireIds(*bags.offsets, "offsets");
    if (bags.offsets->rank() != 1)
      op.refuse(Error::Kind::Value, "offsets must be 1-D, not " + describe(bags.offsets->shape()));
    count = bags.offsets->shape()[0] - bags.includeLastOffset;
    if (count < 0)
      op.refuse(Error::Kind::Value, "include_last_offset needs at least one offset");
  }
  if (std::max(count, bags.ids.elements()) > kMaxIds)
    op.refuse(Error::Kind::Value,
              "a batch has at most " + std::to_string(kMaxIds) + " ids, and as many bags");
  return count;
}

Batch::Batch(const OperatorCall &op, const Bags &given, const StoredTable &table)
    : given(given), count(given.ids.elements()), bags(checkBags(op, given)), samples(bags),
      longest(given.offsets ? count : given.ids.shape()[1]),
      ids(flattenDense(op.stream, given.ids)) {
  if (given.tables) {
    auto tables = std::ssize(given.tables->shapes());
    if (bags % tables != 0)
      op.refuse(Error::Kind::Value, std::to_string(tables) + " tables can't have equal shares of " +
                                        std::to_string(bags) + " bags");
    samples = bags / tables;
  }
  if (given.choices) {
    if (given.mode != Pooling::Max)
      op.refuse(Error::Kind::Value, "only the mode max has choices");
    op.requireDType("choices", *given.choices, DType::I32);
    op.requireOutput("choices", *given.choices, {samples, table.pooledWidth}, {&table.tensor});
    requireApart(op, "choices", *given.choices);
  }
  if (given.offsets)
    offsets = flattenDense(op.stream, *given.offsets);
  if (given.weights)
    weights = flattenDense(op.stream, *given.weights);
}

Tuple Batch::fields() const {
  return {ids.tensor,
          count,
          offsets ? Argument(offsets->tensor) : kNone,
          offsets ? offsets->size(0) : 0,
          offsets ? 0 : longest,
          bags,
          weights ? Argument(weights->tensor) : kNone};
}

void Batch::requireApart(const OperatorCall &op, const char *role, const Tensor &output) const {
  op.requireApart(role, output, {&given.ids, orNull(given.offsets), orNull(given.weights)});
}

} // namespace nereid::ops
