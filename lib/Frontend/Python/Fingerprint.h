#ifndef NEREID_FRONTEND_PYTHON_FINGERPRINT_H
#define NEREID_FRONTEND_PYTHON_FINGERPRINT_H

#include "Interpreter/Definition.h"

namespace nereid::frontend {

/// Describes a function of a file and all that it may refer to. The rest of its files can change
/// freely, as long as these keep their lines, which messages and line tables quote.
std::string fingerprintOf(const Definition &kernel);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_FINGERPRINT_H
