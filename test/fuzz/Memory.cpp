// A kernel's arguments, and its loads, stores and atomics.

#include "Generator.h"

#include <algorithm>

namespace nereid::fuzz {

using enum DType;

/// The first two pointer arguments are written, and may overlap. The other two are only read.
static constexpr int kWritten = 2, kPointers = 4;

void Generator::makeArguments() {
  reach = 2 * (Integer(1) << sample.blockBits) + 256;
  Integer size = 2 * reach + 32;
  for (int number = 0; number < kPointers; ++number) {
    bool overlaps = number == 1 && oneIn(3), isShared = number >= kWritten;
    if (!overlaps) {
      DType type = oneIn(12) ? Bool : oneIn(3) ? I32 : numberType();
      Values values(size);
      bool isSmall = isFloat(type) || oneIn(2);
      for (Integer &element : values)
        element = wrap(type, type == Bool ? below(2) : isSmall ? between(-7, 7) : bits());
      sample.arrays.push_back({type, std::make_shared<Values>(std::move(values)), isShared});
    }
    PointerArgument argument{fillIn("{}{}", isShared ? "r" : "w", number),
                             int(sample.arrays.size()) - 1, among({0, 0, 0, 16, 1, 2, 4, 5})};
    sample.pointers.push_back(argument);
    arguments.push_back(
        {constant(I64, {}, argument.name, {argument.first + reach}), argument.array});
    // Each points into the middle, so that negative offsets are in bounds too.
    sample.source += fillIn("    {} += {}{}\n", argument.name, reach,
                            isShared ? "" : fillIn(" + tl.program_id(0) * {}", size));
  }

  for (int number = 0; number < 3; ++number) {
    Integer value = among({1, 1, 16, 16, 32, 48, 0, -16, -1, -5, 2, 3, 4, 7, 13, 24, 100});
    sample.scalars.push_back(value);
    scope.scalars.push_back(constant(I32, {}, fillIn("n{}", number), {value}));
  }
}

Generator::Pointers Generator::advance(const Pointers &pointers, const Expression &offsets) {
  return {elementwise(I64, fillIn("({} + {})", pointers.places, offsets),
                      {pointers.places, offsets},
                      [](Operands x) { return Integer(std::uint64_t(x[0]) + x[1]); }),
          pointers.array};
}

Expression Generator::distinctOffsets(const Shape &shape) {
  if (shape.empty())
    return scalar();
  std::vector<int> order = permutation(shape.size());
  if (!oneIn(3))
    std::ranges::sort(order, std::greater());
  std::optional<Expression> sum;
  Integer step = oneIn(12) ? 2 : 1;
  for (int axis : order) {
    Expression term = range(shape, axis);
    if (oneIn(8))
      term = apply(apply(term, "+", scalar()), among({"%", "^"}), shape[axis] - below(2));
    if (step > 1 || oneIn(8))
      term = apply(term, "*", oneIn(10) ? -step : step);
    sum = sum ? apply(*sum, "+", term) : term;
    step = step * shape[axis] + among({0, 0, 0, 0, 0, 1, 4});
  }
  return oneIn(2) ? apply(*sum, among({"+", "+", "-"}), scalar()) : *sum;
}

Generator::Access Generator::access(const Shape &shape, bool writes, int depth) {
  Access result{arguments[below(writes ? kWritten : kPointers)], std::nullopt};
  if (!oneIn(3))
    result.mask = oneIn(5) ? value(Bool, partOf(shape), depth - 1) : mask(shape, below(2));
  for (const Pointers &made : scope.pointers)
    if (made.places.shape == shape && !(writes && sample.arrays[made.array].isShared) && oneIn(2))
      return {oneIn(2) ? made : advance(made, scalar()), result.mask};

  Expression offsets = distinctOffsets(shape);
  if (!writes && oneIn(2)) {
    offsets = oneIn(4) ? value(I32, partOf(shape), depth - 1) : formula(shape, between(1, 3));
    if (oneIn(3)) {
      offsets = apply(offsets, "%", among({Integer(16), Integer(100), reach}));
    } else if (oneIn(2)) {
      result.mask =
          apply(apply(offsets, ">=", among({Integer(0), -reach})), "&", apply(offsets, "<", reach));
    }
  }
  if (oneIn(5))
    offsets = cast(offsets, integerType());
  if (oneIn(3))
    result.pointers = advance(result.pointers, scalar());
  result.pointers = advance(result.pointers, offsets);
  if (oneIn(10)) {
    Expression condition = value(Bool, partOf(shape), 0);
    result.pointers.places =
        where(condition, result.pointers.places, advance(result.pointers, scalar()).places);
  }
  result.pointers.places = fill(result.pointers.places, shape);
  return result;
}

/// Calls `visit` with the number and the place of each element whose mask is on.
static void forEachPlace(State &state, const Expression &pointers,
                         const std::optional<Expression> &mask, std::size_t size,
                         const std::function<void(std::size_t, std::size_t)> &visit) {
  Values places = pointers.evaluate(state);
  Values isOn = mask ? broadcast(mask->evaluate(state), mask->shape, pointers.shape)
                     : Values(places.size(), 1);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (isOn[i] && std::size_t(places[i]) >= size)
      throw Undefined();
    if (isOn[i])
      visit(i, places[i]);
  }
}

static std::string maskOption(const std::optional<Expression> &mask) {
  return mask ? fillIn(", mask={}", *mask) : "";
}

Expression Generator::load(const Access &source, int depth) {
  const Expression &places = source.pointers.places;
  DType type = sample.arrays[source.pointers.array].type;
  Expression other = literal(type, 0);
  std::string options = maskOption(source.mask);
  if (source.mask && oneIn(2)) {
    other = depth > 0 ? value(type, partOf(places.shape), 0) : literal(type, interesting());
    options += fillIn(", other={}", other);
  }
  if (oneIn(8))
    options += among({", cache_modifier='.cg'", ", eviction_policy='evict_first'",
                      ", eviction_policy='evict_last'", ", volatile=True"});
  return loadOr(source, other, fillIn("tl.load({}{})", places, options));
}

Expression Generator::loadOr(const Access &source, const Expression &other, std::string text) {
  auto [pointers, mask] = source;
  Shape shape = pointers.places.shape;
  Array array = sample.arrays[pointers.array];
  return {array.type, shape, std::move(text), [=](State &state) {
            const Values &memory = array.isShared ? *array.initial : state.memory[pointers.array];
            Values result = broadcast(other.evaluate(state), other.shape, shape);
            forEachPlace(state, pointers.places, mask, memory.size(),
                         [&](std::size_t i, std::size_t place) {
                           result[i] = memory[place];
                           if (array.isRead)
                             (*array.isRead)[place] = true;
                         });
            return result;
          }};
}

Generator::Statement Generator::store(const Access &target, const Expression &source) {
  const Expression &places = target.pointers.places;
  return {fillIn("tl.store({}, {}{})\n", places, source, maskOption(target.mask)),
          [=](State &state) {
            Values values = broadcast(source.evaluate(state), source.shape, places.shape);
            Values &memory = state.memory[target.pointers.array];
            std::vector<bool> written(memory.size());
            forEachPlace(state, places, target.mask, memory.size(),
                         [&](std::size_t i, std::size_t place) {
                           if (written[place] && memory[place] != values[i])
                             throw Undefined();
                           written[place] = true;
                           memory[place] = values[i];
                         });
          }};
}

Generator::Statement Generator::slide() {
  Expression pattern = oneIn(4) ? distinctOffsets(usualShape) : rowMajor(usualShape);
  Integer count = countOf(usualShape);
  Expression start =
      apply(scope.scalars.back(), "*", among({1, 1, -1, int(count / 2), int(count)}));
  auto place = [&](int argument) {
    Expression offsets = oneIn(4) ? pattern : apply(pattern, "+", start);
    if (oneIn(2))
      offsets = apply(offsets, "+", among({Integer(1), count / 2, count - 1, count, -count}));
    return Access{advance(arguments[argument], offsets), std::nullopt};
  };
  int argument = below(kWritten);
  Expression loaded = load(place(argument), 0);
  Access target = place(oneIn(4) ? 1 - argument : argument);
  Expression source = oneIn(4) ? pattern : apply(cast(loaded, I32), "+", scope.scalars.back());
  return store(target, cast(source, sample.arrays[target.pointers.array].type));
}

static Integer update(std::string_view name, DType type, Integer old, Integer value) {
  if (name == "max" || name == "min")
    return isLess(type, old, value) == (name == "max") ? value : old;
  return name == "add"   ? wrap(type, Integer(std::uint64_t(old) + value))
         : name == "and" ? old & value
         : name == "or"  ? old | value
         : name == "xor" ? old ^ value
                         : value;
}

Generator::Statement Generator::atomic() {
  Shape shape = anyShape();
  Access target = access(shape, /*writes=*/true, 1);
  DType type = sample.arrays[target.pointers.array].type;
  Expression source = value(type, shape, 1);
  if (sizeOf(type) < (isFloat(type) ? 2 : 4))
    return store(target, source);
  std::string_view name = sizeOf(type) == 2 || oneIn(3) ? "add"
                          : isFloat(type) ? among({"max", "min"})
                                          : among({"max", "min", "and", "or", "xor", "xchg"});

  // Elements may meet at one address if their order doesn't show.
  bool isUsed = oneIn(2), mayMeet = !isUsed && name != "xchg" && !(isFloat(type) && name == "add");
  if (mayMeet && oneIn(2))
    target.pointers =
        advance(arguments[0].array == target.pointers.array ? arguments[0] : arguments[1],
                apply(value(I32, shape, 0), "%", 8));
  Expression olds = atomicOn(target, name, source, mayMeet);
  return isUsed ? define(olds) : Statement{olds.text + "\n", olds.evaluate};
}

Expression Generator::atomicOn(const Access &target, std::string_view name,
                               const Expression &source, bool mayMeet) {
  auto [pointers, mask] = target;
  DType type = source.type;
  std::string text = fillIn("tl.atomic_{}({}, {}{}{})", name, pointers.places, source,
                            maskOption(mask), among({"", ", sem='relaxed'", ", sem='relaxed'"}));
  return {type, source.shape, text, [=](State &state) {
            Values values = source.evaluate(state), result(values.size());
            Values &memory = state.memory[pointers.array];
            std::vector<bool> updated(memory.size());
            forEachPlace(state, pointers.places, mask, memory.size(),
                         [&](std::size_t i, std::size_t place) {
                           if (updated[place] && !mayMeet)
                             throw Undefined();
                           updated[place] = true;
                           result[i] = memory[place];
                           memory[place] = update(name, type, memory[place], values[i]);
                         });
            return result;
          }};
}

} // namespace nereid::fuzz
