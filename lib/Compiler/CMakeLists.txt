nereid_add_layer(Compiler)
