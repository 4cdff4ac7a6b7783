// Generates text with GPT-2, from token ids to token ids. See docs/gpt2.md.

#include "Model.h"
#include "Options.h"

#include <chrono>
#include <fstream>
#include <iostream>

using namespace gpt2;
using namespace nereid;

namespace {

/// Prints how long each phase takes, until the stream has finished it.
class Stopwatch {
public:
  explicit Stopwatch(bool prints) : prints(prints) {}

  void lap(const Stream &stream, const char *phase) {
    stream.synchronize();
    std::chrono::duration<double, std::milli> time = Clock::now() - start;
    if (prints)
      std::cerr << phase << ": " << time.count() << " ms\n";
    start = Clock::now();
  }

private:
  using Clock = std::chrono::steady_clock;
  bool prints;
  Clock::time_point start = Clock::now();
};

void generate(const Stream &stream, const Architecture &sizes, const Options &options) {
  checkPrompts(sizes, options.prompts, options.newTokens);
  std::ofstream logitsFile;
  if (!options.logits.empty())
    logitsFile.open(options.logits, std::ios::binary);

  Stopwatch watch(options.timing);
  Checkpoint checkpoint(stream, options.folder);
  watch.lap(stream, "checkpoint");
  Module kernels =
      options.pack.empty() ? Module::fromFile(options.kernels) : Module::fromPack(options.pack);
  watch.lap(stream, "kernels");
  Model model(stream, kernels, sizes, std::move(checkpoint), options.dtype);
  watch.lap(stream, "arranging weights");
  Batch batch(stream, sizes, options.dtype, options.prompts, options.newTokens, options.seed);
  model.prefill(batch, options.sampling);
  watch.lap(stream, "prefill");

  auto saveLogits = [&] {
    if (options.logits.empty())
      return;
    for (std::int64_t i = 0; i < batch.sequences; ++i) {
      std::vector<float> row = download<float>(stream, batch.logits.select(0, i));
      logitsFile.write(reinterpret_cast<const char *>(row.data()), row.size() * sizeof(float));
    }
    if (!logitsFile.flush())
      throw std::runtime_error(options.logits + " can't be written");
  };
  saveLogits();

  if (std::int64_t steps = options.newTokens - 1; steps > 0) {
    Graph step = Graph::capture(stream, [&] { model.step(batch, options.sampling); });
    watch.lap(stream, "capture");
    Event start(stream.device()), end(stream.device());
    start.record(stream);
    for (std::int64_t i = 0; i < steps; ++i) {
      step.launch(stream);
      saveLogits();
    }
    end.record(stream);
    if (options.timing)
      std::cerr << "each step: " << end.microsecondsSince(start) / 1000 / steps << " ms\n";
  }

  Tokens text = download<std::int64_t>(stream, batch.text);
  for (std::int64_t i = 0; i < batch.sequences; ++i) {
    const std::int64_t *added = &text[i * batch.capacity + options.prompts[i].size()];
    for (std::int64_t j = 0; j < options.newTokens; ++j)
      std::cout << added[j] << (j + 1 < options.newTokens ? "," : "\n");
  }
}

/// Goes through each choice that the host makes between kernels. The graphs are never launched:
/// capturing is enough for the writer to collect what they hold.
void savePack(const Stream &device, const Architecture &sizes, const Options &options) {
  PackWriter writer;
  Stream stream =
      options.target.empty() ? writer.recording(device) : writer.streamFor(options.target);
  Model model(stream, Module::fromFile(options.kernels), sizes, Checkpoint(stream, options.folder),
              options.dtype);
  for (std::int64_t rows : Model::kRowClasses) {
    Batch batch(stream, sizes, options.dtype, std::vector<Tokens>(rows, Tokens{0}), 1, 0);
    for (std::int64_t topK : {0, 2})
      Graph::capture(stream, [&] {
        model.prefill(batch, {.topK = topK});
        model.step(batch, {.topK = topK});
      });
  }
  writer.save(options.savePack);
}

} // namespace

int main(int count, char **arguments) try {
  Options options = parseOptions({arguments + 1, arguments + count});
  if (options.help) {
    std::cout << kUsage;
    return 0;
  }
  Architecture sizes = readArchitecture(options.folder);
  OwnedStream stream(options.device ? *options.device : Device::preferred());
  if (options.savePack.empty())
    generate(stream, sizes, options);
  else
    savePack(stream, sizes, options);
  return 0;
} catch (const std::exception &error) {
  std::cerr << "gpt2: " << error.what() << "\n";
  return 1;
}
