nereid_add_layer(Support)
