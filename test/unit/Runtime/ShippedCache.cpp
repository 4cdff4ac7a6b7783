// A cache whose misses are errors.

#include "Axpy.h"

using namespace nereid;
using namespace nereid::test;

TEST_CASE("a shipped cache serves what is valid, from any path", "[runtime][packs]") {
  Stream stream(GENERATE(devices()));
  OwnCache cache;
  TemporaryFolder first, second;
  std::string text = "import triton\nimport triton.language as tl\n" + axpySource();
  auto kernelAt = [&](const std::string &path) {
    detail::replaceFile(path, {text});
    return Module::fromFile(path).kernel("axpy");
  };
  for (int n : {100, 4096})
    checkAxpy(kernelAt(first.path / "kernels.py"), stream, n);

  Counted counted;
  checkAxpy(kernelAt(first.path / "." / "kernels.py"), stream, 100);
  cache::configure({.directory = cache.folder.path, .readOnly = true, .missIsError = true});
  std::string moved = second.path / "kernels.py";
  Kernel kernel = kernelAt(moved);
  for (int n : {1, 100, 4096, 17, 70001, 1})
    checkAxpy(kernel, stream, n);
  CHECK(counted(&Counters::compiles) + counted(&Counters::analyses) == 0);
  checkError([&] { checkAxpy(kernel, stream, 100001); }, Error::Kind::Assertion, {moved + ":"});
  checkError([&] { checkAxpy(kernel, stream, 100, 2); }, Error::Kind::File,
             {"'stride' is 2, not 1", "a miss is set to be an error"});
  checkError([&] { checkAxpy(kernel, stream, 100, 1, 1); }, Error::Kind::File,
             {"'x' isn't aligned to 16 bytes"});
  checkError([&] { checkAxpy(kernel, stream, 100, 1, 0, true); }, Error::Kind::File,
             {"'out' overlaps 'y'"});
}

TEST_CASE("a kernel that is dropped leaves its cached code to no other", "[runtime][packs]") {
  Stream stream(Device::cpu());
  OwnCache cache;
  Array x(stream, filled(16, 0));
  const int amounts[] = {freshNumber(), freshNumber(), freshNumber()};
  for (int n : {3, 16}) {
    for (int amount : amounts) {
      stream.fill(x.data(), 0, sizeof(int));
      kernelFrom(addSource(amount)).launch(stream, {1}, x.tensor(), n, 32);
      CHECK(x.read()[0] == amount);
    }
    cache::configure({.directory = cache.folder.path, .missIsError = true});
  }
}
