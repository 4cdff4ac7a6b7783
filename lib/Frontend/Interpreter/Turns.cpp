// What all loops share: their turns, `break`, `continue` and `else`.
//
// To a turn, `break` and `continue` are what `return` is to a function: they leave it with the
// values of the loop's variables. Those that continue join the other paths at the end of the turn,
// and those that break join them after the loop.

#include "Emit/BlockBuilder.h"
#include "Interpreter/Constants.h"
#include "Interpreter/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nereid::frontend {

Interpreter::Flow Interpreter::executeFor(const Statement &loop) {
  Value iterable = evaluate(*loop.value);
  moveTo(loop.position);
  if (const auto *bounds = itemsOf(iterable, Record::Kind::Range); bounds && !frame->isHost())
    return runLoop(loop, [&] { return emitFor(loop, *bounds); });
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

/// Unrolls a loop, for as long as `advance` starts another turn.
Interpreter::Flow Interpreter::repeat(const Statement &loop, llvm::function_ref<bool()> advance) {
  if (!frame->isHost() && (loop.bodyBreaks() || loop.bodyContinues())) {
    // Each turn is in a branch of its own, so that many don't nest deeply.
    return runLoop(loop, [&] {
      Assigned assigned{loop.assigned, snapshot(loop.assigned)};
      Outcome outcome{assigned.before};
      for (bool hasTurn = true; hasTurn && outcome.goesOn;) {
        outcome = runRegion(assigned, [&] {
          resume(loop.assigned, outcome);
          hasTurn = advance();
          return hasTurn ? runTurn(loop) : Flow::Next;
        });
      }
      return outcome;
    });
  }
  Flow flow = Flow::Next;
  while (flow != Flow::Return && flow != Flow::Break && advance()) {
    llvm::SaveAndRestore inside(frame->loop, &loop);
    flow = execute(loop.body);
  }
  return flow == Flow::Return ? flow : flow == Flow::Break ? Flow::Next : execute(loop.otherwise);
}

Interpreter::Flow Interpreter::runLoop(const Statement &loop, llvm::function_ref<Outcome()> turns) {
  Outcome outcome = [&] {
    llvm::SaveAndRestore inside(frame->loop, &loop);
    return turns();
  }();
  return rejoin(loop, Flow::Break, std::move(outcome), loop.otherwise);
}

Interpreter::Flow Interpreter::runTurn(const Statement &loop) {
  if (!loop.bodyContinues())
    return execute(loop.body);
  Assigned assigned{loop.assigned, snapshot(loop.assigned)};
  return rejoin(loop, Flow::Continue, runRegion(assigned, [&] { return execute(loop.body); }), {});
}

/// Like `resume`, but the paths that left by `kind` go on too. The others run `otherwise` first.
Interpreter::Flow Interpreter::rejoin(const Statement &loop, Flow kind, Outcome outcome,
                                      const Suite &otherwise) {
  Exit exit = std::exchange(outcome[kind], {});
  if (exit.isPossible() && !outcome.goesOn)
    return resume(loop.assigned, {exit.values, true, outcome.exits});
  if (Flow flow = resume(loop.assigned, outcome); flow != Flow::Next)
    return flow;
  if (!exit.isPossible())
    return execute(otherwise);
  Assigned assigned{loop.assigned, outcome.variables, /*joinsExits=*/true};
  return emitBranch(builder().toTensor(exit.taken), assigned, [&](unsigned arm) {
    if (arm == 1)
      return execute(otherwise);
    restore(loop.assigned, exit.values);
    return Flow::Next;
  });
}

} // namespace nereid::frontend
