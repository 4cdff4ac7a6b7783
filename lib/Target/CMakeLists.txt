nereid_add_layer(Target)
nereid_embed(NereidTarget libdevice ${NEREID_LIBDEVICE})
