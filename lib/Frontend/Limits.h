// Bounds on what a source may ask of the front end. docs/language.md lists them for users.

#ifndef NEREID_FRONTEND_LIMITS_H
#define NEREID_FRONTEND_LIMITS_H

#include <cstddef>
#include <string>

namespace nereid::frontend {

/// The most that there may be of something, and its name for the error.
struct Limit {
  std::size_t most;
  const char *what;

  void check(std::size_t amount) const {
    if (amount > most)
      refuse();
  }
  [[noreturn]] void refuse() const;
  /// The message that `refuse` throws.
  std::string exceeded() const;
};

inline constexpr Limit kSourceSize{4 << 20, "bytes of source"};
inline constexpr Limit kTokens{1'000'000, "tokens in a file"};
inline constexpr Limit kSyntaxErrors{1000, "syntax errors in a file"};
inline constexpr Limit kNesting{200, "levels of nesting"};
inline constexpr Limit kInlining{128,
                                 "levels of inlined calls (is there a recursion without end?)"};
/// Bounds the interpreter's own stack, which holds the nesting of every call in progress.
inline constexpr Limit kTotalNesting{1500, "levels of nesting over all calls in progress"};
inline constexpr Limit kUnrolling{1 << 14, "iterations of an unrolled loop"};
inline constexpr Limit kOperations{200'000, "operations after inlining and unrolling"};
inline constexpr Limit kSteps{4'000'000, "steps of compile-time evaluation"};
/// Host code that takes longer is given up, which matters only if a kernel needs its result.
inline constexpr Limit kHostSteps{250'000, "steps for one statement outside a kernel"};
inline constexpr Limit kFiles{1000, "imported files"};
inline constexpr Limit kImportDepth{64, "levels of imports (is there a cycle?)"};
inline constexpr Limit kIntegerBits{128, "bits in a compile-time integer"};
inline constexpr Limit kConstantSize{1 << 16, "elements in a compile-time tuple or string"};
inline constexpr Limit kBlockElements{1 << 20, "elements in a block"};
inline constexpr Limit kBlockRank{32, "axes of a block"};

/// Counts one level of a recursion for as long as it lives.
class Nested {
public:
  Nested(std::size_t &depth, const Limit &limit) : depth(depth) {
    limit.check(depth + 1);
    ++depth;
  }
  Nested(const Nested &) = delete;
  Nested &operator=(const Nested &) = delete;
  ~Nested() { --depth; }

private:
  std::size_t &depth;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_LIMITS_H
