#include "Python/Captures.h"

#include "Builtins/Builtin.h"
#include "Interpreter/Types.h"
#include "nereid/Detail.h"
#include "nereid/Support/Constants.h"

namespace nereid::frontend {

using detail::Function;

/// The names in a namespace, or a function and the names that it captures.
class Captures::Captured final : public Scope {
public:
  Captured(const Captures &owner, detail::Namespace names)
      : owner(owner), names(std::move(names)) {}

  Captured(const Captures &owner, const std::shared_ptr<const Function> &function)
      : owner(owner), names(function, &function->captures),
        tree(std::make_unique<SyntaxTree>(function->source, function->file, function->firstLine)),
        definition{Definition::Kind::Jit, &tree->onlyFunction(), this} {
    for (const Expression *decorator : definition.syntax->decorators)
      if (decorator->name == "constexpr_function" || decorator->name == "constexpr")
        definition.kind = Definition::Kind::Constexpr;
  }

  std::optional<Value> lookup(StringRef name) const override {
    if (auto found = names->find(name.str()); found != names->end())
      return owner.toValue(found->second, name);
    if (tree && name == definition.syntax->name)
      return &definition;
    return std::nullopt;
  }

  const Captures &owner;
  detail::Namespace names;
  std::unique_ptr<SyntaxTree> tree;
  Definition definition{};
};

Captures::Captures(const Scope *file) : file(file) {}
Captures::~Captures() = default;

Value Captures::toValue(const Constant &constant, StringRef name) const {
  return toValue(constant, name, 0);
}

Value Captures::toValue(const Constant &constant, StringRef name, size_t depth) const {
  auto capture = [&](const auto &shared) -> const Captured & {
    if (!shared)
      fail("'" + name + "' is null");
    std::scoped_lock lock(mutex);
    auto found = captured.find(shared.get());
    if (found == captured.end())
      found = captured.emplace(shared.get(), std::make_unique<Captured>(*this, shared)).first;
    return *found->second;
  };
  return visitConstant(constant, [&]<typename T>(const T &held) -> Value {
    if constexpr (std::is_same_v<T, Constant::None>) {
      return None();
    } else if constexpr (std::is_same_v<T, DType>) {
      return Type(held);
    } else if constexpr (std::is_same_v<T, Constant::Tuple>) {
      kNesting.check(depth);
      Values items;
      for (const Constant &item : held)
        if (items.push_back(toValue(item, name, depth + 1)); items.back().is<Unknown>())
          return items.back();
      return makeTuple(items);
    } else if constexpr (std::is_same_v<T, detail::BuiltinPath>) {
      std::optional<Value> local = file ? file->lookup(held.path) : std::nullopt;
      Value named = local ? *local : resolvePath(held.path);
      if (held.arguments.empty())
        return named;
      Value arguments = toValue(held.arguments, name, depth);
      if (arguments.is<Unknown>())
        return arguments;
      return Interpreter(nullptr, kHostSteps)
          .callIn(emptyScope(), named, {Values(ArrayRef(*itemsOf(arguments)))});
    } else if constexpr (std::is_same_v<T, detail::Namespace>) {
      if (!isMember(held))
        return static_cast<const Scope *>(&capture(held));
      kNesting.check(depth);
      Value value = toValue(held->at(kMemberValue), name, depth + 1);
      const auto *enumeration = held->at(kMemberEnum).template getIf<std::string>();
      const auto *isValue = held->at(kMemberIsValue).template getIf<bool>();
      if (enumeration && isValue)
        value.member = std::make_shared<const Member>(*enumeration, *isValue, value);
      return value;
    } else if constexpr (std::is_same_v<T, std::shared_ptr<const Function>>) {
      return &capture(held).definition;
    } else if constexpr (std::is_same_v<T, detail::Opaque>) {
      return Unknown::because("a kernel can't use '" + name + "', which is " + held.description);
    } else {
      return held;
    }
  });
}

StringRef Captures::lineText(StringRef file, unsigned line) const {
  std::scoped_lock lock(mutex);
  for (const auto &[key, entry] : captured)
    if (entry->tree && entry->tree->source.file == file && !entry->tree->source.line(line).empty())
      return entry->tree->source.line(line);
  return {};
}

Constant toConstant(const Value &value) {
  if (const Member *member = value.member.get())
    return std::make_shared<const std::map<std::string, Constant>>(
        std::map<std::string, Constant>{{kMemberValue, toConstant(member->value)},
                                        {kMemberEnum, member->enumeration},
                                        {kMemberIsValue, member->isValue}});
  if (value.is<None>())
    return {};
  if (const auto *flag = value.getIf<bool>())
    return *flag;
  if (const auto *integer = value.getIf<Integer>(); integer && Type(DType::I64).holds(*integer))
    return int64_t(*integer);
  if (const auto *integer = value.getIf<Integer>(); integer && Type(DType::U64).holds(*integer))
    return uint64_t(*integer);
  if (const auto *real = value.getIf<double>())
    return *real;
  if (const std::string *text = value.asString())
    return *text;
  if (const auto *type = value.getIf<Type>(); type && !type->isPointer)
    return type->dtype;
  if (isScalarType(value))
    return detail::BuiltinPath{"tl." + sourceNameOf(value)};
  if (std::optional<PointerParts> pointer = pointerPartsOf(value))
    return detail::BuiltinPath{
        "tl.pointer_type", {toConstant(pointer->element), pointer->addressSpace, pointer->isConst}};
  if (const std::vector<Value> *block = itemsOf(value, Record::Kind::BlockType))
    return detail::BuiltinPath{"tl.block_type",
                               {toConstant(block->front()), toConstant(block->back())}};
  if (value.is<const Builtin *>())
    return detail::BuiltinPath{value.str()};
  if (const auto *function = value.getIf<const Definition *>())
    return detail::BuiltinPath{(*function)->isBuiltIn() ? "tl." + value.str()
                                                        : (*function)->label()};
  const std::vector<Value> *items = itemsOf(value);
  if (!items)
    fail(value.describe() + " can't be an argument of a kernel");
  Constant::Tuple tuple;
  for (const Value &item : *items)
    tuple.push_back(toConstant(item));
  return tuple;
}

} // namespace nereid::frontend
