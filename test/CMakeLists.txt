add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(sanitized)

add_library(fake-driver MODULE Tools/Inputs/FakeDriver.cpp)
set_target_properties(fake-driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY fake-driver)

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/run.sh ${PROJECT_BINARY_DIR})
add_test(NAME generated-docs
  COMMAND diff -u ${PROJECT_SOURCE_DIR}/docs/dialect.md ${PROJECT_BINARY_DIR}/docs/dialect.md)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
