#include "nereid/Device/Backend.h"
#include "nereid/Stream.h"

#include <map>

namespace nereid {
namespace {

/// The backend that made each stream, as another context may be current when it is dropped.
class StreamMakers {
public:
  static StreamMakers &get() {
    static StreamMakers &makers = *new StreamMakers;
    return makers;
  }

  void *make(Device device) {
    device::CurrentDevice current(device);
    void *handle = current.backend().makeStream();
    std::scoped_lock lock(mutex);
    backends[handle] = &current.backend();
    return handle;
  }

  void destroy(void *handle) {
    std::unique_lock lock(mutex);
    auto entry = backends.extract(handle);
    lock.unlock();
    if (entry)
      entry.mapped()->destroyStream(handle);
  }

private:
  std::mutex mutex;
  std::map<void *, device::Backend *> backends;
};

} // namespace

OwnedStream::OwnedStream(Device device, Allocator *allocator)
    : Stream(device, StreamMakers::get().make(device), allocator) {}

OwnedStream::OwnedStream(OwnedStream &&other) noexcept : Stream(other) {
  static_cast<Stream &>(other) = Stream(device(), &device::movedStream);
}

OwnedStream &OwnedStream::operator=(OwnedStream &&other) noexcept {
  OwnedStream taken(std::move(other));
  std::swap(static_cast<Stream &>(*this), static_cast<Stream &>(taken));
  return *this;
}

OwnedStream::~OwnedStream() {
  auto destroy = [](void *handle) { StreamMakers::get().destroy(handle); };
  // A capture needs its streams until it ends.
  if (auto recording = device::recordingOf(device(), handle()))
    recording->keep(std::shared_ptr<void>(handle(), destroy));
  else
    destroy(handle());
}

} // namespace nereid
