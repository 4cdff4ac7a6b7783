#ifndef NEREID_TOOLS_COMMANDLINE_H
#define NEREID_TOOLS_COMMANDLINE_H

#include "nereid/Detail.h"

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace nereid::tools {

/// A command line that is malformed, whatever the files that it names hold. Exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string_view name;      ///< "--grid"
  std::string_view valueName; ///< "X[,Y[,Z]]", or empty for a flag.
  std::string_view help;
};

class CommandLine;

/// A program or one of its commands: what `--help` prints, and what it does.
struct Command {
  std::string_view name;     ///< "nereid run"
  std::string_view operands; ///< "FILE KERNEL NAME=VALUE..."
  std::string_view summary;
  std::vector<Option> options;
  std::string details;
  std::function<void(const CommandLine &)> run;
};

/// The words after a command's name. Options, as `--name value` or `--name=value`, go anywhere.
class CommandLine {
public:
  CommandLine(const Command &command, std::span<char *const> words);

  const std::vector<std::string> &operands() const { return positional; }
  /// Throws `UsageError` if there are more than `count` operands.
  void allowOperands(std::size_t count) const;
  std::vector<std::string> all(std::string_view option) const;
  /// The last value given to an option. A flag's is empty.
  std::optional<std::string> get(std::string_view option) const;
  std::optional<int> getPositive(std::string_view option) const;

private:
  std::vector<std::string> positional;
  std::vector<std::pair<std::string_view, std::string>> named;
};

/// Runs a command or prints its help. Reports errors, and returns the exit status: 0, 1 for bad
/// input, 2 for bad usage.
int execute(const Command &command, std::span<char *const> words);

using detail::parseNumber;

std::vector<std::string> split(std::string_view text, char separator);

} // namespace nereid::tools

#endif // NEREID_TOOLS_COMMANDLINE_H
