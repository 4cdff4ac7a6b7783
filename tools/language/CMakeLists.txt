add_executable(nereid-language nereid-language.cpp)
target_include_directories(nereid-language PRIVATE ${PROJECT_SOURCE_DIR}/lib/Frontend)
target_link_libraries(nereid-language PRIVATE NereidSupport NereidDialect NereidFrontend)
set_target_properties(nereid-language PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
