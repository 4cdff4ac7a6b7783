nereid_add_layer(Launch WITHOUT_LLVM)
target_compile_definitions(NereidLaunch PRIVATE NEREID_VERSION="${PROJECT_VERSION}")
target_link_libraries(NereidLaunch PUBLIC ZLIB::ZLIB)
