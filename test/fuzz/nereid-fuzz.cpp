// Runs random kernels under each kind of team, and compares their memory with the evaluator's.

#include "Campaign.h"
#include "DeviceArray.h"
#include "Generator.h"
#include "nereid/Detail.h"
#include "nereid/Nereid.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <unistd.h>

using namespace nereid;
using namespace nereid::fuzz;
using tools::HostArray;

namespace {

struct Settings {
  Stream stream;
  std::optional<std::string> ptxas;
};

struct Launch {
  int threads, programs;
};

/// One launch for each kind of team: within a warp, a thread block, and a cluster.
std::vector<Launch> chooseLaunches(const Sample &sample, std::uint64_t seed, int largestTeam) {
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
  return launches;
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
                     std::span<const Argument> arguments, Launch launch) {
  std::string target = launch.threads > 64 ? "sm_90" : "sm_80";
  std::string ptx = kernel.compile(target, arguments, {.threads = launch.threads})
                        .text(CompiledKernel::Level::PTX);
  std::string path = fillIn("{}/{}.ptx", std::getenv("NEREID_CACHE_DIR"), getpid());
  std::ofstream(path) << ptx;
  std::string command = fillIn("'{}' -O0 -arch={} -o /dev/null '{}'", ptxas, target, path);
  // NOLINTNEXTLINE(bugprone-command-processor): the user names the program.
  return std::system(command.c_str()) == 0 ? "" : "ptxas failed for " + target;
}

std::string run(const Sample &sample, const Kernel &kernel, const Settings &settings,
                Launch launch) {
  const Stream &stream = settings.stream;
  std::vector<tools::DeviceArray> arrays;
  for (const Array &array : sample.arrays) {
    // One more part than there are programs shows a team that ran although its program is missing.
    HostArray all{array.type, {}, {}};
    append(all, *array.initial);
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
  kernel.launch(stream, {launch.programs}, arguments, {.threads = launch.threads});
  stream.synchronize();

  for (const PointerArgument &pointer : sample.pointers) {
    std::string wrong = compare(sample, pointer, arrays[pointer.array].download(), launch.programs);
    if (!wrong.empty())
      return wrong;
  }
  return settings.ptxas ? assemble(*settings.ptxas, kernel, arguments, launch) : "";
}

std::string describe(const Sample &sample) {
  std::string text = sample.source + "#";
  for (const PointerArgument &pointer : sample.pointers)
    text += fillIn(" {}: {} array {} from {},", pointer.name,
                   nameOf(sample.arrays[pointer.array].type), pointer.array, pointer.first);
  return fillIn("{} n: {}\n", text, sample.scalars);
}

std::string check(std::uint64_t seed, const Settings &settings, int limit) {
  Sample sample = generate(seed, limit);
  Device device = settings.stream.device();
  Launch current{};
  std::string wrong;
  try {
    int largestTeam = detail::architectureOf(device).largestTeam();
    Kernel kernel = Module::fromSource(sample.source, "fuzzed.py").kernel("fuzzed");
    for (Launch launch : chooseLaunches(sample, seed, largestTeam))
      if (wrong.empty())
        wrong = run(sample, kernel, settings, current = launch);
  } catch (const Error &error) {
    wrong = error.what();
    if (error.kind() == Error::Kind::Device)
      sample.statements = 0; // Anything that follows would fail too.
  }
  if (wrong.empty())
    return {};
  if (sample.statements > 1)
    if (std::string shorter = check(seed, settings, sample.statements - 1); !shorter.empty())
      return shorter;
  return fillIn("{}# with threads={} and {} programs: {}\n", describe(sample), current.threads,
                current.programs, wrong);
}

} // namespace

int main(int argc, char **argv) {
  bool passed = true;
  auto fuzz = [&](const tools::CommandLine &line) {
    line.allowOperands(0);
    Device device = Device::parse(line.get("--device").value_or("cpu"));
    Settings settings{Stream(device.isCuda() ? device : Device::cpuEmulating(90)),
                      line.get("--ptxas")};
    // Kernels that nobody runs twice stay out of the user's cache and the driver's.
    std::string cache = std::filesystem::temp_directory_path() / "nereid-fuzz-XXXXXX";
    if (!mkdtemp(cache.data()))
      throw Error(Error::Kind::File, "can't make " + cache);
    setenv("NEREID_CACHE_DIR", cache.c_str(), 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);

    passed = runCampaign(line, "kernels", [&](std::uint64_t seed) {
      if (line.get("--print"))
        std::cout << describe(generate(seed)) << std::flush;
      // Races show if programs take turns, and a missing barrier whether they do or not.
      setenv("NEREID_INTERLEAVE", seed % 4 ? "1" : "0", 1);
      return check(seed, settings, INT32_MAX);
    });
    std::filesystem::remove_all(cache);
  };

  tools::Command command{"nereid-fuzz",     "", "Checks random kernels against a simple evaluator.",
                         campaignOptions(), "", fuzz};
  command.options.push_back({"--device", "cpu|cuda[:N]", "by default the CPU, emulating sm_90"});
  command.options.push_back({"--ptxas", "PATH", "also assemble each kernel's PTX with this"});
  command.options.push_back({"--print", "", "print each kernel before it runs"});
  int status = tools::execute(command, {argv + 1, argv + argc});
  return status ? status : !passed;
}
