add_executable(example-saxpy saxpy.cpp)
target_link_libraries(example-saxpy PRIVATE Nereid::nereid)
add_test(NAME example-saxpy COMMAND example-saxpy)
