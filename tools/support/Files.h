#ifndef NEREID_TOOLS_FILES_H
#define NEREID_TOOLS_FILES_H

#include <initializer_list>
#include <string>
#include <string_view>

namespace nereid::tools {

/// Reads a file or a pipe. Throws an `Error` with the path and the system's reason.
std::string readFile(const std::string &path);

/// Writes `parts` to a temporary file beside `path` and renames it, so that a failure leaves what
/// was there. A symbolic link is followed, and a pipe or a device is written in place.
void replaceFile(const std::string &path, std::initializer_list<std::string_view> parts);

} // namespace nereid::tools

#endif // NEREID_TOOLS_FILES_H
