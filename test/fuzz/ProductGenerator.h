#ifndef NEREID_TEST_FUZZ_PRODUCTGENERATOR_H
#define NEREID_TEST_FUZZ_PRODUCTGENERATOR_H

#include "Generator.h"

#include <deque>

namespace nereid::fuzz {

/// Makes kernels that add up matrix products, with a few of `Generator`'s statements among them.
///
/// An operand may need lines of its own: before its product, after it, or around a loop that it
/// sits in. So statements are collected in lists, and not returned.
class ProductGenerator : Generator {
public:
  explicit ProductGenerator(std::uint64_t seed) : Generator(seed) {}
  Sample run(int limit);

private:
  using Statements = std::vector<Statement>;
  struct Types {
    DType left, right, sum;
  };
  struct Loop {
    Expression index;
    Integer stride;  ///< If the index counts from 0 in literal steps, their size. Otherwise 0.
    Expression turn; ///< 0, 1, 2, ...
    Scope outer;
    Statements before{}, after{};
    /// If the loop is written twice, for its first turns and for the rest: whether this is the
    /// rest.
    std::optional<Expression> isLate{};
  };
  /// A block of a strided array. Its scalars can be evaluated anywhere in the kernel.
  struct Window {
    struct Axis {
      Expression start, stride;
      std::optional<Expression> limit;
    };
    Pointers base;
    Shape shape;
    std::vector<Axis> axes;
    int contiguous; ///< The axis with the least stride.
    int walked;     ///< The axis along which a loop moves it.
  };
  /// The spellings are empty for plain pointers.
  struct Route {
    Access access;
    std::string load{}, store{}; ///< "{}" stands for the stored block.
  };

  /// `oneIn` for a choice that leads away from matrix units and copies that run ahead. A kernel
  /// makes so many of those that few would stay on that path, so most kernels rarely take one.
  bool detour(int count) { return oneIn(isTame ? 8 * count : count); }
  /// The same for a choice that only leads away from tensor maps, or from products that overlap.
  bool swerve(int count) { return oneIn(isTame && sample.suitsWarpgroups ? 5 * count : count); }

  // Windows.cpp
  void makeMatrices();
  Pointers addMatrix(const std::string &name, DType type, bool isShared);
  /// A new scalar argument.
  Expression parameter(Integer value);
  Window window(const Pointers &base, const Shape &shape, int walked);
  /// How far a window has moved in this turn, if it moves by `length` in each.
  Expression distance(const Loop &loop, Integer length);
  /// Where the loops around this place have moved it.
  Window moved(Window fixed);
  Expression indexOn(const Window &place, int axis);
  Pointers pointersTo(const Window &place, const std::vector<Expression> &indices);
  std::optional<Expression> both(const std::optional<Expression> &a, const Expression &b);
  /// The access that a block pointer or a descriptor stands for.
  Access clipped(const Window &place);
  /// Pointers that each turn moves on from `indices`.
  Pointers carried(Window fixed, const std::vector<Expression> &indices);
  Route throughPointers(const Window &fixed, bool writes);
  Route throughBlockPointer(const Window &fixed);
  Route throughDescriptor(Window fixed);
  Route route(const Window &fixed, bool writes);
  Expression read(const Window &fixed);
  Statement write(const Window &fixed, const Expression &source);

  // Products.cpp
  Types anyTypes();
  Shape shapeOfSum();
  Expression filled(DType type, const Shape &shape, Integer value);
  Expression transposed(const Expression &source);
  /// Gives it a name, for later products to use too.
  Expression bind(const Expression &source);
  /// Makes it show in the kernel's results, wherever it is computed.
  void keep(const Expression &source);
  /// Reads memory that the kernel writes just before, just after, or a turn or two away.
  Expression contested(const Shape &shape, int walked);
  Expression loaded(DType type, const Shape &shape, int walked);
  /// Each turn loads the next one's block into a variable.
  Expression prefetched(DType type, const Shape &shape, int walked);
  /// Masks some elements, but only in the second half of a loop that is written twice.
  Expression maskedLate(const Expression &source);
  Expression chained(DType type, const Shape &shape, int depth);
  Expression operand(DType type, const Shape &shape, int walked, int depth);
  Expression product(Types types, const Shape &shape, const std::optional<Expression> &addend,
                     int depth);
  void accumulate(Types types, const Expression &sum);
  void consume(const Expression &sum);

  // ProductLoops.cpp
  void emit(Statement next) { lines.push_back(std::move(next)); }
  /// All that `make` emits, as one statement.
  Statement collect(const std::function<void()> &make);
  /// Runs `make` as if it stood just before the innermost loop, or just after it.
  void hoist(const std::function<void()> &make, bool isAfter = false);
  Expression turnCount();
  Statement inside(Types types, const Expression &sum);
  void loop(Types types, const Expression &sum);
  void nest(Types types, const Expression &sum);
  Statement accumulation(const Shape &shape);

  bool isTame = false;
  Types usualTypes{};
  Pointers lefts{}, rights{}, ids{}, sums{};
  std::vector<Pointers> written; ///< Two arguments with `lefts`' type, which may overlap.
  std::deque<Loop> loops;        ///< Around this place, from the outermost.
  Statements lines;
  Statements later;             ///< They follow the product that is being made.
  std::vector<Expression> kept; ///< The variables that `keep` has made in loops and branches.
  int productsLeft = 0;         ///< Compiling one takes long, so a kernel has few.
};

} // namespace nereid::fuzz

#endif // NEREID_TEST_FUZZ_PRODUCTGENERATOR_H
