// Matrix products: where their operands come from, and what becomes of their results.

#include "ProductGenerator.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace nereid::fuzz {

using enum DType;

static constexpr int kMaxAxisBits = 7;

ProductGenerator::Types ProductGenerator::anyTypes() {
  DType left = among({F16, F16, F16, BF16, BF16, F32, F32, F32, F64, I8, I8, F8E4M3, F8E5M2});
  DType right = isFloat8(left) ? among({F8E4M3, F8E5M2}) : left;
  bool isNarrow = (left == F16 || isFloat8(left)) && swerve(4);
  return {left, right, isNarrow ? F16 : left == I8 ? I32 : left == F64 ? F64 : F32};
}

Shape ProductGenerator::shapeOfSum() {
  if (sample.suitsWarpgroups && !oneIn(10)) {
    int rows = sample.blockBits > 10 && !oneIn(3) ? 7 : 6, most = sample.blockBits - rows;
    Shape shape{Integer(1) << rows, Integer(1) << (oneIn(3) ? between(3, most) : most)};
    if (most > 3 && shape[1] > 8 && oneIn(12))
      shape = {2, shape[0], shape[1] / 2};
    return shape;
  }
  int batch = oneIn(8) ? between(0, 2) : -1, room = sample.blockBits - std::max(batch, 0);
  // A longer axis leaves the operands no room for the K that matrix units need.
  int longest = detour(2) ? kMaxAxisBits
                          : std::clamp(room - (usualTypes.left == I8 ? 5 : 4), 1, kMaxAxisBits);
  int rows = std::min(oneIn(5) ? between(0, room) : (room + below(2)) / 2, longest);
  int most = std::min(room - rows, longest);
  int columns = oneIn(7)          ? between(0, most)
                : rows < room / 2 ? std::min(most, (room + 1) / 2)
                                  : most;
  Shape shape{Integer(1) << rows, Integer(1) << columns};
  if (oneIn(2))
    std::swap(shape[0], shape[1]);
  if (batch >= 0)
    for (Integer size : shapeOf(batch, oneIn(5) ? 2 : 1))
      shape.insert(shape.begin(), size);
  return shape;
}

Expression ProductGenerator::filled(DType type, const Shape &shape, Integer value) {
  return constant(type, shape, fillIn("tl.full({}, {}, {})", shape, value, spell(type)),
                  Values(countOf(shape), value));
}

Expression ProductGenerator::transposed(const Expression &source) {
  std::vector<int> order(source.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.rbegin()[0], order.rbegin()[1]);
  return permuted(source, order,
                  fillIn("tl.permute({}, {})", source, Shape(order.begin(), order.end())));
}

Expression ProductGenerator::bind(const Expression &source) {
  Expression name = variable(source.type, source.shape, fillIn("x{}", names++));
  emit(assign(name, source));
  scope.operands.push_back(name);
  return name;
}

void ProductGenerator::keep(const Expression &source) {
  Expression integers = cast(source, I32);
  if (scope.depth == 0)
    return emit(define(integers));
  Expression total = kept.emplace_back(variable(I32, source.shape, fillIn("v{}", names++)));
  emit(assign(total, apply(total, "+", integers)));
}

Expression ProductGenerator::contested(const Shape &shape, int walked) {
  Window source = window(written[0], shape, walked), target = source;
  target.base = written[oneIn(3)];
  Expression &start = target.axes[walked].start;
  start = apply(start, "+", loops.empty() ? 0 : shape[walked] * among({0, 0, 1, 1, 2, -1}));
  // A store changes most elements, whichever turn wrote them last.
  auto overwrite = [&] {
    Expression pattern = apply(rowMajor(shape), "*", among({3, 5}));
    Expression turn = loops.empty() ? variable(I32, {}, "id") : loops.back().turn;
    emit(write(target, apply(apply(pattern, "+", turn), "%", 11)));
  };
  int when = below(loops.empty() ? 3 : 5);
  if (when == 0)
    overwrite();
  Expression result = bind(read(source));
  if (when == 1) {
    overwrite();
  } else if (when == 2) {
    Statement last = collect(overwrite);
    later.push_back(last);
  } else if (when > 2) {
    hoist(overwrite, /*isAfter=*/when == 4);
  }
  return result;
}

Expression ProductGenerator::loaded(DType type, const Shape &shape, int walked) {
  if (swerve(9))
    return cast(contested(shape, walked), type);
  bool isLeft = usualTypes.left == usualTypes.right ? oneIn(2) : type == usualTypes.left;
  return cast(bind(read(window(isLeft ? lefts : rights, shape, walked))), type);
}

Expression ProductGenerator::prefetched(DType type, const Shape &shape, int walked) {
  Expression name = variable(type, shape, fillIn("x{}", names++));
  hoist([&] { emit(assign(name, loaded(type, shape, walked))); });
  // What the next block's lines name isn't there yet for the rest of this product.
  Scope before = scope;
  Statement next = collect([&] { emit(assign(name, loaded(type, shape, walked))); });
  scope = before;
  later.push_back(next);
  return name;
}

Expression ProductGenerator::maskedLate(const Expression &source) {
  std::optional<Expression> isLate = loops.empty() ? std::nullopt : loops.back().isLate;
  if (!isLate || oneIn(4))
    return source;
  Expression name = bind(source);
  Expression masked = where(mask(name.shape, 0), name, filled(name.type, name.shape, 1));
  emit(ifElse(apply(*isLate, "==", 1), assign(name, masked), sequence({})));
  return name;
}

Expression ProductGenerator::chained(DType type, const Shape &shape, int depth) {
  Types types = swerve(6) ? anyTypes() : usualTypes;
  Expression result = maskedLate(bind(product(types, shape, std::nullopt, depth - 1)));
  if (oneIn(3)) {
    // As attention does with its scores.
    Expression summary = bind(reduce(result, int(shape.size()) - 1, /*keepAxis=*/true));
    keep(summary);
    result = apply(result, "-", summary);
  }
  if (oneIn(5))
    result = where(mask(shape, 0), result, filled(result.type, shape, 1));
  return cast(apply(cast(result, I32), "%", 5), type);
}

Expression ProductGenerator::operand(DType type, const Shape &shape, int walked, int depth) {
  int rank = int(shape.size());
  if (!loops.empty() && oneIn(sample.suitsWarpgroups ? 8 : 12)) {
    std::optional<Expression> invariant;
    hoist([&] { invariant = bind(operand(type, shape, walked, depth)); });
    return *invariant;
  }
  if (!loops.empty() && detour(16))
    return prefetched(type, shape, walked);
  if (oneIn(5))
    for (const Expression &earlier : scope.operands)
      if (earlier.type == type && countOf(earlier.shape) == countOf(shape) && oneIn(2))
        return earlier.shape.size() > 1 && transposed(earlier).shape == shape
                   ? transposed(earlier)
                   : reshape(earlier, shape);
  if (depth > 0 && productsLeft > 0 &&
      oneIn(walked != rank - 1       ? 12
            : sample.suitsWarpgroups ? 2
                                     : 4))
    return chained(type, shape, depth);

  switch (swerve(6) ? below(7) : between(7, 39)) {
  case 0:
    return filled(type, shape, among({1, 2, -1, 0}));
  case 1:
    return cast(apply(value(I32, shape, below(2)), "%", 5), type);
  case 2: {
    // A vector, or a matrix that each of a batch shares.
    Shape part = shape;
    part[below(rank - (rank > 2 ? 2 : 0))] = 1;
    return fill(loaded(type, part, walked), shape);
  }
  case 3:
  case 4: {
    DType wide = isFloat8(type) ? F16 : type;
    Expression source = cast(loaded(type, shape, walked), wide);
    if (oneIn(2))
      return cast(apply(source, "+", 1), type);
    // A loop also fetches ahead what no product reads, such as scales.
    Shape part = shape;
    part[below(rank)] = 1;
    return cast(apply(source, "*", cast(loaded(type, part, walked), wide)), type);
  }
  case 5:
  case 6: {
    Shape other = shapeOf(std::countr_zero(std::uint64_t(countOf(shape))), between(1, 3));
    return reshape(loaded(type, other, 0), shape);
  }
  case 7:
  case 8:
  case 9:
  case 10:
  case 11: {
    std::vector<int> order = permutation(rank);
    if (std::ranges::is_sorted(order))
      std::swap(order[rank - 2], order[rank - 1]);
    Shape before(rank);
    for (int to = 0; to < rank; ++to)
      before[order[to]] = shape[to];
    Expression source = operand(type, before, order[walked], depth);
    return permuted(source, order,
                    fillIn("tl.permute({}, {})", source, Shape(order.begin(), order.end())));
  }
  default:
    Expression result = loaded(type, shape, walked);
    if (swerve(12))
      keep(oneIn(2) ? result : reduce(cast(result, I32), below(rank)));
    return result;
  }
}

Expression ProductGenerator::product(Types types, const Shape &shape,
                                     const std::optional<Expression> &addend, int depth) {
  --productsLeft;
  int last = int(shape.size()) - 1;
  Integer most =
      (Integer(1) << sample.blockBits) / (countOf(shape) / std::min(shape[last - 1], shape[last]));
  Integer inner = std::min(
      most, Integer(1) << (detour(8) ? between(0, 4) : between(types.left == I8 ? 5 : 4, 6)));
  Shape leftShape = shape, rightShape = shape;
  leftShape[last] = rightShape[last - 1] = inner;
  Expression left = operand(types.left, leftShape, last, depth);
  Expression right = operand(types.right, rightShape, last - 1, depth);

  std::string options = addend ? fillIn(", {}", *addend) : "";
  if (types.left == F32) {
    // Eight bits are exact in any precision.
    left = bounded(left, 256);
    right = bounded(right, 256);
    std::string_view precision = among({"", "tf32", "tf32x3", "bf16x3", "bf16x6", "ieee"});
    if (!precision.empty())
      options += fillIn(", input_precision='{}'", precision);
    // With more than eleven, a product that drops the lesser parts is wrong.
    if (!precision.empty() && precision != "tf32" && oneIn(3)) {
      Expression &wide = oneIn(2) ? left : right;
      wide = bounded(apply(wide, "*", constant(F32, {}, "2051", {2051})), 1 << 15);
    }
  }
  if (isFloat8(types.left) && oneIn(4))
    options += fillIn(", max_num_imprecise_acc={}", among({0, 32, 64}));
  if (types.sum != F32)
    options += fillIn(", out_dtype={}", spell(types.sum));
  return matrixProduct(fillIn("tl.dot({}, {}{})", left, right, options), left, right,
                       addend.value_or(filled(types.sum, shape, 0)));
}

void ProductGenerator::accumulate(Types types, const Expression &sum) {
  std::optional<Expression> addend;
  int form = swerve(2) ? between(5, 9) : below(5);
  if (form < 6)
    addend = form > 0 ? sum : apply(sum, "*", -1);
  Expression next = product(types, sum.shape, addend, 2);
  if (form >= 6)
    next = apply(sum, form == 6 ? among({"-", "maximum"}) : "+", maskedLate(next));
  emit(assign(sum, next));
}

void ProductGenerator::consume(const Expression &sum) {
  int rank = int(sum.shape.size());
  Expression source = oneIn(5) ? transposed(sum) : sum;
  switch (below(7)) {
  case 0:
  case 1:
    return keep(reduce(source, below(rank)));
  case 2:
    return keep(scan(source, 0));
  case 3: {
    Window place = window(sums, source.shape, below(rank));
    Access target = throughPointers(place, /*writes=*/true).access;
    Expression addend = cast(source, usualTypes.sum);
    Expression olds =
        atomicOn(target, oneIn(3) && addend.type != F16 ? "max" : "add", addend, /*mayMeet=*/false);
    return oneIn(3) ? keep(olds) : emit({olds.text + "\n", olds.evaluate});
  }
  default:
    const Pointers &base = oneIn(3) ? written[below(2)] : sums;
    emit(write(window(base, source.shape, below(rank)), source));
  }
}

} // namespace nereid::fuzz
