nereid_add_layer(Dialect BlockOps.cpp Dialect.cpp Layout.cpp ThreadOps.cpp)
