#ifndef NEREID_TOOLS_TUNINGREPORT_H
#define NEREID_TOOLS_TUNINGREPORT_H

#include "nereid/Kernel.h"

#include <iosfwd>

namespace nereid::tools {

/// Tunes a launch. If standard error is a terminal, a line there shows the progress meanwhile.
TuningResult tuneWithProgress(const Kernel &kernel, const Stream &stream, const Grid &grid,
                              std::span<const Argument> arguments, bool fresh = false);

/// Prints a row for each trial, with a star on the chosen one.
void printTrials(std::ostream &out, const Kernel &kernel, const TuningResult &result);

} // namespace nereid::tools

#endif // NEREID_TOOLS_TUNINGREPORT_H
