#ifndef NEREID_ERROR_H
#define NEREID_ERROR_H

#include "nereid/Export.h"

#include <stdexcept>
#include <string>

namespace nereid {

/// What every function of the public API throws. The message names the cause.
class NEREID_API Error : public std::runtime_error {
public:
  enum class Kind {
    Source,    ///< A mistake in a kernel, or something unsupported, with its file, line and column.
    Type,      ///< An argument is missing, unknown or of the wrong type.
    Value,     ///< An argument has the right type and a value that can't be used.
    Index,     ///< An index is out of range: an embedding id, a dimension, a checked access.
    Resources, ///< A mapping asks for more than the device has, or an allocation failed.
    Assertion, ///< A `device_assert` failed.
    Device,    ///< The driver or the GPU is missing, unsuitable or reported a failure.
    File,      ///< A file can't be read or written, or isn't in the expected format.
    Internal,  ///< A fault in Nereid itself.
  };

  Error(Kind kind, const std::string &message);
  ~Error() override;

  Kind kind() const noexcept { return errorKind; }

private:
  Kind errorKind;
};

} // namespace nereid

#endif // NEREID_ERROR_H
