nereid_add_layer(Frontend)
nereid_embed(NereidFrontend prelude Builtins/prelude.py)
