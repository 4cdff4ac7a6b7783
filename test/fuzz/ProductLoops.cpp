// The loops and branches around matrix products, and such a kernel as a whole.

#include "ProductGenerator.h"

#include <utility>

namespace nereid::fuzz {

using enum DType;

/// More than the deepest ring has tiles, so that each is used again, and enough for a cluster.
static constexpr int kMostTurns = 9;

Generator::Statement ProductGenerator::collect(const std::function<void()> &make) {
  Statements outerLines = std::exchange(lines, {}), outerLater = std::exchange(later, {});
  make();
  lines.insert(lines.end(), later.begin(), later.end());
  later = std::move(outerLater);
  return sequence(std::exchange(lines, std::move(outerLines)));
}

void ProductGenerator::hoist(const std::function<void()> &make, bool isAfter) {
  Loop innermost = std::move(loops.back());
  loops.pop_back();
  Scope inner = std::exchange(scope, innermost.outer);
  ++scope.depth; // As in any inner scope, the variables that it makes are forgotten.
  (isAfter ? innermost.after : innermost.before).push_back(collect(make));
  scope = inner;
  loops.push_back(std::move(innermost));
}

Expression ProductGenerator::turnCount() {
  int most = loops.empty() && (sample.blockBits <= 12 || sample.suitsWarpgroups) ? kMostTurns : 3;
  int count = oneIn(5) ? below(2) : oneIn(4) ? most : between(2, most);
  if (oneIn(5))
    return literal(I32, count);
  if (oneIn(2))
    return parameter(count);
  // Programs differ in length, and so do the turns of an outer loop.
  Expression which = loops.empty() || oneIn(2) ? variable(I32, {}, "id") : loops.back().turn;
  if (oneIn(3))
    which = load({advance(ids, which), std::nullopt}, 0);
  return apply(apply(apply(which, "*", 3), "+", parameter(count)), "%", most == 3 ? 4 : most + 1);
}

Generator::Statement ProductGenerator::inside(Types types, const Expression &sum) {
  Scope outer = scope;
  ++scope.depth;
  Statement result = collect([&] {
    do
      nest(types, sum);
    while (productsLeft > 0 && swerve(5));
  });
  scope = outer;
  return result;
}

void ProductGenerator::loop(Types types, const Expression &sum) {
  Expression index = variable(I32, {}, fillIn("i{}", names++)), turns = turnCount();
  bool isWhile = detour(4), isPlain = isWhile || !oneIn(4);
  Integer stride = isWhile ? 1 : isPlain ? among({1, 1, 16, 32}) : among({1, -1, 3, 16, -16});
  Expression first = literal(I32, 0), step = literal(I32, stride), turn = index;
  if (!isPlain) {
    // An index that runs ahead of the last turn may overflow.
    Integer last = stride > 0 ? INT32_MAX : -INT32_MAX;
    first = parameter(among<Integer>({0, -5, 3, 16, last - kMostTurns * stride}));
    step = oneIn(2) ? parameter(stride) : step;
    turn = apply(index, "-", first);
  }
  Expression end = turns;
  if (stride != 1) {
    turn = apply(turn, "//", step);
    end = apply(apply(turns, "*", step), "-", oneIn(2) ? 0 : stride / 2);
  }
  if (!isPlain)
    end = apply(first, "+", end);

  loops.push_back({index, isPlain ? stride : 0, turn, scope});
  if (isPlain && !isWhile && oneIn(5))
    loops.back().isLate = variable(I32, {}, fillIn("late{}", names++));
  Scope outer = scope;
  scope.scalars.push_back(turn);
  scope.inLoop = true;
  Statement inner = inside(types, sum);
  if (detour(8)) {
    // A `while` counts at the end of its body.
    Statement way = isWhile || oneIn(2) ? jump(Jump::Break) : jump(Jump::Continue);
    Statement exit = ifElse(apply(turn, "==", parameter(between(0, 3))), way, sequence({}));
    inner = oneIn(2) ? sequence({exit, inner}) : sequence({inner, exit});
  }
  scope = outer;
  Loop made = std::move(loops.back());
  loops.pop_back();

  emit(sequence(made.before));
  if (isWhile) {
    emit(assign(index, first));
    emit(repeatWhile(apply(index, "<", end),
                     sequence({inner, assign(index, apply(index, "+", 1))})));
  } else if (made.isLate) {
    // As attention does for the keys that need a mask.
    Expression edge = apply(apply(turns, "-", parameter(between(-1, 3))), "*", step);
    for (int late : {0, 1}) {
      emit(assign(*made.isLate, literal(I32, late)));
      emit(forRange(index.text, "range", late ? edge : first, late ? end : edge, step, inner));
    }
  } else {
    emit(forRange(index.text, oneIn(4) ? "tl.range" : "range", first, end, step, inner));
  }
  emit(sequence(made.after));
}

void ProductGenerator::nest(Types types, const Expression &sum) {
  if (loops.size() < 2 && (loops.empty() ? !detour(3) : oneIn(sample.suitsWarpgroups ? 5 : 8))) {
    if (!swerve(8))
      return loop(types, sum);
    // The loop is in a branch, which may end the program.
    Expression condition = apply(variable(I32, {}, "id"), "!=", parameter(below(3)));
    ++scope.depth;
    Statement taken = collect([&] { loop(types, sum); });
    --scope.depth;
    return emit(ifElse(condition, taken, !scope.inLoop && oneIn(3) ? leave() : sequence({})));
  }
  if (scope.depth < 3 && detour(4)) {
    Expression condition =
        apply(apply(scope.scalars.back(), "&", between(1, 3)), oneIn(2) ? "==" : "!=", 0);
    Statement taken = inside(types, sum);
    return emit(
        ifElse(condition, taken, productsLeft > 0 && oneIn(2) ? inside(types, sum) : sequence({})));
  }
  emit(collect([&] {
    accumulate(types, sum);
    if (scope.depth > 0 && swerve(10))
      consume(sum);
    if (scope.depth > 0 && swerve(20))
      emit(statement());
  }));
}

Generator::Statement ProductGenerator::accumulation(const Shape &shape) {
  Types types = swerve(8) ? anyTypes() : usualTypes;
  productsLeft = sample.blockBits > 12    ? 1 + sample.suitsWarpgroups
                 : sample.statements == 0 ? 3
                                          : 2;
  kept.clear();
  Statement all = collect([&] {
    emit(define(swerve(6) ? cast(apply(value(I32, shape, 0), "%", 9), types.sum)
                          : filled(types.sum, shape, oneIn(8))));
    Expression sum = scope.variables.back();
    nest(types, sum);
    if (oneIn(2))
      consume(sum);
  });
  Statements statements;
  for (const Expression &total : kept) {
    statements.push_back(assign(total, filled(I32, total.shape, 0)));
    scope.variables.push_back(total);
  }
  statements.push_back(all);
  return sequence(statements);
}

Sample ProductGenerator::run(int limit) {
  sample.hasProducts = true;
  isTame = !oneIn(4);
  sample.blockBits = detour(3)   ? between(4, 8)
                     : oneIn(50) ? between(13, 14)
                                 : among({8, 9, 9, 10, 10, 10, 11, 11, 12});
  sample.suitsWarpgroups = isTame ? oneIn(2) : oneIn(5);
  if (sample.suitsWarpgroups)
    sample.blockBits = among({10, 11, 11, 12, 12, 12, 13});
  usualTypes = anyTypes();
  while (sample.suitsWarpgroups && sizeOf(usualTypes.left) != 2 && !oneIn(3))
    usualTypes = anyTypes();
  usualShape = shapeOfSum();
  makeArguments();
  makeMatrices();
  startPrograms(sample.blockBits > 12 ? 2 : 3);
  addStatements(std::min(swerve(2) ? among({2, 2, 3}) : 1, limit), [&] {
    if (sample.statements > 0 && oneIn(2))
      return statement();
    Statement next = accumulation(sample.statements == 0 || oneIn(2) ? usualShape : shapeOfSum());
    if (!oneIn(10))
      return next;
    Expression isOut = apply(variable(I32, {}, "id"), "==", 1);
    return sequence({ifElse(isOut, leave(), sequence({})), next});
  });
  return finish();
}

Sample generateProducts(std::uint64_t seed, int limit) { return ProductGenerator(seed).run(limit); }

} // namespace nereid::fuzz
