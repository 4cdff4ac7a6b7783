#ifndef NEREID_TOOLS_PREPARATIONS_H
#define NEREID_TOOLS_PREPARATIONS_H

#include "nereid/Stream.h"

namespace nereid::tools {

/// Calls `ops::prepare` for a text such as "softmax:bf16:1-4096". Throws `UsageError`.
void prepareOperator(const Stream &stream, const std::string &text);

/// For `--help`.
std::string listOperators();

} // namespace nereid::tools

#endif // NEREID_TOOLS_PREPARATIONS_H
