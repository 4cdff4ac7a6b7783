// A .npy file is a magic string, two version bytes, the header's length, the header, and the data.
// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (64, 1000), }

#include "Npy.h"

#include "nereid/Detail.h"
#include "nereid/Error.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

namespace nereid::tools {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t maxRank = 64; // NumPy's own limit

struct TypeCode {
  std::string_view code;
  DType type;
};
constexpr TypeCode typeCodes[] = {{"b1", DType::Bool}, {"i1", DType::I8},  {"i2", DType::I16},
                                  {"i4", DType::I32},  {"i8", DType::I64}, {"u1", DType::U8},
                                  {"u2", DType::U16},  {"u4", DType::U32}, {"u8", DType::U64},
                                  {"f2", DType::F16},  {"f4", DType::F32}, {"f8", DType::F64}};

[[noreturn]] void fail(const std::string &message) { throw Error(Error::Kind::File, message); }

struct Header {
  std::optional<DType> type;
  std::optional<bool> fortranOrder;
  std::optional<Shape> shape;
  bool bigEndian = false;
};

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    expect("{");
    parseList("}", [&] { parseEntry(); });
    if (!header.type || !header.fortranOrder || !header.shape)
      damaged("it must have 'descr', 'fortran_order' and 'shape'");
    return header;
  }

private:
  [[noreturn]] static void damaged(const std::string &why) {
    fail("the header is damaged: " + why);
  }

  void skipSpace() { rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size())); }
  bool accept(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token))
      damaged("expected '" + std::string(token) + "'");
  }

  template <typename ParseItem>
  void parseList(std::string_view closer, ParseItem parseItem) {
    while (!accept(closer)) {
      parseItem();
      if (!accept(","))
        return expect(closer);
    }
  }

  std::string_view parseString() {
    char quote = accept("'") ? '\'' : accept("\"") ? '"' : 0;
    std::size_t end = rest.find(quote);
    if (!quote || end == std::string_view::npos)
      damaged("expected a string");
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  void parseEntry() {
    std::string_view key = parseString();
    expect(":");
    if (key == "descr") {
      parseType();
    } else if (key == "fortran_order") {
      header.fortranOrder = accept("True");
      if (!*header.fortranOrder)
        expect("False");
    } else if (key == "shape") {
      expect("(");
      header.shape = Shape();
      parseList(")", [&] { parseExtent(); });
    } else {
      damaged("it has an unknown key");
    }
  }

  void parseType() {
    if (accept("["))
      fail("arrays of records aren't supported");
    std::string_view description = parseString(), code = description;
    header.bigEndian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0)
      code.remove_prefix(1);
    const TypeCode *found = std::ranges::find(typeCodes, code, &TypeCode::code);
    if (found == std::end(typeCodes))
      fail("the element type '" + std::string(description.substr(0, 16)) +
           "' isn't supported: use bool, an integer type, float16, float32 or float64");
    header.type = found->type;
  }

  void parseExtent() {
    std::int64_t extent = 0;
    auto [end, status] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
    if (status != std::errc() || extent < 0 || header.shape->size() == maxRank)
      damaged("the shape is invalid");
    rest.remove_prefix(end - rest.data());
    accept("L"); // Python 2 wrote long integers so.
    header.shape->push_back(extent);
  }

  std::string_view rest;
  Header header;
};

/// Fills `array` from data whose first axis varies fastest.
void copyFromFortranOrder(HostArray &array, std::string_view data) {
  std::size_t width = sizeOf(array.type);
  for (std::size_t target = 0; target < array.size(); ++target) {
    std::size_t source = 0, remaining = target;
    for (auto extent = array.shape.rbegin(); extent != array.shape.rend(); ++extent) {
      source = source * *extent + remaining % *extent;
      remaining /= *extent;
    }
    std::memcpy(&array.bytes[target * width], &data[source * width], width);
  }
}

std::string encodeHeader(std::string_view code, const Shape &shape) {
  std::string text = "{'descr': '<" + std::string(code) + "', 'fortran_order': False, 'shape': (";
  for (std::int64_t extent : shape)
    text += std::to_string(extent) + ",";
  text += "), }";
  // The data starts at a multiple of 64 bytes.
  text.append(63 - (magic.size() + 4 + text.size()) % 64, ' ').push_back('\n');
  std::string versionAndLength{1, 0, static_cast<char>(text.size()),
                               static_cast<char>(text.size() >> 8)};
  return std::string(magic) + versionAndLength + text;
}

} // namespace

HostArray decodeNpy(std::string_view contents) {
  if (contents.starts_with("PK"))
    fail("this is an .npz archive, not a .npy file");
  if (!contents.starts_with(magic))
    fail("this isn't a .npy file");
  auto take = [&](std::size_t count) {
    if (contents.size() < count)
      fail("the file ends inside its header");
    std::string_view taken = contents.substr(0, count);
    contents.remove_prefix(count);
    return taken;
  };
  take(magic.size());
  int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3)
    fail("format version " + std::to_string(version) + " isn't supported, only 1 to 3");
  std::string_view lengthBytes = take(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  Header header = HeaderParser(take(length)).parse();

  // As in NumPy, what follows the data is ignored: it may be another array.
  std::size_t needed = byteCount(*header.type, *header.shape);
  if (contents.size() < needed)
    fail("the file is cut short: its shape needs " + std::to_string(needed) +
         " bytes of data, and it has " + std::to_string(contents.size()));
  HostArray array = HostArray::zeros(*header.type, *header.shape);
  if (*header.fortranOrder)
    copyFromFortranOrder(array, contents);
  else
    std::ranges::copy(contents.substr(0, needed), reinterpret_cast<char *>(array.bytes.data()));
  if (header.bigEndian)
    for (auto element = array.bytes.begin(); element != array.bytes.end();
         element += sizeOf(array.type))
      std::reverse(element, element + sizeOf(array.type));
  return array;
}

HostArray readNpy(const std::string &path) {
  std::string contents = detail::readFile(path);
  try {
    return decodeNpy(contents);
  } catch (const Error &error) {
    fail(path + ": " + error.what());
  }
}

void writeNpy(const std::string &path, const HostArray &array) {
  const TypeCode *found = std::ranges::find(typeCodes, array.type, &TypeCode::type);
  if (found == std::end(typeCodes))
    return writeNpy(path, array.convertTo(DType::F32));
  std::string_view data(reinterpret_cast<const char *>(array.bytes.data()), array.bytes.size());
  detail::replaceFile(path, {encodeHeader(found->code, array.shape), data});
}

} // namespace nereid::tools
