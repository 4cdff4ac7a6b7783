nereid_add_layer(Dialect)
