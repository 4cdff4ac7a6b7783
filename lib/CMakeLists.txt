add_subdirectory(Support)
add_subdirectory(Dialect)
add_subdirectory(Frontend)
add_subdirectory(Analysis)
add_subdirectory(Transforms)
add_subdirectory(Target)
add_subdirectory(Compiler)
add_subdirectory(Device)
add_subdirectory(Launch)
add_subdirectory(Runtime)
add_subdirectory(Ops)

get_property(layers GLOBAL PROPERTY NEREID_LAYERS)
add_library(nereid SHARED Exit.cpp)
add_library(Nereid::nereid ALIAS nereid)
target_link_libraries(nereid PRIVATE ${layers})
target_link_options(nereid PRIVATE LINKER:--no-undefined,--exclude-libs,ALL)
# Static objects are never destroyed, as Exit.cpp explains, so the library is never unloaded.
target_link_options(nereid PRIVATE LINKER:--wrap=__cxa_atexit,--wrap=atexit,-z,nodelete)
# Releases keep the API, but not the layouts of its types. So a program that was built against
# another minor release must fail to load, which a version on each symbol brings about.
file(CONFIGURE OUTPUT symbols.map
     CONTENT "NEREID_${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} { global: *; };\n")
target_link_options(nereid PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/symbols.map)
target_include_directories(nereid PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(nereid PUBLIC cxx_std_20)
