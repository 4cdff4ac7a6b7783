nereid_add_layer(Launch)
target_compile_definitions(NereidLaunch PRIVATE NEREID_VERSION="${PROJECT_VERSION}")
