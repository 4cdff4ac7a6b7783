#include "Support.h"

#include <iostream>
#include <set>
#include <unistd.h>

namespace nereid::test {

bool haveGpu() {
  if (Device::cudaCount() > 0)
    return true;
  static std::set<std::string> told;
  std::string test = Catch::getResultCapture().getCurrentTestName();
  if (told.insert(test).second)
    std::cout << "skipped on the GPU, as there is none: " << test << '\n';
  return false;
}

Catch::Generators::GeneratorWrapper<Device> devices() {
  std::vector<Device> all{Device::cpu(), Device::cpuEmulating(90)};
  if (haveGpu())
    all.push_back(Device::cuda());
  return Catch::Generators::from_range(all);
}

Kernel kernelFrom(const std::string &source) {
  Module module =
      Module::fromSource("import triton\nimport triton.language as tl\n" + source, "test.py");
  std::size_t name = source.rfind("def ") + 4;
  return module.kernel(source.substr(name, source.find('(', name) - name));
}

Error errorOf(const std::function<void()> &work) {
  try {
    work();
  } catch (const Error &error) {
    INFO(error.what());
    REQUIRE(error.kind() != Error::Kind::Internal);
    return error;
  }
  throw std::logic_error("an error was expected, and there was none");
}

void checkError(const std::function<void()> &work, Error::Kind kind,
                std::initializer_list<std::string_view> parts) {
  Error error = errorOf(work);
  std::string message = error.what();
  INFO(message);
  CHECK(error.kind() == kind);
  for (std::string_view part : parts) {
    INFO("expected: " << part);
    CHECK(message.find(part) != std::string::npos);
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "nereid-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()));
  path = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::permissions(path, std::filesystem::perms::owner_all, ignored);
  std::filesystem::remove_all(path, ignored);
}

} // namespace nereid::test
