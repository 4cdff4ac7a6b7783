#ifndef NEREID_PYTHON_ARGUMENTS_H
#define NEREID_PYTHON_ARGUMENTS_H

#include "Tensors.h"
#include "nereid/Argument.h"

namespace nereid::python {

/// What a launch passes for a Python value. Numbers and tensors run no Python code on the way.
Argument toArgument(nb::handle value, bool isConstexpr, TensorReader &tensors);

} // namespace nereid::python

#endif // NEREID_PYTHON_ARGUMENTS_H
