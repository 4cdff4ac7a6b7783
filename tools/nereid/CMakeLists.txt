add_executable(nereid-cli nereid.cpp Cache.cpp Compile.cpp Info.cpp Invocation.cpp Operators.cpp
                          Pack.cpp Preparations.cpp Run.cpp Tune.cpp Values.cpp)
set_target_properties(nereid-cli PROPERTIES OUTPUT_NAME nereid)
target_link_libraries(nereid-cli PRIVATE NereidToolSupport)
