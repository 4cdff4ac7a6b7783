// Streams, and their memory.

#include "Streams.h"
#include "Values.h"

#include "nereid/Buffer.h"
#include "nereid/DLPack.h"

using namespace nereid;
using namespace nereid::capi;

struct nereid_buffer {
  Owners owners;
  Buffer buffer;
};

namespace {

class CallbackAllocator : public Allocator {
public:
  explicit CallbackAllocator(const nereid_stream_options &options) : options(options) {
    nonNull(options.allocate, "allocate");
    nonNull(options.deallocate, "deallocate");
  }

  void *allocate(std::size_t bytes, const Stream &stream) override {
    return options.allocate(options.context, bytes, stream.handle());
  }
  void deallocate(void *data, std::size_t bytes, const Stream &stream) noexcept override {
    options.deallocate(options.context, data, bytes, stream.handle());
  }

private:
  nereid_stream_options options;
};

/// Null for the device's own pool.
std::shared_ptr<Allocator> allocatorOf(const nereid_stream_options *options) {
  nereid_stream_options given = readSized(options, "options");
  return given.allocate || given.deallocate ? std::make_shared<CallbackAllocator>(given) : nullptr;
}

} // namespace

Device capi::deviceOf(nereid_device device) {
  if (device.device_type == NEREID_DEVICE_CPU)
    return Device::cpu();
  if (device.device_type != NEREID_DEVICE_CUDA || device.device_id < 0)
    reject("device", "is neither the CPU nor a CUDA device: its type is " +
                         std::to_string(device.device_type) + ", and its id " +
                         std::to_string(device.device_id));
  return Device::cuda(device.device_id);
}

nereid_status nereid_stream_create(nereid_device device, const nereid_stream_options *options,
                                   nereid_stream **stream) {
  return create(stream, "stream", [&] {
    std::shared_ptr<Allocator> allocator = allocatorOf(options);
    auto owned = std::make_shared<OwnedStream>(deviceOf(device), allocator.get());
    return nereid_stream{{owned, allocator}, static_cast<const Stream &>(*owned)};
  });
}

nereid_status nereid_stream_wrap(nereid_device device, void *native,
                                 const nereid_stream_options *options, nereid_stream **stream) {
  return create(stream, "stream", [&] {
    std::shared_ptr<Allocator> allocator = allocatorOf(options);
    return nereid_stream{{allocator}, Stream(deviceOf(device), native, allocator.get())};
  });
}

nereid_status nereid_stream_counting_bad_ids(const nereid_stream *stream,
                                             const nereid_tensor *counter,
                                             nereid_stream **counting) {
  return create(counting, "counting", [&] {
    Stream same = streamOf(stream).countingBadIds(tensorOf(counter, "counter"));
    return nereid_stream{stream->owners, same};
  });
}

void nereid_stream_destroy(nereid_stream *stream) { delete stream; }

nereid_status nereid_stream_device(const nereid_stream *stream, nereid_device *device) {
  return guard([&] { *nonNull(device, "device") = detail::toDLPack(streamOf(stream).device()); });
}

nereid_status nereid_stream_native(const nereid_stream *stream, void **native) {
  return guard([&] { *nonNull(native, "native") = streamOf(stream).handle(); });
}

nereid_status nereid_stream_synchronize(const nereid_stream *stream) {
  return guard([&] { streamOf(stream).synchronize(); });
}

nereid_status nereid_stream_copy(const nereid_stream *stream, void *to, const void *from,
                                 uint64_t bytes) {
  return guard([&] {
    if (const Stream &queue = streamOf(stream); bytes > 0)
      queue.copy(nonNull(to, "to"), nonNull(from, "from"), bytes);
  });
}

nereid_status nereid_stream_fill(const nereid_stream *stream, void *to, uint8_t byte,
                                 uint64_t bytes) {
  return guard([&] {
    if (const Stream &queue = streamOf(stream); bytes > 0)
      queue.fill(nonNull(to, "to"), byte, bytes);
  });
}

nereid_status nereid_buffer_create(const nereid_stream *stream, uint64_t bytes, void **data,
                                   nereid_buffer **buffer) {
  return create(buffer, "buffer", [&] {
    *nonNull(data, "data") = nullptr;
    Buffer made(streamOf(stream), bytes);
    *data = made.data();
    return nereid_buffer{stream->owners, std::move(made)};
  });
}

void nereid_buffer_destroy(nereid_buffer *buffer) { delete buffer; }
