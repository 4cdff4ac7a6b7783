// Any bytes are an array that lies within them, or an error.

#include "Fuzzer.h"
#include "Npy.h"
#include "nereid/Error.h"

namespace nereid::test {

void fuzz(std::string_view bytes) try {
  tools::HostArray array = tools::decodeNpy(bytes);
  require(array.bytes.size() < bytes.size(), "the array is larger than its file");
  require(array.convertTo(DType::F64).size() == array.size(), "converting changed the size");
} catch (const Error &error) {
  require(error.kind() != Error::Kind::Internal, error.what());
}

} // namespace nereid::test
