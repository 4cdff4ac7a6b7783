// Code in a pack is its size, in 8 bytes, and then zlib's stream. Empty code stays empty.

#include "nereid/Launch/Archive.h"
#include "nereid/Launch/Packs.h"

#include <zlib.h>

namespace nereid::runtime {

static Bytef *bytesIn(std::string &text, std::size_t first = 0) {
  return reinterpret_cast<Bytef *>(text.data()) + first;
}

Compiled deflated(Compiled compiled, int level) {
  for (std::string *text : {&compiled.artifact.code, &compiled.binary}) {
    if (text->empty())
      continue;
    uLongf size = compressBound(text->size());
    std::string stream(size, '\0');
    if (compress2(bytesIn(stream), &size, bytesIn(*text), text->size(), level) != Z_OK)
      throw std::bad_alloc();
    *text = bytesOf(std::uint64_t{text->size()}) + stream.substr(0, size);
  }
  return compiled;
}

Compiled inflated(Compiled compiled) {
  constexpr std::size_t kSizeBytes = 8, kBestRatio = 1032;
  for (std::string *text : {&compiled.artifact.code, &compiled.binary}) {
    if (text->empty())
      continue;
    std::uint64_t claimed = 0;
    Reader{*text}(claimed);
    std::string whole(std::min(claimed, kBestRatio * text->size()), '\0');
    uLongf size = whole.size();
    if (text->size() <= kSizeBytes ||
        uncompress(bytesIn(whole), &size, bytesIn(*text, kSizeBytes), text->size() - kSizeBytes) !=
            Z_OK ||
        size != claimed)
      throw Error(Error::Kind::File, "a pack is malformed: it has code that doesn't decompress");
    *text = std::move(whole);
  }
  return compiled;
}

} // namespace nereid::runtime
