// What a path, a name or an annotation means, where that is known without evaluating anything.

#include "Builtins/Builtin.h"

#include "llvm/ADT/StringExtras.h"

namespace nereid::frontend {

std::optional<LanguageModule> moduleOf(const Value &object) {
  if (const auto *module = object.getIf<LanguageModule>())
    return *module;
  return isBuiltin(object, "tl.dtype") ? std::optional(LanguageModule{"dtype"}) : std::nullopt;
}

static Value memberOf(const Value &object, StringRef name) {
  std::optional<Value> member;
  if (std::optional<LanguageModule> module = moduleOf(object))
    member = findMember(*module, name);
  else if (const auto *names = object.getIf<const Scope *>())
    member = (*names)->lookup(name);
  return member.value_or(None());
}

bool isLanguageImport(StringRef path) {
  return findMember({"import"}, path.split('.').first).has_value();
}

Value resolvePath(StringRef path) {
  Value value = LanguageModule{isLanguageImport(path) ? "import" : "prefix"};
  for (StringRef name : llvm::split(path, '.'))
    value = memberOf(value, name);
  if (value.is<None>())
    return Unknown::because("'" + path +
                                "' is outside the language, and only Python could import it",
                            /*needsHost=*/true);
  return value;
}

Value resolveStatically(const Expression &expression, const Scope &scope) {
  SmallVector<StringRef> attributes;
  const Expression *root = &expression;
  for (; root->kind == Expression::Kind::Attribute; root = root->operands[0])
    attributes.push_back(root->name);
  Value value = root->kind == Expression::Kind::Name ? memberOf(&scope, root->name) : None();
  for (StringRef name : llvm::reverse(attributes))
    value = memberOf(value, name);
  return value;
}

bool isBuiltin(const Value &value, StringRef name) {
  const auto *builtin = value.getIf<const Builtin *>();
  return builtin && (*builtin)->name == name;
}

bool isConstexprAnnotation(const Expression *annotation, const Scope &scope) {
  if (!annotation)
    return false;
  // Like Triton, go by the spelling too: a binding needn't capture the names in annotations.
  if (const auto *text = std::get_if<String>(&annotation->literal))
    return StringRef(**text).contains("constexpr");
  // As in `tl.constexpr[int]`, `Optional[tl.constexpr]` and `tl.constexpr | None`.
  return annotation->name == "constexpr" ||
         isBuiltin(resolveStatically(*annotation, scope), "tl.constexpr") ||
         (annotation->kind != Expression::Kind::Attribute &&
          llvm::any_of(annotation->operands,
                       [&](const Expression *part) { return isConstexprAnnotation(part, scope); }));
}

} // namespace nereid::frontend
