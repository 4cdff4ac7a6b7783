#include "Packs/Differences.h"

namespace nereid {

using namespace runtime;

/// "*f32:16" is aligned to 16 bytes, "i32:16" is a multiple of that, and "~1" may overlap others so
/// marked.
static std::string listFacts(const ArgumentType &argument) {
  if (argument.kind == ArgumentType::Kind::Constant)
    return describeConstant(argument);
  return (argument.kind == ArgumentType::Kind::Pointer ? "*" : "") +
         std::string(nameOf(argument.dtype)) +
         (argument.divisor > 1 ? ":" + std::to_string(argument.divisor) : "") +
         (argument.equalsOne ? "=1" : "") +
         (argument.group != 0 ? "~" + std::to_string(argument.group) : "");
}

std::vector<std::string> detail::listPack(const std::string &path) {
  std::vector<std::string> lines;
  for (const StoredKernel &kernel : decodePack(readPackFile(path), path)) {
    for (const StoredVariant &variant : kernel.variants) {
      std::string facts;
      for (const ArgumentType &argument : variant.signature.arguments)
        facts += (facts.empty() ? "" : ", ") + listFacts(argument);
      lines.push_back(kernel.file + ": " + kernel.name + "(" + facts + ") for " +
                      spellTarget(variant.architecture, variant.level) +
                      (variant.compiled.binary.empty() ? "" : ", assembled") +
                      (variant.signature.isReproducible ? ", reproducible" : "") + ", with " +
                      variant.compiled.artifact.mapping.str());
    }
  }
  return lines;
}

} // namespace nereid
