# A user's project, which knows Nereid only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

find_package(Nereid 0.1 REQUIRED)
add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE Nereid::nereid)
add_executable(first-release first_release.cpp)
target_link_libraries(first-release PRIVATE Nereid::nereid)
add_executable(packed packed.cpp)
target_link_libraries(packed PRIVATE Nereid::runtime)
