nereid_add_layer(Runtime
  Argument.cpp Artifacts.cpp Call.cpp Candidates.cpp Definition.cpp DiskCache.cpp Dispatcher.cpp Kernel.cpp
  Keys.cpp Module.cpp Monitoring.cpp Numbers.cpp Race.cpp Records.cpp Rehearsal.cpp Trials.cpp
  Tuner.cpp)
nereid_embed(NereidRuntime rehearsalKernels ${PROJECT_SOURCE_DIR}/kernels/rehearsal.py)
set_property(SOURCE Monitoring.cpp PROPERTY COMPILE_DEFINITIONS NEREID_VERSION="${PROJECT_VERSION}")
# The cache tells one build of the compiler from another by this note.
target_link_options(NereidRuntime INTERFACE LINKER:--build-id)
