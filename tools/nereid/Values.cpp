#include "Values.h"

#include "CommandLine.h"
#include "Npy.h"
#include "nereid/Error.h"

#include <algorithm>
#include <cctype>

namespace nereid::tools {
namespace {

[[noreturn]] void fail(const std::string &message) { throw Error(Error::Kind::Value, message); }

DType requireDType(const std::string &name) {
  if (std::optional<DType> type = parseDType(name))
    return *type;
  std::string known;
  for (int type = 0; type <= static_cast<int>(DType::F64); ++type)
    known += " " + std::string(nameOf(static_cast<DType>(type)));
  fail("unknown type '" + name + "'; the types are" + known);
}

ArrayRecipe parseArrayFile(std::string path) {
  std::size_t colon = path.find(':');
  std::optional<DType> type = parseDType(path.substr(0, colon));
  if (type)
    path.erase(0, colon + 1);
  HostArray array = readNpy(path);
  if (type)
    array = array.convertTo(*type);
  return {array.type, [array = std::move(array)](std::uint64_t) { return array; }};
}

ArrayRecipe parseGenerator(const std::string &text) {
  std::vector<std::string> parts = split(text, ':');
  bool isRandom = parts[0] == "randn";
  if (parts.size() != 3 || (!isRandom && parts[0] != "zeros"))
    fail("expected zeros:TYPE:SHAPE or randn:TYPE:SHAPE, as in zeros:f32:64x1000");
  DType type = requireDType(parts[1]);
  Shape shape;
  for (const std::string &extent : split(parts[2], 'x'))
    if (shape.emplace_back(parseNumber<std::int64_t>(extent).value_or(-1)) < 0)
      fail("'" + parts[2] + "' isn't a shape such as 64x1000");
  return {type, [=](std::uint64_t seed) {
            return isRandom ? HostArray::randn(type, shape, seed) : HostArray::zeros(type, shape);
          }};
}

std::optional<Constant> parseScalar(std::string_view text) {
  if (text == "None")
    return Constant();
  if (text == "True" || text == "true" || text == "False" || text == "false")
    return text.ends_with("rue");
  if (auto hex =
          text.starts_with("0x") ? parseNumber<std::uint64_t>(text.substr(2), 16) : std::nullopt)
    return *hex;
  if (auto integer = parseNumber<std::int64_t>(text))
    return *integer;
  if (auto integer = parseNumber<std::uint64_t>(text))
    return *integer;
  std::optional<double> real = parseNumber<double>(text);
  if (real && text.find_first_not_of("-0123456789") == std::string_view::npos)
    fail("the integer doesn't fit in 64 bits");
  return real;
}

bool isEnclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

Constant parseConstexpr(const std::string &text) {
  if (std::optional<Constant> scalar = parseScalar(text))
    return *scalar;
  if (std::optional<DType> type = parseDType(text))
    return *type;
  if (isEnclosed(text, '\'', '\'') || isEnclosed(text, '"', '"'))
    return text.substr(1, text.size() - 2);
  if (isEnclosed(text, '(', ')') && std::ranges::count(text, '(') == 1) {
    Constant::Tuple tuple;
    for (std::string item : split(text.substr(1, text.size() - 2), ','))
      if (!item.erase(0, item.find_first_not_of(' ')).empty())
        tuple.push_back(parseConstexpr(item));
    return tuple;
  }
  auto isWordCharacter = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  if (text.empty() || !std::ranges::all_of(text, isWordCharacter) || std::isdigit(text[0]))
    fail("a constexpr takes a literal, a dtype, a string or a flat tuple");
  return text;
}

} // namespace

Value parseValue(const std::string &text, bool isConstexpr) {
  if (isConstexpr)
    return Argument(parseConstexpr(text));
  if (std::optional<Constant> scalar = parseScalar(text))
    return Argument(*scalar);
  if (text.ends_with(".npy"))
    return parseArrayFile(text);
  if (text.find(':') != std::string::npos)
    return parseGenerator(text);
  if (text.starts_with('*'))
    return Argument::anyPointer(requireDType(text.substr(1)));
  if (std::optional<DType> type = parseDType(text))
    return Argument::anyScalar(*type);
  fail("expected a literal, a .npy file, zeros:TYPE:SHAPE or randn:TYPE:SHAPE");
}

} // namespace nereid::tools
