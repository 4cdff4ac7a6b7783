// Tests the C API on the preferred device, as a C99 program.

#include "support.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  int writes = argc == 3 && strcmp(argv[1], "write") == 0;
  int loads = argc == 3 && strcmp(argv[1], "load") == 0;
  if (argc != 1 && !writes && !loads) {
    fprintf(stderr,
            "usage: %s             tests all but packs\n"
            "       %s write PACK  writes a pack, and uses it\n"
            "       %s load PACK   uses that pack, and all else that needs no compiler\n",
            argv[0], argv[0], argv[0]);
    return 2;
  }

  CHECK(strcmp(nereid_last_error(), "") == 0);
  set_up();
  if (writes) {
    write_pack(argv[2]);
    use_pack(argv[2]);
  } else if (loads) {
    test_streams();
    use_pack(argv[2]);
    CHECK(read_counters().compiles == 0 && read_counters().tunings == 0);
  } else {
    test_process();
    test_streams();
    test_graphs();
    test_values();
    test_kernels();
    test_operators();
  }
  tear_down();
  return 0;
}
