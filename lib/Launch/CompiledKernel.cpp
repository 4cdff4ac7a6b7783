#include "nereid/Launch/Archive.h"
#include "nereid/Launch/Compiling.h"
#include "nereid/Launch/OnceMap.h"

namespace nereid {

/// What others load themselves has the kernel's plain name, which is all that they know.
static Artifact withoutLabel(Artifact artifact) {
  std::string labelled = artifact.entry;
  artifact.entry = labelled.substr(0, labelled.rfind(runtime::kLabelMark));
  for (std::size_t at = 0; (at = artifact.code.find(labelled, at)) != std::string::npos; ++at)
    artifact.code.replace(at, labelled.size(), artifact.entry);
  return artifact;
}

std::string CompiledKernel::text(Level level) const {
  if (level != Level::PTX)
    return runtime::printLevel(*variant, level);
  if (variant->target.isHost())
    throw Error(Error::Kind::Value, "a kernel that is compiled for the host has no PTX");
  return withoutLabel(variant->compiled.artifact).code;
}

std::string CompiledKernel::binary() const {
  const Artifact &artifact = variant->compiled.artifact;
  if (variant->target.isHost())
    return artifact.code;
  if (!variant->backend)
    return {};
  static auto &cubins = *new runtime::OnceMap<std::string>;
  return cubins.get(runtime::bytesOf(variant),
                    [&] { return variant->backend->assemble(withoutLabel(artifact)); });
}

std::string CompiledKernel::name() const {
  return variant->target.isHost() ? variant->source->name : variant->compiled.artifact.entry;
}

int CompiledKernel::threads() const { return variant->compiled.artifact.mapping.threads; }

std::string CompiledKernel::mapping() const { return variant->compiled.artifact.mapping.str(); }

int CompiledKernel::sharedBytes() const { return variant->compiled.artifact.sharedBytes; }

int CompiledKernel::registers() const {
  return variant->executable ? variant->executable->registers : 0;
}

int CompiledKernel::spilledBytes() const {
  return variant->executable ? variant->executable->spilledBytes : 0;
}

} // namespace nereid
