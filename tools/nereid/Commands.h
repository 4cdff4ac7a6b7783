// The commands of `nereid`. Each has a file of its own, and a row in nereid.cpp.

#ifndef NEREID_TOOLS_COMMANDS_H
#define NEREID_TOOLS_COMMANDS_H

#include "CommandLine.h"

namespace nereid::tools {

Command compileCommand();
Command runCommand();
Command tuneCommand();
Command softmaxCommand();
Command embeddingCommand();
Command packCommand();
Command cacheCommand();
Command infoCommand();

} // namespace nereid::tools

#endif // NEREID_TOOLS_COMMANDS_H
