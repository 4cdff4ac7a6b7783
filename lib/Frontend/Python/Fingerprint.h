#ifndef NEREID_FRONTEND_PYTHON_FINGERPRINT_H
#define NEREID_FRONTEND_PYTHON_FINGERPRINT_H

#include "Interpreter/Definition.h"
#include "nereid/Frontend/Source.h"

namespace nereid::frontend {

/// Sets `fingerprint` and `mayMultiply`, from a function and all that it may refer to. The rest of
/// its files can change freely, as long as these keep their lines, which messages and line tables
/// quote.
void identify(KernelSource &kernel, const Definition &definition);
void identify(KernelSource &kernel, const std::shared_ptr<const detail::Function> &function);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_FINGERPRINT_H
