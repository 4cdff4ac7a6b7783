nereid_add_layer(Analysis)
