nereid_add_layer(Compiler Compiler.cpp Contexts.cpp Mappings.cpp Traits.cpp)
