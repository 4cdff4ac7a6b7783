// Lambdas. As in Python, one reads the variables around it when it is called, not when it is made.
// So a closure names its frame, and keeps variables only once that frame ends.

#include "Interpreter/Interpreter.h"
#include "Syntax/Effects.h"

namespace nereid::frontend {

/// The items of a closure.
enum ClosurePart : std::uint8_t { kLambda, kFrame, kKept, kDefaults };

const Definition &Scope::defineLambda(const FunctionSyntax &lambda) const {
  std::scoped_lock lock(lambdaMutex);
  return lambdas.try_emplace(&lambda, Definition::Kind::Constexpr, &lambda, this).first->second;
}

Value Interpreter::evaluateLambda(const Expression &lambda) {
  // A file defines those of its top level beforehand, so that they can be arguments of kernels.
  if (calls == 0 && !frame->parent && frame->kind == Definition::Kind::Host)
    if (std::optional<Value> function = frame->scope.lookup(lambda.name))
      return *function;
  Values defaults;
  for (const ParameterSyntax &parameter : lambda.function->parsed().parameters)
    defaults.push_back(parameter.defaultValue ? evaluate(*parameter.defaultValue) : None());
  if (frame->identity == 0)
    frame->identity = newIdentity();
  return makeRecord(Record::Kind::Closure, {&frame->scope.defineLambda(*lambda.function),
                                            frame->identity, makeDict({}), makeTuple(defaults)});
}

Values Interpreter::bindClosure(const Record &closure, Arguments arguments) {
  const FunctionSyntax &lambda = *(*closure.items[kLambda].getIf<const Definition *>())->syntax;
  ArrayRef<ParameterSyntax> parameters = lambda.parsed().parameters;
  return bind(lambda.name, parameters, std::move(arguments), [&](size_t i) {
    const Value &given = (*itemsOf(closure.items[kDefaults]))[i];
    return parameters[i].defaultValue ? std::optional(given) : std::nullopt;
  });
}

/// Gives the frame of a call the variables of its closure, behind its parameters.
void Interpreter::enterClosure(const Record &closure, Frame &callee) {
  for (const Value &pair : pairsOf(closure.items[kKept]))
    callee.locals.try_emplace(*itemsOf(pair)->front().asString(), itemsOf(pair)->back());
  for (Frame *active = frame; active && !callee.parent; active = active->caller)
    if (active->identity != 0 && areEqual(closure.items[kFrame], active->identity))
      callee.parent = active;
}

/// Makes the lambdas in a value that leaves this frame independent of it.
Value Interpreter::keepVariables(const Value &value) {
  const Record *record = value.asRecord();
  if (frame->identity == 0 || !record)
    return value;
  Nested nested(depth, kTotalNesting);
  budget.check(steps += record->items.size());
  Values items(ArrayRef(record->items));
  if (record->kind == Record::Kind::Closure && areEqual(items[kFrame], frame->identity)) {
    Values kept(pairsOf(items[kKept]));
    const FunctionSyntax &lambda = *(*items[kLambda].getIf<const Definition *>())->syntax;
    Names parameters(llvm::from_range, llvm::map_range(lambda.parsed().parameters,
                                                       std::mem_fn(&ParameterSyntax::name)));
    for (const Token &token : lambda.tokens)
      if (auto found = frame->locals.find(token.text); found != frame->locals.end() &&
                                                       !parameters.contains(token.text) &&
                                                       !findInDict(items[kKept], token.text.str()))
        kept.push_back(makeTuple({token.text.str(), found->second}));
    items[kKept] = makeDict(kept);
    // The variables of a file's top level are its globals, which need no frame.
    Frame *outer = frame->parent && (calls > 0 || isInKernel() || frame->parent->parent)
                       ? frame->parent
                       : nullptr;
    if (outer && outer->identity == 0)
      outer->identity = newIdentity();
    items[kFrame] = outer ? outer->identity : 0;
  }
  for (Value &item : items)
    item = keepVariables(item);
  return withItems(value, items);
}

} // namespace nereid::frontend
