#include "Python/PythonModule.h"

#include "Builtins/Builtin.h"
#include "Interpreter/Constants.h"
#include "Python/Importer.h"
#include "Syntax/Effects.h"

namespace nereid::frontend {

PythonModule::PythonModule(StringRef text, std::string file, const Importer *importer)
    : tree(text, std::move(file), /*firstLine=*/1, /*isFile=*/true), importer(importer) {}

void PythonModule::run() {
  globals["__name__"] = std::string("kernels");
  for (const auto &lambda : tree.arena.lambdas)
    globals[lambda->name] = makeFunction(*lambda, Definition::Kind::Constexpr);
  publishErrors([&] { execute(tree.statements); });
}

std::optional<Value> PythonModule::lookup(StringRef name) const {
  if (auto found = globals.find(name); found != globals.end())
    return followImport(found->second);
  for (LanguageModule module : llvm::reverse(starImports))
    if (std::optional<Value> member = findMember(module, name))
      return member;
  return std::nullopt;
}

StringRef PythonModule::nameOf(const Definition &definition) const {
  if (areEqual(globals.lookup(definition.syntax->name), &definition))
    return definition.syntax->name;
  StringRef least;
  for (const auto &[name, value] : globals)
    if (areEqual(value, &definition) && (least.empty() || name < least))
      least = name;
  return least;
}

Value PythonModule::attempt(Position position, llvm::function_ref<Value(Interpreter &)> task) {
  // Throwing takes about as long as this many steps.
  constexpr size_t kStepsPerError = 200;
  Interpreter interpreter(nullptr, kHostSteps);
  Value result;
  try {
    result = task(interpreter);
  } catch (SourceError &error) {
    error.locate(position);
    result = Unknown{std::make_shared<SourceError>(error)};
    steps += kStepsPerError;
  }
  locateErrors(position, [&] { kSteps.check(steps += interpreter.steps); });
  return result;
}

/// The error for reading `name`, whose assignment failed with `cause`.
static Unknown unknownGlobal(StringRef name, const SourceError &cause) {
  if (cause.isAboutText)
    return {std::make_shared<SourceError>(cause)};
  auto error = std::make_shared<SourceError>(
      ("the value of '" + name + "' isn't known at compile time").str(), Position(),
      cause.needsHost);
  // In a chain of unknown names, the first failure is the one to show.
  bool isFirst = cause.notes.empty() || !StringRef(cause.message).starts_with("the value of");
  error->notes.push_back(isFirst ? SourceError::Note{cause.position, cause.message}
                                 : cause.notes[0]);
  return {error};
}

void PythonModule::execute(const Suite &suite) {
  using Kind = Statement::Kind;
  for (const Statement *statement : suite) {
    for (const Expression *target : statement->targets)
      if (target->kind == Expression::Kind::Attribute)
        forgetAttribute(*target);
    if (statement->kind == Kind::Import) {
      for (const Import &import : statement->imports)
        executeImport(import, statement->position);
    } else if (statement->kind == Kind::Define) {
      define(*statement->function);
    } else if (statement->kind == Kind::If) {
      executeIf(*statement);
    } else if (statement->kind == Kind::Try) {
      executeEither(*statement);
    } else if (!statement->assigned.empty()) {
      Value outcome = attempt(statement->position, [&](Interpreter &interpreter) {
        if (statement->kind == Kind::Class) {
          Value type = makeClass(*statement, interpreter);
          globals[statement->assigned.front()] = type;
        } else {
          interpreter.executeIn(*this, globals, *statement);
        }
        return None();
      });
      if (const auto *failure = outcome.getIf<Unknown>()) {
        forgetChanges(*statement, *failure->error);
        for (StringRef name : statement->assigned)
          globals[name] = unknownGlobal(name, *failure->error);
      }
    } else {
      forgetChanges(*statement,
                    SourceError("only Python could run this statement, which may change it",
                                statement->position, /*needsHost=*/true));
    }
  }
}

/// Forgets a list or a dict under all of its names.
void PythonModule::forget(StringRef name, const SourceError &cause) {
  Value changed = globals.lookup(name);
  if (!changed.asRecord())
    return;
  steps += globals.size();
  for (auto &[other, value] : globals)
    if (value.asRecord() == changed.asRecord())
      value = unknownGlobal(other, cause);
}

/// Forgets what a statement that wasn't run may change, itself or through this file's functions.
void PythonModule::forgetChanges(const Statement &statement, const SourceError &cause) {
  Effects own(statement.tokens);
  Names changed = own.changed;
  llvm::DenseMap<const Definition *, bool> changesArguments;
  std::vector<Effects::CallSite> calls = own.calls;
  while (!calls.empty()) {
    Effects::CallSite call = calls.back();
    calls.pop_back();
    Value callee = globals.lookup(call.callee);
    const auto *function = callee.getIf<const Definition *>();
    if (!function || (*function)->kind == Definition::Kind::Jit)
      continue;
    auto [entry, isNew] = changesArguments.try_emplace(*function);
    if (isNew) {
      ArrayRef<Token> tokens = (*function)->syntax->tokens;
      Effects inner(tokens);
      steps += tokens.size() / 8;
      for (StringRef name : inner.global)
        if (inner.bound.contains(name))
          globals[name] = unknownGlobal(name, cause);
      Names header = namesInHeader(*(*function)->syntax);
      for (StringRef name : inner.changed) {
        if (header.contains(name))
          entry->second = true;
        else if (!inner.bound.contains(name))
          changed.insert(name);
      }
      llvm::append_range(calls, inner.calls);
    }
    if (entry->second) {
      steps += call.arguments.size();
      for (const Token &argument : call.arguments)
        changed.insert(argument.text);
    }
    locateErrors(statement.position, [&] { kSteps.check(++steps); });
  }
  for (StringRef name : changed) {
    forget(name, cause);
    locateErrors(statement.position, [&] { kSteps.check(steps); });
  }
}

void PythonModule::executeImport(const Import &import, Position position) {
  bool isStar = import.member == "*", isWhole = isStar || import.member.empty();
  const Scope *file = importer && !isLanguageImport(import.module)
                          ? importer->findModule(*this, import.module)
                          : nullptr;
  std::string path = import.module;
  if (!isWhole)
    path += (path.ends_with('.') ? "" : ".") + import.member.str();
  Value value = file ? Value(file) : resolvePath(path);

  if (isStar) {
    if (file)
      importAll(*file, position);
    else if (const auto *module = value.getIf<LanguageModule>();
             module && !llvm::is_contained(starImports, *module))
      starImports.push_back(*module);
    return;
  }
  if (file && !isWhole) {
    // A package's `__init__.py` gets its own modules in this way, and must not look up itself.
    const Scope *part = importer->findModule(*this, path);
    bool isOwn = part && importer->findModule(*this, ".") == file &&
                 StringRef(tree.source.file).ends_with("__init__.py");
    value = isOwn ? part : makeRecord(Record::Kind::Import, {file, import.member.str()});
  }
  globals[import.name] = value;
}

static Unknown dependsOnArm(StringRef name, Position position) {
  return unknownGlobal(name, SourceError("it depends on which arm of this statement Python takes",
                                         position, /*needsHost=*/true));
}

void PythonModule::importAll(const Scope &module, Position position) {
  const PythonModule *other = importer->open(module);
  if (!other || other == this)
    return;
  Value listed = other->lookup("__all__").value_or(None());
  auto isExported = [&](StringRef name) {
    const std::vector<Value> *names = itemsOf(listed);
    return names ? llvm::any_of(*names, [&](const Value &x) { return x.str() == name; })
                 : !name.starts_with("_") && !name.starts_with("<");
  };
  for (const auto &[name, value] : other->globals) {
    if (!isExported(name))
      continue;
    // If only Python knows whether this import binds a name, an earlier value may be the right one.
    auto [global, isNew] = globals.try_emplace(name, value);
    bool isInDoubt = !isNew && (undecided > 0 || listed.is<Unknown>());
    global->second =
        isInDoubt && !haveSameType(value, global->second) ? dependsOnArm(name, position) : value;
  }
  for (LanguageModule language : other->starImports)
    if (!llvm::is_contained(starImports, language))
      starImports.push_back(language);
}

/// After the main file's `utils.BLOCK = 64`, the value that utils.py gave it is outdated.
void PythonModule::forgetAttribute(const Expression &target) {
  if (!importer)
    return;
  const Expression *root = &target;
  while (root->kind == Expression::Kind::Attribute)
    root = root->operands[0];
  if (Value held = globals.lookup(root->name); held.is<ClassRef>() || classOf(held))
    globals[root->name] =
        unknownGlobal(root->name, SourceError("only Python could assign to its attribute",
                                              target.position, /*needsHost=*/true));
  if (this != &importer->mainModule())
    return;
  Value object = resolveStatically(target[0], *this);
  if (const auto *file = object.getIf<const Scope *>())
    if (PythonModule *other = importer->open(**file))
      other->globals[target.name] = unknownGlobal(
          target.name, SourceError("another file assigns it", target.position, /*needsHost=*/true));
}

void PythonModule::executeIf(const Statement &statement) {
  Value condition = attempt(statement.position, [&](Interpreter &interpreter) {
    return isTrue(interpreter.evaluateIn(*this, *statement.value));
  });
  if (condition.is<Unknown>())
    executeEither(statement);
  else
    execute(isTrue(condition) ? statement.body : statement.otherwise);
}

static bool isKernel(const Value &value) {
  const auto *definition = value.getIf<const Definition *>();
  return definition && (*definition)->kind == Definition::Kind::Jit;
}

static bool isLanguage(const Value &value) {
  const auto *definition = value.getIf<const Definition *>();
  return value.is<LanguageModule>() || value.is<const Builtin *>() ||
         (definition && (*definition)->isBuiltIn());
}

/// Whether a kernel that works with `other` gets the same from `value`: `other` is of no use to it,
/// or both are one module or function of the language under two paths.
static bool standsFor(const Value &value, const Value &other) {
  if (!isLanguage(other) && !isKernel(other))
    return isLanguage(value) || isKernel(value);
  const auto *first = value.getIf<const Builtin *>(), *second = other.getIf<const Builtin *>();
  return first && second ? (*first)->name.rsplit('.').second == (*second)->name.rsplit('.').second
                         : value.is<LanguageModule>() && other.is<LanguageModule>();
}

/// Only Python could tell which arm runs, so a name stays known if that doesn't matter. Files that
/// serve several versions of Triton import one function from several places in this way.
void PythonModule::executeEither(const Statement &statement) {
  locateErrors(statement.position, [&] { kSteps.check(steps += 1 + statement.assigned.size()); });
  Nested nested(undecided, kNesting);
  Variables before;
  for (StringRef name : statement.assigned)
    if (globals.contains(name))
      before[name] = globals[name];
  execute(statement.body);
  Variables first;
  for (StringRef name : statement.assigned) {
    if (globals.contains(name))
      first[name] = globals[name];
    globals.erase(name);
  }
  globals.insert_range(before);
  execute(statement.otherwise);

  for (const auto &[name, held] : first) {
    auto [entry, isOnly] = globals.try_emplace(name, held);
    if (isOnly || haveSameType(held, entry->second))
      continue;
    Value value = followImport(held), other = followImport(entry->second);
    // An import from the language doesn't fail.
    bool succeeds = statement.kind == Statement::Kind::Try && isLanguage(value);
    if (succeeds || haveSameType(value, other) || standsFor(value, other))
      globals[name] = value;
    else if (!standsFor(other, value))
      globals[name] = dependsOnArm(name, statement.position);
  }
}

std::optional<Value> PythonModule::Pinned::lookup(StringRef name) const {
  auto found = values.find(name);
  return found == values.end() ? rest.lookup(name) : followImport(found->second);
}

const Scope &PythonModule::pinDefaults(const FunctionSyntax &function) {
  Pinned &scope = pinned.emplace_back(*this);
  for (StringRef name : namesInHeader(function))
    if (auto found = globals.find(name); found != globals.end())
      scope.values.insert(*found);
  return scope;
}

void PythonModule::define(const FunctionSyntax &function) {
  Value value = makeFunction(function, Definition::Kind::Host);
  globals[function.name] = value;
}

Value PythonModule::makeFunction(const FunctionSyntax &function, Definition::Kind plain,
                                 const Expression *ignored) {
  Definition::Kind kind = Definition::Kind::Host;
  const Expression *wrapper = nullptr;
  for (const Expression *decorator : function.decorators) {
    bool isCall = decorator->kind == Expression::Kind::Call;
    const Expression &named = isCall ? (*decorator)[0] : *decorator;
    if (named.name != "cache" && named.name != "lru_cache" && decorator != ignored)
      wrapper = decorator;
    Value builtin = resolveStatically(named, *this);
    if (isBuiltin(builtin, "triton.jit"))
      kind = Definition::Kind::Jit;
    else if (isBuiltin(builtin, "triton.constexpr_function") || isBuiltin(builtin, "tl.constexpr"))
      kind = Definition::Kind::Constexpr;
    auto evaluate = [&](Interpreter &python) { return python.evaluateIn(*this, *decorator); };
    if (isCall && builtin.is<const Builtin *>())
      decorators[decorator] = {builtin, attempt(decorator->position, evaluate)};
  }
  if (wrapper && kind == Definition::Kind::Host)
    return unknownGlobal(function.name, SourceError("only Python could apply this decorator",
                                                    wrapper->position, /*needsHost=*/true));
  return &definitions.emplace_back(kind == Definition::Kind::Host ? plain : kind, &function, this,
                                   &pinDefaults(function));
}

} // namespace nereid::frontend
