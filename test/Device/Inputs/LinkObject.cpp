// usage: link-object FILE [--damage]
//
// Loads an object file as the CPU does, and prints what its entry returns. With `--damage` it runs
// nothing, and loads the file with each byte changed, and cut off at each byte.

#include "CPU/Linker.h"
#include "nereid/Error.h"

#include <fstream>
#include <iostream>
#include <iterator>

using namespace nereid;

static bool isRefused(const std::string &object) {
  try {
    device::cpu::link(object);
    return false;
  } catch (const Error &error) {
    if (error.kind() != Error::Kind::File)
      throw;
    return true;
  }
}

static void damage(const std::string &object) {
  std::size_t cuts = 0, changes = 0;
  for (std::size_t at = 0; at < object.size(); ++at) {
    cuts += isRefused(object.substr(0, at));
    for (int bits : {0x01, 0x10, 0xff}) {
      std::string changed = object;
      changed[at] = static_cast<char>(changed[at] ^ bits);
      changes += isRefused(changed);
    }
  }
  std::cout << "cuts that load: " << object.size() - cuts << "\nrefused changes: " << changes
            << "\n";
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 1;
  std::ifstream file(argv[1], std::ios::binary);
  std::string object(std::istreambuf_iterator<char>(file), {});
  try {
    if (argc > 2)
      damage(object);
    else
      std::cout << "result: " << static_cast<int>(device::cpu::link(object)(nullptr)) << "\n";
  } catch (const Error &error) {
    std::cout << error.what() << "\n";
  }
}
