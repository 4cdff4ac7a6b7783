#include "nereid/Buffer.h"

#include "nereid/Device/Backend.h"
#include "nereid/Event.h"

#include <utility>

namespace nereid {

/// Addresses at which no memory can be, apart from those of other such buffers.
static void *placeholder(std::size_t bytes) {
  constexpr std::uint64_t kFirst = std::uint64_t{1} << 62, kAlignment = 256;
  static std::atomic<std::uint64_t> next = 0;
  return std::bit_cast<void *>(kFirst + next.fetch_add((bytes | (kAlignment - 1)) + 1) % kFirst);
}

static void freeInOrder(const Stream &stream, void *address, std::size_t bytes) {
  if (Allocator *allocator = stream.allocator())
    allocator->deallocate(address, bytes, stream);
  else
    device::CurrentDevice(stream).backend().deallocate(stream.handle(), address);
}

/// Memory that a graph holds. The buffer's stream may be gone before the graph, so it is freed in
/// the default stream, once all its uses are over.
struct Buffer::Shared {
  explicit Shared(const Buffer &buffer)
      : stream(buffer.device(), nullptr, buffer.stream.allocator()), address(buffer.address),
        size(buffer.size), lastUse(buffer.device()) {}
  Shared(const Shared &) = delete;
  Shared &operator=(const Shared &) = delete;
  ~Shared() {
    try {
      lastUse.synchronize();
      if (address)
        freeInOrder(stream, address, size);
    } catch (const Error &) {
      return; // As in `~Buffer`.
    }
  }

  Stream stream;
  void *address; ///< Null if the buffer has freed it.
  std::size_t size;
  Event lastUse; ///< Outside the graph.
};

Buffer::Buffer(const Stream &stream, std::size_t bytes) : stream(stream), size(bytes) {
  if (bytes == 0)
    return;
  device::requireStream(stream.handle());
  if (detail::errandOf(stream).dryRun)
    address = placeholder(bytes);
  else if (Allocator *allocator = stream.allocator())
    address = allocator->allocate(bytes, stream);
  else if (bytes <= PTRDIFF_MAX)
    address = device::CurrentDevice(stream.device()).backend().allocate(stream.handle(), bytes);
  if (!address)
    throw Error(Error::Kind::Resources, "no room for " + std::to_string(bytes) + " bytes on " +
                                            stream.device().str() +
                                            ": free some memory or use smaller inputs");
  if (detail::errandOf(stream).dryRun)
    return;
  if (auto recording = device::recordingOf(stream.device(), stream.handle())) {
    shared = std::make_shared<Shared>(*this);
    recording->keep(shared);
  }
}

Buffer::Buffer(Buffer &&other) noexcept { *this = std::move(other); }

Buffer &Buffer::operator=(Buffer &&other) noexcept {
  std::swap(stream, other.stream);
  std::swap(address, other.address);
  std::swap(size, other.size);
  std::swap(shared, other.shared);
  return *this;
}

Buffer::~Buffer() {
  if (!address || detail::errandOf(stream).dryRun)
    return;
  try {
    if (auto recording = device::recordingOf(stream.device(), stream.handle())) {
      // A CUDA graph makes and frees the pool's memory itself, and so can use it again.
      bool isPooled = device().isCuda() && !stream.allocator();
      if (!(isPooled && shared && recording->drop(shared.get()))) {
        recording->keep(shared ? shared : std::make_shared<Shared>(*this));
        return;
      }
    } else if (shared.use_count() > 1) {
      shared->lastUse.record(stream);
      return;
    }
    if (shared)
      shared->address = nullptr;
    freeInOrder(stream, address, size);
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
