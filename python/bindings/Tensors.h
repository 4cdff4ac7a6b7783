#ifndef NEREID_PYTHON_TENSORS_H
#define NEREID_PYTHON_TENSORS_H

#include "Bindings.h"
#include "DLPack.h"
#include "Streams.h"
#include "nereid/Argument.h"

#include <optional>

namespace nereid::python {

/// Null if the object's type has none.
const dlpack::ExchangeTable *exchangeTableOf(nb::handle object);

/// Views the tensors of one call, without a copy, and tells its `Streams` of them.
///
///     TensorReader tensors;
///     std::optional<Tensor> x = tensors.read(object);
///     kernel.launch(tensors.streams().settle(), ..., *x);
///
/// The views are valid while the reader and the objects live.
class TensorReader {
public:
  /// Nothing if the object doesn't speak DLPack. Throws `Error` if it does and can't be used.
  std::optional<Tensor> read(nb::handle object) { return read(object, nullptr); }
  /// Whether the last tensor's owner forbids writes to it.
  bool wasReadOnly() const { return isReadOnly; }

  /// For memory that DLPack doesn't describe. Any tensor beside it, or None, tells its device and
  /// its framework.
  Argument locate(const Pointer &pointer, nb::handle neighbor);

  Streams &streams() { return itsStreams; }

private:
  /// `streams` hears of the memory at `standsFor`, if that is given, in place of the object's own.
  std::optional<Tensor> read(nb::handle object, const void *standsFor);
  Tensor readCapsule(nb::handle object, const void *standsFor);

  Streams itsStreams;
  std::vector<nb::object> capsules;
  bool isReadOnly = false;
};

} // namespace nereid::python

#endif // NEREID_PYTHON_TENSORS_H
