// Statements and branches, and the kernel as a whole.

#include "Generator.h"

namespace nereid::fuzz {

using enum DType;

static constexpr std::string_view kHead = R"(import triton
import triton.language as tl

@triton.jit
def latest(a, b):
    return tl.where(b == 0, a, b)

@triton.jit
def latest_by_branch(a, b):
    if b == 0:
        b = a
    return b

@triton.jit
def compose(factor0, term0, factor1, term1):
    return factor0 * factor1, term0 * factor1 + term1

@triton.jit
def peek(cells, hint: tl.constexpr):
    seen = tl.load(cells, cache_modifier=hint)
    tl.atomic_add(cells, 1, sem='relaxed')
    return seen

@triton.jit
def by_either_branch(value, index, cell, hint: tl.constexpr):
    if peek(cell, hint) % 2 == 0:
        last = tl.max(index)
    else:
        last = index.numel - 1 - tl.min(index) + tl.sum(index & 0)
    return tl.where(last == index.numel - 1, value, tl.zeros_like(value))

@triton.jit
def after_some_turns(value, index, cell, hint: tl.constexpr):
    turns, total = peek(cell, hint) % 3, 0
    for _ in range(turns):
        total += tl.max(index) + 1
    return tl.where(total == turns * index.numel, value, tl.zeros_like(value))

@triton.jit
def if_all_equal(value, index, cells, hint: tl.constexpr, axis: tl.constexpr):
    seen = peek(cells, hint) + index - index % index.numel
    if axis is None:
        seen = tl.reshape(seen, (1, index.numel))
    else:
        others: tl.constexpr = [k for k in range(len(index.shape)) if k != axis]
        seen = tl.permute(seen, [axis] + others)
        seen = tl.reshape(seen, (index.shape[axis], index.numel // index.shape[axis]))
    spread = tl.max(tl.max(seen, 1) - tl.min(seen, 1))
    return tl.where(spread == 0, value, tl.zeros_like(value))

)";

static constexpr int kMaxNesting = 2;

std::string indent(const std::string &lines) {
  std::string result, line;
  for (std::istringstream in(lines); std::getline(in, line);)
    result += "    " + line + "\n";
  return result;
}

std::string elseClause(const std::string &lines) {
  return lines.empty() ? "" : "else:\n" + indent(lines);
}

Generator::Statement Generator::assign(const Expression &target, const Expression &source) {
  return {fillIn("{} = {}\n", target, source), [name = target.text, source](State &state) {
            state.variables[name] = source.evaluate(state);
          }};
}

Generator::Statement Generator::define(const Expression &source) {
  return assign(
      scope.variables.emplace_back(variable(source.type, source.shape, fillIn("v{}", names++))),
      source);
}

Generator::Statement Generator::sequence(std::vector<Statement> statements) {
  std::string text;
  for (const Statement &next : statements)
    text += next.text;
  return {text, [statements = std::move(statements)](State &state) {
            for (const Statement &next : statements)
              if (state.jump == Jump::None)
                next.execute(state);
          }};
}

Generator::Statement Generator::ifElse(const Expression &condition, const Statement &taken,
                                       const Statement &otherwise) {
  return {fillIn("if {}:\n{}{}", condition, indent(taken.text), elseClause(otherwise.text)),
          [=](State &state) {
            (condition.evaluate(state).front() ? taken : otherwise).execute(state);
          }};
}

Generator::Statement Generator::pointerStatement() {
  if (!scope.pointers.empty() && (scope.depth > 0 || oneIn(3))) {
    Pointers moved = scope.pointers[below(scope.pointers.size())];
    Expression step = oneIn(2) ? formula(moved.places.shape, 0)
                               : literal(I32, countOf(moved.places.shape) / among({1, 2, 4, -2}));
    return assign(moved.places, advance(moved, step).places);
  }
  Pointers made = access(usualShape, /*writes=*/oneIn(2), 0).pointers;
  scope.pointers.push_back({variable(I64, usualShape, fillIn("p{}", names++)), made.array});
  return assign(scope.pointers.back().places, made.places);
}

Generator::Statement Generator::body(bool isLoop) {
  Scope outer = scope;
  ++scope.depth;
  scope.inLoop |= isLoop;
  std::vector<Statement> statements;
  for (int count = between(1, isLoop ? 3 : 2); count > 0; --count) {
    if (scope.inLoop && oneIn(4)) {
      Expression condition = anyCondition();
      statements.push_back(ifElse(condition, anyJump(), sequence({})));
    }
    statements.push_back(statement());
  }
  if (oneIn(isLoop ? 12 : scope.inLoop ? 3 : 6))
    statements.push_back(anyJump());
  scope = outer;
  return sequence(std::move(statements));
}

Expression Generator::anyCondition() {
  return oneIn(2) ? value(Bool, {}, between(1, 2))
                  : apply(apply(scope.scalars.back(), "&", between(1, 3)), "!=", 0);
}

Generator::Statement Generator::branch() {
  Expression condition = anyCondition();
  Statement taken = body(false);
  // One arm at most ends in a return, so that the rest of the kernel is reached.
  bool hasElse = !taken.text.ends_with("return\n") && oneIn(2);
  return ifElse(condition, taken, hasElse ? body(false) : sequence({}));
}

Generator::Statement Generator::statement() {
  int choice = below(scope.depth == 0            ? 17
                     : scope.depth < kMaxNesting ? 16
                                                 : 12),
      depth = between(1, 3 - (scope.depth > 0));
  if (scope.inLoop && oneIn(5))
    return slide();
  if (choice < 6) {
    // What a branch or a loop computes shows only through the variables around it.
    if (!scope.variables.empty() && oneIn(5) == (scope.depth == 0)) {
      Expression target = scope.variables[below(scope.variables.size())];
      auto next = [&] { return value(target.type, target.shape, depth); };
      return assign(target, oneIn(2) ? arithmetic(target, next) : next());
    }
    Shape shape = anyShape();
    Expression made = value(oneIn(12) ? Bool : numberType(), shape, depth);
    return define(oneIn(4) ? throughRace(made) : made);
  }
  switch (choice) {
  case 8:
    return slide();
  case 9:
    return atomic();
  case 10:
  case 11:
    return oneIn(12) ? Statement{"tl.debug_barrier()\n", [](State &) {}} : pointerStatement();
  case 12:
    return branch();
  case 13:
    return oneIn(2) ? branch() : whileLoop();
  case 14:
  case 15:
    return oneIn(5) ? unrolledLoop() : forLoop();
  case 16:
    return search();
  default:
    Shape shape = anyShape();
    Access target = access(shape, /*writes=*/true, 1);
    DType type = sample.arrays[target.pointers.array].type;
    return store(target, value(type, oneIn(6) ? partOf(shape) : shape, depth - 1));
  }
}

bool Generator::accept(const Statement &next) {
  std::vector<State> programs = sample.programs;
  try {
    for (State &state : programs)
      if (state.jump == Jump::None)
        next.execute(state);
  } catch (const Undefined &) {
    return false;
  }
  sample.programs = std::move(programs);
  sample.source += indent(next.text);
  std::string text = next.text + (next.text.find("find_") == std::string::npos ? "" : helpers);
  auto has = [&](const char *word) { return text.find(word) != std::string::npos; };
  // A loop that can end early counts as a `while`.
  sample.mayPoll |= (has("while") || has("break") || has("return")) &&
                    (has("volatile") || has("= tl.atomic") || has("'.c"));
  return true;
}

void Generator::storeVariables() {
  Integer size = 16;
  for (const Expression &result : scope.variables)
    size += countOf(result.shape);
  Pointers out{constant(I64, {}, "out", {0}), int(sample.arrays.size())};
  sample.arrays.push_back({I64, std::make_shared<Values>(size, -1), /*isShared=*/false});
  sample.pointers.push_back({"out", out.array, 0});
  for (State &state : sample.programs)
    state.memory.push_back(*sample.arrays.back().initial);
  sample.source += fillIn("    out += tl.program_id(0) * {}\n", size);

  Integer offset = 0;
  for (const Expression &result : scope.variables) {
    Pointers places = advance(advance(out, literal(I32, offset)), rowMajor(result.shape));
    accept(store({places, std::nullopt}, cast(result, I64)));
    offset += countOf(result.shape);
  }
}

void Generator::startPrograms(int period) {
  // Programs behave alike with a short period, so a grid of any size is quick to check.
  sample.programs.resize(period);
  sample.source += fillIn("    id = tl.program_id(0) % {}\n", period);
  scope.scalars.push_back(variable(I32, {}, "id"));
  for (Integer id = 0; State &state : sample.programs) {
    state.variables["id"] = {id++};
    for (const Array &array : sample.arrays)
      state.memory.push_back(array.isShared ? Values() : *array.initial);
  }
}

void Generator::addStatements(int count, const std::function<Statement()> &next) {
  while (sample.statements < count) {
    Scope before = scope;
    std::size_t scalars = sample.scalars.size(), helperText = helpers.size();
    if (accept(next())) {
      ++sample.statements;
    } else {
      scope = before;
      sample.scalars.resize(scalars);
      helpers.resize(helperText);
    }
  }
}

Sample Generator::finish() {
  storeVariables();
  std::string parameters;
  for (const PointerArgument &pointer : sample.pointers)
    parameters += pointer.name + ", ";
  for (std::size_t number = 0; number < sample.scalars.size(); ++number)
    parameters += fillIn("n{}, ", number);
  sample.source =
      fillIn("{}{}@triton.jit\ndef fuzzed({}race):\n{}", kHead, helpers, parameters, sample.source);
  return std::move(sample);
}

Sample Generator::run(int limit) {
  sample.blockBits = !oneIn(5) ? between(2, 9) : oneIn(6) ? between(13, 15) : between(10, 12);
  int usualBits = sample.blockBits - among({0, 0, 1, 2});
  usualShape = shapeOf(usualBits, among({1, 1, 2, 2, 2, 3, 4}));
  makeArguments();
  startPrograms(sample.blockBits < 10 ? 5 : 2);
  addStatements(std::min(between(3, 6), limit), [&] {
    return sample.statements == 0 ? define(value(numberType(), usualShape, 1)) : statement();
  });
  return finish();
}

Sample generate(std::uint64_t seed, int limit) { return Generator(seed).run(limit); }

} // namespace nereid::fuzz
