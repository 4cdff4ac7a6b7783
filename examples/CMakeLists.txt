add_executable(example-saxpy saxpy.cpp)
target_link_libraries(example-saxpy PRIVATE Nereid::nereid)
add_test(NAME example-saxpy COMMAND example-saxpy)

add_executable(example-operators operators.cpp)
target_link_libraries(example-operators PRIVATE Nereid::nereid ${CMAKE_DL_LIBS})
add_test(NAME example-operators COMMAND example-operators)

add_executable(example-softmax softmax.c)
set_target_properties(example-softmax PROPERTIES UNITY_BUILD OFF)
target_link_libraries(example-softmax PRIVATE Nereid::c)
add_test(NAME example-softmax COMMAND example-softmax)

find_package(nlohmann_json 3 QUIET)
if(nlohmann_json_FOUND)
  add_subdirectory(gpt2)
else()
  message(STATUS "Leaving out examples/gpt2, which needs nlohmann_json")
endif()
