#include "nereid/Error.h"

namespace nereid {

Error::Error(Kind kind, const std::string &message)
    : std::runtime_error(kind == Kind::Internal ? "internal error in Nereid: " + message : message),
      errorKind(kind) {}

// Defined here so that the type has one identity across shared libraries.
Error::~Error() = default;

} // namespace nereid
