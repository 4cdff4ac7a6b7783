// Compiling Catch2 itself is slow, so this file includes nothing that changes.

#define CATCH_CONFIG_RUNNER
#include "Catch.h"

#include <cstdlib>
#include <filesystem>
#include <unistd.h>

int main(int argc, char **argv) {
  // Tests start with an empty cache and leave the user's alone. Those that a test runs in another
  // process use the cache that it gives them.
  namespace fs = std::filesystem;
  std::string cache;
  if (!std::getenv("NEREID_TEST_CHILD")) {
    cache = fs::temp_directory_path() / "nereid-tests-XXXXXX";
    if (!mkdtemp(cache.data())) {
      std::perror(cache.c_str());
      return 1;
    }
    setenv("NEREID_CACHE_DIR", cache.c_str(), 1);
  }
  unsetenv("NEREID_EMULATE");

  int status = Catch::Session().run(argc, argv);
  std::error_code ignored;
  if (!cache.empty())
    fs::remove_all(cache, ignored);
  return status;
}
