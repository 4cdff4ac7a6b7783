#ifndef NEREID_PYTHON_ARGUMENTS_H
#define NEREID_PYTHON_ARGUMENTS_H

#include "Tensors.h"
#include "nereid/Argument.h"

namespace nereid::python {

/// Turns the Python values of one launch into its arguments, which are valid while the reader and
/// the values live. Numbers, tensors and tuples of those run no Python code on the way.
class ArgumentReader {
public:
  Argument read(nb::handle value, bool isConstexpr);
  Streams &streams() { return tensors.streams(); }

private:
  std::optional<Argument> readDirectly(nb::handle value, bool isConstexpr);
  Argument readTuple(nb::handle tuple);

  TensorReader tensors;
  std::vector<std::vector<Argument>> tuples;
  std::size_t tupleElements = 0; ///< Of the argument that is being read.
};

} // namespace nereid::python

#endif // NEREID_PYTHON_ARGUMENTS_H
