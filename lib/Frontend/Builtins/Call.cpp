#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Types.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {

void Call::reject(size_t i, const Twine &wanted, const Value &culprit) const {
  if (const auto *unknown = culprit.getIf<Unknown>())
    throw SourceError(*unknown->error);
  if (const auto *named = culprit.getIf<const Builtin *>(); named && (*named)->function == refuse)
    fail((*named)->name + " isn't supported");
  fail("'" + builtin.parameters()[i].name + "' of " + builtin.name + " must be " + wanted +
       ", not " + culprit.describe());
}

const Value &Call::operand(size_t i) const {
  if (!arguments[i].isNumber() && !arguments[i].is<Tensor>())
    reject(i, "a number or a tensor");
  return arguments[i];
}

Tensor Call::tensor(size_t i) const { return builder().toTensor(operand(i)); }

Tensor Call::block(size_t i) const {
  const auto *tensor = arguments[i].getIf<Tensor>();
  if (!tensor || tensor->shape().empty())
    reject(i, "a block");
  return *tensor;
}

Type Call::type(size_t i) const { return elementsOfType(anyType(i)); }

const Value &Call::anyType(size_t i) const {
  if (!isType(arguments[i]))
    reject(i, "a type");
  return arguments[i];
}

bool Call::flag(size_t i) const {
  if (arguments[i].is<Tensor>() || arguments[i].is<Unknown>())
    reject(i, "a constexpr");
  return isTrue(arguments[i]);
}

StringRef Call::string(size_t i) const {
  const std::string *text = arguments[i].asString();
  if (!text)
    reject(i, "a string");
  return *text;
}

int64_t Call::integer(size_t i, int64_t lowest, int64_t highest) const {
  std::optional<Integer> value = arguments[i].asInteger();
  if (!value)
    reject(i, "a constexpr integer");
  if (*value < lowest || *value > highest)
    reject(i, "from " + Twine(lowest) + " to " + Twine(highest));
  return int64_t(*value);
}

unsigned Call::axis(size_t i, size_t rank) const {
  int64_t axis = integer(i, -int64_t(rank), int64_t(rank) - 1);
  return axis < 0 ? axis + rank : axis;
}

ArrayRef<Value> Call::items(size_t i) const {
  const std::vector<Value> *items = itemsOf(arguments[i]);
  if (!items)
    return arguments[i];
  bool isRest = builtin.parameters()[i].kind == ParameterSyntax::Kind::Rest;
  return isRest && items->size() == 1 && itemsOf(items->front()) ? *itemsOf(items->front())
                                                                 : *items;
}

Shape Call::integers(size_t i) const {
  Shape values;
  for (const Value &item : items(i)) {
    std::optional<Integer> value = item.asInteger();
    if (!value || !Type(DType::I64).holds(*value))
      reject(i, "made of constexpr integers", item);
    values.push_back(int64_t(*value));
  }
  return values;
}

size_t Call::choiceIndex(size_t i, ArrayRef<StringRef> options) const {
  if (!flag(i))
    return options.size();
  const std::string *text = arguments[i].asString();
  const auto *found = text ? llvm::find(options, *text) : options.end();
  if (found == options.end())
    reject(i, "one of '" + llvm::join(options, "', '") + "'");
  return found - options.begin();
}

} // namespace nereid::frontend
