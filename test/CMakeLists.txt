add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(sanitized)

add_library(fake-driver MODULE Tools/Inputs/FakeDriver.cpp)
set_target_properties(fake-driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY fake-driver)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
