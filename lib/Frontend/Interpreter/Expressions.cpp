#include "Builtins/Builtin.h"
#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"
#include "Interpreter/Types.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nereid::frontend {

BlockBuilder &Interpreter::builder() {
  if (!emitter)
    fail("run-time values exist only inside a kernel");
  return *emitter;
}

void Interpreter::moveTo(Position position) {
  if (!position || position.source->isBuiltIn)
    return;
  here = position;
  if (emitter)
    emitter->setPosition(position);
}

Value Interpreter::charge(Value value) {
  budget.check(steps += value.weight());
  return value;
}

Value Interpreter::evaluateIn(const Scope &scope, const Expression &expression) {
  Variables locals;
  Frame host{scope, locals, Definition::Kind::Host};
  Position outer = here;
  llvm::SaveAndRestore<Frame *> entered(frame, called(host));
  Value value = evaluate(expression);
  moveTo(outer);
  return value;
}

Value Interpreter::evaluate(const Expression &expression) {
  return visit(expression.position, [&] { return dispatch(expression); });
}

Values Interpreter::evaluateAll(ArrayRef<const Expression *> expressions) {
  Values values;
  for (const Expression *expression : expressions) {
    if (expression->kind == Expression::Kind::Starred)
      values.append(iterate(evaluate((*expression)[0])));
    else
      values.push_back(evaluate(*expression));
  }
  return values;
}

Values Interpreter::iterate(const Value &iterable) {
  Values elements = elementsOf(iterable);
  budget.check(steps += elements.size());
  return elements;
}

Value Interpreter::dispatch(const Expression &expression) {
  auto operand = [&](size_t i, bool isCondition = false) {
    Value value = isCondition ? evaluateCondition(expression[i]) : evaluate(expression[i]);
    moveTo(expression.position);
    return value;
  };
  using Kind = Expression::Kind;
  switch (expression.kind) {
  case Kind::Literal:
    return std::visit([](const auto &literal) { return Value(literal); }, expression.literal);
  case Kind::Bytes:
    return charge(makeRecord(Record::Kind::Bytes,
                             Values(StringRef(*std::get<String>(expression.literal)).bytes())));
  case Kind::Ellipsis:
    return makeRecord(Record::Kind::Ellipsis, {});
  case Kind::Name:
    return lookup(expression.name);
  case Kind::Attribute:
    return attribute(operand(0), expression.name);
  case Kind::Subscript: {
    Value object = operand(0);
    return known(subscript(object, operand(1)));
  }
  case Kind::Slice:
    return makeRecord(Record::Kind::Slice, evaluateAll(expression.operands));
  case Kind::Call:
    return evaluateCall(expression);
  case Kind::Keyword: // `**dict`, as its pairs.
    return makeTuple(pairsOf(operand(0)));
  case Kind::Tuple:
    return makeTuple(evaluateAll(expression.operands));
  case Kind::Dict:
    return charge(makeDict(iterate(operand(0))));
  case Kind::Set: { // A tuple without repeats.
    Values pairs;
    for (const Value &element : iterate(operand(0)))
      pairs.push_back(makeTuple({element, None()}));
    return makeTuple(iterate(charge(makeDict(pairs))));
  }
  case Kind::Comprehension:
    return evaluateComprehension(expression);
  case Kind::Unary:
    return unary(expression.op, operand(0, /*isCondition=*/expression.op == Operator::Not));
  case Kind::Chain: {
    Value value = operand(0);
    for (const Expression *link : expression.rest()) {
      Value right = evaluate((*link)[0]);
      value = visit(link->position, [&] { return binary(link->op, value, right); });
    }
    return value;
  }
  case Kind::Comparison:
    return evaluateComparison(expression);
  case Kind::Logical:
    return evaluateLogical(expression, /*isCondition=*/false);
  case Kind::Conditional: {
    Value condition = operand(0, /*isCondition=*/true);
    if (condition.is<Tensor>())
      return emitChoice(condition, [&] { return operand(1); }, [&] { return operand(2); });
    return operand(isTrue(condition) ? 1 : 2);
  }
  case Kind::Format: {
    Value text = std::string();
    for (const Expression *piece : expression.operands)
      text = charge(text.str() + charge(evaluate(*piece)).str());
    return text;
  }
  case Kind::Repr:
    return charge(operand(0).repr());
  case Kind::Lambda:
    return evaluateLambda(expression);
  case Kind::Unreadable: {
    SourceError error(*std::get<String>(expression.literal));
    error.isAboutText = true;
    throw std::move(error);
  }
  case Kind::Unsupported:
    failWithoutHost(expression.name + " isn't supported");
  default:
    fail("'*' can't be used here");
  }
}

Value Interpreter::unary(Operator op, const Value &operand) {
  if (const auto *tensor = operand.getIf<Tensor>())
    return builder().unary(op, *tensor);
  StringRef method = op == Operator::Minus  ? "__neg__"
                     : op == Operator::Plus ? "__pos__"
                                            : "__invert__";
  std::optional<Value> result =
      op == Operator::Not ? std::nullopt : callSpecial(operand, method, {});
  return result ? *result : foldUnary(op, operand);
}

Value Interpreter::binary(Operator op, const Value &left, const Value &right) {
  if (std::optional<Value> result = applyOverload(op, left, right))
    return *result;
  // An assignment makes a number a run-time value, and it is still a member then.
  if ((op == Operator::Is || op == Operator::IsNot) && left.member && right.member &&
      !areOfDifferentEnums(left, right))
    op = op == Operator::Is ? Operator::Eq : Operator::Ne;
  if ((op == Operator::Eq || op == Operator::Ne) && areUnequalMembers(left, right))
    return op == Operator::Ne;
  bool isRunTime = (left.is<Tensor>() || right.is<Tensor>()) && op < Operator::Is &&
                   !(isComparison(op) && (left.is<None>() || right.is<None>()));
  if (isRunTime)
    return builder().binary(op, left, right);
  // An instance may have a field that only Python could compare.
  if (left.asRecord() && right.asRecord() && isComparison(op))
    for (const Value *side : {&left, &right})
      mapLeaves(charge(*side), [](const Value &leaf) { return known(leaf); });
  bool searches = (op == Operator::In || op == Operator::NotIn) && right.asRecord() &&
                  !itemsOf(right, Record::Kind::Bytes);
  return charge(foldBinary(op, charge(left), charge(searches ? makeTuple(iterate(right)) : right)));
}

Value Interpreter::lookup(StringRef name) {
  for (const Frame *visible = frame; visible; visible = visible->parent) {
    auto found = visible->locals.find(name);
    if (found == visible->locals.end())
      continue;
    for (const OpenLoop &loop : visible->openLoops)
      if (auto first = loop.unread->find(name);
          first != loop.unread->end() && areEqual(first->second, found->second))
        loop.unread->erase(first);
    return known(followImport(found->second));
  }
  if (std::optional<Value> global = frame->scope.lookup(name))
    return known(*global);
  if (std::optional<Value> builtin = findMember({}, name))
    return *builtin;
  fail("name '" + name + "' is not defined");
}

Value Interpreter::attribute(const Value &object, StringRef name) {
  std::optional<Value> member;
  if (object.member && name == "value" && !object.is<Tensor>()) {
    member = object.member->value;
  } else if (object.member && name == "name" && tensorsOf(object).empty()) {
    member = object.member->name;
  } else if (hasClassAttribute(object, name)) {
    member = classAttribute(object, name);
  } else if (std::optional<LanguageModule> module = moduleOf(object)) {
    member = findMember(*module, name);
  } else if (const auto *names = object.getIf<const Scope *>()) {
    member = (*names)->lookup(name);
    if (!member && name == "value" && !(*names)->isFile())
      member = object;
  } else if (name == "value" && !object.is<Tensor>()) {
    member = object; // Triton's way to unwrap a constexpr.
  } else if (std::optional<Value> method = findMethod(object, name)) {
    const auto *builtin = method->getIf<const Builtin *>();
    if (isType(object) && (!builtin || (*builtin)->parameters().front().name != "self"))
      member = method; // It belongs to the class.
    else if (builtin && (*builtin)->isProperty())
      member = call(*method, {{object}});
    else
      member = makeRecord(Record::Kind::Method, {*method, object});
  }
  if (member)
    return known(*member);
  failWithoutHost(object.describe() + " has no attribute '" + name + "'");
}

Value Interpreter::subscript(const Value &object, const Value &index) {
  if (const auto *tensor = object.getIf<Tensor>())
    return builder().subscript(*tensor, itemsOf(index) ? ArrayRef(*itemsOf(index)) : index);
  if (std::optional<Value> item = callSpecial(object, "__getitem__", {{index}}))
    return *item;
  if (const auto *place = index.getIf<Tensor>(); place && itemsOf(object))
    return pickElement(object, *place);
  return foldSubscript(index.is<Integer>() && itemsOf(object) ? object : charge(object), index);
}

Value Interpreter::evaluateComparison(const Expression &comparison) {
  Value left = evaluate(comparison[0]);
  Value all = true;
  for (const Expression *link : comparison.rest()) {
    Value right = evaluate((*link)[0]);
    all = visit(link->position, [&] {
      Value holds = binary(link->op, left, right);
      return all.is<Tensor>() ? binary(Operator::BitAnd, all, holds) : holds;
    });
    if (!all.is<Tensor>() && !isTrue(all))
      break;
    left = right;
  }
  return all;
}

/// Only a compile-time operand cuts evaluation short. Run-time ones combine element by element.
Value Interpreter::evaluateLogical(const Expression &logical, bool isCondition) {
  Values operands;
  for (const Expression *operand : logical.operands) {
    if (!operands.empty() && !operands.back().is<Tensor>())
      operands.pop_back();
    operands.push_back(isCondition ? evaluateCondition(*operand) : evaluate(*operand));
    moveTo(logical.position);
    if (!operands.back().is<Tensor>() && isTrue(operands.back()) == (logical.op == Operator::Or))
      break;
  }
  if (operands.size() == 1)
    return operands.front();
  return isCondition ? builder().truthOf(logical.op, operands)
                     : builder().logical(logical.op, operands);
}

/// The truth of `n or 32` is known at compile time, though its value isn't.
Value Interpreter::evaluateCondition(const Expression &expression) {
  if (expression.kind != Expression::Kind::Logical)
    return evaluate(expression);
  return visit(expression.position,
               [&] { return evaluateLogical(expression, /*isCondition=*/true); });
}

Value Interpreter::evaluateComprehension(const Expression &comprehension) {
  Variables locals;
  Frame inner{frame->scope, locals, frame->kind, frame->isBuiltIn, frame};
  llvm::SaveAndRestore<Frame *> entered(frame, called(inner));
  Values results;
  runClauses(comprehension[0], comprehension.rest(), results);
  return keepVariables(makeTuple(results));
}

void Interpreter::runClauses(const Expression &element, ArrayRef<const Expression *> clauses,
                             Values &results) {
  Nested nested(depth, kTotalNesting);
  if (clauses.empty()) {
    results.append(evaluateAll(&element));
    return kConstantSize.check(results.size());
  }
  const Expression &clause = *clauses.consume_front();
  if (clause.kind != Expression::Kind::For) {
    if (isTrue(evaluateCondition(clause)))
      runClauses(element, clauses, results);
    return;
  }
  for (const Value &value : iterate(evaluate(clause[1]))) {
    assign(clause[0], value);
    runClauses(element, clauses, results);
  }
}

} // namespace nereid::frontend
