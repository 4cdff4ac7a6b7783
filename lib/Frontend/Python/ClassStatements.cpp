// The `class` statements of a file: named tuples, aggregates, frozen dataclasses and enums. The
// instances of any other class can change in ways that only Python could follow.

#include "Builtins/Builtin.h"
#include "Interpreter/Constants.h"
#include "Python/PythonModule.h"

namespace nereid::frontend {

[[noreturn]] static void refuseClass(const Twine &reason, Position position) {
  throw SourceError(reason.str(), position, /*needsHost=*/true);
}

/// The class as its bases and decorators make it.
Class PythonModule::readHeader(const Statement &statement, Interpreter &python,
                               bool &membersAreValues) {
  Class type{};
  std::optional<Class::Kind> kind;
  for (const Expression *base : statement.bases) {
    if (base->kind == Expression::Kind::Keyword)
      refuseClass("only Python could make a class with options", base->position);
    Value value = python.evaluateIn(*this, *base);
    if (const auto *parent = value.getIf<ClassRef>(); parent && statement.bases.size() == 1) {
      type = **parent;
      kind = type.kind;
    } else if (isBuiltin(value, "typing.NamedTuple")) {
      kind = Class::Kind::NamedTuple;
    } else if (isBuiltin(value, "enum.Enum") || isBuiltin(value, "enum.IntEnum")) {
      kind = Class::Kind::Enum;
      membersAreValues = statement.bases.size() > 1 || isBuiltin(value, "enum.IntEnum");
    } else if (statement.bases.size() != 2 ||
               !(isBuiltin(value, "int") || isBuiltin(value, "str"))) {
      refuseClass("only Python could make a class with this base", base->position);
    }
  }
  for (const Expression *decorator : statement.decorators) {
    bool isCall = decorator->kind == Expression::Kind::Call;
    Value named = resolveStatically(isCall ? (*decorator)[0] : *decorator, *this);
    if (isBuiltin(named, "tl._aggregate") && !isCall)
      kind = Class::Kind::Aggregate;
    else if (!isBuiltin(named, "dataclasses.dataclass"))
      refuseClass("only Python could apply this decorator", decorator->position);
    else if (!isCall || !isTrue(python.evaluateIn(*this, *decorator)))
      refuseClass("only Python could follow a dataclass that isn't frozen", decorator->position);
    else
      kind = Class::Kind::Dataclass;
  }
  if (!kind)
    refuseClass("without Python, a class must be a named tuple, an aggregate, a frozen dataclass "
                "or an enum",
                statement.position);
  type.kind = *kind;
  type.lineage.insert(type.lineage.begin(), (statement.assigned.front() + "#" + tree.source.file +
                                             ":" + Twine(statement.position.line))
                                                .str());
  return type;
}

Class::Attribute PythonModule::readMethod(const FunctionSyntax &function) {
  using enum Class::Attribute::Kind;
  const Expression *outermost = function.decorators.empty() ? nullptr : function.decorators.front();
  StringRef name = outermost ? outermost->name : "";
  auto kind = name == "staticmethod"                            ? Plain
              : name == "classmethod"                           ? ClassMethod
              : name == "property" || name == "cached_property" ? Property
                                                                : Method;
  return {kind, makeFunction(function, Definition::Kind::Constexpr,
                             kind == Method ? nullptr : outermost)};
}

/// `name = value`, `name: annotation`, or both. `locals` has those that came before.
void PythonModule::readAttribute(const Statement &statement, Class &type, Variables &locals,
                                 bool hasFields) {
  StringRef name = statement.tokens.front().text;
  std::optional<Value> value;
  if (statement.kind == Statement::Kind::Assign) {
    const Expression &source = *statement.value;
    if (source.kind == Expression::Kind::Call && source[0].name == "field")
      refuseClass("only Python could apply 'field'; assign the default itself", source.position);
    Value outcome = attempt(statement.position, [&](Interpreter &python) {
      python.executeIn(*this, locals, statement);
      return None();
    });
    value = outcome.is<Unknown>() ? locals[name] = outcome : locals.lookup(name);
  }
  const Expression *annotation = statement.annotation;
  bool isShared =
      !annotation || !hasFields || annotation->name == "ClassVar" ||
      (annotation->kind == Expression::Kind::Subscript && (*annotation)[0].name == "ClassVar");
  if (isShared) {
    if (value)
      type.attributes[name.str()] = {Class::Attribute::Kind::Plain, *value};
    return;
  }
  size_t place = type.placeOf(name).value_or(type.fields.size());
  type.fields.resize(std::max(type.fields.size(), place + 1));
  type.fields[place] = {name.str(),
                        isConstexprAnnotation(annotation, *this) ? "constexpr"
                        : annotation->name == "tensor"           ? "tensor"
                                                                 : "",
                        value};
}

/// Makes a member of the attribute that an enum has just got. `members` are the earlier ones.
static void makeMember(Class &type, StringRef name, bool isValue, Values &members) {
  Value &value = type.attributes[name.str()].value;
  // Another name for a value is the same member.
  auto *same = llvm::find_if(members, [&](const Value &other) { return areEqual(other, value); });
  if (same != members.end()) {
    value = *same;
    return;
  }
  value.member = std::make_shared<const Member>(type.lineage.front(), isValue, value, name.str());
  members.push_back(value);
}

Value PythonModule::makeClass(const Statement &statement, Interpreter &python) {
  using Kind = Statement::Kind;
  bool membersAreValues = false;
  Class type = readHeader(statement, python, membersAreValues);
  bool isEnum = type.kind == Class::Kind::Enum;
  // A class that only derives from another adds no fields to it.
  bool hasFields = !isEnum && (type.lineage.size() == 1 || !statement.decorators.empty());
  Variables locals;
  Values members;
  for (const Statement *inner : statement.body) {
    kHostSteps.check(python.steps += 1 + (members.size() + type.fields.size()) / 8);
    StringRef name = inner->tokens.empty() ? "" : inner->tokens.front().text;
    bool isAssignment = inner->kind == Kind::Assign && inner->targets.size() == 1 &&
                        inner->targets[0]->kind == Expression::Kind::Name;
    if (inner->kind == Kind::Define) {
      type.attributes[inner->function->name.str()] = readMethod(*inner->function);
    } else if (isAssignment && isEnum && !name.starts_with("_")) {
      const Expression &source = *inner->value;
      if (source.kind == Expression::Kind::Call &&
          isBuiltin(resolveStatically(source[0], *this), "enum.auto"))
        locals[name] = members.empty() ? 1 : foldBinary(Operator::Add, members.back(), 1);
      else
        python.executeIn(*this, locals, *inner);
      type.attributes[name.str()] = {Class::Attribute::Kind::Plain, locals[name]};
      makeMember(type, name, membersAreValues, members);
    } else if (isAssignment || (inner->kind == Kind::Evaluate && inner->annotation)) {
      readAttribute(*inner, type, locals, hasFields);
    } else if (inner->kind != Kind::Evaluate || inner->tokens.front().kind != Token::Kind::String) {
      refuseClass("only Python could run this statement in a class", inner->position);
    }
  }
  return std::make_shared<const Class>(std::move(type));
}

} // namespace nereid::frontend
