// A loader for the x86-64 ELF objects that the back end makes, which are small and relocatable.
//
//     read and execute:  [code and constants][a stub for each import]
//     read and write:    [variables]
//
// Most kernels have no variables, and so take one mapping. Tables for unwinding are left out, since
// no exception crosses host code.

#include "Linker.h"

#include "Units.h"
#include "nereid/Error.h"
#include "nereid/Support/HostLibdevice.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <map>
#include <sys/mman.h>
#include <system_error>
#include <utility>

namespace nereid::device::cpu {
namespace {

std::int64_t readClock() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The units, the clock, libdevice's functions, and those of libc and libm.
void *findImport(const std::string &name) {
  if (name == kHostUnits)
    return reinterpret_cast<void *>(&Units::call);
  if (name == kHostClock)
    return reinterpret_cast<void *>(readClock);
  if (void *function = findHostFunction(name))
    return function;
  if (void *function = dlsym(RTLD_DEFAULT, name.c_str()))
    return function;
  // A program that loads Nereid with `RTLD_LOCAL` may have no libm of its own.
  static void *libm = dlopen(LIBM_SO, RTLD_NOW | RTLD_LOCAL);
  return libm ? dlsym(libm, name.c_str()) : nullptr;
}

/// `jmp *2(%rip)`, and where that goes. The address also serves as the symbol's entry in the GOT.
struct Stub {
  std::uint8_t jump[8] = {0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc};
  std::uint64_t address = 0;
};

class Loader {
public:
  explicit Loader(std::string_view object) : object(object) {}
  Loader(const Loader &) = delete;
  Loader &operator=(const Loader &) = delete;
  ~Loader() {
    if (image)
      munmap(image, imageBytes);
  }

  HostEntry load() {
    readTables();
    std::uint64_t entry = layOut();
    void *mapped =
        mmap(nullptr, imageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
      failInSystem("mmap");
    image = static_cast<std::byte *>(mapped);
    fillImage();
    if (mprotect(image, codeBytes, PROT_READ | PROT_EXEC) != 0)
      failInSystem("mprotect");
    return reinterpret_cast<HostEntry>(std::exchange(image, nullptr) + entry);
  }

private:
  static constexpr std::uint64_t kPageBytes = 4096, kMostBytes = 1 << 30;

  struct Relocation : Elf64_Rela {
    std::size_t section;
  };

  [[noreturn]] static void refuse(const std::string &cause) {
    throw Error(Error::Kind::File, "can't load host code: " + cause);
  }

  [[noreturn]] static void failInSystem(const char *call) {
    std::string cause = std::generic_category().message(errno);
    throw Error(Error::Kind::Resources,
                std::string("can't load host code: ") + call + " failed: " + cause);
  }

  std::string_view bytesAt(std::uint64_t offset, std::uint64_t size, const char *what) const {
    if (offset > object.size() || size > object.size() - offset)
      refuse(std::string(what) + " passes the end of the object");
    return object.substr(offset, size);
  }

  /// Copies them, as they needn't be aligned.
  template <typename Entry>
  std::vector<Entry> tableAt(std::uint64_t offset, std::uint64_t size, std::uint64_t entrySize,
                             const char *what) const {
    if (entrySize != sizeof(Entry) || size % sizeof(Entry) != 0)
      refuse(std::string(what) + " has entries of the wrong size");
    std::string_view bytes = bytesAt(offset, size, what);
    std::vector<Entry> entries(size / sizeof(Entry));
    std::ranges::copy(bytes, reinterpret_cast<char *>(entries.data()));
    return entries;
  }

  const Elf64_Shdr &sectionAt(std::size_t index) const {
    if (index >= sections.size())
      refuse("there is no section " + std::to_string(index));
    return sections[index];
  }

  std::string nameOf(const Elf64_Sym &symbol) const {
    std::size_t end = names.find('\0', symbol.st_name);
    if (end == std::string_view::npos)
      refuse("a symbol's name passes the end of its table");
    return std::string(names.substr(symbol.st_name, end - symbol.st_name));
  }

  static bool isLoaded(const Elf64_Shdr &section) {
    return (section.sh_flags & SHF_ALLOC) && section.sh_type != SHT_X86_64_UNWIND;
  }

  static bool usesGot(const Relocation &relocation) {
    auto type = ELF64_R_TYPE(relocation.r_info);
    return type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX ||
           type == R_X86_64_REX_GOTPCRELX;
  }

  void readTables() {
    constexpr std::size_t kSize = sizeof(Elf64_Ehdr);
    Elf64_Ehdr header = tableAt<Elf64_Ehdr>(0, kSize, kSize, "the header").front();
    if (!object.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_type != ET_REL ||
        header.e_machine != EM_X86_64)
      refuse("it isn't a relocatable ELF object for x86-64");
    sections = tableAt<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr),
                                   header.e_shentsize, "the table of sections");
    for (const Elf64_Shdr &section : sections) {
      if (section.sh_type == SHT_SYMTAB) {
        symbols = tableAt<Elf64_Sym>(section.sh_offset, section.sh_size, section.sh_entsize,
                                     "the table of symbols");
        const Elf64_Shdr &strings = sectionAt(section.sh_link);
        names = bytesAt(strings.sh_offset, strings.sh_size, "the table of names");
      } else if (section.sh_type == SHT_REL) {
        refuse("it has relocations without addends");
      } else if (section.sh_type == SHT_RELA && isLoaded(sectionAt(section.sh_info))) {
        for (const Elf64_Rela &entry : tableAt<Elf64_Rela>(
                 section.sh_offset, section.sh_size, section.sh_entsize, "a table of relocations"))
          relocations.push_back({entry, section.sh_info});
        if (relocations.size() > object.size() / sizeof(Elf64_Rela))
          refuse("its tables of relocations overlap");
      }
    }
  }

  std::uint64_t reserve(std::uint64_t bytes, std::uint64_t alignment) {
    if (!std::has_single_bit(alignment) || alignment > kPageBytes)
      refuse("a section is aligned to " + std::to_string(alignment) + " bytes");
    std::uint64_t offset = (imageBytes + alignment - 1) & -alignment;
    if (bytes > kMostBytes - offset)
      refuse("its sections take more than 1 GiB");
    imageBytes = offset + bytes;
    return offset;
  }

  void placeSections(bool areWritable) {
    for (std::size_t index = 0; index < sections.size(); ++index) {
      const Elf64_Shdr &section = sections[index];
      if (!isLoaded(section) || bool(section.sh_flags & SHF_WRITE) != areWritable)
        continue;
      if (areWritable && (section.sh_flags & SHF_EXECINSTR))
        refuse("a section is both writable and executable");
      if (section.sh_flags & SHF_TLS)
        refuse("it has thread-local variables");
      if (section.sh_type != SHT_PROGBITS && section.sh_type != SHT_NOBITS)
        refuse("a section has the unsupported type " + std::to_string(section.sh_type));
      places[index] = reserve(section.sh_size, std::max<std::uint64_t>(section.sh_addralign, 1));
    }
  }

  /// Gives all parts their offsets in the image, and returns the entry's.
  std::uint64_t layOut() {
    placeSections(/*areWritable=*/false);
    for (const Relocation &relocation : relocations) {
      std::size_t symbol = ELF64_R_SYM(relocation.r_info);
      if (symbol >= symbols.size())
        refuse("there is no symbol " + std::to_string(symbol));
      // A library is usually too far away for an offset of 32 bits.
      if ((symbols[symbol].st_shndx == SHN_UNDEF || usesGot(relocation)) && !stubs.contains(symbol))
        stubs[symbol] = reserve(sizeof(Stub), sizeof(Stub));
    }
    codeBytes = reserve(0, kPageBytes);
    placeSections(/*areWritable=*/true);

    for (const Elf64_Sym &symbol : symbols) {
      if (std::string name = nameOf(symbol); name != kHostEntry && name != kHostProgram)
        continue;
      const Elf64_Shdr &section = sectionAt(symbol.st_shndx);
      if ((section.sh_flags & SHF_EXECINSTR) && symbol.st_value < section.sh_size)
        return offsetOf(symbol);
    }
    refuse(std::string("it has no function ") + kHostEntry);
  }

  std::uint64_t offsetOf(const Elf64_Sym &symbol) const {
    auto place = places.find(symbol.st_shndx);
    if (place == places.end() || symbol.st_value > sections[symbol.st_shndx].sh_size)
      refuse("the symbol '" + nameOf(symbol) + "' is outside its code and data");
    return place->second + symbol.st_value;
  }

  std::uint64_t addressAt(std::uint64_t offset) const {
    return reinterpret_cast<std::uintptr_t>(image + offset);
  }

  std::uint64_t addressOf(const Elf64_Sym &symbol) const {
    if (symbol.st_shndx != SHN_UNDEF)
      return addressAt(offsetOf(symbol));
    void *address = findImport(nameOf(symbol));
    if (!address)
      refuse("it needs '" + nameOf(symbol) + "', which neither Nereid nor the C library has");
    return reinterpret_cast<std::uintptr_t>(address);
  }

  void fillImage() {
    for (auto [index, offset] : places)
      if (const Elf64_Shdr &section = sections[index]; section.sh_type == SHT_PROGBITS)
        std::ranges::copy(bytesAt(section.sh_offset, section.sh_size, "a section"),
                          reinterpret_cast<char *>(image + offset));
    for (auto [symbol, offset] : stubs)
      new (image + offset) Stub{.address = addressOf(symbols[symbol])};
    for (const Relocation &relocation : relocations)
      apply(relocation);
  }

  void apply(const Relocation &relocation) {
    std::size_t index = ELF64_R_SYM(relocation.r_info), type = ELF64_R_TYPE(relocation.r_info);
    const Elf64_Sym &symbol = symbols[index];
    bool isWide = type == R_X86_64_64 || type == R_X86_64_PC64;
    if (!isWide && type != R_X86_64_PC32 && type != R_X86_64_PLT32 && !usesGot(relocation))
      refuse("a relocation has the unsupported type " + std::to_string(type));
    std::uint64_t bytes = isWide ? 8 : 4, room = sections[relocation.section].sh_size;
    if (relocation.r_offset > room || bytes > room - relocation.r_offset)
      refuse("a relocation is outside its section");
    std::uint64_t place = places[relocation.section] + relocation.r_offset;

    std::uint64_t value = relocation.r_addend;
    if (usesGot(relocation))
      value += addressAt(stubs[index] + offsetof(Stub, address));
    else if (type == R_X86_64_PLT32 && symbol.st_shndx == SHN_UNDEF)
      value += addressAt(stubs[index]);
    else
      value += addressOf(symbol);
    if (type != R_X86_64_64)
      value -= addressAt(place);
    if (!isWide && !std::in_range<std::int32_t>(static_cast<std::int64_t>(value)))
      refuse("the symbol '" + nameOf(symbol) + "' is too far away for its relocation");
    std::memcpy(image + place, &value, bytes);
  }

  std::string_view object, names;
  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Sym> symbols;
  std::vector<Relocation> relocations;
  /// Offsets in the image, by the index of the section and of the symbol.
  std::map<std::size_t, std::uint64_t> places, stubs;
  std::byte *image = nullptr;
  std::uint64_t imageBytes = 0, codeBytes = 0;
};

} // namespace

HostEntry link(const std::string &object) { return Loader(object).load(); }

} // namespace nereid::device::cpu
