nereid_add_layer(CApi WITHOUT_LLVM)
