// Statements, as far as they are decided at compile time.

#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nereid::frontend {

void Interpreter::executeIn(const Scope &scope, Variables &globals, const Statement &statement) {
  Frame host{scope, globals, Definition::Kind::Host};
  llvm::SaveAndRestore<Frame *> entered(frame, called(host));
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
  case Kind::Return:
    return leaveFunction(evaluate(*statement.value));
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
      return runLoop(statement, [&] { return emitWhile(statement); });
    return repeat(statement, [&] { return isTrue(evaluate(*statement.value)); });
  case Kind::Break:
  case Kind::Continue:
    if (!frame->loop)
      fail("'" + statement.tokens.front().text + "' is outside a loop");
    return statement.kind == Statement::Kind::Break ? Flow::Break : Flow::Continue;
  case Kind::Try:
    failWithoutHost("'try' isn't supported");
  case Kind::Import:
    failWithoutHost("'import' is supported only at the top level of a file");
  case Kind::Define:
    failWithoutHost("'def' is supported only at the top level of a file");
  case Kind::Class:
    failWithoutHost("'class' is supported only at the top level of a file");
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
  if (target.kind == Expression::Kind::Subscript)
    return assignElement(target, [&](const Value &) { return value; });
  if (target.kind == Expression::Kind::Attribute)
    return assignField(target, value);
  if (target.kind != Expression::Kind::Tuple)
    failWithoutHost("only names, elements of lists, and tuples of those can be assigned to");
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
  const Expression &first = *statement.targets.front(), &source = *statement.value;
  // `xs[i] += v` evaluates `i` once.
  if (first.kind == Expression::Kind::Subscript && !frame->isHost() &&
      source.kind == Expression::Kind::Chain && &source[0] == &first)
    return assignElement(first, [&](const Value &old) {
      Value right = evaluate(source[1][0]);
      return visit(source[1].position, [&] { return binary(source[1].op, old, right); });
    });
  Value value = evaluate(source);
  // In a kernel a variable is a run-time value, unless it is declared a constexpr.
  bool isPart = statement.targets.size() == 1 && (first.kind == Expression::Kind::Subscript ||
                                                  first.kind == Expression::Kind::Attribute);
  if (!frame->isHost() && !isPart && !isConstexprAnnotation(statement.annotation, frame->scope))
    value = builder().materialize(charge(value));
  for (const Expression *target : statement.targets)
    assign(*target, value);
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

} // namespace nereid::frontend
