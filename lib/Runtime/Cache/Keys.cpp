#include "Cache/Keys.h"

#include "nereid/Launch/Archive.h"
#include "nereid/Support/Constants.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <link.h>
#include <span>

namespace nereid::runtime {

static std::string findBuildId(const dl_phdr_info &object, const ElfW(Phdr) & segment) {
  const auto *next = std::bit_cast<const char *>(object.dlpi_addr + segment.p_vaddr);
  for (const char *end = next + segment.p_memsz; next + sizeof(ElfW(Nhdr)) <= end;) {
    const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(next);
    const char *contents = next + sizeof(note) + llvm::alignTo(note.n_namesz, 4);
    if (note.n_type == NT_GNU_BUILD_ID)
      return {contents, note.n_descsz};
    next = contents + llvm::alignTo(note.n_descsz, 4);
  }
  return {};
}

/// The linker's hash of the library that holds this function, and the compiler with it.
static std::string readBuildId() {
  auto visit = [](dl_phdr_info *object, std::size_t, void *result) {
    std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    std::uintptr_t here = reinterpret_cast<std::uintptr_t>(&readBuildId) - object->dlpi_addr;
    if (llvm::none_of(segments, [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
        }))
      return 0;
    for (const ElfW(Phdr) &segment : segments)
      if (segment.p_type == PT_NOTE)
        *static_cast<std::string *>(result) += findBuildId(*object, segment);
    return 1;
  };
  std::string id;
  dl_iterate_phdr(visit, &id);
  if (id.empty())
    throw Error(Error::Kind::Internal, "the library has no build id: link it with --build-id");
  return id;
}

Digest::Digest() {
  static const std::string &buildId = *new std::string(readBuildId());
  add(buildId);
}

Digest &Digest::add(std::string_view text) {
  add(static_cast<std::int64_t>(text.size()));
  hash.update(llvm::StringRef(text));
  return *this;
}

Digest &Digest::add(std::int64_t number) {
  hash.update(std::bit_cast<std::array<std::uint8_t, sizeof(number)>>(number));
  return *this;
}

Digest &Digest::add(const KernelInterface &source) {
  return add(source.name).add(source.fingerprint);
}

Digest &Digest::add(const std::map<std::string, Constant> &constants) {
  for (const auto &[name, value] : constants)
    add(name).add(fingerprintOf(value));
  return *this;
}

Digest &Digest::add(const Signature &signature) {
  for (const ArgumentType &argument : signature.arguments) {
    add(static_cast<int>(argument.kind)).add(nameOf(argument.dtype));
    add(argument.divisor).add(argument.equalsOne).add(fingerprintOf(argument.constant));
    add(argument.tupleSize).add(argument.isDescriptor).add(argument.group);
  }
  add(signature.f32Precision);
  return add(signature.checkBounds).add(signature.fuses).add(signature.isReproducible);
}

Digest &Digest::add(const Mapping &mapping) { return add(bytesOf(mapping)); }

std::string Digest::str() const {
  return llvm::toHex(llvm::BLAKE3(hash).final<16>(), /*LowerCase=*/true);
}

std::string describe(const KernelInterface &source, const Signature &signature) {
  auto describeArgument = [](const ArgumentType &argument) {
    if (argument.kind == ArgumentType::Kind::Constant)
      return describeConstant(argument);
    return (argument.kind == ArgumentType::Kind::Pointer ? "*" : "") +
           std::string(nameOf(argument.dtype));
  };
  return source.name + "(" +
         llvm::join(llvm::map_range(signature.arguments, describeArgument), ", ") + ")";
}

std::string describe(const KernelInterface &source, const Signature &signature, Mapping mapping,
                     Target target) {
  return describe(source, signature) + " on " + target.name() + " with " + mapping.str();
}

std::string labelOf(const KernelInterface &source, const Signature &signature, Mapping mapping) {
  constexpr std::size_t kLongest = 40;
  std::vector<std::string> types;
  std::string sizes;
  for (const ArgumentType &argument : signature.arguments) {
    std::string type(nameOf(argument.dtype));
    if (argument.kind == ArgumentType::Kind::Pointer && !llvm::is_contained(types, type))
      types.push_back(type);
    const auto *size = argument.constant.getIf<std::int64_t>();
    if (size && *size >= 0 && sizes.size() < kLongest)
      sizes += std::to_string(*size) + "_";
  }
  auto hash = llvm::BLAKE3::hash<3>(
      llvm::arrayRefFromStringRef(bytesOf(source.fingerprint, signature, mapping)));
  return std::string(kLabelMark) + llvm::join(types, "_") + (types.empty() ? "" : "_") + sizes +
         "t" + std::to_string(mapping.threads) + "_" + llvm::toHex(hash, /*LowerCase=*/true);
}

} // namespace nereid::runtime
