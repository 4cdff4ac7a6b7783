#ifndef NEREID_CAPI_STREAMS_H
#define NEREID_CAPI_STREAMS_H

#include "Boundary.h"

#include "nereid/Stream.h"

#include <memory>

namespace nereid::capi {
/// What a `Stream` refers to: its queue, its allocator, its pack's writer. Each handle that is made
/// from a stream shares them, so a garbage collector may destroy handles in any order.
using Owners = std::vector<std::shared_ptr<const void>>;
} // namespace nereid::capi

struct nereid_stream {
  nereid::capi::Owners owners;
  nereid::Stream stream;
};

namespace nereid::capi {

inline const Stream &streamOf(const nereid_stream *stream) {
  return nonNull(stream, "stream")->stream;
}

Device deviceOf(nereid_device device);

} // namespace nereid::capi

#endif // NEREID_CAPI_STREAMS_H
