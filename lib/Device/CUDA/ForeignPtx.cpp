#include "ForeignPtx.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>

namespace nereid::device::cuda {

/// CUDA 12.4 has PTX 8.4, and 13.0 has 9.0. CUDA 12.6 brought none.
static int newestPtxOf(int driverVersion) {
  int major = driverVersion / 1000, minor = std::min(driverVersion % 1000 / 10, 9);
  return 10 * (major - 4) + minor - (major == 12 && minor >= 6 ? 1 : 0);
}

std::string withAllFeatures(std::string ptx, int capability, int driverVersion) {
  auto setDirective = [&](const std::string &name, const std::string &value) {
    if (std::size_t at = ptx.find("\n" + name + " "); at != std::string::npos) {
      at += name.size() + 2;
      ptx.replace(at, ptx.find_first_of(",\n", at) - at, value);
    }
  };
  constexpr int kFirstWithOwnFeatures = 90;
  int version = newestPtxOf(driverVersion);
  setDirective(".version", std::to_string(version / 10) + "." + std::to_string(version % 10));
  setDirective(".target", "sm_" + std::to_string(capability) +
                              (capability >= kFirstWithOwnFeatures ? "a" : ""));
  return ptx;
}

static std::string_view trimmed(std::string_view text) {
  constexpr const char *kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// Empty if there is no `marker`.
static std::string_view textAfter(std::string_view text, std::string_view marker) {
  std::size_t at = text.find(marker);
  return at == std::string_view::npos ? "" : text.substr(at + marker.size());
}

static std::vector<std::string_view> linesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text = textAfter(text, "\n"))
    lines.push_back(trimmed(text.substr(0, text.find('\n'))));
  return lines;
}

static std::optional<std::size_t> leadingNumber(std::string_view text) {
  std::size_t number = 0;
  auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

/// A mistake such as an open brace shows only later, so this is the last assembly that starts at
/// or before the line.
static const std::string *siteAt(const Artifact &artifact, std::span<std::string_view> upToIt) {
  for (auto line = upToIt.rbegin(); line != upToIt.rend(); ++line)
    if (auto site = leadingNumber(textAfter(*line, kAssemblyHeading));
        site && line->starts_with(kAssemblyHeading) && *site < artifact.assemblySites.size())
      return &artifact.assemblySites[*site];
  return nullptr;
}

// A line of the log reads "ptxas application ptx input, line 42; error   : Unknown symbol 'x'".
std::string explainRejection(const Artifact &artifact, std::string_view log) {
  std::vector<std::string_view> lines = linesOf(artifact.code);
  for (std::string_view entry : linesOf(log)) {
    std::string_view place = textAfter(entry, ", line "), verdict = textAfter(place, "; ");
    std::optional<std::size_t> number = leadingNumber(place);
    if (!number || verdict.starts_with("warning"))
      continue;
    std::span upToIt = std::span(lines).first(std::min(*number, lines.size()));
    if (const std::string *site = siteAt(artifact, upToIt))
      return *site + "\nptxas: " + std::string(trimmed(textAfter(verdict, ":"))) + "\n    " +
             std::string(upToIt.back());
  }
  return artifact.assemblySites.front() + "\n" + std::string(trimmed(log));
}

} // namespace nereid::device::cuda
