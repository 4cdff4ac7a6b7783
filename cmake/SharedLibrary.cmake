# nereid_add_library(target layers...) links object libraries into a shared library with the API.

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

  # Releases keep the API, but not the layouts of its types. So a program that was built against
  # another minor release must fail to load, which a version on each symbol brings about.
  set(symbols ${PROJECT_BINARY_DIR}/lib/symbols.map)
  file(CONFIGURE OUTPUT ${symbols}
       CONTENT "NEREID_${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} { global: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${symbols})

  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${target} PUBLIC cxx_std_20)
endfunction()
