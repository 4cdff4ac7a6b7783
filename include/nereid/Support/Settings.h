#ifndef NEREID_SUPPORT_SETTINGS_H
#define NEREID_SUPPORT_SETTINGS_H

namespace nereid {

/// Whether an environment variable such as `NEREID_LOG` is set to something other than 0.
bool isSwitchedOn(const char *variable);

} // namespace nereid

#endif // NEREID_SUPPORT_SETTINGS_H
