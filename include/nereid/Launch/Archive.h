// The encoding of packs and of the cache's records. A number has its own size, least byte first. A
// string or a list follows its length, of 8 bytes, and an optional value follows a flag.

#ifndef NEREID_LAUNCH_ARCHIVE_H
#define NEREID_LAUNCH_ARCHIVE_H

#include "nereid/Launch/Variant.h"

#include <cstring>

namespace nereid::runtime {

template <typename T>
concept Sequence = requires(T sequence) { sequence.resize(0); };
template <typename T>
concept Optional = requires(T optional) { optional.has_value(); };

class Writer {
public:
  /// It only reads them, through the `fields` that `Reader` shares.
  template <typename... Values>
  void operator()(const Values &...values) {
    (write(const_cast<Values &>(values)), ...);
  }

  std::string bytes;

private:
  void write(Constant &constant);
  void write(std::map<std::string, Constant> &constants);

  template <typename T>
  void write(T &value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char *>(&value), sizeof(T));
    } else if constexpr (std::is_same_v<T, std::string>) {
      (*this)(std::uint64_t{value.size()});
      bytes += value;
    } else if constexpr (Sequence<T>) {
      (*this)(std::uint64_t{value.size()});
      for (auto &element : value)
        write(element);
    } else if constexpr (Optional<T>) {
      (*this)(value.has_value());
      if (value)
        write(*value);
    } else {
      fields(*this, value);
    }
  }
};

/// Takes any bytes. The values of enumerations, and all indices, are left for the caller to check.
class Reader {
public:
  explicit Reader(std::string_view bytes) : rest(bytes) {}

  void operator()(auto &...values) { (read(values), ...); }
  bool succeeded() const { return !failed && rest.empty(); }

private:
  void read(Constant &constant);
  void read(std::map<std::string, Constant> &constants);

  std::string_view take(std::uint64_t size) {
    failed |= size > rest.size();
    std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }

  template <typename T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  template <typename T>
  void read(T &value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = take(1) == "\1";
    } else if constexpr (std::is_scalar_v<T>) {
      if (std::string_view bytes = take(sizeof(T)); !failed)
        std::memcpy(&value, bytes.data(), bytes.size());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(next<std::uint64_t>());
    } else if constexpr (Sequence<T>) {
      for (auto size = next<std::uint64_t>(); !failed && value.size() < size;)
        read(value.emplace_back());
    } else if constexpr (Optional<T>) {
      if (next<bool>())
        read(value.emplace());
    } else {
      fields(*this, value);
    }
  }

  std::string_view rest;
  int depth = 0;
  bool failed = false;
};

/// The bytes of these values. Constants that compile alike have the same ones.
std::string bytesOf(const auto &...values) {
  Writer writer;
  writer(values...);
  return std::move(writer.bytes);
}

// Each `fields` lists a type's members once, for writing and for reading. It takes them apart with
// a structured binding, so that a new member is a compile error here instead of a silent loss.
// Those below are in packs, so a new member also takes a new version of that format.

void fields(auto &archive, Mapping &mapping) {
  auto &[threads, threadBlockSize, residents, stages, persistent, paired, staggered, boxes, ahead,
         registers, unrolled] = mapping;
  archive(threads, threadBlockSize, residents, stages, persistent, paired, staggered, boxes, ahead,
          registers, unrolled);
}

void fields(auto &archive, MapRecipe &recipe) {
  auto &[whole, stride, lengths] = recipe;
  auto &[elementBytes, swizzleBytes, box, extent, unset] = whole;
  archive(elementBytes, swizzleBytes, box, extent, stride.steps, lengths[0].steps,
          lengths[1].steps);
}

void fields(auto &archive, Artifact &artifact) {
  auto &[entry, code, mapping, parameters, maps, faultSites, assemblySites, sharedBytes, frameBytes,
         overlaps] = artifact;
  archive(entry, code, mapping, parameters, maps, faultSites, assemblySites, sharedBytes,
          frameBytes, overlaps);
}

void fields(auto &archive, ArgumentType &argument) {
  auto &[kind, dtype, divisor, equalsOne, group, constant, tupleSize, isDescriptor] = argument;
  archive(kind, dtype, divisor, equalsOne, group, constant, tupleSize, isDescriptor);
}

void fields(auto &archive, Signature &signature) {
  auto &[arguments, checkBounds, fuses, isReproducible, f32Precision] = signature;
  archive(arguments, checkBounds, fuses, isReproducible, f32Precision);
}

void fields(auto &archive, Config &config) {
  auto &[constants, numWarps, numStages] = config;
  archive(constants, numWarps, numStages);
}

/// All types of two members, such as `KernelParameter`, `Compiled`, pairs and arrays.
void fields(auto &archive, auto &pair) {
  auto &[first, second] = pair;
  archive(first, second);
}

} // namespace nereid::runtime

#endif // NEREID_LAUNCH_ARCHIVE_H
