# The runtime's tests and the readers' fuzzers under sanitizers, in the build's sanitized/ folder.
#
# Only the code under test is compiled again. The compiler's other layers are the ordinary objects,
# so all this takes minutes and needs no instrumented LLVM.

set(CMAKE_UNITY_BUILD OFF) # Programs pick single objects here.

# The fuzzers are compiled in every build, so that they keep up with the code and get linted.
add_library(NereidFuzzTargets OBJECT FuzzCache.cpp FuzzNpy.cpp FuzzPack.cpp FuzzSource.cpp
                                     Options.cpp)
set(includes lib/Device lib/Frontend lib/Launch lib/Runtime test/unit tools/support)
list(TRANSFORM includes PREPEND ${PROJECT_SOURCE_DIR}/)
target_include_directories(NereidFuzzTargets PRIVATE ${includes})
target_link_libraries(NereidFuzzTargets PRIVATE nereid_internal)
add_dependencies(NereidFuzzTargets nereid-tablegen)
if(NOT NEREID_BUILD_SANITIZED)
  return()
endif()

find_package(Catch2 REQUIRED)
add_custom_target(sanitized)

# The checks of `function` read the bytes before a callee, which generated kernels don't have.
set(address -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
set(thread -fsanitize=thread)

# instrument(target address|thread)
function(instrument target sanitizer)
  target_compile_options(${target} PRIVATE ${${sanitizer}} -O1 -gline-tables-only)
  if(sanitizer STREQUAL "address")
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
  target_compile_definitions(${target} PRIVATE NEREID_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} PRIVATE ${includes})
  target_link_libraries(${target} PRIVATE nereid_internal)
  add_dependencies(${target} nereid-tablegen)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF EXCLUDE_FROM_ALL ON)
endfunction()

# add_objects(name address|thread patterns...) instruments the project's files that match.
function(add_objects name sanitizer)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  instrument(${name} ${sanitizer})
endfunction()

# add_program(name address|thread sources...)
function(add_program name sanitizer)
  add_executable(${name} Options.cpp ${ARGN})
  instrument(${name} ${sanitizer})
  target_link_options(${name} PRIVATE ${${sanitizer}} LINKER:--build-id)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sanitized)
  add_dependencies(sanitized ${name})
endfunction()

add_objects(syntax-address address lib/Frontend/Syntax/*.cpp)
get_target_property(sources NereidFrontend SOURCES)
list(FILTER sources EXCLUDE REGEX "/(Syntax|embedded)/")
add_library(frontend-plain OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(frontend-plain PRIVATE ${includes})
target_link_libraries(frontend-plain PRIVATE nereid_internal)
add_dependencies(frontend-plain nereid-tablegen)
set_target_properties(frontend-plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON)
set(frontend $<TARGET_OBJECTS:syntax-address> $<TARGET_OBJECTS:frontend-plain>
             "$<FILTER:$<TARGET_OBJECTS:NereidFrontend>,INCLUDE,/embedded/>")
get_property(others GLOBAL PROPERTY NEREID_LAYERS)
list(REMOVE_ITEM others NereidCApi NereidDevice NereidFrontend NereidLaunch NereidRuntime)
set(embedded "$<FILTER:$<TARGET_OBJECTS:NereidRuntime>,INCLUDE,/embedded/>")
set(harness ${embedded} ../unit/Support.cpp $<TARGET_OBJECTS:NereidTestMain>)

foreach(sanitizer address thread)
  add_objects(runtime-${sanitizer} ${sanitizer} lib/Device/*.cpp lib/Launch/*.cpp
                                                lib/Runtime/*.cpp)
endforeach()
file(GLOB tests CONFIGURE_DEPENDS ../unit/Runtime/*.cpp)
add_program(tests-address address ${tests} ${harness} ${frontend})
target_link_libraries(tests-address PRIVATE runtime-address ${others} Catch2::Catch2)
list(FILTER tests INCLUDE REGEX "/(Devices|Fixtures|Threads).cpp")
add_program(tests-thread thread ${tests} ${harness})
target_link_libraries(tests-thread PRIVATE runtime-thread NereidFrontend ${others} Catch2::Catch2)

add_program(fuzz-source address FuzzSource.cpp ${frontend})
target_link_libraries(fuzz-source PRIVATE NereidDialect)
foreach(reader Cache Pack)
  string(TOLOWER fuzz-${reader} fuzzer)
  add_program(${fuzzer} address Fuzz${reader}.cpp ${embedded})
  target_link_libraries(${fuzzer} PRIVATE runtime-address NereidFrontend ${others})
endforeach()
add_objects(npy-address address tools/support/HostArray.cpp tools/support/Npy.cpp)
add_program(fuzz-npy address FuzzNpy.cpp $<TARGET_OBJECTS:npy-address>)
foreach(fuzzer fuzz-cache fuzz-npy fuzz-pack fuzz-source)
  target_link_libraries(${fuzzer} PRIVATE NereidSupport)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()
