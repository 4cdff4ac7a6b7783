nereid_add_layer(Dialect BlockOps.cpp Dialect.cpp Kernel.cpp Layout.cpp Loops.cpp ThreadOps.cpp)
