#include "Python/Captures.h"

#include "Builtins/Builtin.h"
#include "Interpreter/Class.h"
#include "Interpreter/Types.h"
#include "nereid/Detail.h"
#include "nereid/Support/Constants.h"

#include "llvm/ADT/ScopeExit.h"

namespace nereid::frontend {

using detail::Function;

/// In the order of `Class::Kind`.
static constexpr std::array kClassKinds = {"named tuple", "aggregate", "dataclass", "enum"};

/// The names in a namespace, a class, or a function and the names that it captures.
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
      return owner.toValue(found->second, {name, this});
    if (tree && name == definition.syntax->name)
      return &definition;
    return std::nullopt;
  }

  const Captures &owner;
  detail::Namespace names;
  std::unique_ptr<SyntaxTree> tree;
  Definition definition{};
  ClassRef type;
  const Captured *outer = nullptr; ///< What it was first found in.
};

Captures::Captures(const Scope *file) : file(file) {}
Captures::~Captures() = default;

Value Captures::toValue(const Constant &constant, StringRef name) const {
  return toValue(constant, Place{name});
}

template <typename Shared>
Captures::Captured &Captures::capture(const Shared &shared, Place place) const {
  if (!shared)
    fail("'" + place.name + "' is null");
  std::scoped_lock lock(mutex);
  auto found = captured.find(shared.get());
  if (found == captured.end()) {
    found = captured.emplace(shared.get(), std::make_unique<Captured>(*this, shared)).first;
    found->second->outer = place.within;
  }
  return *found->second;
}

Value Captures::readMember(const detail::Namespace &names, Place place) const {
  Value value = toValue(names->at(kMemberValue), place);
  const auto *enumeration = names->at(kMemberEnum).getIf<std::string>();
  const auto *isValue = names->at(kMemberIsValue).getIf<bool>();
  const Constant *name = findInNamespace(names, kMemberName);
  if (enumeration && isValue)
    value.member = std::make_shared<const Member>(*enumeration, *isValue, value,
                                                  name ? toValue(*name, place).str() : "");
  return value;
}

/// A part of what a binding says of a class or an instance.
template <typename T>
static const T &partOf(const Constant *part) {
  const T *held = part ? part->getIf<T>() : nullptr;
  if (!held)
    fail("a class isn't described as the front end expects");
  return *held;
}

ClassRef Captures::readClass(const Constant &constant, Place place) const {
  auto type = std::make_shared<Class>();
  for (const Constant &identity : partOf<Constant::Tuple>(findInNamespace(constant, kClassLineage)))
    type->lineage.push_back(partOf<std::string>(&identity));
  for (const Captured *around = place.within; around; around = around->outer)
    if (isSameClass(around->type.get(), type.get()))
      return around->type;

  std::scoped_lock lock(mutex);
  Captured &entry = capture(partOf<detail::Namespace>(&constant), place);
  if (entry.type)
    return entry.type;
  // Its methods and attributes may refer to it.
  entry.type = type;
  llvm::scope_exit forget([&] { entry.type = nullptr; });
  place.within = &entry;
  const auto &kind = partOf<std::string>(findInNamespace(constant, kClassKind));
  type->kind = Class::Kind(llvm::find(kClassKinds, kind) - kClassKinds.begin());
  for (const Constant &field : partOf<Constant::Tuple>(findInNamespace(constant, kClassFields))) {
    const auto &parts = partOf<Constant::Tuple>(&field);
    Class::Field &added = type->fields.emplace_back(partOf<std::string>(&parts.at(0)),
                                                    partOf<std::string>(&parts.at(1)));
    if (parts.size() > 2)
      added.defaultValue = toValue(parts[2], {added.name, &entry, place.depth});
  }
  for (auto [binding, group] : llvm::enumerate(kClassAttributes))
    for (const auto &[name, value] : *partOf<detail::Namespace>(findInNamespace(constant, group)))
      type->attributes[name] = {Class::Attribute::Kind(binding),
                                toValue(value, {name, &entry, place.depth})};
  forget.release();
  return type;
}

Value Captures::readInstance(const detail::Namespace &names, Place place) const {
  ClassRef type = readClass(names->at(kObjectClass), place);
  if (!names->contains(kObjectFields))
    return type;
  Values fields;
  for (auto [field, value] :
       llvm::zip(type->fields, partOf<Constant::Tuple>(&names->at(kObjectFields))))
    fields.push_back(toValue(value, {field.name, place.within, place.depth}));
  if (fields.size() != type->fields.size())
    return Unknown::because("a kernel can't use '" + place.name + "', which lacks a field");
  if (names->size() == 2)
    return makeInstance(type, fields);
  // Its other attributes count for no comparison, so they belong to a copy of its class.
  auto own = std::make_shared<Class>(*type);
  for (const auto &[name, value] : *names)
    if (name != kObjectClass && name != kObjectFields)
      own->attributes[name] = {Class::Attribute::Kind::Plain,
                               toValue(value, {name, place.within, place.depth})};
  return makeInstance(own, fields);
}

Value Captures::toValue(const Constant &constant, Place place) const {
  Place inner{place.name, place.within, place.depth + 1};
  return visitConstant(constant, [&]<typename T>(const T &held) -> Value {
    if constexpr (std::is_same_v<T, Constant::None>) {
      return None();
    } else if constexpr (std::is_same_v<T, DType>) {
      return Type(held);
    } else if constexpr (std::is_same_v<T, Constant::Tuple>) {
      kNesting.check(place.depth);
      Values items;
      for (const Constant &item : held)
        if (items.push_back(toValue(item, inner)); items.back().is<Unknown>())
          return items.back();
      return makeTuple(items);
    } else if constexpr (std::is_same_v<T, detail::BuiltinPath>) {
      std::optional<Value> local = file ? file->lookup(held.path) : std::nullopt;
      Value named = local ? *local : resolvePath(held.path);
      if (held.arguments.empty())
        return named;
      Value arguments = toValue(held.arguments, place);
      if (arguments.is<Unknown>())
        return arguments;
      return Interpreter(nullptr, kHostSteps)
          .callIn(emptyScope(), named, {Values(ArrayRef(*itemsOf(arguments)))});
    } else if constexpr (std::is_same_v<T, detail::Namespace>) {
      kNesting.check(place.depth);
      if (isMember(held))
        return readMember(held, inner);
      if (findInNamespace(constant, kClassLineage))
        return readClass(constant, inner);
      if (findInNamespace(constant, kObjectClass))
        return readInstance(held, inner);
      return static_cast<const Scope *>(&capture(held, place));
    } else if constexpr (std::is_same_v<T, std::shared_ptr<const Function>>) {
      return &capture(held, place).definition;
    } else if constexpr (std::is_same_v<T, detail::Opaque>) {
      return Unknown::because("a kernel can't use '" + place.name + "', which is " +
                              held.description);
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

static Constant makeNamespace(std::map<std::string, Constant> names) {
  return std::make_shared<const std::map<std::string, Constant>>(std::move(names));
}

static Constant describeClass(const Class &type) {
  // What has no constant is an error only if a kernel reads it.
  auto convert = [](const Value &value) -> Constant {
    try {
      return toConstant(value);
    } catch (const SourceError &) {
      return detail::Opaque{value.describe()};
    }
  };
  Constant::Tuple fields;
  for (const Class::Field &field : type.fields) {
    Constant::Tuple parts{field.name, field.annotation};
    if (field.defaultValue)
      parts.push_back(convert(*field.defaultValue));
    fields.emplace_back(parts);
  }
  std::map<std::string, Constant> names{
      {kClassLineage, Constant::Tuple(type.lineage.begin(), type.lineage.end())},
      {kClassKind, kClassKinds[size_t(type.kind)]},
      {kClassFields, fields}};
  for (auto [kind, group] : llvm::enumerate(kClassAttributes)) {
    std::map<std::string, Constant> attributes;
    for (const auto &[name, attribute] : type.attributes)
      if (size_t(attribute.kind) == kind)
        attributes[name] = convert(attribute.value);
    names[group] = makeNamespace(std::move(attributes));
  }
  return makeNamespace(std::move(names));
}

Constant toConstant(const Value &value) {
  if (const Member *member = value.member.get())
    return makeNamespace({{kMemberValue, toConstant(member->value)},
                          {kMemberEnum, member->enumeration},
                          {kMemberIsValue, member->isValue},
                          {kMemberName, member->name}});
  if (const auto *type = value.getIf<ClassRef>())
    return describeClass(**type);
  if (const Class *type = classOf(value))
    return makeNamespace({{kObjectClass, describeClass(*type)},
                          {kObjectFields, toConstant(makeTuple(value.asRecord()->items))}});
  if (itemsOf(value, Record::Kind::Closure))
    failWithoutHost("only a lambda of a file's top level can be an argument of a kernel");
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
