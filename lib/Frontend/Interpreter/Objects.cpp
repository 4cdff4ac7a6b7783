// Making the instances of classes, and their attributes and operators.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Class.h"
#include "Interpreter/Interpreter.h"

namespace nereid::frontend {

Value Interpreter::construct(const ClassRef &type, Arguments arguments) {
  if (type->kind == Class::Kind::Enum || type->find("__new__"))
    failWithoutHost("only Python can make an instance of " + type->name());
  if (const Class::Attribute *init = type->find("__init__")) {
    Values unset;
    for (const Class::Field &field : type->fields)
      unset.push_back(field.defaultValue.value_or(Unknown::because(
          "the __init__ of " + type->name() + " hasn't assigned the field '" + field.name + "'")));
    Value object = initialize(init->value, makeInstance(type, unset), std::move(arguments));
    for (const Value &field : object.asRecord()->items)
      known(field);
    return object;
  }

  SmallVector<ParameterSyntax> parameters;
  for (const Class::Field &field : type->fields)
    parameters.push_back({ParameterSyntax::Kind::Positional, {}, field.name});
  Value object = makeInstance(type, bind(type->name(), parameters, std::move(arguments),
                                         [&](size_t i) { return type->fields[i].defaultValue; }));
  const Class::Attribute *finish = type->find("__post_init__");
  return finish ? initialize(finish->value, object, {}) : object;
}

Value Interpreter::initialize(const Value &method, const Value &object, Arguments arguments) {
  Value function = known(method);
  if (!function.is<const Definition *>())
    fail("can't call " + function.describe());
  arguments.positional.insert(arguments.positional.begin(), object);
  Value result = callDefinition(**function.getIf<const Definition *>(), std::move(arguments),
                                {.constructs = true});
  if (!isSameClass(classOf(result), classOf(object)))
    fail("'" + function.str() + "' must not assign to its first parameter");
  return result;
}

void Interpreter::assignField(const Expression &target, const Value &value) {
  const Expression &name = target[0];
  if (name.kind != Expression::Kind::Name || name.name != frame->constructed)
    failWithoutHost("an attribute can be assigned only by the __init__ of its object; make a new "
                    "one instead");
  // Only under that name do run-time branches and loops know that the object changes.
  if (name.name != "self" && !frame->isHost())
    fail("the first parameter of a @jit __init__ must be named 'self'");
  Value object = lookup(name.name);
  const Class *type = classOf(object);
  std::optional<size_t> place = type ? type->placeOf(target.name) : std::nullopt;
  if (!place)
    fail((type ? type->name() : object.describe()) + " has no field '" + target.name + "'");
  Values items(ArrayRef(object.asRecord()->items));
  items[*place] =
      !frame->isHost() && type->materializes(*place) ? builder().materialize(value) : value;
  frame->locals[name.name] = charge(withItems(object, items));
}

/// That of an instance, or else the class that `object` is. Null for other values.
static ClassRef classAround(const Value &object) {
  if (const auto *type = object.getIf<ClassRef>())
    return *type;
  return object.asRecord() ? object.asRecord()->type : nullptr;
}

bool Interpreter::hasClassAttribute(const Value &object, StringRef name) {
  ClassRef type = classAround(object);
  return type && (type->find(name) || (classOf(object) && type->placeOf(name)));
}

Value Interpreter::classAttribute(const Value &object, StringRef name) {
  using enum Class::Attribute::Kind;
  ClassRef type = classAround(object);
  bool isInstance = classOf(object);
  if (std::optional<size_t> place = type->placeOf(name); place && isInstance)
    return object.asRecord()->items[*place];
  const Class::Attribute &found = *type->find(name);
  Value value = known(found.value);
  if (found.kind == ClassMethod)
    return makeRecord(Record::Kind::Method, {value, type});
  if (found.kind == Method && isInstance)
    return makeRecord(Record::Kind::Method, {value, object});
  return found.kind == Property && isInstance ? call(value, {{object}}) : value;
}

/// Calls a method such as `__add__`, if `object` is an instance that has it.
std::optional<Value> Interpreter::callSpecial(const Value &object, StringRef method,
                                              Arguments arguments) {
  if (const Class *type = classOf(object); !type || !type->find(method))
    return std::nullopt;
  return call(classAttribute(object, method), std::move(arguments));
}

std::optional<Value> Interpreter::applyOverload(Operator op, const Value &left,
                                                const Value &right) {
  // In the order of `Operator`. A comparison is followed by its mirror image.
  static constexpr std::array<std::array<StringRef, 2>, 19> kMethods = {{{"add"},
                                                                         {"sub"},
                                                                         {"mul"},
                                                                         {"truediv"},
                                                                         {"floordiv"},
                                                                         {"mod"},
                                                                         {"matmul"},
                                                                         {"pow"},
                                                                         {"lshift"},
                                                                         {"rshift"},
                                                                         {"and"},
                                                                         {"or"},
                                                                         {"xor"},
                                                                         {"eq", "eq"},
                                                                         {"ne", "ne"},
                                                                         {"lt", "gt"},
                                                                         {"le", "ge"},
                                                                         {"gt", "lt"},
                                                                         {"ge", "le"}}};
  if (size_t(op) >= kMethods.size() || (!classOf(left) && !classOf(right)))
    return std::nullopt;
  auto [name, mirrored] = kMethods[size_t(op)];
  if (std::optional<Value> result = callSpecial(left, ("__" + name + "__").str(), {{right}}))
    return result;
  std::string reflected = mirrored.empty() ? "r" + name.str() : mirrored.str();
  if (std::optional<Value> result = callSpecial(right, "__" + reflected + "__", {{left}}))
    return result;
  std::optional<Value> equal =
      op == Operator::Ne ? applyOverload(Operator::Eq, left, right) : std::nullopt;
  return equal ? std::optional(unary(Operator::Not, *equal)) : std::nullopt;
}

} // namespace nereid::frontend
