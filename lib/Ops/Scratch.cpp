#include "Scratch.h"

namespace nereid::ops {

Pointer arrayAt(const void *data, DType dtype, std::size_t bytes) {
  auto begin = reinterpret_cast<std::uintptr_t>(data);
  return {data, dtype, {begin, begin + bytes}};
}

Buffer allocateParts(const Stream &stream, std::initializer_list<Part> parts) {
  auto paddedBytes = [](const Part &part) {
    return (part.count * sizeOf(part.dtype) + 255) / 256 * 256;
  };
  std::size_t bytes = 0;
  for (const Part &part : parts)
    bytes += paddedBytes(part);
  Buffer memory(stream, bytes);
  auto *next = static_cast<std::byte *>(memory.data());
  for (const Part &part : parts) {
    *part.array = arrayAt(next, part.dtype, part.count * sizeOf(part.dtype));
    next += paddedBytes(part);
  }
  return memory;
}

} // namespace nereid::ops
