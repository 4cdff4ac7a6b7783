#include "Commands.h"
#include "nereid/Monitoring.h"

#include <iomanip>
#include <iostream>
#include <sstream>

using namespace nereid::tools;

static std::string_view lastWord(std::string_view text) { return text.substr(text.rfind(' ') + 1); }

int main(int argc, char **argv) {
  const Command commands[] = {compileCommand(),   runCommand(),  tuneCommand(),  softmaxCommand(),
                              embeddingCommand(), packCommand(), cacheCommand(), infoCommand()};
  std::span<char *const> words(argv + 1, argv + argc);
  std::ostringstream list;
  for (const Command &command : commands) {
    if (!words.empty() && words[0] == lastWord(command.name))
      return execute(command, words.subspan(1));
    list << "  " << std::left << std::setw(12) << lastWord(command.name) << command.summary << "\n";
  }

  Command program{"nereid",
                  "COMMAND",
                  "Compiles, runs and tunes kernels in the Triton language.",
                  {{"--version", "", "print the version"}},
                  "Commands, each with its own --help:\n" + list.str() +
                      "\nExit status: 0 for success, 1 for bad input, 2 for bad usage.\n",
                  [](const CommandLine &line) {
                    if (!line.operands().empty())
                      throw UsageError("unknown command '" + line.operands()[0] + "'");
                    if (!line.get("--version"))
                      throw UsageError("expected a command");
                    std::cout << "nereid " << nereid::version() << "\n";
                  }};
  return execute(program, words.first(words.empty() ? 0 : 1));
}
