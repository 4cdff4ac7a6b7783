// Whatever a process has compiled stays in its memory, so most tests of the disk start others.

#include "Fixtures.h"

#include <csignal>
#include <fstream>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nereid::test {
namespace {

namespace fs = std::filesystem;

/// Starts a hidden test below in a new process, with this process's cache folder.
pid_t startChild(const std::string &mode, Device device = Device::cpu(),
                 const char *tag = "[child]") {
  std::vector<std::string> settings{"NEREID_TEST_CHILD=" + mode,
                                    "NEREID_TEST_DEVICE=" + device.str(),
                                    "NEREID_CACHE_DIR=" + cache::options().directory};
  for (char **setting = environ; *setting; ++setting)
    if (!std::string_view(*setting).starts_with("NEREID_"))
      settings.emplace_back(*setting);
  std::vector<std::string> words{fs::read_symlink("/proc/self/exe"), tag, "-o", "/dev/null"};
  auto pointers = [](std::vector<std::string> &strings) {
    std::vector<char *> list(strings.size() + 1);
    std::ranges::transform(strings, list.begin(), [](std::string &text) { return text.data(); });
    return list;
  };
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, words[0].c_str(), nullptr, nullptr, pointers(words).data(),
                      pointers(settings).data()) == 0);
  return child;
}

/// Empty if no parent started this process: a filter such as "~[slow]" selects hidden tests too.
std::string modeFromParent() {
  const char *mode = std::getenv("NEREID_TEST_CHILD");
  if (!mode)
    WARN("skipped: this runs only in a process that another test starts");
  return mode ? mode : "";
}

/// 0 if all went well.
int statusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool childPasses(const std::string &mode, Device device = Device::cpu()) {
  return statusOf(startChild(mode, device)) == 0;
}

void limitFileSize(rlim_t bytes) {
  rlimit size{bytes, bytes}, core{0, 0};
  REQUIRE(setrlimit(RLIMIT_FSIZE, &size) == 0);
  REQUIRE(setrlimit(RLIMIT_CORE, &core) == 0);
}

void launchFreshKernel() {
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(64, 0));
  int amount = freshNumber();
  kernelFrom(addSource(amount)).launch(stream, {1}, x.tensor(), 64, 64);
  CHECK(x.read() == filled(64, amount));
}

} // namespace

// Runs a tuned kernel, and checks what its parent says that the cache should do for it.
TEST_CASE("a process that shares a cache", "[.][child]") {
  std::string mode = modeFromParent();
  if (mode.empty())
    return;
  if (mode == "full")
    std::signal(SIGXFSZ, SIG_IGN);
  if (mode == "full" || mode == "killed")
    limitFileSize(400); // Less than any artifact. Writing past it is a fatal signal.
  if (mode == "shipped")
    cache::configure(
        {.directory = cache::options().directory, .readOnly = true, .missIsError = true});

  Log log;
  Stream stream(Device::parse(std::getenv("NEREID_TEST_DEVICE")));
  Array<int> x(stream, filled(200, 0));
  kernelFrom(addSource(3, kTwoBlocks))
      .launch(stream, blocksOf(200), {.threads = 32}, x.tensor(), 200);
  CHECK(x.read() == filled(200, 3));

  Counters totals = counters();
  CHECK(log.warnings.size() == (mode == "full" || mode == "untrusted" ? 1 : 0));
  if (mode == "warm" || mode == "shipped") {
    CHECK(totals.analyses + totals.compiles + totals.tunings == 0);
    CHECK(totals.diskHits == 2);
  } else if (mode != "any") {
    CHECK(totals.analyses == 2);
    CHECK(totals.diskHits == 0);
  }
}

// Launches whose path leads past something that isn't compiled or isn't tuned.
TEST_CASE("a process that meets obstacles", "[.][obstacles]") {
  std::string mode = modeFromParent();
  if (mode.empty())
    return;
  bool isShipped = mode == "shipped";
  cache::configure({.directory = cache::options().directory, .missIsError = isShipped});
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(200, 0));
  Kernel picky = kernelFrom(addSource(3, kTwoBlocks) + "    tl.static_assert(BLOCK > 32)\n");
  picky.launch(stream, blocksOf(200), Pointer{x.data(), DType::I32}, 200);
  CHECK(x.read() == filled(200, 3));
  CHECK(picky.lastTuning()->whyUntuned.find("extent") != std::string::npos);
  CHECK((counters().analyses + counters().compiles == 0) == isShipped);
}

TEST_CASE("a shipped cache serves a kernel that can't be tuned, and knows what was refused",
          "[runtime]") {
  OwnCache own;
  for (const char *mode : {"cold", "shipped"})
    CHECK(statusOf(startChild(mode, Device::cpu(), "[obstacles]")) == 0);
}

TEST_CASE("a read-only cache is left as it is, and a missing tuning is a miss", "[runtime]") {
  OwnCache own({.readOnly = true});
  Log log;
  launchFreshKernel();
  CHECK(fs::is_empty(own.folder.path));
  CHECK(log.warnings.empty());

  Stream stream(Device::cpu());
  Array<int> x(stream, filled(200, 0));
  int amount = freshNumber();
  Kernel add = kernelFrom(addSource(amount, kTwoBlocks));
  add.launch(stream, blocksOf(200), x.tensor(), 200);
  cache::configure({.directory = own.folder.path, .readOnly = true, .missIsError = true});
  checkError([&] { add.launch(stream, blocksOf(199), x.tensor(), 199); }, Error::Kind::File,
             {"no tuning for add("});
  CHECK(x.read() == filled(200, amount));
}

TEST_CASE("with a warm cache a new process compiles and tunes nothing", "[runtime]") {
  OwnCache own;
  Device device = GENERATE(filter([](Device any) { return any.emulatedSm() == 0; }, devices()));
  REQUIRE(childPasses("cold", device));
  CHECK(childPasses("warm", device));
  fs::permissions(own.folder.path, fs::perms::owner_read | fs::perms::owner_exec);
  CHECK(childPasses("shipped", device));
}

TEST_CASE("sixteen processes share a cache while one is killed as it writes", "[runtime]") {
  OwnCache own;
  int status = statusOf(startChild("killed"));
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ));
  std::vector<pid_t> children(16);
  pid_t doomed = startChild("killed");
  for (pid_t &child : children)
    child = startChild("any");
  statusOf(doomed);
  for (pid_t child : children)
    CHECK(statusOf(child) == 0);
  for (const detail::CacheEntry &entry : detail::listCache())
    CHECK(entry.kind != "damaged");
  CHECK(childPasses("warm"));
}

TEST_CASE("a damaged entry is never loaded, and is replaced", "[runtime]") {
  OwnCache own;
  REQUIRE(childPasses("cold"));
  std::vector<detail::CacheEntry> entries = detail::listCache();
  auto damage = [&](const std::function<void(const detail::CacheEntry &)> &change,
                    const char *mode = "cold") {
    std::ranges::for_each(entries, change);
    for (const detail::CacheEntry &entry : detail::listCache())
      CHECK(entry.kind == "damaged");
    CHECK(childPasses(mode));
    CHECK(childPasses("warm"));
  };
  auto flipByte = [](const std::string &path, std::streamoff offset) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    int byte = file.seekg(offset).get();
    file.seekp(offset).put(static_cast<char>(byte ^ 2));
  };
  INFO("cut short");
  damage([](const auto &entry) { fs::resize_file(entry.path, entry.bytes - 1); });
  INFO("emptied");
  damage([](const auto &entry) { fs::resize_file(entry.path, 0); });
  INFO("altered");
  damage([&](const auto &entry) { flipByte(entry.path, entry.bytes / 2); });
  INFO("from another version");
  damage([&](const auto &entry) { flipByte(entry.path, 7); });
  INFO("missing");
  damage([](const auto &entry) { fs::remove(entry.path); });
  INFO("open to others");
  damage([](const auto &entry) { fs::permissions(entry.path, fs::perms::all); }, "untrusted");
  INFO("under the name of another");
  fs::path spare = own.folder.path / "spare";
  fs::copy_file(entries.back().path, spare);
  fs::path previous = spare;
  damage([&](const auto &entry) {
    fs::rename(entry.path, previous.string() + "+");
    fs::rename(previous, entry.path);
    previous += "+";
  });
}

TEST_CASE("a cache that is full or can't be trusted gives one warning", "[runtime]") {
  OwnCache own;
  CHECK(childPasses("full"));
  REQUIRE(childPasses("any"));
  fs::permissions(own.folder.path, fs::perms::all);
  CHECK(childPasses("untrusted"));
}

TEST_CASE("a cache that can't be created gives one warning", "[runtime]") {
  OwnCache own;
  std::ofstream(own.folder.path / "file").put('x');
  cache::configure({.directory = own.folder.path / "file" / "cache"});
  Log log;
  launchFreshKernel();
  launchFreshKernel();
  REQUIRE(log.warnings.size() == 1);
  CHECK(log.warnings[0].find("file/cache") != std::string::npos);
}

TEST_CASE("a miss can be an error", "[runtime]") {
  OwnCache own({.missIsError = true});
  Counted counted;
  checkError(launchFreshKernel, Error::Kind::File, {"add(*i32, i32, 64)", "miss"});
  CHECK(counted(&Counters::analyses) == 0);
}

TEST_CASE("a miss names entries that can't be trusted as its cause", "[runtime]") {
  OwnCache own;
  launchFreshKernel();
  for (const detail::CacheEntry &entry : detail::listCache())
    fs::permissions(entry.path, fs::perms::group_write, fs::perm_options::add);
  cache::configure({.directory = own.folder.path, .missIsError = true});
  Log log;
  detail::listCache();
  CHECK(log.warnings.size() == 1);
  checkError(launchFreshKernel, Error::Kind::File, {"other users can write"});
}

TEST_CASE("the cache's folder is fixed when it is configured, and has a default", "[runtime]") {
  OwnCache own;
  cache::configure({.directory = "relative"});
  CHECK(cache::options().directory == fs::current_path() / "relative");
  Setting folder("NEREID_CACHE_DIR", "/chosen");
  cache::configure({.maxBytes = 1});
  CHECK(cache::options().directory == "/chosen");
}

TEST_CASE("the cache is private, listed and cleared, and leaves other files alone", "[runtime]") {
  OwnCache own;
  fs::path folder = own.folder.path / "new 100%";
  cache::configure({.directory = folder});
  launchFreshKernel();
  std::ofstream(folder / "notes.artifact").put('x');
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  std::vector<detail::CacheEntry> entries = detail::listCache();
  REQUIRE(entries.size() == 2);
  for (const detail::CacheEntry &entry : entries) {
    CHECK(entry.description.starts_with("add(*i32, i32, 64)"));
    CHECK(fs::status(entry.path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  CHECK(cache::clear() == 2);
  CHECK(detail::listCache().empty());
  CHECK(fs::exists(folder / "notes.artifact"));
}

TEST_CASE("a full cache drops its oldest entries", "[runtime]") {
  OwnCache own;
  launchFreshKernel();
  std::vector<detail::CacheEntry> first = detail::listCache();
  std::uint64_t limit = 3 * (first.at(0).bytes + first.at(1).bytes);
  cache::configure({.directory = own.folder.path, .maxBytes = limit});
  for (int i = 0; i < 6; ++i)
    launchFreshKernel();
  std::uint64_t total = 0;
  for (const detail::CacheEntry &entry : detail::listCache())
    total += entry.bytes;
  CHECK(total > limit / 2);
  CHECK(total <= limit);
  CHECK_FALSE(fs::exists(first[0].path));
}

TEST_CASE("a changed helper or constant is recompiled, and unchanged code isn't", "[runtime]") {
  Stream stream(Device::cpu());
  Array<int> out(stream, {0});
  int constant = freshNumber();
  auto run = [&](int scale, const std::string &operation) {
    Counted counted;
    kernelFrom("SCALE = tl.constexpr(" + std::to_string(scale) + ")\n" + //
               "@triton.jit\ndef helper(x):\n    return x " + operation + " SCALE\n" +
               "@triton.jit\ndef put(out, x):\n    tl.store(out, helper(x))\n")
        .launch(stream, {1}, out.tensor(), 2);
    return std::pair(out.read()[0], static_cast<int>(counted(&Counters::compiles)));
  };
  CHECK(run(constant, "+") == std::pair(2 + constant, 1));
  CHECK(run(constant, "+") == std::pair(2 + constant, 0));
  CHECK(run(constant, "*") == std::pair(2 * constant, 1));
  CHECK(run(-constant, "*") == std::pair(-2 * constant, 1));
}

TEST_CASE("the child of a fork compiles and launches on the CPU", "[runtime]") {
  Stream stream(Device::cpu());
  Array<int> x(stream, filled(1 << 16, 0));
  auto launch = [&](int amount) {
    kernelFrom(addSource(amount)).launch(stream, {1 << 10}, x.tensor(), 1 << 16, 64);
  };
  int before = freshNumber(), after = freshNumber();
  launch(before);
  pid_t child = fork();
  if (child == 0) {
    try {
      launch(after);
      _exit(x.read() != filled(1 << 16, before + after));
    } catch (...) {
      _exit(2);
    }
  }
  CHECK(statusOf(child) == 0);
}

} // namespace nereid::test
