// The syntax tree of the part of Python that kernels and their constants use. Other valid Python
// becomes an `Unsupported` node, which is an error only if evaluation reaches it.

#ifndef NEREID_FRONTEND_SYNTAX_TREE_H
#define NEREID_FRONTEND_SYNTAX_TREE_H

#include "Syntax/Lexer.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <variant>

namespace nereid::frontend {

/// A compile-time integer. It has room for every i64 and u64, and for most arithmetic on them.
using Integer = __int128_t;
using String = std::shared_ptr<const std::string>;
struct None {
  bool operator==(const None &) const = default;
};

// clang-format off
enum class Operator : std::uint8_t {
  Add, Sub, Mul, Div, FloorDiv, Mod, MatMul, Pow, Shl, Shr, BitAnd, BitOr, BitXor,
  Eq, Ne, Lt, Le, Gt, Ge, Is, IsNot, In, NotIn,
  Plus, Minus, Invert, Not, And, Or,
};
// clang-format on

constexpr bool isComparison(Operator op) { return op >= Operator::Eq && op <= Operator::NotIn; }
llvm::StringRef spellingOf(Operator op);

class FunctionSyntax;

struct Expression {
  /// Each kind lists its operands.
  enum class Kind : std::uint8_t {
    Literal,
    Bytes, ///< has them as its `literal`
    Ellipsis,
    Name,
    Attribute,     ///< object; has a `name`
    Subscript,     ///< object, index
    Slice,         ///< start, stop, step
    Call,          ///< callee, arguments...
    Keyword,       ///< value; `name=value`, or `**value` if there is no name
    Starred,       ///< value
    Tuple,         ///< elements...; lists are tuples too
    Dict,          ///< a tuple of pairs
    Set,           ///< a tuple
    Comprehension, ///< element, clauses...; a clause is a `For` or a condition
    For,           ///< target, iterable
    Unary,         ///< value; has an `op`
    Chain,         ///< value, links...; `a * b - c` is (a, * b, - c), applied from the left
    Comparison,    ///< value, links...
    Link,          ///< value; has an `op`
    Logical,       ///< values...; has an `op`
    Conditional,   ///< condition, if true, if false
    Format,        ///< the pieces of an f-string...
    Repr,          ///< value; a field with `!r`
    Lambda,        ///< has a `function`, which is one of its arena's `lambdas`
    Unreadable,    ///< a string whose meaning isn't known; its `literal` says why
    Unsupported,   ///< has a `name`
  };

  Kind kind;
  Operator op = Operator::Add;
  Position position;
  llvm::StringRef name;
  llvm::SmallVector<const Expression *, 2> operands;
  std::variant<None, bool, Integer, double, String> literal;
  const FunctionSyntax *function = nullptr;

  const Expression &operator[](std::size_t i) const { return *operands[i]; }
  llvm::ArrayRef<const Expression *> rest() const { return llvm::ArrayRef(operands).drop_front(); }
};

struct Statement;
using Suite = std::vector<const Statement *>;

/// `from ..a.b import c as d` has the module "..a.b", the member "c" and the name "d". `import a.b`
/// has the module "a", no member and the name "a".
struct Import {
  std::string module;
  llvm::StringRef member;
  llvm::StringRef name;
};

struct Statement {
  enum class Kind : std::uint8_t {
    Evaluate, ///< value
    Assign,   ///< targets, value, and perhaps an annotation
    Return,   ///< value
    Assert,   ///< value, and perhaps a message
    If,       ///< value, body, otherwise
    Try,      ///< body, otherwise: the first handler
    For,      ///< one target, value, body, otherwise
    While,    ///< value, body, otherwise
    Break,
    Continue,
    Import,      ///< imports
    Define,      ///< function
    Class,       ///< decorators, bases, body; its name is all that it assigns
    Unsupported, ///< problem
  };

  Kind kind;
  Position position;
  llvm::SmallVector<const Expression *, 1> targets;
  const Expression *value = nullptr;
  const Expression *annotation = nullptr;
  const Expression *message = nullptr;
  Suite body;
  Suite otherwise;
  std::vector<Import> imports;
  std::unique_ptr<FunctionSyntax> function;
  std::vector<const Expression *> decorators;
  std::vector<const Expression *> bases;
  std::string problem;
  llvm::ArrayRef<Token> tokens; ///< Empty if it has a syntax error.
  /// The names that this statement, or one inside it, may bind or change. Each is listed once.
  std::vector<llvm::StringRef> assigned;
  /// Whether it is, or has, such a statement that belongs to a loop around it.
  bool hasBreak = false;
  bool hasContinue = false;

  /// The same for a loop's own.
  bool bodyBreaks() const { return std::ranges::any_of(body, &Statement::hasBreak); }
  bool bodyContinues() const { return std::ranges::any_of(body, &Statement::hasContinue); }
};

/// Owns the nodes of a tree, so that freeing a deep one doesn't recurse.
struct Arena {
  std::deque<Expression> expressions;
  std::deque<Statement> statements;
  std::vector<std::unique_ptr<FunctionSyntax>> lambdas;
};

struct ParameterSyntax {
  enum class Kind : std::uint8_t { Positional, KeywordOnly, Rest, RestKeywords };

  Kind kind;
  Position position;
  llvm::StringRef name;
  const Expression *annotation = nullptr;
  const Expression *defaultValue = nullptr;
};

/// A `def`. All that follows its name is parsed on first use, so that its mistakes are its own and
/// unused functions cost nothing. A `lambda` is parsed at once, and is named after its position.
class FunctionSyntax {
public:
  struct Parsed {
    Arena arena;
    std::vector<ParameterSyntax> parameters;
    Suite body;
  };

  /// May be called from any thread.
  const Parsed &parsed() const;

  llvm::StringRef name;
  Position position;
  std::vector<const Expression *> decorators;
  llvm::ArrayRef<Token> tokens; ///< From the first decorator to the end of the body.
  const Token *afterName = nullptr;

private:
  friend class Parser;

  std::string lambdaName;
  mutable std::mutex mutex;
  mutable std::unique_ptr<const Parsed> cache;
};

/// The top level of a source. A statement with a syntax error becomes an `Unsupported` one.
struct SyntaxTree {
  /// Throws `Error`.
  SyntaxTree(llvm::StringRef text, std::string file, unsigned firstLine = 1, bool isFile = false);

  /// The function of a source that is one `def`.
  const FunctionSyntax &onlyFunction() const;

  SourceText source;
  std::vector<Token> tokens;
  Arena arena;
  Suite statements;
  std::optional<SourceError> firstSyntaxError;
};

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_SYNTAX_TREE_H
