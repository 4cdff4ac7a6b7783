nereid_add_layer(Device)
