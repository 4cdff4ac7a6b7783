#include "Commands.h"
#include "Invocation.h"
#include "nereid/Detail.h"

#include <cstdio>
#include <iostream>
#include <unistd.h>

namespace nereid::tools {

namespace {
/// While it lives, what `static_print` writes goes to standard error, and so not into the listing.
class OutputDiversion {
public:
  OutputDiversion() { dup2(STDERR_FILENO, STDOUT_FILENO); }
  OutputDiversion(const OutputDiversion &) = delete;
  OutputDiversion &operator=(const OutputDiversion &) = delete;
  ~OutputDiversion() {
    std::ignore = std::fflush(stdout);
    dup2(original, STDOUT_FILENO);
    close(original);
  }

private:
  int original = dup(STDOUT_FILENO);
};
} // namespace

static CompiledKernel::Level parseLevel(const std::string &name) {
  using enum CompiledKernel::Level;
  const std::map<std::string, CompiledKernel::Level> levels{
      {"block", Block}, {"layout", Layout}, {"thread", Thread}, {"llvm", LLVM}, {"ptx", PTX}};
  auto found = levels.find(name);
  if (found == levels.end())
    throw UsageError("--emit takes block, layout, thread, llvm or ptx, not '" + name + "'");
  return found->second;
}

static void compile(const CommandLine &line) {
  std::string target = line.get("--target").value_or(kDefaultTarget);
  CompiledKernel::Level level =
      parseLevel(line.get("--emit").value_or(target.starts_with("sm_") ? "ptx" : "llvm"));
  LaunchOptions options = launchOptionsOf(line);
  Invocation invocation(line.operands());
  std::optional<OutputDiversion> diversion(std::in_place);
  std::string listing =
      invocation.kernel.compile(target, invocation.abstractArguments(), options).text(level);
  diversion.reset();
  std::cout << listing;
}

static std::string listTargets() {
  std::string list;
  for (const detail::Architecture &row : detail::architectures())
    list += std::string(row.name) + ", ";
  return list + "x86-64, x86-64-v2 to -v4, by default " + kDefaultTarget;
}

Command compileCommand() {
  static const std::string targets = listTargets();
  return {"nereid compile",
          invocationOperands,
          "Prints a kernel's PTX, or an earlier level of IR. It needs no GPU.",
          {{"--target", "NAME", targets},
           threadsOption,
           stagesOption,
           {"--emit", "LEVEL", "block, layout, thread, llvm or ptx; by default the target's last"}},
          std::string(valueHelp) +
              "  *f32, i32                     any pointer aligned to 16 bytes, or any scalar\n"
              "\nExample:\n"
              "  nereid compile kernels/softmax.py softmax 'x=*f32' 'out=*f32' WIDTH=1000 "
              "BLOCK=1024\n",
          compile};
}

} // namespace nereid::tools
