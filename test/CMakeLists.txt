add_subdirectory(c)
add_subdirectory(fuzz)
add_subdirectory(unit)
add_subdirectory(packs)
add_subdirectory(sanitized)

add_library(fake-driver MODULE Tools/Inputs/FakeDriver.cpp)
set_target_properties(fake-driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY fake-driver)

add_executable(run-threads Device/Inputs/RunThreads.cpp)
target_include_directories(run-threads PRIVATE ${PROJECT_SOURCE_DIR}/lib/Device)
target_link_libraries(run-threads PRIVATE NereidSupport NereidDialect NereidTarget NereidDevice)
add_executable(link-object Device/Inputs/LinkObject.cpp)
target_include_directories(link-object PRIVATE ${PROJECT_SOURCE_DIR}/lib/Device)
target_link_libraries(link-object PRIVATE NereidSupport NereidDevice)
set_target_properties(run-threads link-object PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/tree.sh ${PROJECT_BINARY_DIR})
if(NEREID_BUILD_PYTHON)
  add_test(NAME wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/wheel.sh ${PROJECT_BINARY_DIR}
                              ${Python_EXECUTABLE} ${NEREID_LIBDEVICE})
  add_test(NAME generated-python COMMAND ${Python_EXECUTABLE}
           ${PROJECT_SOURCE_DIR}/tools/language/generate.py $<TARGET_FILE:nereid-language> --check)
  add_test(NAME docs COMMAND ${Python_EXECUTABLE} -m pytest test/docs
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(docs PROPERTIES ENVIRONMENT NEREID_BUILD=${PROJECT_BINARY_DIR})
  add_test(NAME project COMMAND ${Python_EXECUTABLE} -m pytest test/project
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(project PROPERTIES ENVIRONMENT NEREID_LIBDEVICE=${NEREID_LIBDEVICE})
  if(TARGET gpt2)
    add_test(NAME gpt2 COMMAND ${Python_EXECUTABLE} -m pytest test/examples/test_gpt2.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(gpt2 PROPERTIES ENVIRONMENT NEREID_BUILD=${PROJECT_BINARY_DIR}
                                         SKIP_RETURN_CODE 5) # Without PyTorch, pytest finds no test.
  endif()
endif()
add_test(NAME generated-docs
  COMMAND diff -u ${PROJECT_SOURCE_DIR}/docs/dialect.md ${PROJECT_BINARY_DIR}/docs/dialect.md)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR})
