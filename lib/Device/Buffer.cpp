#include "nereid/Buffer.h"

#include "nereid/Device/Backend.h"

#include <utility>

namespace nereid {

/// Addresses at which no memory can be, apart from those of other such buffers.
static void *placeholder(std::size_t bytes) {
  constexpr std::uint64_t kFirst = std::uint64_t{1} << 62, kAlignment = 256;
  static std::atomic<std::uint64_t> next = 0;
  return std::bit_cast<void *>(kFirst + next.fetch_add((bytes | (kAlignment - 1)) + 1) % kFirst);
}

Buffer::Buffer(const Stream &stream, std::size_t bytes) : stream(stream), size(bytes) {
  if (bytes == 0)
    return;
  if (stream.errand.dryRun)
    address = placeholder(bytes);
  else if (Allocator *allocator = stream.allocator())
    address = allocator->allocate(bytes, stream);
  else if (bytes <= PTRDIFF_MAX)
    address = device::CurrentDevice(stream.device()).backend().allocate(stream.handle(), bytes);
  if (!address)
    throw Error(Error::Kind::Resources, "no room for " + std::to_string(bytes) + " bytes on " +
                                            stream.device().str() +
                                            ": free some memory or use smaller inputs");
}

Buffer::Buffer(Buffer &&other) noexcept { *this = std::move(other); }

Buffer &Buffer::operator=(Buffer &&other) noexcept {
  std::swap(stream, other.stream);
  std::swap(address, other.address);
  std::swap(size, other.size);
  return *this;
}

Buffer::~Buffer() {
  if (!address || stream.errand.dryRun)
    return;
  if (Allocator *allocator = stream.allocator()) {
    allocator->deallocate(address, size, stream);
    return;
  }
  try {
    device::CurrentDevice(stream.device()).backend().deallocate(stream.handle(), address);
  } catch (const Error &) {
    // The context is lost or shutting down, and has taken its memory along.
    return;
  }
}

Tensor Buffer::view(DType dtype, Sizes shape) const {
  Tensor tensor(address, dtype, device(), shape);
  if (tensor.extent().bytes() > size)
    throw Error(Error::Kind::Value, "a view of " + std::to_string(tensor.extent().bytes()) +
                                        " bytes doesn't fit a buffer of " + std::to_string(size));
  return tensor;
}

} // namespace nereid
