// The matrices of a kernel with products, and each way of reaching a block of them.

#include "ProductGenerator.h"

#include <algorithm>
#include <numeric>

namespace nereid::fuzz {

using enum DType;

static constexpr int kRowsToGather = 24;

Generator::Pointers ProductGenerator::addMatrix(const std::string &name, DType type,
                                                bool isShared) {
  // There is room for two blocks before the place that it points to, and for ten after it.
  Integer block = Integer(1) << sample.blockBits, margin = 2 * block + 512,
          size = 12 * block + 4096;
  if (name != "t1" || !oneIn(2)) {
    Values values(size);
    for (Integer &element : values)
      element = name == "ids" ? below(kRowsToGather) : between(-3, 3);
    Array &array = sample.arrays.emplace_back(
        Array{type, std::make_shared<Values>(std::move(values)), isShared});
    if (isShared && isFloat(type))
      array.isRead = std::make_shared<std::vector<bool>>(size);
  }
  PointerArgument argument{name, int(sample.arrays.size()) - 1,
                           detour(16) ? among({1, 2, 4, 5}) : 0};
  sample.pointers.push_back(argument);
  sample.source += fillIn("    {} += {}{}\n", name, margin,
                          isShared ? "" : fillIn(" + tl.program_id(0) * {}", size));
  return {constant(I64, {}, name, {argument.first + margin}), argument.array};
}

void ProductGenerator::makeMatrices() {
  lefts = addMatrix("a", usualTypes.left, /*isShared=*/true);
  rights = addMatrix("b", usualTypes.right, /*isShared=*/true);
  ids = addMatrix("ids", I32, /*isShared=*/true);
  sums = addMatrix("sums", usualTypes.sum, /*isShared=*/false);
  for (const char *name : {"t0", "t1"})
    written.push_back(addMatrix(name, usualTypes.left, /*isShared=*/false));
}

Expression ProductGenerator::parameter(Integer value) {
  sample.scalars.push_back(value);
  return constant(I32, {}, fillIn("n{}", sample.scalars.size() - 1), {value});
}

ProductGenerator::Window ProductGenerator::window(const Pointers &base, const Shape &shape,
                                                  int walked) {
  int rank = int(shape.size());
  std::vector<int> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (swerve(12))
    order = permutation(rank);
  else if (rank > 1 && oneIn(3))
    std::swap(order[0], order[1]);

  Expression zero = literal(I32, 0), id = variable(I32, {}, "id");
  Window result{base, shape, {shape.size(), {zero, zero, std::nullopt}}, order.front(), walked};
  bool isRagged = oneIn(2);
  Integer step = detour(40) ? 2 : 1;
  for (int axis : order) {
    auto &[start, stride, limit] = result.axes[axis];
    Integer length = shape[axis];
    bool isOuter = axis != result.contiguous;
    if (isOuter && oneIn(3))
      step = detour(8) ? step + among({1, 2, 4}) : (step + among({15, 16})) / 16 * 16;
    Integer given =
        sample.arrays[base.array].isShared && oneIn(40) ? among({Integer(0), -step}) : step;
    // Of an argument, only a few powers of two are known as divisors.
    stride = (given % 16 == 0 || given == 1 ? oneIn(2) : detour(16)) ? parameter(given)
                                                                     : literal(I32, given);
    step *= length;

    bool differs = axis != walked && oneIn(2);
    if (differs)
      start = apply(oneIn(3) ? apply(id, "+", parameter(among({0, -1, -1, 2}))) : id, "*", length);
    else if (oneIn(6))
      start = parameter(isOuter || detour(4) ? between(-3, 5) : among({0, 16, -16}));
    if (isRagged && (axis == walked || oneIn(2))) {
      Integer end = between(int(length + 1) / 2, length * (differs                            ? 3
                                                           : axis == walked && !loops.empty() ? 5
                                                                                              : 1));
      limit = parameter((isOuter ? oneIn(2) : swerve(2)) ? end
                        : oneIn(4)                       ? (end + 7) / 8 * 8
                                                         : (end + 15) / 16 * 16);
    }
  }
  return result;
}

Expression ProductGenerator::distance(const Loop &loop, Integer length) {
  if (loop.stride == length)
    return loop.index;
  if (loop.stride > 0 && length % loop.stride == 0)
    return apply(loop.index, "*", length / loop.stride);
  return apply(loop.turn, "*", length);
}

ProductGenerator::Window ProductGenerator::moved(Window fixed) {
  int axis = fixed.walked;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    Expression &start = fixed.axes[axis].start, by = distance(*loop, fixed.shape[axis]);
    start = start.text == "0" ? by : apply(start, "+", by);
    axis = (axis + 1) % int(fixed.shape.size());
  }
  return fixed;
}

Expression ProductGenerator::indexOn(const Window &place, int axis) {
  Integer length = place.shape[axis];
  Values values(length);
  std::iota(values.begin(), values.end(), 0);
  Expression line = constant(I32, {length}, fillIn("tl.arange(0, {})", length), values);
  const Expression &start = place.axes[axis].start;
  return start.text == "0" ? line : apply(start, "+", line);
}

/// A line of elements, as a block of this rank that has them on one axis.
static Expression onAxis(const Expression &line, std::size_t axis, std::size_t rank) {
  Shape shape(rank, 1);
  shape[axis] = line.shape.front();
  std::string subscript;
  for (std::size_t other = 0; other < rank; ++other)
    subscript += fillIn("{}{}", other ? ", " : "", other == axis ? ":" : "None");
  return reshaped(line, shape, fillIn("{}[{}]", line, subscript));
}

Generator::Pointers ProductGenerator::pointersTo(const Window &place,
                                                 const std::vector<Expression> &indices) {
  Pointers result = place.base;
  std::optional<Expression> sum;
  bool addsFirst = oneIn(2), isWide = oneIn(8);
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    Expression index = onAxis(indices[axis], axis, indices.size());
    Expression term = apply(isWide ? cast(index, I64) : index, "*", place.axes[axis].stride);
    if (addsFirst)
      sum = sum ? apply(*sum, "+", term) : term;
    else
      result = advance(result, term);
  }
  return sum ? advance(result, *sum) : result;
}

std::optional<Expression> ProductGenerator::both(const std::optional<Expression> &a,
                                                 const Expression &b) {
  return a ? apply(*a, "&", b) : b;
}

Generator::Pointers ProductGenerator::carried(Window fixed,
                                              const std::vector<Expression> &indices) {
  int walked = fixed.walked;
  Expression step = apply(fixed.axes[walked].stride, "*", fixed.shape[walked]);
  if (oneIn(8))
    step = apply(step, "*", apply(loops.back().turn, "&", 1));
  auto carry = [&](const Expression &start) {
    Expression name = variable(start.type, start.shape, fillIn("p{}", names++));
    loops[below(loops.size())].before.push_back(assign(name, start));
    (oneIn(8) ? lines : later).push_back(assign(name, apply(name, oneIn(24) ? "-" : "+", step)));
    return name;
  };

  // What is carried is the base, a block of offsets, or all the pointers.
  if (oneIn(5)) {
    fixed.base.places = carry(fixed.base.places);
    return pointersTo(fixed, indices);
  }
  Pointers pointers = pointersTo(fixed, indices);
  if (oneIn(5)) {
    Expression line = onAxis(indexOn(fixed, walked), walked, indices.size());
    return advance(pointers,
                   carry(apply(line, "*", apply(fixed.axes[walked].stride, "*", below(2)))));
  }
  if (oneIn(10)) {
    int other = (walked + 1) % int(indices.size());
    step = apply(step, "*", apply(onAxis(indexOn(fixed, other), other, indices.size()), "&", 1));
  }
  pointers.places = carry(pointers.places);
  if (oneIn(10))
    hoist([&] { keep(load({pointers, std::nullopt}, 0)); }, /*isAfter=*/true);
  return pointers;
}

ProductGenerator::Route ProductGenerator::throughPointers(const Window &fixed, bool writes) {
  int rank = int(fixed.shape.size()), walked = fixed.walked;
  bool isCarried = !loops.empty() && oneIn(2);
  Window now = moved(fixed);
  Expression &position = now.axes[walked].start;
  if (!isCarried && !writes && swerve(12)) {
    // As in paged attention, a table says where each turn's block is.
    Expression page = load({advance(ids, position), std::nullopt}, 0);
    position = apply(apply(page, "&", 7), "*", fixed.shape[walked]);
  }

  std::optional<Expression> isOn;
  std::vector<Expression> indices;
  for (int axis = 0; axis < rank; ++axis) {
    Expression index = indexOn(isCarried ? fixed : now, axis);
    if (const std::optional<Expression> &limit = now.axes[axis].limit) {
      Expression counted = indexOn(now, axis), end = *limit;
      if (oneIn(2)) {
        Window origin = now;
        origin.axes[axis].start = literal(I32, 0);
        counted = indexOn(origin, axis);
        end = apply(end, "-", now.axes[axis].start);
      }
      isOn = both(isOn, apply(onAxis(counted, axis, rank), detour(16) ? ">=" : "<", end));
    }
    if (!writes && swerve(14)) {
      index = apply(index, "%", parameter(detour(4) ? between(1, 50) : 16 * between(1, 5)));
    } else if (!writes && detour(axis == fixed.contiguous ? 60 : 10)) {
      index = load({advance(ids, index), std::nullopt}, 0);
      if (!isCarried && oneIn(2)) {
        // The rows that the mask hides are far outside the array.
        index = bind(index);
        Expression exists = apply(index, ">", 3);
        isOn = both(isOn, onAxis(exists, axis, rank));
        index = where(exists, index, literal(I32, 1 << 17));
      }
    }
    indices.push_back(index);
  }
  if (swerve(14))
    isOn = both(isOn, mask(fixed.shape, below(2)));

  return {{isCarried ? carried(fixed, indices) : pointersTo(fixed, indices), isOn}};
}

Generator::Access ProductGenerator::clipped(const Window &place) {
  std::optional<Expression> isOn;
  std::vector<Expression> indices;
  for (int axis = 0, rank = int(place.shape.size()); axis < rank; ++axis) {
    Expression index = onAxis(indices.emplace_back(indexOn(place, axis)), axis, rank);
    if (const std::optional<Expression> &limit = place.axes[axis].limit)
      isOn = both(both(isOn, apply(index, ">=", 0)), apply(index, "<", *limit));
  }
  return {pointersTo(place, indices), isOn};
}

static std::string listOf(const auto &items, const auto &spellOne) {
  std::string text;
  for (const auto &item : items)
    text += fillIn("{}{}", text.empty() ? "" : ", ", std::invoke(spellOne, item));
  return "[" + text + "]";
}

ProductGenerator::Route ProductGenerator::throughBlockPointer(const Window &fixed) {
  using Axis = Window::Axis;
  bool isCarried = !loops.empty() && !oneIn(4);
  Window now = isCarried ? fixed : moved(fixed);
  Shape order{fixed.contiguous}, checked;
  for (int axis = int(fixed.shape.size()) - 1; axis >= 0; --axis) {
    if (axis != fixed.contiguous)
      order.push_back(axis);
    if (fixed.axes[axis].limit)
      checked.insert(checked.begin(), axis);
  }
  std::string pointer = fillIn(
      "tl.make_block_ptr({}, {}, {}, {}, {}, {})", fixed.base.places,
      listOf(now.axes, [](const Axis &axis) { return axis.limit ? axis.limit->text : "1024"; }),
      listOf(now.axes, &Axis::stride), listOf(now.axes, &Axis::start), fixed.shape, order);
  if (isCarried) {
    // To the evaluator, the variable is how far the pointer has advanced.
    Expression carried = variable(I32, {}, fillIn("p{}", names++));
    loops[below(loops.size())].before.push_back(assign(carried, constant(I32, {}, pointer, {0})));
    Shape step(fixed.shape.size());
    step[fixed.walked] = fixed.shape[fixed.walked];
    Expression next = apply(carried, "+", step[fixed.walked]);
    next.text = fillIn("tl.advance({}, {})", carried, step);
    later.push_back(assign(carried, next));
    now.axes[fixed.walked].start = apply(now.axes[fixed.walked].start, "+", carried);
    pointer = carried.text;
  }
  std::string check = checked.empty() ? "" : fillIn(", boundary_check={}", checked);
  return {
      clipped(now),
      fillIn("tl.load({}{}{})", pointer, check, checked.empty() ? "" : ", padding_option='zero'"),
      fillIn("tl.store({}, {}{})\n", pointer, "{}", check)};
}

ProductGenerator::Route ProductGenerator::throughDescriptor(Window fixed) {
  using Axis = Window::Axis;
  for (Axis &axis : fixed.axes)
    if (!axis.limit)
      axis.limit = oneIn(2) ? parameter(1024) : literal(I32, 1024);
  std::string name = fillIn("d{}", names++);
  std::string made =
      fillIn("{} = tl.make_tensor_descriptor({}, {}, {}, {})\n", name, fixed.base.places,
             listOf(fixed.axes, [](const Axis &axis) { return axis.limit->text; }),
             listOf(fixed.axes, &Axis::stride), fixed.shape);
  (loops.empty() || oneIn(4) ? lines : loops.front().before).push_back({made, [](State &) {}});
  Window now = moved(fixed);
  std::string offsets = listOf(now.axes, &Axis::start);
  return {clipped(now), fillIn("{}.load({})", name, offsets),
          fillIn("{}.store({}, {})\n", name, offsets, "{}")};
}

ProductGenerator::Route ProductGenerator::route(const Window &fixed, bool writes) {
  State none;
  if (fixed.axes.back().stride.evaluate(none).front() == 1 && oneIn(6))
    return throughDescriptor(fixed);
  return oneIn(7) ? throughBlockPointer(fixed) : throughPointers(fixed, writes);
}

Expression ProductGenerator::read(const Window &fixed) {
  auto [source, text, unused] = route(fixed, /*writes=*/false);
  Expression other = literal(sample.arrays[fixed.base.array].type, 0);
  if (!text.empty())
    return loadOr(source, other, text);
  std::string options = source.mask ? fillIn(", mask={}", *source.mask) : "";
  if (source.mask && !oneIn(4)) {
    other = literal(other.type, detour(6) ? among({1, -2, 3}) : 0);
    options += fillIn(", other={}{}", other, isFloat(other.type) ? ".0" : "");
  }
  if (swerve(12))
    options += among({", cache_modifier='.cg'", ", cache_modifier='.ca'",
                      ", eviction_policy='evict_last'", ", volatile=True"});
  return loadOr(source, other, fillIn("tl.load({}{})", source.pointers.places, options));
}

Generator::Statement ProductGenerator::write(const Window &fixed, const Expression &source) {
  auto [target, unused, text] = route(fixed, /*writes=*/true);
  Expression converted = cast(source, sample.arrays[fixed.base.array].type);
  Statement result = store(target, converted);
  if (!text.empty())
    result.text = fillIn(text, converted);
  return result;
}

} // namespace nereid::fuzz
