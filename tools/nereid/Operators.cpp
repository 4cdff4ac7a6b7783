// `nereid softmax` and `nereid embedding`: the built-in operators, on .npy files.

#include "Commands.h"
#include "DeviceArray.h"
#include "Npy.h"
#include "nereid/Ops.h"

namespace nereid::tools {

static constexpr Option outputOption{"-o", "out.npy", "where to write the result"};

/// Checks the operands, which `names` lists, and returns the output's path.
static std::string checkFiles(const CommandLine &line, std::size_t count, const char *names) {
  line.allowOperands(count);
  if (line.operands().size() < count)
    throw UsageError(std::string("expected ") + names);
  std::optional<std::string> path = line.get(outputOption.name);
  if (!path)
    throw UsageError("expected -o out.npy");
  return *path;
}

static void softmax(const CommandLine &line) {
  std::string path = checkFiles(line, 1, "in.npy"), dimText = line.get("--dim").value_or("-1");
  std::optional<int> dim = parseNumber<int>(dimText);
  if (!dim)
    throw UsageError("--dim takes an integer, not '" + dimText + "'");
  Stream stream = chooseStream(line);
  HostArray logits = readNpy(line.operands()[0]);
  DeviceArray input(stream, logits), output(stream, logits.type, logits.shape);
  ops::softmax(stream, input.tensor(), output.tensor(),
               {.dim = *dim, .log = line.get("--log").has_value()});
  writeNpy(path, output.download());
}

static void embedding(const CommandLine &line) {
  std::string path = checkFiles(line, 2, "table.npy and ids.npy");
  Stream stream = chooseStream(line);
  HostArray table = readNpy(line.operands()[0]), ids = readNpy(line.operands()[1]);
  // A table that isn't 2-D is left for the operator to refuse.
  Shape shape = ids.shape;
  shape.push_back(table.shape.size() == 2 ? table.shape[1] : 0);
  DeviceArray output(stream, table.type, shape);
  ops::embedding(stream, DeviceArray(stream, table).tensor(), DeviceArray(stream, ids).tensor(),
                 output.tensor());
  writeNpy(path, output.download());
}

Command softmaxCommand() {
  return {"nereid softmax",
          "in.npy -o out.npy",
          "Takes the softmax of an array.",
          {outputOption,
           {"--dim", "N", "the dimension to normalize; by default -1, the last"},
           {"--log", "", "take the log-softmax"},
           deviceOption},
          "The array is f16, f32 or f64, and the result has its type.\n",
          softmax};
}

Command embeddingCommand() {
  return {"nereid embedding",
          "table.npy ids.npy -o out.npy",
          "Looks up the rows of a table that ids name.",
          {outputOption, deviceOption},
          "The table is 2-D, and f16, f32 or f64. The ids are i32 or i64, of any shape.\n",
          embedding};
}

} // namespace nereid::tools
