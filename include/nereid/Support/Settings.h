#ifndef NEREID_SUPPORT_SETTINGS_H
#define NEREID_SUPPORT_SETTINGS_H

#include <string>

namespace nereid {

/// The value of an environment variable. It is empty if that isn't set.
std::string settingOf(const char *variable);
/// Whether one such as `NEREID_LOG` is neither empty nor "0", "false", "no" or "off".
bool isSwitchedOn(const char *variable);

} // namespace nereid

#endif // NEREID_SUPPORT_SETTINGS_H
