nereid_add_layer(Compiler Compiler.cpp Mappings.cpp Traits.cpp)
