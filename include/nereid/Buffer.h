#ifndef NEREID_BUFFER_H
#define NEREID_BUFFER_H

#include "nereid/Stream.h"
#include "nereid/Tensor.h"

#include <memory>

namespace nereid {

/// Uninitialized memory on a device. It is allocated and freed in the order of its stream, which
/// must outlive it, so it may be dropped as soon as its last use is in that stream. A `Graph` keeps
/// the memory of those that are made or dropped during its capture for as long as it needs it.
class NEREID_API Buffer {
public:
  Buffer() = default;
  /// Throws an `Error` of kind `Resources` if there is no room.
  Buffer(const Stream &stream, std::size_t bytes);
  Buffer(Buffer &&other) noexcept;
  Buffer &operator=(Buffer &&other) noexcept;
  ~Buffer();

  void *data() const { return address; }
  std::size_t bytes() const { return size; }
  Device device() const { return stream.device(); }

  /// A row-major tensor at the start of the buffer, which must be large enough.
  Tensor view(DType dtype, Sizes shape) const;

private:
  struct Shared;

  Stream stream{Device::cpu()};
  void *address = nullptr;
  std::size_t size = 0;
  std::shared_ptr<Shared> shared; ///< Null unless a graph may hold the memory too.
};

} // namespace nereid

#endif // NEREID_BUFFER_H
