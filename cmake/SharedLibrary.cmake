# nereid_add_library(target layers...) links object libraries into a shared library with the API.
# `target` asks its users for C++20. `target-c` is the same library, for users of the C API alone.

set(NEREID_SYMBOLS ${PROJECT_BINARY_DIR}/lib/symbols.map)
configure_file(${CMAKE_CURRENT_LIST_DIR}/symbols.map.in ${NEREID_SYMBOLS} @ONLY)

function(nereid_add_library target)
  add_library(${target} SHARED ${PROJECT_SOURCE_DIR}/lib/Exit.cpp
                               ${PROJECT_SOURCE_DIR}/lib/OldSystems.cpp)
  target_link_libraries(${target} PRIVATE ${ARGN} nereid_lld)
  target_link_options(${target} PRIVATE LINKER:--no-undefined,--exclude-libs,ALL)
  # Static objects are never destroyed, as Exit.cpp explains, so the library is never unloaded.
  target_link_options(${target} PRIVATE LINKER:--wrap=__cxa_atexit,--wrap=atexit,-z,nodelete)
  # These go to OldSystems.cpp.
  target_link_options(${target} PRIVATE LINKER:--wrap=arc4random,--wrap=hypot,--wrap=hypotf
    LINKER:--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE)

  # The 1 is the C API's version, which never changes.
  set_target_properties(${target} PROPERTIES SOVERSION 1 LINK_DEPENDS ${NEREID_SYMBOLS})
  target_link_options(${target} PRIVATE LINKER:--version-script=${NEREID_SYMBOLS})

  set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_include_directories(${target} PUBLIC ${headers})
  target_compile_features(${target} PUBLIC cxx_std_20)

  add_library(${target}-c INTERFACE)
  target_include_directories(${target}-c INTERFACE ${headers})
  target_link_libraries(${target}-c INTERFACE $<LINK_ONLY:${target}>)
endfunction()
