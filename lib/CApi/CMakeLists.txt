nereid_add_layer(CApi)
