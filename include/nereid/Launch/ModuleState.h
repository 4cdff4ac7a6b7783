#ifndef NEREID_LAUNCH_MODULESTATE_H
#define NEREID_LAUNCH_MODULESTATE_H

#include "nereid/Module.h"

#include <filesystem>
#include <mutex>
#include <strings.h>

namespace nereid {

inline bool isPackName(const std::string &path) {
  return strcasecmp(std::filesystem::path(path).extension().c_str(), ".pack") == 0;
}

struct Module::State {
  using List = std::function<std::vector<std::string>()>;
  using Make = std::function<Kernel(std::string_view name)>;
  State(List list, Make make) : list(std::move(list)), make(std::move(make)) {}

  List list;
  Make make;
  std::mutex mutex;
  std::map<std::string, Kernel, std::less<>> kernels;
};

} // namespace nereid

#endif // NEREID_LAUNCH_MODULESTATE_H
