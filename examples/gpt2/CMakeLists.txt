function(add_gpt2 name library)
  add_executable(${name} Batch.cpp Checkpoint.cpp Model.cpp Options.cpp main.cpp)
  target_link_libraries(${name} PRIVATE ${library} nlohmann_json::nlohmann_json)
  target_compile_definitions(${name} PRIVATE GPT2_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels.py")
endfunction()

add_gpt2(gpt2 Nereid::nereid)
add_gpt2(gpt2-runtime Nereid::runtime)
