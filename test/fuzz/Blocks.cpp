// Expressions that combine or move the elements of blocks.

#include "Generator.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace nereid::fuzz {

using enum DType;
using Lines = std::vector<Values>;

static constexpr std::size_t kMaxRank = 4;

static int log2(Integer power) { return std::countr_zero(std::uint64_t(power)); }

static Shape with(Shape shape, int axis, Integer length) {
  shape.insert(shape.begin() + axis, length);
  return shape;
}

static Shape without(Shape shape, int axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

Shape Generator::anyShape() {
  if (oneIn(2))
    return usualShape;
  if (!oneIn(3))
    return oneIn(2) ? Shape() : partOf(usualShape);
  int bits = between(0, sample.blockBits);
  return shapeOf(bits, between(1, kMaxRank));
}

Shape Generator::partOf(Shape shape) {
  for (Integer &size : shape)
    size = oneIn(3) ? 1 : size;
  if (oneIn(4))
    shape.erase(shape.begin(), shape.begin() + below(shape.size() + 1));
  return shape;
}

Integer Generator::spareLength(const Shape &shape) {
  int spare = sample.blockBits - log2(countOf(shape));
  return Integer(1) << (oneIn(2) ? spare : between(0, spare));
}

Expression Generator::fill(const Expression &source, const Shape &shape) {
  if (source.shape == shape)
    return source;
  Expression ranked = source;
  if (!source.shape.empty()) {
    Shape padded = source.shape;
    padded.insert(padded.begin(), shape.size() - padded.size(), 1);
    ranked = reshape(source, padded);
  }
  return elementwise(source.type, fillIn("tl.broadcast_to({}, {})", ranked, shape),
                     {ranked, constant(I32, shape, "", Values(countOf(shape)))},
                     [](Operands x) { return x[0]; });
}

Expression Generator::reshape(const Expression &source, const Shape &shape) {
  if (source.shape == shape)
    return source;
  return reshaped(source, shape, fillIn("tl.reshape({}, {})", source, shape));
}

Expression Generator::conform(const Expression &source, const Shape &shape) {
  Integer have = countOf(source.shape), want = countOf(shape);
  if (source.shape.empty() || source.shape == shape)
    return fill(source, shape);
  if (shape.empty() || have > want) {
    int axis = below(shape.size() + 1);
    return reduce(reshape(source, with(shape, axis, have / want)), axis);
  }
  int axis = below(2);
  return reshape(fill(reshape(source, with({have}, axis, 1)), with({have}, axis, want / have)),
                 shape);
}

/// A sum of floats is the same in any order if that of their magnitudes is exact.
static void checkSum(DType type, const Values &line) {
  Integer total = 0;
  for (Integer value : line)
    if (isFloat(type))
      total = wrap(type, total + std::abs(value));
}

Expression Generator::reduce(const Expression &source, int axis, bool keepAxis) {
  DType type = source.type;
  if (type == Bool)
    return cast(reduce(cast(source, I8), axis, keepAxis), Bool);
  std::string_view name = among({"sum", "sum", "sum", "max", "min", "argmax", "argmin", "xor_sum"});
  if (name == "xor_sum" && isFloat(type))
    name = "sum";
  if (name == "sum" && isFloat(type) && source.shape[axis] * 8 > capacityOf(type))
    return cast(reduce(cast(source, F32), axis, keepAxis), type);

  DType result = name.starts_with("arg") ? I32 : type;
  auto combine = [=](Lines &lines) -> Values {
    Values &line = lines[0];
    if (name.ends_with("sum")) {
      checkSum(type, line);
      std::uint64_t total = 0;
      for (Integer value : line)
        total = name == "sum" ? total + value : total ^ value;
      return {Integer(total)};
    }
    auto best = std::ranges::min_element(line, [&](Integer a, Integer b) {
      return name.ends_with("min") ? isLess(type, a, b) : isLess(type, b, a);
    });
    return {name.starts_with("arg") ? best - line.begin() : *best};
  };
  std::string text = fillIn("tl.{}({}, {}{}).to({})", name, source, axis,
                            keepAxis ? ", keep_dims=True" : "", spell(result));
  Expression kept = alongAxis(result, text, {source}, axis, 1, combine);
  return cast(keepAxis ? kept : reshaped(kept, without(source.shape, axis), text), type);
}

Expression Generator::scan(const Expression &source, int depth) {
  DType type = source.type;
  int axis = below(source.shape.size());
  bool reverse = oneIn(3);
  std::string options = reverse ? ", reverse=True" : "";
  // Each kind is the recurrence `state = state * factor + term`, with factors of its own.
  auto recur = [&](const std::string &text, const Expression &factors) {
    return alongAxis(type, fillIn("{}.to({})", text, spell(type)), {source, factors}, axis,
                     source.shape[axis], [=](Lines &lines) {
                       checkSum(type, lines[0]);
                       std::uint64_t state = 0;
                       for (std::size_t step = 0, size = lines[0].size(); step < size; ++step) {
                         std::size_t i = reverse ? size - 1 - step : step;
                         state = state * lines[1][i] + lines[0][i];
                         lines[0][i] = Integer(state);
                       }
                       return lines[0];
                     });
  };
  if (type != Bool && oneIn(2))
    return recur(fillIn("tl.cumsum({}, {}{})", source, axis, options),
                 constant(I32, source.shape, "", Values(countOf(source.shape), 1)));
  if (type == Bool || isFloat(type) || oneIn(2))
    return recur(fillIn("tl.associative_scan({}, {}, {}{})", source, axis,
                        among({"latest", "latest_by_branch"}), options),
                 apply(source, "==", 0));
  Expression factors = value(type, source.shape, depth - 1);
  return recur(
      fillIn("tl.associative_scan(({}, {}), {}, compose{})[1]", factors, source, axis, options),
      factors);
}

Expression Generator::slice(DType type, const Shape &shape, int depth) {
  // Either an axis is cut, or one index takes a new axis away.
  bool isIndex = shape.empty() || (shape.size() < kMaxRank && oneIn(3));
  int axis = below(shape.size() + (isIndex ? 1 : 0));
  Shape kept = isIndex ? with(shape, axis, 1) : shape, whole = kept;
  whole[axis] *= spareLength(shape);
  Integer length = kept[axis], size = whole[axis];
  Integer step = oneIn(2) ? 1 : oneIn(2) ? among({2, 4, 8}) : between(1, 7);
  while ((length - 1) * step >= size)
    step /= 2;
  Integer span = (length - 1) * step + 1, first = below(size - span + 1);
  if (oneIn(2))
    first -= first % (length * step);
  if (oneIn(4))
    first += std::exchange(step, -step) * (length - 1);

  auto bound = [&](Integer place) {
    return place < 0 || place >= size ? "" : std::to_string(oneIn(3) ? place - size : place);
  };
  std::string subscript = bound(first);
  if (!isIndex)
    subscript += fillIn(":{}:{}", bound(first + length * step), step);
  if (axis + 1 == int(whole.size()) && oneIn(2))
    subscript = "..., " + subscript;
  else
    for (int before = 0; before < axis; ++before)
      subscript = ":, " + subscript;
  Expression source = value(type, whole, depth - 1);
  std::string text = fillIn("({})[{}]", source, subscript);
  auto take = [=](Lines &lines) {
    Values part;
    for (Integer j = 0; j < length; ++j)
      part.push_back(lines[0].at(first + j * step));
    return part;
  };
  return reshaped(alongAxis(type, text, {source}, axis, length, take), shape, text);
}

Expression Generator::rearrangement(DType type, const Shape &shape, int depth) {
  int rank = int(shape.size()), last = rank - 1, axis = below(rank);
  auto operand = [&](const Shape &needed) { return value(type, needed, depth - 1); };
  auto along = [&](int line, const std::string &text, std::vector<Expression> operands,
                   std::function<Values(Lines &)> function) {
    return alongAxis(type, text, std::move(operands), line, shape[line], std::move(function));
  };
  switch (below(9)) {
  case 0:
    return reshape(operand(shapeOf(log2(countOf(shape)), between(1, kMaxRank))), shape);
  case 1: {
    Expression source = operand(shape);
    if (type == Bool || shape[axis] == 1)
      return source;
    return along(axis, fillIn("tl.flip({}, {})", source, axis), {source},
                 [](Lines &lines) { return Values(lines[0].rbegin(), lines[0].rend()); });
  }
  case 2: {
    Shape sourceShape = shape;
    sourceShape[axis] = spareLength(without(shape, axis));
    Expression source = operand(sourceShape);
    Expression picks = apply(value(I32, shape, depth - 1), "&", sourceShape[axis] - 1);
    return along(axis, fillIn("tl.gather({}, {}, {})", source, picks, axis), {source, picks},
                 [](Lines &lines) {
                   for (Integer &pick : lines[1])
                     pick = lines[0].at(pick);
                   return lines[1];
                 });
  }
  case 3: {
    if (shape[last] == 1)
      break;
    bool isJoin = shape[last] == 2 && rank > 1;
    Shape half = with(without(shape, last), last, shape[last] / 2);
    Expression a = operand(isJoin ? without(half, last) : half), b = operand(a.shape);
    std::string text = fillIn("tl.{}({}, {})", isJoin ? "join" : "interleave", a, b);
    return along(last, text, {reshaped(a, half, ""), reshaped(b, half, "")}, [](Lines &lines) {
      Values pairs;
      for (std::size_t i = 0; i < lines[0].size(); ++i)
        pairs.insert(pairs.end(), {lines[0][i], lines[1][i]});
      return pairs;
    });
  }
  case 4: {
    if (spareLength(shape) == 1)
      break;
    Expression pairs = operand(with(shape, rank, 2));
    int side = below(2);
    std::string text = fillIn("tl.split({})[{}]", pairs, side);
    auto take = [=](Lines &lines) { return Values{lines[0][side]}; };
    return reshaped(alongAxis(type, text, {pairs}, rank, 1, take), shape, text);
  }
  case 5: {
    // A sort is many steps, so it is short and there is one at most.
    if (type == Bool || shape[last] == 1 || shape[last] > 32 || std::exchange(hasSorted, true))
      break;
    Expression source = operand(shape);
    bool descending = oneIn(2);
    return along(last, fillIn("tl.sort({}{})", source, descending ? ", descending=True" : ""),
                 {source}, [=](Lines &lines) {
                   std::ranges::sort(lines[0], [&](Integer a, Integer b) {
                     return descending ? isLess(type, b, a) : isLess(type, a, b);
                   });
                   return lines[0];
                 });
  }
  case 6: {
    Integer bins = countOf(shape);
    if (bins > 256)
      break;
    Expression source = apply(value(I32, {spareLength({})}, depth - 1), "&", bins - 1);
    Expression counts = alongAxis(I32, fillIn("tl.histogram({}, {})", source, bins), {source}, 0,
                                  bins, [=](Lines &lines) {
                                    Values found(bins);
                                    for (Integer bin : lines[0])
                                      ++found.at(bin);
                                    return found;
                                  });
    return cast(reshape(counts, shape), type);
  }
  default:
    break;
  }
  std::vector<int> order = permutation(rank);
  Shape sourceShape(rank);
  for (int to = 0; to < rank; ++to)
    sourceShape[order[to]] = shape[to];
  Expression source = operand(sourceShape);
  return permuted(source, order,
                  fillIn("tl.permute({}, {})", source, Shape(order.begin(), order.end())));
}

Expression Generator::value(DType type, const Shape &shape, int depth) {
  if (depth <= 0) {
    if (scope.variables.empty() || oneIn(2))
      return cast(oneIn(3) ? fill(formula(shape, below(3)), shape)
                           : load(access(shape, /*writes=*/false, 0), 0),
                  type);
    // Most often the variable fits as it is.
    Expression chosen = scope.variables[below(scope.variables.size())];
    for (int tries = 0; tries < 4 && chosen.shape != shape; ++tries)
      chosen = scope.variables[below(scope.variables.size())];
    return cast(conform(chosen, shape), type);
  }

  auto part = [&](DType needed) { return value(needed, partOf(shape), depth - 1 - below(2)); };
  if (oneIn(8))
    return slice(type, shape, depth);
  int choice = below(12);
  if (shape.empty() && choice >= 8)
    choice = 6;
  if (type == Bool && choice < 4) {
    Expression a = value(numberType(), shape, depth - 1);
    return comparison(a, part(a.type));
  }
  switch (choice) {
  case 0:
    return cast(value(oneIn(4) ? Bool : numberType(), shape, depth - 1), type);
  case 1: {
    Expression condition = part(Bool), a = value(type, shape, depth - 1);
    return where(condition, a, part(type));
  }
  case 2:
    return cast(load(access(shape, /*writes=*/false, depth), depth), type);
  case 3:
  case 4:
  case 5:
    return arithmetic(value(type, shape, depth - 1), [&] { return part(type); });
  case 6:
  case 7: {
    // Without room for a new axis, an axis is reduced and broadcast again, as in a softmax.
    Integer length = spareLength(shape);
    if (!shape.empty() && (length == 1 || shape.size() >= kMaxRank)) {
      int axis = below(shape.size());
      return fill(reduce(value(type, shape, depth - 1), axis, /*keepAxis=*/true), shape);
    }
    int axis = below(shape.size() + 1);
    return reduce(value(type, with(shape, axis, length), depth - 1), axis);
  }
  case 8:
    return scan(value(type, shape, depth - 1), depth);
  default:
    return rearrangement(type, shape, depth);
  }
}

} // namespace nereid::fuzz
