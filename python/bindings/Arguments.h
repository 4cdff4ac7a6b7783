#ifndef NEREID_PYTHON_ARGUMENTS_H
#define NEREID_PYTHON_ARGUMENTS_H

#include "Tensors.h"
#include "nereid/TensorDescriptor.h"

#include <list>

namespace nereid::python {

/// Turns the Python values of one launch into its arguments, which are valid while the reader and
/// the values live. Numbers, tensors, descriptors and plain tuples of those run no Python code on
/// the way.
class ArgumentReader {
public:
  Argument read(nb::handle value, bool isConstexpr);
  Streams &streams() { return tensors.streams(); }

private:
  std::optional<Argument> readDirectly(nb::handle value, bool isConstexpr);
  Argument readTuple(nb::handle tuple);
  Argument readDescriptor(nb::handle descriptor);

  TensorReader tensors;
  std::vector<std::vector<Argument>> tuples;
  /// Each with its base, which a hook may take out of the Python object.
  std::list<std::pair<detail::Descriptor, nb::object>> descriptors;
  std::size_t tupleElements = 0; ///< Of the argument that is being read.
  bool isInBase = false;         ///< Whether a descriptor's base is being read.
};

/// Whether an argument is a tensor descriptor, or a tuple with one at any depth.
bool holdsDescriptor(const Argument &argument);

} // namespace nereid::python

#endif // NEREID_PYTHON_ARGUMENTS_H
