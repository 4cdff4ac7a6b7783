# A user's project for the C API, in C99 or C++17 alone, as LANGUAGE says.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES ${LANGUAGE})

find_package(Nereid 0.1 REQUIRED)
add_executable(softmax softmax.c)
set_source_files_properties(softmax.c PROPERTIES LANGUAGE ${LANGUAGE})
set_target_properties(softmax PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(softmax PRIVATE -pedantic -Wall -Wextra -Werror)
target_link_libraries(softmax PRIVATE Nereid::c)
