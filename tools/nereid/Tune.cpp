#include "Commands.h"
#include "Invocation.h"
#include "TuningReport.h"

#include <iostream>

namespace nereid::tools {

static void tune(const CommandLine &line) {
  Launch launch(line);
  const Kernel &kernel = launch.invocation.kernel;
  bool fresh = line.get("--fresh").has_value();
  printTrials(std::cout, kernel,
              tuneWithProgress(kernel, launch.stream, launch.grid, launch.arguments, fresh));
  if (!launch.outputs.empty())
    launch.runAndSave();
}

Command tuneCommand() {
  return {"nereid tune",
          invocationOperands,
          "Times a kernel under each mapping and config, and remembers the fastest.",
          {gridOption,
           {"--fresh", "", "time them again, even if a choice is remembered"},
           saveOption,
           deviceOption},
          std::string(valueHelp) +
              "\nTuning leaves the arrays as they were. With --save, the kernel then runs once.\n"
              "\nExample:\n"
              "  nereid tune kernels/softmax.py softmax x=randn:bf16:4096x32000 \\\n"
              "      out=zeros:bf16:4096x32000 WIDTH=32000 BLOCK=32768 --grid 4096\n",
          tune};
}

} // namespace nereid::tools
