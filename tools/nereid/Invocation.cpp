#include "Invocation.h"

#include "Npy.h"
#include "nereid/Error.h"
#include "nereid/Module.h"

namespace nereid::tools {
namespace {

using Assignments = std::vector<std::pair<std::string, std::string>>;

Assignments splitAssignments(std::span<const std::string> words, const std::string &form) {
  Assignments assignments;
  for (const std::string &word : words) {
    std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size())
      throw UsageError("expected " + form + ", not '" + word + "'");
    assignments.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return assignments;
}

Assignments kernelAssignments(std::span<const std::string> operands) {
  if (operands.size() < 2)
    throw UsageError("expected a file and the name of a kernel in it");
  return splitAssignments(operands.subspan(2), "NAME=VALUE");
}

/// "64", or "1000/BLOCK" for as many programs as cover 1000 elements under each config.
struct Axis {
  std::int64_t count = 1;
  std::string divisor;
};

std::vector<Axis> parseGrid(const std::optional<std::string> &text) {
  if (!text)
    throw UsageError("--grid is required");
  std::vector<Axis> axes;
  for (const std::string &axis : split(*text, ',')) {
    std::vector<std::string> parts = split(axis, '/');
    std::int64_t count = parseNumber<std::int64_t>(parts[0]).value_or(-1);
    if (count < 0 || axes.size() == 3 || parts.size() > 2 || parts.back().empty())
      throw UsageError("--grid needs one to three counts, as in 64,8, not '" + *text + "'");
    axes.push_back({count, parts.size() == 2 ? parts[1] : ""});
  }
  axes.resize(3);
  return axes;
}

/// The value that a parameter has under a config.
std::int64_t divisorOf(const std::string &name, const Invocation &invocation,
                       const Config &config) {
  if (config.constants.contains(name))
    return config.integer(name);
  std::size_t index = invocation.indexOf(name);
  const auto *given = std::get_if<Argument>(&invocation.values[index]);
  std::optional<Constant> fallback = invocation.kernel.parameters()[index].defaultValue;
  Argument value = given ? *given : Argument();
  if (given && value.kind() == Argument::Kind::Omitted && fallback)
    value = *fallback;
  return value.kind() == Argument::Kind::Integer ? static_cast<std::int64_t>(value.bits()) : 0;
}

Grid makeGrid(const std::vector<Axis> &axes, const Invocation &invocation) {
  return [axes, &invocation](const Config &config) {
    auto sizeOf = [&](const Axis &axis) {
      std::int64_t step = axis.divisor.empty() ? 1 : divisorOf(axis.divisor, invocation, config);
      if (step <= 0)
        throw Error(Error::Kind::Value,
                    "--grid can't divide by " + axis.divisor + ": it isn't a positive integer");
      return axis.count / step + (axis.count % step != 0);
    };
    return GridSize{sizeOf(axes[0]), sizeOf(axes[1]), sizeOf(axes[2])};
  };
}

/// Runs `step`, and puts the NAME=VALUE that it is about before an error's message.
template <typename Step>
auto about(const std::string &name, Step step) {
  try {
    return step();
  } catch (const Error &error) {
    throw Error(error.kind(), "argument '" + name + "': " + error.what());
  }
}

} // namespace

LaunchOptions launchOptionsOf(const CommandLine &line) {
  return {.threads = line.getPositive(threadsOption.name).value_or(0),
          .numStages = line.getPositive(stagesOption.name).value_or(0)};
}

Grid gridOf(const std::string &text, const Invocation &invocation) {
  return makeGrid(parseGrid(text), invocation);
}

Invocation::Invocation(std::span<const std::string> operands)
    : assignments(kernelAssignments(operands)),
      kernel(Module::fromFile(operands[0]).kernel(operands[1])),
      values(kernel.parameters().size()) {
  std::vector<bool> given(values.size());
  for (const auto &[name, text] : assignments) {
    std::size_t index = indexOf(name);
    if (given[index])
      throw Error(Error::Kind::Type, "argument '" + name + "' is given twice");
    given[index] = true;
    values[index] =
        about(name, [&] { return parseValue(text, kernel.parameters()[index].isConstexpr); });
  }
}

std::size_t Invocation::indexOf(const std::string &name) const {
  std::string known;
  for (const Parameter &parameter : kernel.parameters()) {
    if (parameter.name == name)
      return &parameter - kernel.parameters().data();
    known += (known.empty() ? "" : ", ") + parameter.name;
  }
  throw Error(Error::Kind::Type, kernel.name() + "(" + known + ") has no parameter '" + name + "'");
}

std::vector<Argument> Invocation::abstractArguments() const {
  std::vector<Argument> arguments;
  for (const Value &value : values) {
    const auto *array = std::get_if<ArrayRecipe>(&value);
    arguments.push_back(array ? Argument::anyPointer(array->type) : std::get<Argument>(value));
  }
  return arguments;
}

Launch::Launch(const CommandLine &line)
    : grid(makeGrid(parseGrid(line.get(gridOption.name)), invocation)),
      outputs(splitAssignments(line.all(saveOption.name), "NAME=out.npy")),
      stream(chooseStream(line)), invocation(line.operands()) {
  for (const auto &[name, path] : outputs)
    if (!std::holds_alternative<ArrayRecipe>(invocation.values[invocation.indexOf(name)]))
      throw Error(Error::Kind::Type, "can't save '" + name + "': it isn't an array");

  for (const Value &value : invocation.values) {
    std::size_t index = arguments.size();
    const std::string &name = invocation.kernel.parameters()[index].name;
    arguments.push_back(about(name, [&]() -> Argument {
      if (const auto *array = std::get_if<ArrayRecipe>(&value))
        return arrays.try_emplace(name, stream, array->make(index)).first->second.flat();
      Argument::Kind kind = std::get<Argument>(value).kind();
      if (kind == Argument::Kind::AnyScalar || kind == Argument::Kind::AnyPointer)
        throw Error(Error::Kind::Type, "a type is enough to compile, but running needs a value");
      return std::get<Argument>(value);
    }));
  }
}

void Launch::runAndSave(const LaunchOptions &options) const {
  invocation.kernel.launch(stream, grid, std::span<const Argument>(arguments), options);
  stream.synchronize();
  for (const auto &[name, path] : outputs)
    writeNpy(path, arrays.at(name).download());
}

} // namespace nereid::tools
