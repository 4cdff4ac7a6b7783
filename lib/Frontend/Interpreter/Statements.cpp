// Statements, as far as they are decided at compile time.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nereid::frontend {

void Interpreter::executeIn(const Scope &scope, Variables &globals, const Statement &statement) {
  Frame host{scope, globals, Definition::Kind::Host};
  llvm::SaveAndRestore<Frame *> entered(frame, &host);
  execute({&statement});
}

Interpreter::Flow Interpreter::execute(const Suite &suite) {
  for (const Statement *statement : suite)
    if (Flow flow = visit(statement->position, [&] { return dispatch(*statement); });
        flow != Flow::Next)
      return flow;
  return Flow::Next;
}

Interpreter::Flow Interpreter::dispatch(const Statement &statement) {
  using Kind = Statement::Kind;
  switch (statement.kind) {
  case Kind::Evaluate:
    // What a docstring says doesn't matter.
    if (statement.value->kind != Expression::Kind::Unreadable && !executeMutation(statement))
      evaluate(*statement.value);
    return Flow::Next;
  case Kind::Assign:
    executeAssignment(statement);
    return Flow::Next;
  case Kind::Assert:
    executeAssert(statement);
    return Flow::Next;
  case Kind::Return: {
    Value result = evaluate(*statement.value);
    frame->result = frame->isHost() ? result : builder().materialize(charge(result));
    return Flow::Return;
  }
  case Kind::If: {
    Value condition = evaluateCondition(*statement.value);
    if (condition.is<Tensor>())
      return emitIf(statement, condition);
    return execute(isTrue(condition) ? statement.body : statement.otherwise);
  }
  case Kind::For:
    return executeFor(statement);
  case Kind::While:
    if (!frame->isHost())
      return emitWhile(statement);
    return repeat(statement, [&] { return isTrue(evaluate(*statement.value)); });
  case Kind::Break:
  case Kind::Continue:
    if (!frame->isHost())
      fail("'break' and 'continue' aren't supported in a kernel");
    return statement.kind == Statement::Kind::Break ? Flow::Break : Flow::Continue;
  case Kind::Try:
    failWithoutHost("'try' isn't supported");
  case Kind::Import:
    failWithoutHost("'import' is supported only at the top level of a file");
  case Kind::Define:
    failWithoutHost("'def' is supported only at the top level of a file");
  case Kind::Unsupported:
    failWithoutHost(statement.problem);
  }
  llvm_unreachable("every kind returns");
}

void Interpreter::assign(const Expression &target, const Value &value) {
  if (target.kind == Expression::Kind::Name) {
    frame->locals[target.name] = value;
    return;
  }
  if (target.kind == Expression::Kind::Subscript && frame->isHost())
    return assignItem(target, value);
  if (target.kind != Expression::Kind::Tuple)
    failWithoutHost("only names and tuples of names can be assigned to");
  Nested nested(depth, kTotalNesting);
  Values elements = iterate(value);
  ArrayRef<Value> rest = elements;
  size_t wanted = target.operands.size();
  auto isStarred = [](const Expression *part) { return part->kind == Expression::Kind::Starred; };
  size_t stars = llvm::count_if(target.operands, isStarred);
  if (stars == 1 ? rest.size() + 1 < wanted : stars > 1 || rest.size() != wanted)
    fail("can't unpack " + Twine(rest.size()) + " values into " + Twine(wanted) + " targets");
  for (const Expression *part : target.operands) {
    size_t count = isStarred(part) ? elements.size() + 1 - wanted : 1;
    assign(isStarred(part) ? (*part)[0] : *part,
           isStarred(part) ? makeTuple(rest.take_front(count)) : rest.front());
    rest = rest.drop_front(count);
  }
}

void Interpreter::executeAssignment(const Statement &statement) {
  Value value = evaluate(*statement.value);
  // In a kernel a variable is a run-time value, unless it is declared a constexpr.
  if (!frame->isHost() && !isConstexprAnnotation(statement.annotation, frame->scope))
    value = builder().materialize(charge(value));
  for (const Expression *target : statement.targets)
    assign(*target, value);
}

/// Values are immutable, so host code that changes a list or a dict gives its name a new one. That
/// is right only if nothing else holds the old one.
Value &Interpreter::findChangeable(const Expression &name) {
  auto found = frame->locals.find(name.name);
  if (name.kind != Expression::Kind::Name || found == frame->locals.end())
    failWithoutHost("only a list or a dict in a local variable can be changed");
  lookup(name.name); // It may be unknown.
  const auto *record = found->second.getIf<std::shared_ptr<const Record>>();
  if (!record || record->use_count() > 1 || (*record)->kind == Record::Kind::Import)
    failWithoutHost("'" + name.name + "' can't be changed, as it isn't a list or a dict that " +
                    "only this variable holds; change a copy");
  return found->second;
}

void Interpreter::assignItem(const Expression &target, const Value &value) {
  Value index = evaluate(target[1]);
  Value &container = findChangeable(target[0]);
  Values items(ArrayRef(container.asRecord()->items));
  budget.check(steps += items.size() / 8);
  if (itemsOf(container, Record::Kind::Dict)) {
    items.push_back(makeTuple({index, value}));
    container = charge(makeDict(items));
    return;
  }
  foldSubscript(container, index); // It checks both.
  std::optional<Integer> place = index.asInteger();
  if (!place)
    failWithoutHost("a slice can't be assigned to");
  items[size_t(*place < 0 ? *place + items.size() : *place)] = value;
  container = makeTuple(items);
}

bool Interpreter::executeMutation(const Statement &statement) {
  if (!frame->isHost() || statement.assigned.empty())
    return false;
  const Expression &call = *statement.value;
  StringRef method = call[0].name;
  Values arguments = evaluateAll(call.rest());
  if ((method != "append" && method != "extend") || arguments.size() != 1)
    failWithoutHost("this use of '" + method + "' isn't supported");
  Value more = makeTuple(method == "append" ? arguments : iterate(arguments[0]));
  Value &list = findChangeable(call[0][0]);
  list = foldBinary(Operator::Add, list, more);
  budget.check(steps += itemsOf(list)->size() / 8);
  return true;
}

void Interpreter::executeAssert(const Statement &statement) {
  Value condition = evaluateCondition(*statement.value);
  if (!condition.is<Tensor>() && isTrue(condition))
    return;
  Value message = statement.message ? evaluateMessage(*statement.message).str() : "";
  moveTo(statement.position);
  call(resolvePath(frame->isHost() ? "tl.static_assert" : "tl.device_assert"),
       {{condition.is<Tensor>() ? condition : false, message}});
}

Interpreter::Flow Interpreter::executeFor(const Statement &loop) {
  Value iterable = evaluate(*loop.value);
  moveTo(loop.position);
  if (const auto *bounds = itemsOf(iterable, Record::Kind::Range); bounds && !frame->isHost())
    return emitFor(loop, *bounds);
  if (const auto *bounds = itemsOf(iterable, Record::Kind::StaticRange))
    if (rangeLength(*bounds) > Integer(kUnrolling.most))
      kUnrolling.refuse();
  Values elements = iterate(iterable);
  ArrayRef<Value> rest = elements;
  return repeat(loop, [&] {
    if (rest.empty())
      return false;
    assign(*loop.targets[0], rest.consume_front());
    return true;
  });
}

Interpreter::Flow Interpreter::repeat(const Statement &loop, llvm::function_ref<bool()> advance) {
  while (advance()) {
    Flow flow = execute(loop.body);
    if (flow == Flow::Return)
      return flow;
    if (flow == Flow::Break)
      break;
  }
  return Flow::Next;
}

} // namespace nereid::frontend
