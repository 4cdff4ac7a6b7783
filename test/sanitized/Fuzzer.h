// What the libFuzzer targets share. Each defines `fuzz`, which must return for any bytes at all.

#ifndef NEREID_TEST_SANITIZED_FUZZER_H
#define NEREID_TEST_SANITIZED_FUZZER_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace nereid::test {

void fuzz(std::string_view bytes);

/// Ends the program unless `holds`, which makes libFuzzer save the input.
inline void require(bool holds, const char *problem) {
  if (holds)
    return;
  std::fprintf(stderr, "%s\n", problem);
  std::abort();
}

} // namespace nereid::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const std::uint8_t *data,
                                                           std::size_t size) {
  nereid::test::fuzz({reinterpret_cast<const char *>(data), size});
  return 0;
}

#endif // NEREID_TEST_SANITIZED_FUZZER_H
