#include "nereid/Dialect/ThreadBuilder.h"

#include "nereid/Dialect/Layout.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace nereid::ir {

static Value constantLike(ThreadBuilder &b, Type type, TypedAttr element) {
  if (auto shaped = dyn_cast<ShapedType>(type))
    element = DenseElementsAttr::get(shaped, element);
  return arith::ConstantOp::create(b, element);
}

static APInt truncated(Type type, int64_t value) {
  return APInt(64, value).trunc(getElementTypeOrSelf(type).getIntOrFloatBitWidth());
}

Value ThreadBuilder::integer(Type type, int64_t value) {
  return constantLike(*this, type,
                      getIntegerAttr(getElementTypeOrSelf(type), truncated(type, value)));
}

Value ThreadBuilder::real(Type type, double value) {
  return constantLike(*this, type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value ThreadBuilder::zero(Type type) { return arith::ConstantOp::create(*this, getZeroAttr(type)); }

Value ThreadBuilder::integers(Type element, ArrayRef<int64_t> values) {
  auto elements = llvm::map_to_vector(values, [&](int64_t v) { return truncated(element, v); });
  auto type = VectorType::get(int64_t(values.size()), element);
  return arith::ConstantOp::create(*this, DenseElementsAttr::get(type, elements));
}

void ThreadBuilder::matchShapes(Value &a, Value &b) {
  if (isa<VectorType>(a.getType()))
    b = spread(b, lengthOf(a));
  else if (isa<VectorType>(b.getType()))
    a = spread(a, lengthOf(b));
}

Value ThreadBuilder::shift(Value a, int amount) {
  return amount >= 0 ? binary<arith::ShLIOp>(a, amount) : binary<arith::ShRUIOp>(a, -amount);
}

Value ThreadBuilder::compare(arith::CmpIPredicate predicate, Value a, int64_t b) {
  return createOrFold<arith::CmpIOp>(predicate, a, integer(a.getType(), b));
}

Value ThreadBuilder::select(Value condition, Value a, Value b) {
  matchShapes(a, b);
  return createOrFold<arith::SelectOp>(condition, a, b);
}

Value ThreadBuilder::moveBits(Value value, ArrayRef<int> to) {
  // Bits that move the same distance move together.
  llvm::SmallMapVector<int, int64_t, 4> byDistance;
  for (auto [from, place] : llvm::enumerate(to))
    if (place >= 0)
      byDistance[place - int(from)] |= int64_t(1) << from;
  Value result;
  for (auto [distance, mask] : byDistance) {
    Value moved = shift(bitAnd(value, mask), distance);
    result = result ? add(result, moved) : moved;
  }
  return result ? result : zero(value.getType());
}

Value ThreadBuilder::resize(Value value, unsigned width) {
  unsigned old = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  if (old == width)
    return value;
  Type type = like(value.getType(), getIntegerType(width));
  return old < width ? createOrFold<arith::ExtUIOp>(type, value)
                     : createOrFold<arith::TruncIOp>(type, value);
}

Value ThreadBuilder::reinterpret(Value value, Type element) {
  if (getElementTypeOrSelf(value) == element)
    return value;
  return createOrFold<arith::BitcastOp>(like(value.getType(), element), value);
}

Value ThreadBuilder::asInteger(Value value) {
  return reinterpret(value, getIntegerType(getElementTypeOrSelf(value).getIntOrFloatBitWidth()));
}

Value ThreadBuilder::regroup(Value vector, Type element) {
  int64_t count = lengthOf(vector) * elementBytes(vector.getType()) / elementBytes(element);
  if (count == lengthOf(vector))
    return reinterpret(vector, element);
  return createOrFold<vector::BitCastOp>(VectorType::get(count, element), vector);
}

Value ThreadBuilder::spread(Value value, int64_t count) {
  if (isa<VectorType>(value.getType()))
    return value;
  return createOrFold<vector::BroadcastOp>(VectorType::get(count, value.getType()), value);
}

Value ThreadBuilder::extract(Value vector, int64_t index) {
  return createOrFold<vector::ExtractOp>(vector, index);
}

Value ThreadBuilder::assemble(ValueRange scalars) {
  // It becomes a chain of insertions, each of which costs LLVM the vector's whole length.
  if (size_t half = scalars.size() / 2; half >= 32)
    return concatenate({assemble(scalars.take_front(half)), assemble(scalars.drop_front(half))});
  auto type = VectorType::get(int64_t(scalars.size()), scalars.front().getType());
  return createOrFold<vector::FromElementsOp>(type, scalars);
}

Value ThreadBuilder::pick(Value first, Value second, int64_t count,
                          function_ref<int64_t(int64_t)> from) {
  return createOrFold<vector::ShuffleOp>(first, second,
                                         llvm::map_to_vector(llvm::seq(count), from));
}

Value ThreadBuilder::reorder(Value vector, ArrayRef<int> bits) {
  Type element = getElementTypeOrSelf(vector);
  unsigned width = element.getIntOrFloatBitWidth();
  int kept = 0;
  while (kept < int(bits.size()) && bits[kept] == kept && width >= 8 && width << kept < 32)
    ++kept;
  auto rest = llvm::map_to_vector(bits.drop_front(kept),
                                  [&](int bit) { return bit < 0 ? kNoBit : bit - kept; });
  Value words = kept ? regroup(vector, getIntegerType(width << kept)) : vector;
  words = pick(words, int64_t(1) << rest.size(), [&](int64_t i) { return scatterBits(i, rest); });
  return kept ? regroup(words, element) : words;
}

Value ThreadBuilder::slice(Value vector, int64_t first, int64_t count) {
  return pick(vector, count, [&](int64_t i) { return first + i; });
}

Value ThreadBuilder::concatenate(ValueRange vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  Value front = concatenate(vectors.take_front(vectors.size() / 2));
  Value back = concatenate(vectors.drop_front(vectors.size() / 2));
  return pick(front, back, lengthOf(front) + lengthOf(back), [](int64_t i) { return i; });
}

Value ThreadBuilder::forEachElement(ValueRange values, function_ref<Value(ValueRange)> function) {
  if (!isa<VectorType>(values.front().getType()))
    return function(values);
  SmallVector<Value> results;
  for (int64_t element = 0; element < lengthOf(values.front()); ++element)
    results.push_back(
        function(llvm::map_to_vector<3>(values, [&](Value v) { return extract(v, element); })));
  return assemble(results);
}

} // namespace nereid::ir
