nereid_add_layer(Ops WITHOUT_LLVM)
