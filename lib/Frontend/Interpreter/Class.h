// The classes that kernels can use. Their instances are immutable, and hold one value for each
// field:
//
//     Point(x, 2)    of a named tuple    is a `Tuple` with the items x and 2, and the type Point
//     Tile(p, 64)    of any other        is an `Object` with the items that `__init__` has assigned

#ifndef NEREID_FRONTEND_INTERPRETER_CLASS_H
#define NEREID_FRONTEND_INTERPRETER_CLASS_H

#include "Interpreter/Value.h"

#include <map>

namespace nereid::frontend {

struct Class {
  enum class Kind : std::uint8_t { NamedTuple, Aggregate, Dataclass, Enum };

  struct Field {
    std::string name;
    std::string annotation; ///< "constexpr", "tensor", or empty for any other.
    std::optional<Value> defaultValue;
  };

  struct Attribute {
    enum class Kind : std::uint8_t { Plain, Method, ClassMethod, Property };
    Kind kind;
    Value value;
  };

  /// The name, without what tells it from its namesakes.
  std::string name() const { return StringRef(lineage.front()).split('#').first.str(); }
  std::optional<std::size_t> placeOf(StringRef field) const;
  /// Null if there is none.
  const Attribute *find(StringRef attribute) const;
  /// Whether assigning an instance to a variable makes the numbers in a field run-time values.
  bool materializes(std::size_t field) const;

  Kind kind;
  /// Its own identity, such as "Point#0", which no other class has. Those of its bases follow.
  std::vector<std::string> lineage;
  std::vector<Field> fields;
  std::map<std::string, Attribute, std::less<>> attributes;
};

/// Null unless it is an instance.
const Class *classOf(const Value &value);
Value makeInstance(const ClassRef &type, ArrayRef<Value> fields);
/// Either may be null.
bool isSameClass(const Class *a, const Class *b);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_INTERPRETER_CLASS_H
