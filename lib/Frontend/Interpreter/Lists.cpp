// Changing a list or a dict. Values are immutable, so a change gives the variable a new one. That
// is right only as long as nobody reads another holder of the old one.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Class.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"
#include "nereid/Dialect/BlockOps.h"

namespace nereid::frontend {

/// For host code, whose callers and globals may all be holders.
Value &Interpreter::findChangeable(const Expression &name) {
  auto found = frame->locals.find(name.name);
  if (name.kind != Expression::Kind::Name || found == frame->locals.end())
    failWithoutHost("only a list or a dict in a local variable can be changed");
  lookup(name.name); // It may be unknown.
  const auto *record = found->second.getIf<std::shared_ptr<const Record>>();
  if (!record || record->use_count() > 1 || (*record)->kind == Record::Kind::Import ||
      (*record)->type)
    failWithoutHost("'" + name.name + "' can't be changed, as it isn't a list or a dict that " +
                    "only this variable holds; change a copy");
  return found->second;
}

/// The place of a constexpr index in a list, which may count from the end.
static size_t placeIn(const Value &list, const Value &index) {
  foldSubscript(list, index); // It checks both.
  std::optional<Integer> place = index.asInteger();
  if (!place)
    failWithoutHost("a slice can't be assigned to");
  return size_t(*place < 0 ? *place + list.asRecord()->items.size() : *place);
}

void Interpreter::assignItem(const Expression &target, const Value &value) {
  Value index = evaluate(target[1]);
  Value &container = findChangeable(target[0]);
  Values items(ArrayRef(container.asRecord()->items));
  budget.check(steps += items.size() / 8);
  if (itemsOf(container, Record::Kind::Dict)) {
    items.push_back(makeTuple({index, value}));
    container = charge(makeDict(items));
    return;
  }
  items[placeIn(container, index)] = value;
  container = makeTuple(items);
}

/// Like `placeIn`, with an assertion for the check.
Tensor Interpreter::checkedPlace(const Value &list, Tensor index) {
  using enum Operator;
  BlockBuilder &b = builder();
  if (!index.type.isInteger() || !index.shape().empty())
    fail("the index of a list must be an integer scalar, not " + Value(index).describe());
  size_t size = itemsOf(list)->size();
  if (size == 0)
    fail("the list is empty, so no index is in range");
  Tensor place = b.convert(index, index.type.bits() < 32 ? DType::I32 : index.type);
  if (place.type.isSigned())
    place = b.select(b.binary(Lt, place, 0), b.binary(Add, place, size), place);
  b.create<ir::AssertOp>(b.binary(Lt, b.convert(place, DType::U64), size).handle,
                         "the index is out of range for a list of length " + std::to_string(size));
  return place;
}

/// `where` on values of any form.
static Value chooseElement(BlockBuilder &b, Tensor condition, Value ifTrue, Value ifFalse) {
  if (!haveSameType(ifTrue, ifFalse)) {
    ifTrue = b.materialize(ifTrue);
    ifFalse = b.materialize(ifFalse);
  }
  if (!haveSameType(ifTrue, ifFalse))
    fail("a run-time index needs elements of one type and shape, not " + ifTrue.describe() +
         " and " + ifFalse.describe());
  SmallVector<Tensor> others = tensorsOf(ifFalse);
  const Tensor *other = others.begin();
  return mapLeaves(ifTrue, [&](const Value &leaf) -> Value {
    return leaf.is<Tensor>() ? b.select(condition, leaf, *other++) : leaf;
  });
}

static Value elementAt(BlockBuilder &b, ArrayRef<Value> items, Tensor place) {
  Value picked = items.front();
  for (size_t i = 1; i < items.size(); ++i)
    picked = chooseElement(b, b.binary(Operator::Eq, place, i), items[i], picked);
  return picked;
}

Value Interpreter::pickElement(const Value &list, Tensor index) {
  Tensor place = checkedPlace(charge(list), index);
  return elementAt(builder(), *itemsOf(list), place);
}

static void requireList(const Value &value) {
  if (value.is<Tensor>())
    fail("the elements of " + value.describe() + " can't be assigned to; use tl.where");
  if (!itemsOf(value) || classOf(value))
    fail("a kernel can change only a list, not " + value.describe());
}

Value Interpreter::replaceElement(const Value &list, const Value &index, Change change) {
  requireList(list);
  BlockBuilder &b = builder();
  Values items(ArrayRef(*itemsOf(list)));
  if (const auto *tensor = index.getIf<Tensor>()) {
    Tensor place = checkedPlace(list, *tensor);
    Value changed = change(elementAt(b, items, place));
    for (auto [i, item] : llvm::enumerate(items))
      item = chooseElement(b, b.binary(Operator::Eq, place, i), changed, item);
  } else {
    Value &item = items[placeIn(list, index)];
    item = change(item);
  }
  return charge(withItems(list, items));
}

static size_t countHolds(const Value &holder, uint64_t identity) {
  const Record *record = holder.asRecord();
  if (!record)
    return 0;
  size_t count = record->identity == identity ? 1 : 0;
  for (const Value &item : record->items)
    count += countHolds(item, identity);
  return count;
}

/// Python would show a change of `list` through the variable `name` in its other holders too.
void Interpreter::forgetHolders(const Value &list, StringRef name) {
  for (Frame *active = frame; active; active = active->caller) {
    for (auto &[other, value] : active->locals) {
      size_t holds = countHolds(charge(value), list.asRecord()->identity);
      bool isOwn = active == frame && other == name;
      if (holds <= size_t(isOwn))
        continue;
      std::string problem =
          ("'" + other + "' holds a list that is changed through '" + name +
           "', which only that variable sees; change a copy, or assign the result")
              .str();
      if (isOwn)
        fail("'" + name + "' holds one list in several places; change a copy");
      // The next turn would read it, in code that has been emitted already.
      if (!active->openLoops.empty() &&
          !llvm::is_contained(active->openLoops.back().statement->assigned, other))
        fail(problem);
      value = Unknown::because(problem);
    }
  }
}

/// Replaces a list, such as `xs` or `rows[i]`, with what `change` makes of it.
void Interpreter::changeList(const Expression &list, Change change) {
  SmallVector<const Expression *> path;
  const Expression *root = &list;
  for (; root->kind == Expression::Kind::Subscript; root = root->operands[0])
    path.push_back(root->operands[1]);
  if (root->kind != Expression::Kind::Name || !frame->locals.contains(root->name))
    fail("only a list in a local variable can be changed");
  auto descend = [&](auto &self, const Value &value, size_t levels) -> Value {
    if (levels > 0) {
      Nested nested(depth, kTotalNesting);
      return replaceElement(value, evaluate(*path[levels - 1]),
                            [&](const Value &inner) { return self(self, inner, levels - 1); });
    }
    Value changed = change(value);
    forgetHolders(value, root->name);
    return changed;
  };
  Value changed = descend(descend, lookup(root->name), path.size());
  frame->locals[root->name] = changed;
}

void Interpreter::assignElement(const Expression &target, Change change) {
  changeList(target[0], [&](const Value &list) {
    return replaceElement(list, evaluate(target[1]), [&](const Value &old) {
      // A list of constexprs stays one.
      bool isConstexpr = !old.is<None>() && tensorsOf(old).empty();
      return isConstexpr ? change(old) : builder().materialize(change(old));
    });
  });
}

bool Interpreter::executeMutation(const Statement &statement) {
  if (statement.assigned.empty())
    return false;
  const Expression &call = *statement.value;
  StringRef method = call[0].name;
  bool grows = method == "append" || method == "extend";
  if (!frame->isHost() && !grows)
    return false;
  // A class may have a method of that name.
  if (const Expression &object = call[0][0];
      object.kind == Expression::Kind::Name && hasClassAttribute(lookup(object.name), method))
    return false;
  Values arguments = evaluateAll(call.rest());
  if (!grows || arguments.size() != 1)
    failWithoutHost("this use of '" + method + "' isn't supported");
  Value more = makeTuple(method == "append" ? arguments : iterate(arguments[0]));
  if (frame->isHost()) {
    Value &list = findChangeable(call[0][0]);
    list = foldBinary(Operator::Add, list, more);
    budget.check(steps += itemsOf(list)->size() / 8);
    return true;
  }
  changeList(call[0][0], [&](const Value &list) {
    requireList(list);
    // As in `assignElement`.
    bool isConstexpr = !itemsOf(list)->empty() && tensorsOf(list).empty();
    Value longer = binary(Operator::Add, list, isConstexpr ? more : builder().materialize(more));
    return withItems(list, *itemsOf(longer));
  });
  return true;
}

} // namespace nereid::frontend
