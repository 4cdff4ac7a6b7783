nereid_add_layer(Ops)
