#ifndef NEREID_TOOLS_DEVICEARRAY_H
#define NEREID_TOOLS_DEVICEARRAY_H

#include "CommandLine.h"
#include "HostArray.h"
#include "nereid/Buffer.h"

namespace nereid::tools {

inline constexpr Option deviceOption{"--device", "cpu|cuda[:N]",
                                     "where to run; by default the first GPU, or else the CPU"};
/// The default stream of the device that `deviceOption` names.
Stream chooseStream(const CommandLine &line);

/// A row-major array in a device's memory.
class DeviceArray {
public:
  /// Leaves the elements uninitialized.
  DeviceArray(const Stream &stream, DType type, Shape shape);
  DeviceArray(const Stream &stream, const HostArray &array);

  std::byte *data() const { return static_cast<std::byte *>(buffer.data()); }
  std::size_t bytes() const { return buffer.bytes(); }
  Tensor tensor() const { return buffer.view(type, shape); }
  /// All elements along one axis, as kernels see them.
  Tensor flat() const;

  HostArray download() const;
  /// The slice at one index of the first axis.
  HostArray downloadRow(std::int64_t row) const;

private:
  HostArray download(std::size_t offset, Shape part) const;

  Stream stream;
  DType type;
  Shape shape;
  Buffer buffer;
};

} // namespace nereid::tools

#endif // NEREID_TOOLS_DEVICEARRAY_H
