// A pack's bytes:
//
//     "NEREIDPK"
//     4 bytes       the version of the format
//     4 bytes       the CRC-32 of the body
//     8 bytes       the size of the body
//     the body      a list of kernels, as Archive.h encodes them
//
// Every later release reads each version. test/packs has a pack of each.

#include "Packs/Consistency.h"
#include "nereid/Launch/Archive.h"

#include <zlib.h>

namespace nereid::runtime {

void fields(auto &archive, SourceParameter &parameter) {
  auto &[name, isConstexpr, scalarType, defaultValue, isConst, isSignless] = parameter;
  archive(name, isConstexpr, scalarType, defaultValue, isConst, isSignless);
}

void fields(auto &archive, Requirement &requirement) {
  auto &[parameter, divisor, value] = requirement;
  archive(parameter, divisor, value);
}

void fields(auto &archive, Autotune &autotune) {
  auto &[configs, key, resetToZero] = autotune;
  archive(configs, key, resetToZero);
}

void fields(auto &archive, StoredUse &use) {
  auto &[config, key, programs, isPruned] = use;
  archive(config, key, programs, isPruned);
}

void fields(auto &archive, StoredVariant &variant) {
  auto &[signature, architecture, level, isExclusive, machine, namedTeam, needsRoom, written,
         declared, compiled, uses] = variant;
  archive(signature, architecture, level, isExclusive, machine, namedTeam, needsRoom, written,
          declared, compiled, uses);
}

void fields(auto &archive, StoredKernel &kernel) {
  archive(kernel.name, kernel.file, kernel.fingerprint, kernel.parameters, kernel.requirements,
          kernel.jit, kernel.mayFuse, kernel.mayMultiply, kernel.autotune, kernel.derived,
          kernel.formulas, kernel.variants);
}

static constexpr std::string_view kMagic = "NEREIDPK";
static constexpr std::uint32_t kPackVersion = 1;
static constexpr std::size_t kHeaderBytes = 24;

static std::uint32_t checksumOf(std::string_view body) {
  return crc32_z(0, reinterpret_cast<const Bytef *>(body.data()), body.size());
}

std::string encodePack(const PackContents &contents) {
  std::string body = bytesOf(contents);
  return std::string(kMagic) + bytesOf(kPackVersion, checksumOf(body), std::uint64_t{body.size()}) +
         body;
}

PackContents decodePack(std::string_view bytes, const std::string &name) {
  auto refuse = [&](const std::string &cause) {
    throw Error(Error::Kind::File, name + " " + cause);
  };
  if (!bytes.starts_with(kMagic))
    refuse(bytes.empty() ? "is empty, and no kernel pack" : "isn't a kernel pack");
  if (bytes.size() < kHeaderBytes)
    refuse("is cut short within its header");
  std::uint32_t version = 0, checksum = 0;
  std::uint64_t size = 0;
  Reader(bytes.substr(kMagic.size()))(version, checksum, size);
  std::string_view body = bytes.substr(kHeaderBytes);
  if (version != kPackVersion)
    refuse("is a pack of version " + std::to_string(version) + ", and this release reads version " +
           std::to_string(kPackVersion) + ": it is damaged, or needs a newer Nereid");
  if (body.size() != size)
    refuse(std::string(body.size() < size ? "is cut short" : "is too long") + ": its body has " +
           std::to_string(body.size()) + " bytes, and its header says " + std::to_string(size));
  if (checksumOf(body) != checksum)
    refuse("is damaged: its checksum doesn't match");

  PackContents contents;
  Reader reader(body);
  reader(contents);
  if (!reader.succeeded())
    refuse("is malformed: its body isn't a list of kernels");
  for (const StoredKernel &kernel : contents)
    if (const char *part = findInconsistency(kernel))
      refuse("is malformed: the kernel '" + kernel.name + "' has a bad " + part);
  return contents;
}

std::string readPackFile(const std::string &path) { return detail::readFile(path, kMagic); }

} // namespace nereid::runtime
