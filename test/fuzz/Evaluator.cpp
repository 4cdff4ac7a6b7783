#include "Evaluator.h"

#include <numeric>

namespace nereid::fuzz {

Integer countOf(const Shape &shape) {
  return std::accumulate(shape.begin(), shape.end(), Integer(1), std::multiplies());
}

int bitsOf(DType type) { return 8 * int(sizeOf(type)); }

bool isFloat8(DType type) { return isFloat(type) && sizeOf(type) == 1; }

Integer capacityOf(DType type) {
  if (isFloat8(type))
    return type == DType::F8E4M3 ? 1 << 4 : 1 << 3;
  return type == DType::BF16 ? 1 << 8 : type == DType::F16 ? 1 << 11 : 1 << 24;
}

Integer wrap(DType type, Integer value) {
  if (type == DType::Bool)
    return value != 0;
  if (isFloat(type)) {
    if (std::abs(value) > capacityOf(type))
      throw Undefined();
    return value;
  }
  int unused = 64 - bitsOf(type);
  std::uint64_t top = std::uint64_t(value) << unused;
  return isSignedInteger(type) ? Integer(top) >> unused : Integer(top >> unused);
}

bool isLess(DType type, Integer a, Integer b) {
  return type == DType::U64 ? std::uint64_t(a) < std::uint64_t(b) : a < b;
}

/// How far a step on each axis moves in row-major order.
static Values stepsOf(const Shape &shape) {
  Values steps(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), steps.rbegin(), Integer(1), std::multiplies());
  return steps;
}

/// The block of this shape whose element (i, j, ...) is `values[i * steps[0] + j * steps[1] ...]`.
static Values walk(const Values &values, const Shape &shape, const Values &steps) {
  Values places{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Values finer;
    finer.reserve(places.size() * shape[axis]);
    for (Integer place : places)
      for (Integer i = 0; i < shape[axis]; ++i)
        finer.push_back(place + i * steps[axis]);
    places = std::move(finer);
  }
  for (Integer &place : places)
    place = values.at(place);
  return places;
}

Values broadcast(const Values &values, const Shape &from, const Shape &to) {
  if (from == to)
    return values;
  Values steps = stepsOf(from);
  for (std::size_t axis = 0; axis < from.size(); ++axis)
    if (from[axis] == 1)
      steps[axis] = 0;
  steps.insert(steps.begin(), to.size() - from.size(), 0);
  return walk(values, to, steps);
}

Expression constant(DType type, Shape shape, std::string text, Values values) {
  return {type, std::move(shape), std::move(text),
          [values = std::move(values)](State &) { return values; }};
}

Expression variable(DType type, Shape shape, const std::string &name) {
  return {type, std::move(shape), name, [name](State &state) { return state.variables.at(name); }};
}

Expression reshaped(Expression source, Shape shape, std::string text) {
  return {source.type, std::move(shape), std::move(text), std::move(source.evaluate)};
}

Expression permuted(Expression source, const std::vector<int> &order, std::string text) {
  Shape shape;
  Values steps;
  for (int axis : order) {
    shape.push_back(source.shape[axis]);
    steps.push_back(stepsOf(source.shape)[axis]);
  }
  return {source.type, shape, std::move(text),
          [shape, steps, evaluate = std::move(source.evaluate)](State &state) {
            return walk(evaluate(state), shape, steps);
          }};
}

Expression elementwise(DType type, std::string text, std::vector<Expression> operands,
                       std::function<Integer(Operands)> function) {
  Shape shape;
  for (const Expression &operand : operands) {
    if (operand.shape.size() > shape.size())
      shape.insert(shape.begin(), operand.shape.size() - shape.size(), 1);
    std::transform(operand.shape.rbegin(), operand.shape.rend(), shape.rbegin(), shape.rbegin(),
                   [](Integer a, Integer b) { return std::max(a, b); });
  }
  return {
      type, shape, std::move(text),
      [type, shape, operands = std::move(operands), function = std::move(function)](State &state) {
        std::vector<Values> blocks;
        blocks.reserve(operands.size());
        for (const Expression &operand : operands)
          blocks.push_back(broadcast(operand.evaluate(state), operand.shape, shape));
        Values result(countOf(shape)), elements(blocks.size());
        for (std::size_t i = 0; i < result.size(); ++i) {
          for (std::size_t k = 0; k < blocks.size(); ++k)
            elements[k] = blocks[k][i];
          result[i] = wrap(type, function(elements));
        }
        return result;
      }};
}

Expression alongAxis(DType type, std::string text, std::vector<Expression> operands, int axis,
                     Integer length, std::function<Values(std::vector<Values> &)> function) {
  Shape shape = operands.front().shape;
  shape[axis] = length;
  Integer step = stepsOf(shape)[axis], lineCount = countOf(shape) / length;
  return {type, shape, std::move(text),
          [=, operands = std::move(operands), function = std::move(function)](State &state) {
            std::vector<Values> blocks, lines(operands.size());
            blocks.reserve(operands.size());
            for (const Expression &operand : operands)
              blocks.push_back(operand.evaluate(state));
            Values result(lineCount * length);
            for (Integer line = 0; line < lineCount; ++line) {
              auto place = [&](Integer i, Integer size) {
                return (line / step * size + i) * step + line % step;
              };
              for (std::size_t k = 0; k < blocks.size(); ++k) {
                lines[k].resize(operands[k].shape[axis]);
                for (Integer i = 0; i < std::ssize(lines[k]); ++i)
                  lines[k][i] = blocks[k][place(i, std::ssize(lines[k]))];
              }
              Values made = function(lines);
              for (Integer i = 0; i < length; ++i)
                result[place(i, length)] = wrap(type, made.at(i));
            }
            return result;
          }};
}

/// Matrix units align the terms of a sum to the greatest one and cut them off, so it gets headroom.
static constexpr Integer kMaxSumOfProducts = 1 << 22;

Expression matrixProduct(std::string text, Expression left, Expression right, Expression addend) {
  return {addend.type, addend.shape, std::move(text), [=](State &state) {
            Values a = left.evaluate(state), b = right.evaluate(state),
                   sum = addend.evaluate(state);
            Integer rows = addend.shape.rbegin()[1], columns = addend.shape.back(),
                    inner = left.shape.back();
            for (Integer place = 0; place < std::ssize(sum); ++place) {
              Integer row = place / columns, batch = row / rows, column = place % columns;
              Integer total = sum[place], magnitude = std::abs(total);
              for (Integer k = 0; k < inner; ++k) {
                Integer term = a[row * inner + k] * b[(batch * inner + k) * columns + column];
                total += term;
                magnitude += std::abs(term);
              }
              if (isFloat(addend.type) && magnitude > kMaxSumOfProducts)
                throw Undefined();
              sum[place] = wrap(addend.type, total);
            }
            return sum;
          }};
}

Expression bounded(Expression source, Integer limit) {
  source.evaluate = [limit, evaluate = std::move(source.evaluate)](State &state) {
    Values values = evaluate(state);
    for (Integer value : values)
      if (std::abs(value) > limit)
        throw Undefined();
    return values;
  };
  return source;
}

std::ostream &operator<<(std::ostream &os, const Expression &expression) {
  return os << expression.text;
}

std::ostream &operator<<(std::ostream &os, const Shape &shape) {
  os << "[";
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    os << (axis ? ", " : "") << shape[axis];
  return os << "]";
}

std::string spell(DType type) {
  if (isFloat8(type))
    return type == DType::F8E4M3 ? "tl.float8e4nv" : "tl.float8e5";
  if (type == DType::Bool || type == DType::BF16)
    return type == DType::Bool ? "tl.int1" : "tl.bfloat16";
  return fillIn("tl.{}{}",
                isFloat(type)           ? "float"
                : isSignedInteger(type) ? "int"
                                        : "uint",
                bitsOf(type));
}

} // namespace nereid::fuzz
