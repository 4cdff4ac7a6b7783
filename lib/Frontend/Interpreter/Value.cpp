#include "Interpreter/Value.h"

#include "Interpreter/Class.h"
#include "Interpreter/Definition.h"
#include "Limits.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"

#include <atomic>
#include <map>

namespace nereid::frontend {

std::string Type::str() const { return (isPointer ? "*" : "") + std::string(nameOf(dtype)); }

ArrayRef<int64_t> Tensor::shape() const {
  auto block = llvm::dyn_cast<mlir::RankedTensorType>(handle.getType());
  return block ? block.getShape() : ArrayRef<int64_t>();
}

int64_t Tensor::size() const { return mlir::ShapedType::getNumElements(shape()); }

Unknown Unknown::because(const Twine &message, bool needsHost) {
  return {std::make_shared<SourceError>(message.str(), Position(), needsHost)};
}

Value::Value(std::string text) {
  kConstantSize.check(text.size());
  held = std::make_shared<const std::string>(std::move(text));
}

std::optional<Integer> Value::asInteger() const {
  if (const auto *flag = getIf<bool>())
    return Integer(*flag);
  const auto *integer = getIf<Integer>();
  return integer ? std::optional(*integer) : std::nullopt;
}

std::optional<double> Value::asFloat() const {
  if (std::optional<Integer> integer = asInteger())
    return double(*integer);
  const auto *real = getIf<double>();
  return real ? std::optional(*real) : std::nullopt;
}

const std::string *Value::asString() const {
  const auto *text = getIf<String>();
  return text ? text->get() : nullptr;
}

const Record *Value::asRecord() const {
  const auto *record = getIf<std::shared_ptr<const Record>>();
  return record ? record->get() : nullptr;
}

size_t Value::weight() const {
  constexpr size_t kCharactersPerUnit = 16;
  if (const std::string *text = asString())
    return 1 + text->size() / kCharactersPerUnit;
  const Record *record = asRecord();
  return record ? record->weight : 1;
}

uint64_t newIdentity() {
  static std::atomic<uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

static Value assemble(Record::Kind kind, ArrayRef<Value> items, ClassRef type, uint64_t identity) {
  auto record = std::make_shared<Record>(kind, items.vec());
  record->type = std::move(type);
  record->identity = identity;
  for (const Value &item : items) {
    record->weight += item.weight();
    if (const Record *inner = item.asRecord())
      record->depth = std::max(record->depth, inner->depth + 1);
  }
  kConstantSize.check(record->weight - 1);
  kNesting.check(record->depth);
  return std::shared_ptr<const Record>(std::move(record));
}

Value makeRecord(Record::Kind kind, ArrayRef<Value> items, ClassRef type) {
  return assemble(kind, items, std::move(type), newIdentity());
}

Value withItems(const Value &record, ArrayRef<Value> items) {
  const Record &old = *record.asRecord();
  Value changed = assemble(old.kind, items, old.type, old.identity);
  changed.member = record.member;
  return changed;
}

Value known(Value value) {
  if (const auto *unknown = value.getIf<Unknown>())
    throw SourceError(*unknown->error);
  return value;
}

Value makeShapeTuple(ArrayRef<int64_t> shape) { return makeTuple(Values(shape)); }

Shape sizesOf(const Value &tuple) {
  Shape shape;
  for (const Value &size : *itemsOf(tuple))
    shape.push_back(int64_t(size.asInteger().value_or(0)));
  return shape;
}

/// A text that two keys share if they are one key to Python.
static std::string keyOf(const Value &key) {
  std::string text = key.member && !key.member->isValue ? key.member->enumeration + " " : "";
  if (const std::vector<Value> *items = itemsOf(key))
    text += "(" + llvm::join(llvm::map_range(*items, keyOf), ",") + ")";
  else
    text += (key.is<String>() ? "'" : "") + key.str();
  return std::to_string(text.size()) + ":" + text;
}

Value makeDict(ArrayRef<Value> pairs) {
  Values distinct;
  std::map<std::string, size_t> places;
  for (const Value &pair : pairs) {
    const std::vector<Value> *parts = itemsOf(pair);
    if (!parts || parts->size() != 2)
      fail("a dict is made of pairs, not of " + pair.describe());
    auto [place, isNew] = places.try_emplace(keyOf(parts->front()), distinct.size());
    if (isNew)
      distinct.emplace_back();
    distinct[place->second] = pair;
  }
  return makeRecord(Record::Kind::Dict, distinct);
}

const std::vector<Value> *itemsOf(const Value &value, Record::Kind kind) {
  const Record *record = value.asRecord();
  return record && record->kind == kind ? &record->items : nullptr;
}

ArrayRef<Value> pairsOf(const Value &dict) {
  const std::vector<Value> *pairs = itemsOf(dict, Record::Kind::Dict);
  if (!pairs)
    fail("expected a dict, not " + dict.describe());
  return *pairs;
}

const Value *findInDict(const Value &dict, const Value &key) {
  // A member and its value are equal, and yet both may be keys.
  const Value *found = nullptr;
  for (const Value &pair : pairsOf(dict)) {
    const Value &candidate = itemsOf(pair)->front();
    if (areEqual(candidate, key) && (!found || keyOf(candidate) == keyOf(key)))
      found = &itemsOf(pair)->back();
  }
  return found;
}

static bool matchRecords(const Record &a, const Record &b,
                         bool (*match)(const Value &, const Value &)) {
  return &a == &b || (a.kind == b.kind && std::ranges::equal(a.items, b.items, match));
}

bool areOfDifferentEnums(const Value &a, const Value &b) {
  return a.member && b.member && a.member->enumeration != b.member->enumeration;
}

bool areUnequalMembers(const Value &a, const Value &b) {
  return areOfDifferentEnums(a, b) && !(a.member->isValue && b.member->isValue);
}

bool areEqual(const Value &a, const Value &b) {
  if (areUnequalMembers(a, b))
    return false;
  if (a.isNumber() && b.isNumber())
    return a.is<double>() || b.is<double>() ? a.asFloat() == b.asFloat()
                                            : a.asInteger() == b.asInteger();
  if (a.asString() && b.asString())
    return *a.asString() == *b.asString();
  // A named tuple equals any tuple with its elements.
  if (a.asRecord() && b.asRecord())
    return (itemsOf(a) || isSameClass(classOf(a), classOf(b))) &&
           matchRecords(*a.asRecord(), *b.asRecord(), areEqual);
  if (a.is<ClassRef>() && b.is<ClassRef>())
    return isSameClass(a.getIf<ClassRef>()->get(), b.getIf<ClassRef>()->get());
  if (const Type *first = a.getIf<Type>(), *second = b.getIf<Type>(); first && second)
    return *first == *second && first->isConst == second->isConst &&
           first->addressSpace == second->addressSpace;
  return a.variant() == b.variant();
}

bool haveSameType(const Value &a, const Value &b) {
  if (a.variant().index() != b.variant().index())
    return false;
  if (const auto *first = a.getIf<Tensor>())
    return first->type == b.getIf<Tensor>()->type && first->shape() == b.getIf<Tensor>()->shape();
  if (a.asRecord())
    return isSameClass(classOf(a), classOf(b)) &&
           matchRecords(*a.asRecord(), *b.asRecord(), haveSameType);
  // Comparing the text makes NaN the same as itself.
  return a.is<double>() ? a.str() == b.str() : areEqual(a, b);
}

Value mapLeaves(const Value &value, llvm::function_ref<Value(const Value &)> map) {
  const Record *record = value.asRecord();
  if (!record)
    return map(value);
  Values items;
  for (const Value &item : record->items)
    items.push_back(mapLeaves(item, map));
  return withItems(value, items);
}

SmallVector<mlir::Value> handlesOf(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector(tensors, [](Tensor tensor) { return tensor.handle; });
}

SmallVector<Tensor> tensorsOf(const Value &value) {
  if (const auto *tensor = value.getIf<Tensor>())
    return {*tensor};
  SmallVector<Tensor> tensors;
  if (const Record *record = value.asRecord())
    for (const Value &item : record->items)
      tensors.append(tensorsOf(item));
  return tensors;
}

} // namespace nereid::frontend
