#include "nereid/Support/Settings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cstdlib>

namespace nereid {

bool isSwitchedOn(const char *variable) {
  const char *value = std::getenv(variable);
  return value &&
         !llvm::is_contained({"", "0", "false", "no", "off"}, llvm::StringRef(value).lower());
}

} // namespace nereid
