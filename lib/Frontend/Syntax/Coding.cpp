#include "Syntax/Coding.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

// The C library's own. In a conda environment <iconv.h> is that of GNU libiconv, which spells the
// codings otherwise and would be one more library to load.
extern "C" {
void *iconv_open(const char *to, const char *from);
size_t iconv(void *converter, char **from, size_t *left, char **to, size_t *room);
int iconv_close(void *converter);
}

using llvm::StringRef;

namespace nereid::frontend {

/// "Latin_1" and "latin-1" are both "latin1".
static std::string withoutPunctuation(StringRef coding) {
  std::string name = coding.lower();
  std::erase_if(name, [](char c) { return !llvm::isAlnum(c); });
  return name;
}

StringRef declaredCoding(StringRef text) {
  for (int number = 1; number <= 2; ++number, text = text.split('\n').second) {
    StringRef line = text.split('\n').first.ltrim(" \t\f");
    if (!line.empty() && line[0] != '#')
      break;
    while (!(line = line.split("coding").second).empty()) {
      StringRef coding = line.drop_front().ltrim(" \t").take_while(
          [](char c) { return llvm::isAlnum(c) || StringRef("-_.").contains(c); });
      if ((line[0] == ':' || line[0] == '=') && !coding.empty())
        return withoutPunctuation(coding).starts_with("utf8") ? "" : coding;
    }
  }
  return {};
}

std::optional<std::string> decode(StringRef text, StringRef coding) {
  // The C library's Shift JIS has a yen sign for Python's backslash, which this start shows.
  constexpr llvm::StringLiteral kPlain = "\\~+\n";
  std::string name = withoutPunctuation(coding);
  if (name.starts_with("windows"))
    name.replace(0, StringRef("windows").size(), "cp");
  void *converter = name.empty() ? nullptr : iconv_open("UTF-8", name.c_str());
  if (!converter || reinterpret_cast<std::intptr_t>(converter) == -1)
    return std::nullopt;
  llvm::scope_exit close([&] { iconv_close(converter); });

  std::string input = (kPlain + text).str(), output(4 * input.size(), '\0');
  char *from = input.data(), *to = output.data();
  size_t left = input.size(), room = output.size();
  if (iconv(converter, &from, &left, &to, &room) != 0 || !output.starts_with(kPlain))
    return std::nullopt;
  return std::string(output.data() + kPlain.size(), to);
}

} // namespace nereid::frontend
