#include "CommandLine.h"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace nereid::tools {

CommandLine::CommandLine(const Command &command, std::span<char *const> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::string word = words[i];
    if (!word.starts_with('-')) {
      positional.push_back(word);
      continue;
    }
    std::size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    auto option = std::ranges::find(command.options, name, &Option::name);
    if (option == command.options.end())
      throw UsageError("unknown option '" + name + "'");
    bool isFlag = option->valueName.empty(), hasValue = equals != std::string::npos;
    if (isFlag && hasValue)
      throw UsageError(name + " takes no value");
    if (!isFlag && !hasValue && i + 1 == words.size())
      throw UsageError(name + " needs a value: " + std::string(option->valueName));
    named.emplace_back(option->name, isFlag ? "" : hasValue ? word.substr(equals + 1) : words[++i]);
  }
}

void CommandLine::allowOperands(std::size_t count) const {
  if (positional.size() > count)
    throw UsageError("unexpected argument '" + positional[count] + "'");
}

std::vector<std::string> CommandLine::all(std::string_view option) const {
  std::vector<std::string> values;
  for (const auto &[name, value] : named)
    if (name == option)
      values.push_back(value);
  return values;
}

std::optional<std::string> CommandLine::get(std::string_view option) const {
  std::vector<std::string> values = all(option);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::optional<int> CommandLine::getPositive(std::string_view option) const {
  std::optional<std::string> text = get(option);
  if (!text)
    return std::nullopt;
  std::optional<int> number = parseNumber<int>(*text);
  if (number.value_or(0) <= 0)
    throw UsageError(std::string(option) + " needs a positive integer, not '" + *text + "'");
  return number;
}

static void printHelp(const Command &command) {
  std::cout << "usage: " << command.name << (command.operands.empty() ? "" : " ")
            << command.operands << (command.options.empty() ? "" : " [OPTION...]") << "\n\n"
            << command.summary << "\n"
            << (command.options.empty() ? "" : "\n");
  for (const Option &option : command.options)
    std::cout << "  " << std::left << std::setw(26)
              << std::string(option.name) + " " + std::string(option.valueName) + " " << option.help
              << "\n";
  std::cout << (command.details.empty() ? "" : "\n") << command.details;
}

int execute(const Command &command, std::span<char *const> words) {
  try {
    auto asksForHelp = [](std::string_view word) { return word == "--help" || word == "-h"; };
    if (std::ranges::any_of(words, asksForHelp))
      printHelp(command);
    else
      command.run(CommandLine(command, words));
    if (!std::cout.flush())
      throw std::runtime_error("can't write to standard output");
    return 0;
  } catch (const UsageError &error) {
    std::cerr << command.name << ": " << error.what() << "\nTry '" << command.name << " --help'.\n";
    return 2;
  } catch (const std::exception &error) {
    std::cerr << command.name << ": " << error.what() << "\n";
    return 1;
  }
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (char c : text)
    if (c == separator)
      parts.emplace_back();
    else
      parts.back() += c;
  return parts;
}

} // namespace nereid::tools
