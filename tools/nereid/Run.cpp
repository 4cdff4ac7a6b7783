#include "Commands.h"
#include "Invocation.h"

namespace nereid::tools {

static void run(const CommandLine &line) {
  LaunchOptions options = launchOptionsOf(line);
  Launch(line).runAndSave(options);
}

Command runCommand() {
  return {"nereid run",
          invocationOperands,
          "Runs a kernel once, and saves the arrays that you name.",
          {gridOption, threadsOption, stagesOption, saveOption, deviceOption},
          std::string(valueHelp) +
              "\nExample:\n"
              "  nereid run kernels/softmax.py softmax x=in.npy out=zeros:f32:64x1000 \\\n"
              "      WIDTH=1000 BLOCK=1024 --grid 64 --save out=out.npy\n",
          run};
}

} // namespace nereid::tools
