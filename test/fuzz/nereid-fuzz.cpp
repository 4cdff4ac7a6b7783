// Runs random kernels under each kind of team and as loops, and compares their memory with the
// evaluator's.

#include "Campaign.h"
#include "DeviceArray.h"
#include "Generator.h"
#include "nereid/Detail.h"
#include "nereid/Nereid.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <regex>
#include <unistd.h>
#include <utility>

using namespace nereid;
using namespace nereid::fuzz;
using tools::HostArray;

namespace {

/// A part of the compiler, and how its work shows in a kernel's text.
struct Path {
  std::string name;
  CompiledKernel::Level level;
  std::string pattern;
  std::atomic<int> &kernels = makeCounter();
};

struct Settings {
  Device device;
  std::optional<std::string> ptxas;
  bool onlyProducts, onlyLoops;
  std::vector<Path> paths{};
  /// The kernels with products, and those of them that needed too much shared memory.
  std::atomic<int> &products = makeCounter(), &refusals = makeCounter();
};

struct Launch {
  int threads, programs;
  int numWarps = 0, numStages = 0;
  int emulated = 90;        ///< The GPU that the CPU stands in for, or 0.
  std::string mechanisms{}; ///< Empty for the heuristic's.
  std::string level{};      ///< Of the plain CPU. Empty for its own.

  LaunchOptions options() const {
    return {.threads = threads, .numWarps = numWarps, .numStages = numStages};
  }
};

std::vector<Path> pathsOfProducts() {
  using enum CompiledKernel::Level;
  return {{"mma.sync", PTX, R"(mma\.sync)"},
          {"plain ldmatrix", PTX, R"(ldmatrix\S*\.x\d\.shared)"},
          {"transposed ldmatrix", PTX, R"(ldmatrix\S*\.trans)"},
          {"cp.async", PTX, R"(cp\.async\.c[ag])"},
          {"rings", Layout, R"(tile\.stage)"},
          {"operands in registers", Layout, R"(tile\.dot [^:]*: tensor)"},
          {"wgmma", PTX, R"(wgmma\.mma_async)"},
          {"products that outlast their turn", Layout, R"(\}\n[^\n]*thread\.finish)"},
          {"stmatrix", PTX, "stmatrix"},
          {"tensor maps", PTX, R"(cp\.async\.bulk)"},
          {"persistent teams", Layout, R"(nereid\.programs)"},
          {"pairs", PTX, "multicast"},
          {"staggered warpgroups", Layout, R"(thread\.meet)"},
          {"prefetches", Layout, R"(nereid\.prefetch)"},
          {"shared turns", Layout, R"(nereid\.merge)"}};
}

Sample sampleFor(std::uint64_t seed, const Settings &settings, int limit = INT32_MAX) {
  return settings.onlyProducts || seed % 8 == 0 ? generateProducts(seed, limit)
                                                : generate(seed, limit);
}

/// Such kernels take long to compile, so each has one launch. Most have whole warps, as the matrix
/// units need.
Launch chooseProductLaunch(const Sample &sample, std::uint64_t seed) {
  Random random(~seed);
  int bits = sample.blockBits;
  int least = std::max(bits - (bits > 12 || random.oneIn(8) ? 6 : 4), 5);
  int most = random.oneIn(6) ? 10 : std::min(least + 1, 10);
  int threads =
      1 << (bits <= 8 && random.oneIn(bits < 8 ? 2 : 4) ? random.between(std::max(bits - 6, 0), 4)
                                                        : random.between(least, most));
  if (sample.suitsWarpgroups)
    threads = random.among({128, 128, 128, 256, 256, 256, 512});
  // Only two warpgroups can take turns, and only between two products.
  if (sample.suitsWarpgroups && sample.source.find("tl.dot") != sample.source.rfind("tl.dot") &&
      !random.oneIn(4))
    threads = 256;
  Launch launch{threads, int(sample.programs.size())};
  if (threads >= 32 && random.oneIn(4))
    launch.numWarps = std::exchange(launch.threads, 0) / 32;
  launch.numStages = random.among({0, 0, 0, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6});
  launch.emulated = random.among({80, 80, 80, 80, 80, 86, 89, 90, 90, 0});
  if (sample.suitsWarpgroups || random.oneIn(6))
    launch.emulated = 90;
  if (random.oneIn(5))
    return launch;
  launch.mechanisms = random.oneIn(4) ? "none" : "maps";
  launch.mechanisms += random.oneIn(4) ? "" : ",staggered";
  if (random.oneIn(3)) {
    launch.mechanisms += random.oneIn(3) ? ",persistent" : ",paired";
    launch.programs = random.between(5, 8); // The CPU starts at most four thread blocks.
  } else if (threads >= 32 && random.oneIn(2)) {
    launch.mechanisms += random.oneIn(4) ? ",cluster=4" : ",cluster=2";
    launch.numWarps = threads / 32;
    launch.threads = 0;
  }
  return launch;
}

/// One launch for each kind of team: within a warp, a thread block, and a cluster.
std::vector<Launch> chooseLaunches(const Sample &sample, std::uint64_t seed, int largestTeam) {
  if (sample.hasProducts)
    return {chooseProductLaunch(sample, seed)};
  Random random(~seed);
  int period = int(sample.programs.size());
  // Compiling takes longer the more elements a thread has, so there are 16 at most, or now and then
  // 64. A block too large for that in one warp gets the heuristic's team instead.
  int least = std::max(sample.blockBits - (random.oneIn(8) ? 6 : 4), 0);
  std::vector<Launch> launches{{0, period}};
  if (least <= 5) {
    int threads = 1 << random.between(least, random.oneIn(2) ? 5 : std::min(least + 2, 5));
    // Only a large grid has more than one warp of programs in a thread block.
    bool isLarge = threads >= 16 && random.oneIn(4);
    launches[0] = {threads, isLarge ? 140 * 64 / threads + 1 : period + random.below(64 / threads)};
  }
  int most = least > 8 || random.oneIn(2) ? 10 : 8;
  launches.push_back({1 << random.between(std::clamp(least, 6, 10), most), period});
  if (largestTeam > 1024 && !sample.mayPoll)
    launches.push_back(
        {std::min(random.among({2048, 2048, 2048, 4096, 4096, 8192, 16384}), largestTeam), 2});
  // Beside `threads`, that says how far loops prefetch.
  for (Launch &launch : launches)
    launch.numStages = random.among({0, 0, 2, 3, 5});
  return launches;
}

/// The plain CPU, at one of the levels that it can run.
Launch chooseLoops(const Sample &sample, std::uint64_t seed) {
  int highest = __builtin_cpu_supports("x86-64-v3") ? 2 : 1;
  const char *levels[] = {"", "x86-64", "x86-64-v3"};
  return {.threads = 0,
          .programs = int(sample.programs.size()),
          .emulated = 0,
          .level = levels[Random(seed).between(0, highest)]};
}

void append(HostArray &array, const Values &values) {
  std::size_t first = array.size(), size = sizeOf(array.type);
  array.bytes.resize((first + values.size()) * size);
  array.shape = {Integer(array.size())};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (isFloat(array.type))
      array.set(first + i, double(values[i]));
    else
      std::memcpy(&array.bytes[(first + i) * size], &values[i], size);
  }
}

Integer integerAt(const HostArray &array, std::size_t index) {
  Integer value = 0;
  std::memcpy(&value, &array.bytes[index * sizeOf(array.type)], sizeOf(array.type));
  return array.type == DType::Bool ? value : wrap(array.type, value);
}

/// Returns the first difference from the evaluator's memory, or nothing.
std::string compare(const Sample &sample, const PointerArgument &pointer, const HostArray &found,
                    int programs) {
  const Array &array = sample.arrays[pointer.array];
  for (std::size_t i = 0, size = array.initial->size(); i < found.size(); ++i) {
    std::size_t program = i / size;
    const State &state = sample.programs[program % sample.programs.size()];
    bool isUntouched = array.isShared || int(program) >= programs;
    if (array.isRead && !(*array.isRead)[i])
      continue;
    Integer expected = (isUntouched ? *array.initial : state.memory[pointer.array])[i % size];
    if (isFloat(array.type) ? found.get(i) != double(expected) : integerAt(found, i) != expected)
      return fillIn(
          "element {} of program {}'s part of {} is {}, not {}", i % size, program, pointer.name,
          isFloat(array.type) ? fillIn("{}", found.get(i)) : fillIn("{}", integerAt(found, i)),
          expected);
  }
  return {};
}

/// Without a GPU, the most that can be checked of PTX is that it assembles.
std::string assemble(const std::string &ptxas, const Kernel &kernel,
                     std::span<const Argument> arguments, const Launch &launch) {
  std::string target = launch.emulated == 90 && launch.threads > 64 ? "sm_90" : "sm_80";
  std::string ptx =
      kernel.compile(target, arguments, launch.options()).text(CompiledKernel::Level::PTX);
  std::string path = fillIn("{}/{}.ptx", std::getenv("NEREID_CACHE_DIR"), getpid());
  std::ofstream(path) << ptx;
  target += ptx.find("sm_90a") == std::string::npos ? "" : "a";
  std::string command = fillIn("'{}' -O0 -arch={} -o /dev/null '{}'", ptxas, target, path);
  // NOLINTNEXTLINE(bugprone-command-processor): the user names the program.
  return std::system(command.c_str()) == 0 ? "" : "ptxas failed for " + target;
}

void countPaths(const CompiledKernel &compiled, const Settings &settings) {
  std::map<CompiledKernel::Level, std::string> texts;
  for (const Path &path : settings.paths) {
    if (!texts.contains(path.level))
      texts[path.level] = compiled.text(path.level);
    path.kernels += std::regex_search(texts[path.level], std::regex(path.pattern));
  }
}

std::string run(const Sample &sample, const Kernel &kernel, const Settings &settings,
                const Launch &launch) {
  setenv("NEREID_EMULATE", launch.level.c_str(), 1);
  Stream stream(settings.device.isCuda() ? settings.device : Device::cpuEmulating(launch.emulated));
  std::vector<tools::DeviceArray> arrays;
  for (const Array &array : sample.arrays) {
    // One more part than there are programs shows a team that ran although its program is missing.
    HostArray all{array.type, {}, {}};
    append(all, *array.initial);
    for (std::size_t i = 0; array.isRead && i < all.size(); ++i)
      if (!(*array.isRead)[i])
        all.set(i, std::nan(""));
    std::vector<std::byte> part = all.bytes;
    for (int program = 0; !array.isShared && program < launch.programs; ++program)
      all.bytes.insert(all.bytes.end(), part.begin(), part.end());
    all.shape = {Integer(all.size())};
    arrays.emplace_back(stream, all);
  }
  std::vector<Argument> arguments;
  for (const PointerArgument &pointer : sample.pointers) {
    Tensor all = arrays[pointer.array].flat();
    arguments.emplace_back(
        Tensor(arrays[pointer.array].data() + pointer.first * sizeOf(all.dtype()), all.dtype(),
               all.device(), {all.elements() - pointer.first}));
  }
  arguments.insert(arguments.end(), sample.scalars.begin(), sample.scalars.end());
  Buffer race(stream, kRaceCells * sizeof(std::int32_t));
  stream.fill(race.data(), 0, race.bytes());
  arguments.emplace_back(race.view(DType::I32, {kRaceCells}));
  kernel.launch(stream, {launch.programs}, arguments, launch.options());
  stream.synchronize();

  for (const PointerArgument &pointer : sample.pointers) {
    std::string wrong = compare(sample, pointer, arrays[pointer.array].download(), launch.programs);
    if (!wrong.empty())
      return wrong;
  }
  if (sample.hasProducts && !settings.paths.empty() && launch.emulated != 0) {
    std::string target = stream.device().info().target;
    countPaths(kernel.compile(target.substr(target.find("sm_")), arguments, launch.options()),
               settings);
  }
  return settings.ptxas && (launch.emulated != 0 || launch.threads != 0)
             ? assemble(*settings.ptxas, kernel, arguments, launch)
             : "";
}

std::string describe(const Sample &sample) {
  std::string text = sample.source + "#";
  for (const PointerArgument &pointer : sample.pointers)
    text += fillIn(" {}: {} array {} from {},", pointer.name,
                   nameOf(sample.arrays[pointer.array].type), pointer.array, pointer.first);
  return fillIn("{} n: {}\n", text, sample.scalars);
}

std::string check(std::uint64_t seed, const Settings &settings, int limit) {
  Sample sample = sampleFor(seed, settings, limit);
  Device device = settings.device.isCuda() ? settings.device : Device::cpuEmulating(90);
  bool isWhole = limit == INT32_MAX;
  settings.products += isWhole && sample.hasProducts;
  Launch current{};
  std::string wrong;
  try {
    int largestTeam = detail::architectureOf(device).largestTeam();
    std::vector<Launch> launches = chooseLaunches(sample, seed, largestTeam);
    if (settings.onlyLoops)
      launches.clear();
    if (settings.onlyLoops || !device.isCuda())
      launches.push_back(chooseLoops(sample, seed));
    setenv("NEREID_MECHANISMS", launches.front().mechanisms.c_str(), 1);
    Kernel kernel = Module::fromSource(sample.source, "fuzzed.py").kernel("fuzzed");
    for (const Launch &launch : launches)
      if (wrong.empty())
        wrong = run(sample, kernel, settings, current = launch);
  } catch (const Error &error) {
    wrong = error.what();
    if (sample.hasProducts && error.kind() == Error::Kind::Resources &&
        wrong.find("bytes of shared memory") != std::string::npos) {
      settings.refusals += isWhole;
      return {};
    }
    if (error.kind() == Error::Kind::Device)
      sample.statements = 0; // Anything that follows would fail too.
  }
  if (wrong.empty())
    return {};
  if (sample.statements > 1)
    if (std::string shorter = check(seed, settings, sample.statements - 1); !shorter.empty())
      return shorter;
  return fillIn(
      "{}# with threads={}, num_warps={}, num_stages={}, mechanisms '{}' and {} programs{}: {}\n",
      describe(sample), current.threads, current.numWarps, current.numStages, current.mechanisms,
      current.programs,
      device.isCuda() ? "" : " on " + Device::cpuEmulating(current.emulated).info().target, wrong);
}

/// Returns whether refusals were rare, since a kernel that is refused checks nothing.
bool reportProducts(const Settings &settings) {
  int products = settings.products, refusals = settings.refusals;
  if (products == 0)
    return true;
  bool areRare = refusals <= 2 + products / 50;
  std::cout << fillIn("{} had products, and {} of those were refused for want of shared memory{}\n",
                      products, refusals, areRare ? "" : ": TOO MANY");
  for (const Path &path : settings.paths)
    std::cout << fillIn("{} reached {}\n", path.kernels.load(), path.name);
  return areRare;
}

} // namespace

int main(int argc, char **argv) {
  bool passed = true;
  auto fuzz = [&](const tools::CommandLine &line) {
    line.allowOperands(0);
    Settings settings{Device::parse(line.get("--device").value_or("cpu")), line.get("--ptxas"),
                      line.get("--products").has_value(), line.get("--loops").has_value()};
    if (line.get("--paths"))
      settings.paths = pathsOfProducts();
    // Kernels that nobody runs twice stay out of the user's cache and the driver's.
    std::string cache = std::filesystem::temp_directory_path() / "nereid-fuzz-XXXXXX";
    if (!mkdtemp(cache.data()))
      throw Error(Error::Kind::File, "can't make " + cache);
    setenv("NEREID_CACHE_DIR", cache.c_str(), 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);

    auto describeSeed = [&](std::uint64_t seed) { return describe(sampleFor(seed, settings)); };
    auto checkSeed = [&](std::uint64_t seed) {
      if (line.get("--print"))
        std::cout << describeSeed(seed) << std::flush;
      // Races show if programs take turns, and a missing barrier whether they do or not.
      setenv("NEREID_INTERLEAVE", seed % 4 ? "1" : "0", 1);
      return check(seed, settings, INT32_MAX);
    };
    passed = runCampaign(line, "kernels", checkSeed, describeSeed,
                         settings.onlyProducts ? " --products" : "");
    passed &= reportProducts(settings);
    std::filesystem::remove_all(cache);
  };

  tools::Command command{"nereid-fuzz",     "", "Checks random kernels against a simple evaluator.",
                         campaignOptions(), "", fuzz};
  command.options.push_back({"--device", "cpu|cuda[:N]", "by default the CPU, emulating a GPU"});
  command.options.push_back(
      {"--products", "", "only kernels of matrix products; by default one in eight"});
  command.options.push_back({"--loops", "", "only as loops on the plain CPU, and under no team"});
  command.options.push_back({"--paths", "", "count those that reach each part of the compiler"});
  command.options.push_back({"--ptxas", "PATH", "also assemble each kernel's PTX with this"});
  command.options.push_back({"--print", "", "print each kernel before it runs"});
  int status = tools::execute(command, {argv + 1, argv + argc});
  return status ? status : !passed;
}
