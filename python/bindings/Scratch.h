#ifndef NEREID_PYTHON_SCRATCH_H
#define NEREID_PYTHON_SCRATCH_H

#include "Bindings.h"
#include "DLPack.h"
#include "nereid/Stream.h"

#include <map>

namespace nereid::python {

/// Takes scratch memory from PyTorch, whose allocator follows the current stream as we do.
class TorchAllocator : public Allocator {
public:
  /// `like` is a tensor on the device. It is made with Python's lock, and used without.
  explicit TorchAllocator(nb::handle like);

  void *allocate(std::size_t bytes, const Stream &stream) override;
  void deallocate(void *data, std::size_t bytes, const Stream &stream) noexcept override;

private:
  nb::handle like;
  PyThreadState *thread = PyThreadState_Get();
  const dlpack::ExchangeTable *table;              ///< Null if PyTorch is too old to have one.
  std::map<void *, dlpack::VersionedView *> views; ///< What came through the table.
  std::map<void *, nb::object> tensors;            ///< What came through Python.
};

} // namespace nereid::python

#endif // NEREID_PYTHON_SCRATCH_H
