#ifndef NEREID_FRONTEND_DIAGNOSTIC_H
#define NEREID_FRONTEND_DIAGNOSTIC_H

#include <string>
#include <string_view>

namespace nereid::frontend {

/// An error as users see it, without a final newline. Columns count characters from 1. The last two
/// lines are left out if `lineText` is empty.
///
///     add.py:7:15: error: name 'm' is not defined
///         x = tl.load(m)
///                     ^
std::string formatDiagnostic(std::string_view file, unsigned line, unsigned column,
                             std::string_view message, std::string_view lineText);

} // namespace nereid::frontend

#endif // NEREID_FRONTEND_DIAGNOSTIC_H
