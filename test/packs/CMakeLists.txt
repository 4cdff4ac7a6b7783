# Packs of operators, which one process writes and others load, with and without the compiler.

file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/version1.tar.xz
     DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/written)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS version1.tar.xz)

find_package(Catch2 REQUIRED)
add_library(NereidServing OBJECT Service.cpp Serving.cpp ../unit/RealArray.cpp ../unit/Support.cpp)
target_include_directories(NereidServing PUBLIC ../unit ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(NereidServing PUBLIC Catch2::Catch2)

add_executable(nereid-pack-tests Writing.cpp)
target_link_libraries(nereid-pack-tests PRIVATE NereidServing NereidTestMain Nereid::nereid)
add_executable(nereid-runtime-tests)
target_link_libraries(nereid-runtime-tests PRIVATE NereidServing NereidTestMain Nereid::runtime)

# add_pack_test(program tag SETUP|REQUIRED)
function(add_pack_test program tag role)
  add_test(NAME ${program}-${tag} COMMAND nereid-${program}-tests [${tag}])
  set_tests_properties(${program}-${tag} PROPERTIES
    ENVIRONMENT NEREID_TEST_PACKS=${CMAKE_CURRENT_BINARY_DIR}/written FIXTURES_${role} packs)
endfunction()
add_pack_test(pack write SETUP)
foreach(tag cache recorded version1)
  add_pack_test(pack ${tag} REQUIRED)
endforeach()
foreach(tag recorded version1 small)
  add_pack_test(runtime ${tag} REQUIRED)
endforeach()
