#ifndef NEREID_FRONTEND_PYTHON_CAPTURES_H
#define NEREID_FRONTEND_PYTHON_CAPTURES_H

#include "Interpreter/Definition.h"
#include "nereid/Constant.h"

namespace nereid::frontend {

/// Turns the public API's `Constant`s into `Value`s. It reads each function, class and namespace
/// among them once, and keeps it for as long as it lives. It may be shared among threads.
class Captures {
public:
  /// `file` has the functions that `toConstant` names, by their labels. It may be null.
  explicit Captures(const Scope *file);
  ~Captures();

  /// `name` is for the error that reading an opaque value gives.
  Value toValue(const Constant &constant, StringRef name) const;
  /// The text of a line of one of the functions read so far. Empty if there is none.
  StringRef lineText(StringRef file, unsigned line) const;

private:
  class Captured;

  /// Where a constant was found.
  struct Place {
    StringRef name;
    const Captured *within = nullptr;
    std::size_t depth = 0;
  };

  Value toValue(const Constant &constant, Place place) const;
  template <typename Shared>
  Captured &capture(const Shared &shared, Place place) const;
  Value readMember(const detail::Namespace &names, Place place) const;
  ClassRef readClass(const Constant &constant, Place place) const;
  Value readInstance(const detail::Namespace &names, Place place) const;

  const Scope *file;
  mutable std::recursive_mutex mutex;
  mutable std::map<const void *, std::unique_ptr<Captured>> captured;
};

/// The inverse of `Captures::toValue`, for what a file says of its kernels. Fails if there is none.
Constant toConstant(const Value &value);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_CAPTURES_H
