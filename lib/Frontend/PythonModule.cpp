#include "PythonModule.h"

#include "Builtins/Builtin.h"
#include "Interpreter/Constants.h"

namespace nereid::frontend {

PythonModule::PythonModule(StringRef text, std::string file) : tree(text, std::move(file)) {
  globals["__name__"] = std::string("kernels");
  publishErrors([&] { execute(tree.statements); });
}

std::optional<Value> PythonModule::lookup(StringRef name) const {
  if (auto found = globals.find(name); found != globals.end())
    return found->second;
  for (Module module : llvm::reverse(starImports))
    if (std::optional<Value> member = findMember(module, name))
      return member;
  return std::nullopt;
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
    if (statement->kind == Kind::Import) {
      for (const Import &import : statement->imports) {
        StringRef path = import.path;
        bool isStar = path.consume_back(".*");
        Value value = resolvePath(path);
        if (!isStar)
          globals[import.name] = value;
        else if (const auto *module = value.getIf<Module>();
                 module && !llvm::is_contained(starImports, *module))
          starImports.push_back(*module);
      }
    } else if (statement->kind == Kind::Define) {
      define(*statement->function);
    } else if (statement->kind == Kind::If) {
      executeIf(*statement);
    } else if (statement->kind == Kind::Try) {
      executeEither(*statement);
    } else if (!statement->assigned.empty()) {
      Value outcome = attempt(statement->position, [&](Interpreter &interpreter) {
        interpreter.executeIn(*this, globals, *statement);
        return None();
      });
      if (const auto *failure = outcome.getIf<Unknown>())
        for (StringRef name : statement->assigned)
          globals[name] = unknownGlobal(name, *failure->error);
    }
  }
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

/// Only Python could tell which arm runs, so a name stays known if that doesn't matter. Files that
/// serve several versions of Triton import one function from several places in this way.
void PythonModule::executeEither(const Statement &statement) {
  locateErrors(statement.position, [&] { kSteps.check(steps += statement.assigned.size()); });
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

  auto isLanguage = [](const Value &v) { return v.is<Module>() || v.is<const Builtin *>(); };
  for (const auto &[name, value] : first) {
    auto [other, isOnly] = globals.try_emplace(name, value);
    if (isOnly || haveSameType(value, other->second))
      continue;
    if (isLanguage(value) || (isKernel(value) && !isKernel(other->second)))
      other->second = value;
    else if (!isLanguage(other->second) && isKernel(value) == isKernel(other->second))
      other->second =
          unknownGlobal(name, SourceError("it depends on which arm of this statement Python takes",
                                          statement.position, /*needsHost=*/true));
  }
}

void PythonModule::define(const FunctionSyntax &function) {
  Definition::Kind kind = Definition::Kind::Host;
  for (const Expression *decorator : function.decorators) {
    bool isCall = decorator->kind == Expression::Kind::Call;
    Value builtin = resolveStatically(isCall ? (*decorator)[0] : *decorator, *this);
    if (isBuiltin(builtin, "triton.jit"))
      kind = Definition::Kind::Jit;
    else if (isBuiltin(builtin, "triton.constexpr_function") || isBuiltin(builtin, "tl.constexpr"))
      kind = Definition::Kind::Constexpr;
    auto evaluate = [&](Interpreter &python) { return python.evaluateIn(*this, *decorator); };
    if (isCall && builtin.is<const Builtin *>())
      decorators[decorator] = {builtin, attempt(decorator->position, evaluate)};
  }
  globals[function.name] = &definitions.emplace_back(kind, &function, this);
}

} // namespace nereid::frontend
