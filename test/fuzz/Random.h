#ifndef NEREID_TEST_FUZZ_RANDOM_H
#define NEREID_TEST_FUZZ_RANDOM_H

#include <cstdint>
#include <random>
#include <vector>

namespace nereid::fuzz {

using Shape = std::vector<std::int64_t>;

/// Choices that depend on the seed alone, which the standard's distributions don't promise.
class Random {
public:
  explicit Random(std::uint64_t seed) : engine(seed) {}

  std::int64_t bits() { return std::int64_t(engine()); }
  int below(std::size_t end) { return int(engine() % end); }
  int between(int least, int most) { return least + below(most - least + 1); }
  bool oneIn(int count) { return below(count) == 0; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// 0 to `count` - 1 in some order.
  std::vector<int> permutation(std::size_t count) {
    std::vector<int> order;
    for (std::size_t next = 0; next < count; ++next)
      order.insert(order.begin() + below(next + 1), int(next));
    return order;
  }

  /// A shape of 2^`bits` elements.
  Shape shapeOf(int bits, int rank) {
    Shape shape(rank, 1);
    for (int axis = below(rank); bits > 0; --bits) {
      axis = oneIn(2) ? below(rank) : axis;
      shape[axis] *= 2;
    }
    return shape;
  }

  /// An integer of the kind that indices are made of, or at which a narrow type wraps around.
  std::int64_t interesting() {
    std::int64_t power = std::int64_t(1) << (oneIn(6) ? among({7, 8, 15, 16, 30, 31}) : below(7));
    std::int64_t size = oneIn(2) ? power : oneIn(2) ? power - 1 : below(8) * (oneIn(3) ? 16 : 1);
    return oneIn(4) ? -size : size;
  }

private:
  std::mt19937_64 engine;
};

} // namespace nereid::fuzz

#endif // NEREID_TEST_FUZZ_RANDOM_H
