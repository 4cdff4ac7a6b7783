// The sanitizers' settings, built in so that the programs need no environment.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the runtimes' names.
extern "C" {

/// LLVM's allocators poison memory in their headers, and its archives, which weren't compiled for
/// that, use the memory without unpoisoning it. CUDA maps memory into the shadow's gap.
[[gnu::visibility("default")]] const char *__asan_default_options() {
  return "allow_user_poisoning=0:protect_shadow_gap=0:allocator_may_return_null=1";
}

[[gnu::visibility("default")]] const char *__ubsan_default_options() {
  return "print_stacktrace=1";
}

[[gnu::visibility("default")]] const char *__tsan_default_options() {
  return "allocator_may_return_null=1";
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
