#ifndef NEREID_FRONTEND_PYTHON_FORMULAS_H
#define NEREID_FRONTEND_PYTHON_FORMULAS_H

#include "Interpreter/Value.h"
#include "nereid/Support/Interface.h"

namespace nereid::frontend {

/// A rule of `@triton.heuristics` as a formula that needs no interpreter, or None if it is more
/// than arithmetic on the arguments. lib/Launch/Packs/Heuristics.cpp has the form.
Constant translateHeuristic(const Value &rule, std::span<const SourceParameter> parameters);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_PYTHON_FORMULAS_H
