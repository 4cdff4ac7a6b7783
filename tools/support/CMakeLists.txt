# What the programs share. Like them, it sees only the public headers.
add_library(NereidToolSupport STATIC
  CommandLine.cpp DeviceArray.cpp HostArray.cpp Npy.cpp TuningReport.cpp)
target_include_directories(NereidToolSupport PUBLIC .)
target_link_libraries(NereidToolSupport PUBLIC Nereid::nereid)
