#ifndef NEREID_PYTHON_TENSORS_H
#define NEREID_PYTHON_TENSORS_H

#include "Bindings.h"
#include "DLPack.h"
#include "nereid/Stream.h"
#include "nereid/Tensor.h"

#include <optional>

namespace nereid::python {

/// Null if the object's type has none.
const dlpack::ExchangeTable *exchangeTableOf(nb::handle object);

/// Views the tensors of one call, without a copy, and finds the stream that the call belongs on.
///
///     TensorReader tensors;
///     std::optional<Tensor> x = tensors.read(object);
///     kernel.launch(tensors.stream(), ..., *x);
///
/// The views are valid while the reader and the objects live.
class TensorReader {
public:
  /// Nothing if the object doesn't speak DLPack. Throws `Error` if it does and can't be used.
  std::optional<Tensor> read(nb::handle object);
  /// Whether the last tensor's owner forbids writes to it.
  bool wasReadOnly() const { return isReadOnly; }

  /// The current stream of the first tensor's framework, on that tensor's device. Before any
  /// tensor is read, that of the preferred device.
  Stream stream() const;

private:
  Tensor readCapsule(nb::handle object);

  std::optional<Stream> firstStream;
  std::vector<nb::object> capsules;
  bool isReadOnly = false;
};

} // namespace nereid::python

#endif // NEREID_PYTHON_TENSORS_H
