#include "nereid/Launch/Variant.h"

#include <sstream>

namespace nereid::runtime {

std::string relocate(const std::string &message, const std::string &from, const std::string &to) {
  std::istringstream lines(message);
  std::string moved;
  for (std::string line; std::getline(lines, line);) {
    bool hasPosition = !line.starts_with(' ') && (line.find(": error: ") != std::string::npos ||
                                                  line.find(": note: ") != std::string::npos);
    if (hasPosition && line.starts_with(from) && line[from.size()] != '/' &&
        line[from.size()] != '<')
      line.replace(0, from.size(), to);
    moved += line + (lines.eof() ? "" : "\n");
  }
  return moved;
}

std::unique_ptr<device::Executable> load(device::Backend &backend, const KernelInterface &source,
                                         Artifact artifact, const std::string &binary) {
  for (FaultSite &site : artifact.faultSites)
    site.message = relocate(site.message, "", source.folder());
  return backend.load(artifact, binary);
}

} // namespace nereid::runtime
