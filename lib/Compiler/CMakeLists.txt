nereid_add_layer(Compiler Compiler.cpp Contexts.cpp Limits.cpp Mappings.cpp Traits.cpp)
