// Binding arguments to parameters, calling built-ins and inlining functions.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nereid::frontend {

/// The name of the parameter that a built-in has at this position, if it has one.
static StringRef parameterAt(const Value &callee, size_t position) {
  const auto *builtin = callee.getIf<const Builtin *>();
  return builtin && position < (*builtin)->parameters().size()
             ? (*builtin)->parameters()[position].name
             : "";
}

Value Interpreter::evaluateArgument(const Value &callee, StringRef parameter,
                                    const Expression &value) {
  if (!callee.is<const Builtin *>())
    return evaluate(value);
  if (parameter == "mask" || parameter == "cond" || parameter == "condition")
    return evaluateCondition(value);
  return parameter == "msg" ? evaluateMessage(value) : evaluate(value);
}

/// An assertion that holds needs no message, so one that can't be read gives way to the reason.
Value Interpreter::evaluateMessage(const Expression &message) {
  bool isUnreadable = message.kind == Expression::Kind::Unreadable;
  return isUnreadable ? Value(std::get<String>(message.literal)) : evaluate(message);
}

Value Interpreter::evaluateKeyword(const Value &callee, const Expression &keyword) {
  if (emitter || !callee.is<const Builtin *>())
    return evaluateArgument(callee, keyword.name, keyword[0]);
  // A decorator's hooks are host code. The built-in complains if it needs the value after all.
  try {
    return evaluate(keyword[0]);
  } catch (const SourceError &error) {
    if (!error.needsHost)
      throw;
    return Unknown{std::make_shared<SourceError>(error)};
  }
}

Value Interpreter::evaluateCall(const Expression &call) {
  Value callee = evaluate(call[0]);
  Arguments arguments;
  for (const Expression *argument : call.rest()) {
    if (argument->kind == Expression::Kind::Starred) {
      arguments.positional.append(evaluateAll(argument));
    } else if (argument->kind != Expression::Kind::Keyword) {
      StringRef parameter = parameterAt(callee, arguments.positional.size());
      arguments.positional.push_back(evaluateArgument(callee, parameter, *argument));
    } else if (!argument->name.empty()) {
      arguments.keywords.emplace_back(argument->name, evaluateKeyword(callee, *argument));
    } else {
      for (const Value &pair : iterate(evaluate(*argument)))
        arguments.keywords.emplace_back(itemsOf(pair)->front().str(), itemsOf(pair)->back());
    }
  }
  // Python code that Triton runs for a kernel hands this on to the language's functions.
  if (frame->isHost() && callee.is<const Builtin *>())
    llvm::erase_if(arguments.keywords, [](const auto &pair) { return pair.first == "_semantic"; });
  moveTo(call.position);
  return this->call(callee, std::move(arguments));
}

Values Interpreter::bind(StringRef function, ArrayRef<ParameterSyntax> parameters,
                         Arguments arguments, const Scope &scopeOfDefaults) {
  return bind(function, parameters, std::move(arguments), [&](size_t i) {
    const Expression *given = parameters[i].defaultValue;
    return given ? std::optional(evaluateIn(scopeOfDefaults, *given)) : std::nullopt;
  });
}

Values Interpreter::bind(StringRef function, ArrayRef<ParameterSyntax> parameters,
                         Arguments arguments,
                         llvm::function_ref<std::optional<Value>(size_t)> defaultOf) {
  using enum ParameterSyntax::Kind;
  budget.check(steps += parameters.size() * (1 + arguments.keywords.size()));
  SmallVector<std::optional<Value>, 8> bound(parameters.size());
  ArrayRef<Value> positional = arguments.positional;
  for (auto [parameter, value] : llvm::zip(parameters, bound)) {
    if (parameter.kind == Rest)
      value = makeTuple(std::exchange(positional, {}));
    else if (parameter.kind == Positional && !positional.empty())
      value = positional.consume_front();
  }
  if (!positional.empty())
    fail(function + " takes at most " + Twine(arguments.positional.size() - positional.size()) +
         " positional arguments, and got " + Twine(arguments.positional.size()));

  Values others;
  for (auto &[name, value] : arguments.keywords) {
    const auto *parameter = llvm::find_if(parameters, [&](const ParameterSyntax &candidate) {
      return candidate.name == name && candidate.kind <= KeywordOnly;
    });
    if (parameter == parameters.end()) {
      if (parameters.empty() || parameters.back().kind != RestKeywords)
        fail(function + " has no parameter '" + name + "'");
      others.push_back(makeTuple({name, value}));
    } else if (std::exchange(bound[parameter - parameters.begin()], value)) {
      fail(function + " got two values for '" + name + "'");
    }
  }

  Values values;
  for (auto [parameter, value] : llvm::zip(parameters, bound)) {
    if (value)
      values.push_back(std::move(*value));
    else if (parameter.kind == RestKeywords)
      values.push_back(makeDict(others));
    else if (std::optional<Value> given = defaultOf(values.size()))
      values.push_back(std::move(*given));
    else
      fail(function + " needs an argument for '" + parameter.name + "'");
  }
  return values;
}

Value Interpreter::call(const Value &callee, Arguments arguments) {
  if (const std::vector<Value> *method = itemsOf(callee, Record::Kind::Method)) {
    arguments.positional.insert(arguments.positional.begin(), method->back());
    return call(method->front(), std::move(arguments));
  }
  if (const auto *function = callee.getIf<const Definition *>())
    return callDefinition(**function, std::move(arguments), {});
  if (const std::vector<Value> *closure = itemsOf(callee, Record::Kind::Closure))
    return callDefinition(**closure->front().getIf<const Definition *>(), std::move(arguments),
                          {.closure = callee.asRecord()});
  if (const auto *type = callee.getIf<ClassRef>())
    return charge(construct(*type, std::move(arguments)));
  if (!callee.is<const Builtin *>()) {
    if (std::optional<Value> result = callSpecial(callee, "__call__", std::move(arguments)))
      return *result;
    fail("can't call " + known(callee).describe());
  }

  const Builtin &builtin = **callee.getIf<const Builtin *>();
  Call call{*this, builtin,
            bind(builtin.name, builtin.parameters(), std::move(arguments), emptyScope())};
  for (auto [parameter, argument] : llvm::zip(builtin.parameters(), call.arguments)) {
    charge(argument);
    const auto *tensor = argument.getIf<Tensor>();
    if (tensor && tensor->isLogical && parameter.name == "mask")
      argument = builder().convert(*tensor, DType::Bool);
  }
  return charge(builtin.function(call));
}

Value Interpreter::callIn(const Scope &scope, const Value &callee, Arguments arguments) {
  Variables locals;
  Frame host{scope, locals, Definition::Kind::Host};
  llvm::SaveAndRestore<Frame *> entered(frame, called(host));
  return call(callee, std::move(arguments));
}

Value Interpreter::callDefinition(const Definition &function, Arguments arguments,
                                  Setting setting) {
  StringRef name = function.syntax->name;
  if (function.kind == Definition::Kind::Host && !frame->isHost())
    fail("a kernel can't call '" + name + "', which has no @jit decorator");
  Position site = here;
  Nested nested(calls, kInlining);
  Values parameters = setting.closure ? bindClosure(*setting.closure, std::move(arguments))
                                      : bind(name, function.syntax->parsed().parameters,
                                             std::move(arguments), *function.scopeOfDefaults);
  try {
    Value result = run(function, parameters, setting);
    moveTo(site);
    return result;
  } catch (SourceError &error) {
    if (!function.isBuiltIn()) {
      if (site)
        error.notes.push_back({site, ("in this call of '" + name + "'").str()});
    } else if (!frame->isBuiltIn) {
      error.position = site;
      error.message = "in tl." + name.str() + ": " + error.message;
    }
    throw;
  }
}

Value Interpreter::run(const Definition &function, ArrayRef<Value> parameters) {
  return run(function, parameters, {});
}

Value Interpreter::run(const Definition &function, ArrayRef<Value> parameters, Setting setting) {
  const FunctionSyntax::Parsed &parsed = function.syntax->parsed();
  Variables locals;
  for (auto [parameter, value] : llvm::zip_equal(parsed.parameters, parameters))
    locals[parameter.name] = value;
  Frame callee{*function.scope, locals, function.kind, function.isBuiltIn()};
  if (setting.closure)
    enterClosure(*setting.closure, callee);
  if (setting.constructs)
    callee.constructed = parsed.parameters.front().name;
  llvm::SaveAndRestore<Frame *> entered(frame, called(callee));
  return visit(function.syntax->position, [&] {
    Outcome outcome = runRegion({}, [&] {
      return execute(parsed.body) == Flow::Return ? Flow::Return : leaveFunction(None());
    });
    return outcome[Flow::Return].values.front();
  });
}

Interpreter::Flow Interpreter::leaveFunction(const Value &result) {
  Value given = keepVariables(frame->constructed.empty() ? result : lookup(frame->constructed));
  frame->result = frame->isHost() ? given : builder().materialize(charge(given));
  return Flow::Return;
}

} // namespace nereid::frontend
