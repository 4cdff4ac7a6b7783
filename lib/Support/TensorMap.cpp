#include "nereid/Support/TensorMap.h"

#include "nereid/Support/InlineVector.h"

#include <algorithm>

namespace nereid {

Formula Formula::then(Kind kind, std::int64_t operand) const {
  Formula longer = *this;
  longer.steps.push_back({kind, operand});
  return longer;
}

Formula Formula::then(Kind kind, const Formula &other) const {
  Formula both = *this;
  both.steps.insert(both.steps.end(), other.steps.begin(), other.steps.end());
  return both.then(kind, 0);
}

std::int64_t Formula::evaluate(std::span<const std::uint64_t> slots) const {
  InlineVector<std::uint64_t, 8> stack;
  for (auto [kind, operand] : steps) {
    if (kind == Kind::Number || kind == Kind::Parameter) {
      stack.push_back(kind == Kind::Number ? operand : slots[operand]);
    } else if (kind == Kind::Narrow) {
      stack.back() = static_cast<std::int64_t>(stack.back() << (64 - operand)) >> (64 - operand);
    } else if (kind == Kind::ShiftRight) {
      stack.back() = static_cast<std::int64_t>(stack.back()) >> operand;
    } else {
      std::uint64_t other = stack.pop_back();
      stack.back() = kind == Kind::Add ? stack.back() + other : stack.back() * other;
    }
  }
  return static_cast<std::int64_t>(stack.back());
}

TensorMap MapRecipe::make(std::span<const std::uint64_t> slots) const {
  TensorMap map = whole;
  map.stride = stride.evaluate(slots);
  for (int axis : {0, 1})
    if (!lengths[axis].steps.empty())
      map.extent[axis] = static_cast<int>(
          std::clamp<std::int64_t>(lengths[axis].evaluate(slots), 1, whole.extent[axis]));
  return map;
}

} // namespace nereid
