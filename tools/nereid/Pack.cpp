#include "nereid/Pack.h"
#include "Commands.h"
#include "Invocation.h"
#include "Preparations.h"
#include "nereid/Detail.h"

#include <algorithm>
#include <iostream>

namespace nereid::tools {

static void addKernel(const CommandLine &line, std::span<const std::string> operands,
                      const std::vector<Stream> &streams) {
  LaunchOptions options = launchOptionsOf(line);
  Invocation invocation(operands);
  std::vector<Argument> arguments = invocation.abstractArguments();
  std::vector<std::string> grids = line.all(gridOption.name);
  if (grids.empty())
    grids = {"1", "64", "1024", "1048576"};
  for (const Stream &stream : streams)
    for (const std::string &grid : grids)
      invocation.kernel.launch(stream, gridOf(grid, invocation),
                               std::span<const Argument>(arguments), options);
}

static void pack(const CommandLine &line) {
  if (std::optional<std::string> path = line.get("--list")) {
    line.allowOperands(0);
    for (const std::string &variant : detail::listPack(*path))
      std::cout << variant << "\n";
    return;
  }
  std::optional<std::string> path = line.get("-o");
  if (!path)
    throw UsageError("expected -o out.pack");
  std::span<const std::string> operands = line.operands();
  std::vector<std::string> operators = line.all("--operator"), others = line.all("--add");
  if (operands.empty() && operators.empty() && others.empty())
    throw UsageError("expected a kernel, --operator or --add");
  if (operands.size() == 1)
    throw UsageError("expected a kernel's name after '" + operands.front() +
                     "'; a pack or a recorded folder takes --add");

  PackWriter writer;
  std::vector<Stream> streams;
  for (const std::string &list : line.all("--target"))
    for (const std::string &target : split(list, ','))
      streams.push_back(writer.streamFor(target));
  if (streams.empty())
    streams.push_back(writer.streamFor(kDefaultTarget));
  for (const std::string &other : others)
    writer.add(other);
  for (auto first = operands.begin(); first != operands.end();) {
    auto values = std::ranges::next(first, 2, operands.end());
    auto next = std::find_if(values, operands.end(), [](const std::string &word) {
      return word.find('=') == std::string::npos;
    });
    addKernel(line, {first, next}, streams);
    first = next;
  }
  for (const Stream &stream : streams)
    for (const std::string &text : operators)
      prepareOperator(stream, text);
  writer.save(*path);
}

Command packCommand() {
  return {"nereid pack",
          "-o out.pack [FILE KERNEL NAME=VALUE...]...",
          "Writes kernels and operators to a pack, which runs without the compiler.",
          {{"-o", "out.pack", "where to write it"},
           {"--target", "NAME", "as for compile, and may be repeated; by default sm_90"},
           {"--operator", "NAME:TYPE:WIDTHS", "an operator, as in softmax:bf16:1-4096; likewise"},
           {"--add", "PATH", "another pack, or a folder that NEREID_RECORD has filled; likewise"},
           {gridOption.name, gridOption.valueName,
            "a grid to choose a mapping for; likewise. By default, four sizes"},
           threadsOption,
           stagesOption,
           {"--list", "PACK", "print the variants of a pack instead"}},
          std::string(valueHelp) +
              "  *f32, i32                     any pointer, or any scalar\n\nOperators: " +
              listOperators() +
              "\n\nExample:\n"
              "  nereid pack -o out.pack kernels/softmax.py softmax 'x=*f32' 'out=*f32' WIDTH=1000 "
              "BLOCK=1024\n",
          pack};
}

} // namespace nereid::tools
