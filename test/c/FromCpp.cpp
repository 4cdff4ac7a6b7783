// What only C++ can see of the C API: allocations, and exceptions from callbacks. This is C++11.

extern "C" {
#include "support.h"
}

#include <cstdlib>
#include <new>
#include <stdexcept>

static thread_local long allocations = 0;

#pragma GCC visibility push(default) // The library must find these.
void *operator new(std::size_t bytes) {
  ++allocations;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { std::free(memory); }
#pragma GCC visibility pop

static void testAllocations() {
  nereid_kernel *add = kernel_named("add"), *tuned = nullptr;
  CHECK(allocations > 0);
  nereid_value block = nereid_named("BLOCK", nereid_int_value(4));
  nereid_config config = {&block, 1, 0, 0};
  nereid_autotune autotune = {sizeof autotune, &config, 1};
  OK(nereid_kernel_with_autotune(add, &autotune, &tuned));

  int calls = 0;
  nereid_launch_options options = {sizeof options, divide_by_block, &calls};
  nereid_value arguments[] = {nereid_tensor_value(vector(f32, 8, nullptr)),
                              nereid_named("amount", nereid_float_value(2)),
                              nereid_named("n", nereid_int_value(8))};
  // The CPU allocates to run threads. With no programs, a launch still goes through the C API.
  int64_t elements = device.device_type == NEREID_DEVICE_CUDA ? 8 : 0;
  for (int turn = 0; turn < 3; ++turn) {
    allocations = 0;
    OK(nereid_kernel_launch(add, stream, elements / 4, 1, 1, arguments, 3, nullptr));
    OK(nereid_kernel_launch(tuned, stream, elements, 1, 1, arguments, 3, &options));
  }
  CHECK(allocations == 0 && calls >= 3);
  nereid_kernel_destroy(add);
  nereid_kernel_destroy(tuned);
}

template <typename Thrown>
static nereid_status launchThrowing(Thrown thrown) {
  nereid_kernel *place = kernel_named("place");
  nereid_value out = nereid_tensor_value(vector(i64, 3, nullptr));
  nereid_launch_options options = {sizeof options};
  options.context = &thrown;
  options.grid = [](void *context, const nereid_config *, int64_t *) -> nereid_status {
    throw *static_cast<Thrown *>(context);
  };
  nereid_status status = nereid_kernel_launch(place, stream, 1, 1, 1, &out, 1, &options);
  nereid_kernel_destroy(place);
  return status;
}

int main() {
  set_up();
  testAllocations();
  FAILS(INTERNAL, "no grid today", launchThrowing(std::logic_error("no grid today")));
  FAILS(RESOURCES, "out of memory", launchThrowing(std::bad_alloc()));
  FAILS(INTERNAL, "a callback threw", launchThrowing(42));
  tear_down();
}
