// Any bytes are a pack that survives being written again, or an error that says why not. What the
// reader lets through is safe to evaluate, and its host code is safe to link.

#include "CPU/Linker.h"
#include "Fuzzer.h"
#include "nereid/Launch/Archive.h"
#include "nereid/Launch/Packs.h"
#include "nereid/Launch/ResolvedKernel.h"

#include <algorithm>
#include <zlib.h>

namespace nereid::test {

using namespace runtime;

static void unlessRefused(auto work) {
  try {
    work();
  } catch (const Error &error) {
    require(error.kind() != Error::Kind::Internal, error.what());
  }
}

static void exercise(const StoredKernel &kernel) {
  ResolvedKernel resolved(InterfacePtr(InterfacePtr(), &kernel), kernel.autotune);
  std::vector<Constant> values(kernel.parameters.size(), 100);
  for (int parameter : kernel.derived)
    unlessRefused([&] { values[parameter] = kernel.derive(parameter, values); });
  for (const StoredVariant &variant : kernel.variants) {
    const Artifact &artifact = variant.compiled.artifact;
    std::vector<std::uint64_t> slots(artifact.parameters.size(), 48);
    for (const MapRecipe &recipe : artifact.maps)
      recipe.make(slots);
    unlessRefused([&] { inflated(variant.compiled); });
  }
}

static void read(std::string_view bytes) {
  unlessRefused([&] {
    PackContents contents = decodePack(bytes, "it");
    std::string again = encodePack(contents);
    require(encodePack(decodePack(again, "it")) == again, "a pack didn't survive");
    std::ranges::for_each(contents, exercise);
  });
}

void fuzz(std::string_view bytes) {
  read(bytes);
  // Nor past zlib's, so the bytes also stand for host code. Linked code is never freed.
  if (static int linked = 0; bytes.starts_with("\177ELF") && linked < 10000)
    unlessRefused([&] { linked += device::cpu::link(std::string(bytes)) != nullptr; });
  // No mutation gets past the checksum, so the body also gets a header that fits it.
  std::string_view body = bytes.substr(std::min<std::size_t>(bytes.size(), 24));
  std::uint32_t checksum = crc32_z(0, reinterpret_cast<const Bytef *>(body.data()), body.size());
  read("NEREIDPK" + bytesOf(std::uint32_t{1}, checksum, std::string(body)));
}

} // namespace nereid::test
