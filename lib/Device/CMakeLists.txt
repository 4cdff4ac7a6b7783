nereid_add_layer(Device WITHOUT_LLVM)
