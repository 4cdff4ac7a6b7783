#ifndef NEREID_TEST_FUZZ_GENERATOR_H
#define NEREID_TEST_FUZZ_GENERATOR_H

#include "Evaluator.h"

#include <memory>
#include <optional>

namespace nereid::fuzz {

/// Memory behind pointer arguments.
struct Array {
  DType type;
  /// All programs share an array that is only read. In any other each has a copy of these.
  std::shared_ptr<const Values> initial;
  bool isShared;
  /// If it is there, the elements that no program reads hold NaN instead.
  std::shared_ptr<std::vector<bool>> isRead = nullptr;
};

struct PointerArgument {
  std::string name;
  int array;
  int first; ///< The element that it points to, which decides its alignment.
};

/// A random kernel `fuzzed(pointers..., scalars..., race)`, and what it must do.
struct Sample {
  std::string source;
  std::vector<Array> arrays;
  std::vector<PointerArgument> pointers;
  Values scalars;
  int blockBits = 0;  ///< No block has more than 2^`blockBits` elements.
  int statements = 0; ///< At the top level.
  bool hasProducts = false;
  bool suitsWarpgroups = false; ///< Most of its sums have the 64 rows that those need.
  bool mayPoll = false; ///< It looks as if it waited for other programs, so it gets no cluster.
  /// Program `p` of a 1-D grid ends like `programs[p % programs.size()]`.
  std::vector<State> programs;
};

/// The i32 elements of the last argument, which programs race for. They may end with any values.
inline constexpr int kRaceCells = 8;

std::string indent(const std::string &lines);
/// Empty if the lines are.
std::string elseClause(const std::string &lines);

/// With a `limit`, the kernel is cut short after that many statements.
Sample generate(std::uint64_t seed, int limit = INT32_MAX);
/// The same for a kernel of matrix products.
Sample generateProducts(std::uint64_t seed, int limit = INT32_MAX);

/// Makes expressions of the type and shape that are asked for, and statements of them. Each
/// top-level statement is evaluated at once, and dropped if it is undefined.
class Generator : protected Random {
public:
  using Random::Random;
  Sample run(int limit);

protected:
  /// Pointers are evaluated as indices into their array.
  struct Pointers {
    Expression places;
    int array;
  };
  struct Access {
    Pointers pointers;
    std::optional<Expression> mask;
  };
  struct Statement {
    std::string text; ///< Whole lines.
    std::function<void(State &)> execute;
  };
  struct Scope {
    std::vector<Expression> variables; ///< These may be assigned to.
    std::vector<Expression> scalars{}; ///< These may not.
    std::vector<Pointers> pointers{};
    std::vector<Expression> operands{}; ///< Of earlier products.
    int depth = 0;
    bool inLoop = false;
    std::optional<Expression> result{}; ///< In a helper, the variable that takes what it returns.
  };

  // Arithmetic.cpp
  DType integerType();
  DType numberType();
  Expression literal(DType type, Integer value);
  Expression cast(const Expression &source, DType type);
  Expression apply(const Expression &a, std::string_view operation, const Expression &b);
  Expression apply(const Expression &a, std::string_view operation, Integer b);
  /// Applies a random operator to `a` and a literal, or to `a` and what `other` makes.
  Expression arithmetic(const Expression &a, const std::function<Expression()> &other);
  Expression comparison(const Expression &a, const Expression &b);
  Expression where(const Expression &condition, const Expression &a, const Expression &b);
  Expression scalar();
  /// 0, 1, 2, ... along one axis, in a block whose other axes have size 1.
  Expression range(const Shape &shape, int axis);
  Expression rowMajor(const Shape &shape);
  /// An i32 that depends on scalars and the index alone, as offsets and masks do.
  Expression formula(const Shape &shape, int depth);
  Expression mask(const Shape &shape, int depth);

  // Blocks.cpp
  Shape anyShape();
  /// A shape that broadcasts to this one.
  Shape partOf(Shape shape);
  /// How long a new axis beside `shape` may be, at random.
  Integer spareLength(const Shape &shape);
  Expression fill(const Expression &source, const Shape &shape);
  Expression reshape(const Expression &source, const Shape &shape);
  Expression conform(const Expression &source, const Shape &shape);
  Expression reduce(const Expression &source, int axis, bool keepAxis = false);
  Expression scan(const Expression &source, int depth);
  /// A part of a larger block, if there is room for one, in the shape that is asked for.
  Expression slice(DType type, const Shape &shape, int depth);
  Expression rearrangement(DType type, const Shape &shape, int depth);
  Expression value(DType type, const Shape &shape, int depth);

  // Memory.cpp
  void makeArguments();
  Pointers advance(const Pointers &pointers, const Expression &offsets);
  /// Offsets that are likely to differ from each other.
  Expression distinctOffsets(const Shape &shape);
  Access access(const Shape &shape, bool writes, int depth);
  Expression load(const Access &source, int depth);
  Expression loadOr(const Access &source, const Expression &other, std::string text);
  Statement store(const Access &target, const Expression &source);
  Statement atomic();
  /// Gives the old values. Unless they `mayMeet`, no two elements have one address.
  Expression atomicOn(const Access &target, std::string_view name, const Expression &source,
                      bool mayMeet);
  /// Loads and stores one pattern of addresses at distances that make a barrier only just needed,
  /// or only just not.
  Statement slide();

  // Races.cpp
  /// Gives what `source` does, by way of memory that all programs change meanwhile.
  Expression throughRace(const Expression &source);

  // Loops.cpp
  static Statement leave();
  static Statement jump(Jump kind);
  /// Any way out of a turn, a helper or the kernel that is open here.
  Statement anyJump();
  /// `range` is the source's name for it.
  static Statement forRange(const std::string &index, std::string_view range,
                            const Expression &first, const Expression &end, const Expression &step,
                            const Statement &inner, const Statement &otherwise = sequence({}));
  static Statement repeatWhile(const Expression &condition, const Statement &inner,
                               const Statement &otherwise = sequence({}));
  Statement forLoop();
  Statement whileLoop();
  Statement unrolledLoop();
  /// A loop's `else`, which is mostly empty.
  Statement loopElse();
  /// Defines a variable by a call of a new helper, which may return from within a loop.
  Statement search();

  // Statements.cpp
  Statement assign(const Expression &target, const Expression &source);
  Statement define(const Expression &source);
  static Statement sequence(std::vector<Statement> statements);
  static Statement ifElse(const Expression &condition, const Statement &taken,
                          const Statement &otherwise);
  Statement pointerStatement();
  Expression anyCondition();
  Statement branch();
  Statement body(bool isLoop);
  Statement statement();
  /// Appends it to the kernel and runs it in each program, unless it is undefined in one.
  bool accept(const Statement &next);
  /// Once the arguments are made.
  void startPrograms(int period);
  /// Takes statements from `next` until the kernel has `count`.
  void addStatements(int count, const std::function<Statement()> &next);
  void storeVariables();
  Sample finish();

  Sample sample;
  std::string helpers; ///< Their source.
  Shape usualShape;
  Scope scope;
  std::vector<Pointers> arguments;
  Integer reach = 0; ///< Offsets of a smaller magnitude stay within any argument's array.
  int names = 0;
  bool hasSorted = false;
};

} // namespace nereid::fuzz

#endif // NEREID_TEST_FUZZ_GENERATOR_H
