#include "DeviceArray.h"

#include "nereid/Error.h"

namespace nereid::tools {

Stream chooseStream(const CommandLine &line) {
  std::optional<std::string> name = line.get(deviceOption.name);
  if (!name)
    return Stream(Device::preferred());
  try {
    return Stream(Device::parse(*name));
  } catch (const Error &error) {
    throw UsageError(error.what());
  }
}

DeviceArray::DeviceArray(const Stream &stream, DType type, Shape shape)
    : stream(stream), type(type), shape(std::move(shape)),
      buffer(stream, byteCount(type, this->shape)) {}

DeviceArray::DeviceArray(const Stream &stream, const HostArray &array)
    : DeviceArray(stream, array.type, array.shape) {
  stream.copy(data(), array.bytes.data(), bytes());
  stream.synchronize();
}

Tensor DeviceArray::flat() const {
  return buffer.view(type, {static_cast<std::int64_t>(bytes() / sizeOf(type))});
}

HostArray DeviceArray::download() const { return download(0, shape); }

HostArray DeviceArray::downloadRow(std::int64_t row) const {
  Shape rest(shape.begin() + 1, shape.end());
  return download(row * byteCount(type, rest), rest);
}

HostArray DeviceArray::download(std::size_t offset, Shape part) const {
  HostArray array = HostArray::zeros(type, std::move(part));
  stream.copy(array.bytes.data(), data() + offset, array.bytes.size());
  stream.synchronize();
  return array;
}

} // namespace nereid::tools
